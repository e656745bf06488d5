#include "save/file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "save/objects.h"

#define APPLICATION_ID 0x57435356 /* "WCSV" */

#define LOG_TABLE                                                                                       \
    "CREATE TABLE log (revision INTEGER PRIMARY KEY, hash INTEGER NOT NULL,"                            \
    " previous_revision INTEGER NOT NULL, previous_hash INTEGER NOT NULL, edits_hash INTEGER NOT NULL," \
    " end_bytes INTEGER NOT NULL, flags INTEGER NOT NULL, touches BLOB NOT NULL, entry BLOB NOT NULL);"

/* `revision` is the sequence number, `basis` has the fingerprint's lines, and `quarters` has the groups of objects. */
bool file_lay_out(struct database *database)
{
    char *marks = text_format("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, SAVE_VERSION);
    database_script(database, "BEGIN");
    database_script(database, marks);
    free(marks);
    return database_script(
        database,
        "CREATE TABLE world (revision INTEGER NOT NULL, day INTEGER NOT NULL, next_id INTEGER NOT NULL,"
        " objects INTEGER NOT NULL, transient INTEGER NOT NULL, objects_hash INTEGER NOT NULL,"
        " records_hash INTEGER NOT NULL, fingerprint INTEGER NOT NULL, log_hash INTEGER NOT NULL DEFAULT 0,"
        " origin INTEGER NOT NULL DEFAULT 0, stream INTEGER NOT NULL DEFAULT 0, position INTEGER NOT NULL DEFAULT 0,"
        " notes BLOB NOT NULL DEFAULT x'');"
        "INSERT INTO world VALUES (0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, x'');"
        "CREATE TABLE basis (key TEXT NOT NULL, value TEXT NOT NULL);"
        "CREATE TABLE objects (id INTEGER PRIMARY KEY, chunk INTEGER NOT NULL, kind TEXT NOT NULL, x REAL NOT NULL,"
        " y REAL NOT NULL, z REAL NOT NULL, yaw REAL NOT NULL, owner INTEGER NOT NULL, flags INTEGER NOT NULL,"
        " data BLOB NOT NULL, qx REAL NOT NULL DEFAULT 0, qy REAL NOT NULL DEFAULT 0, qz REAL NOT NULL DEFAULT 0,"
        " qw REAL NOT NULL DEFAULT 0, sx REAL NOT NULL DEFAULT 1, sy REAL NOT NULL DEFAULT 1,"
        " sz REAL NOT NULL DEFAULT 1);"
        "CREATE INDEX objects_by_chunk ON objects (chunk);"
        "CREATE INDEX transient_objects ON objects (id) WHERE flags & 1;"
        "CREATE TABLE quarters (key INTEGER PRIMARY KEY, count INTEGER NOT NULL, hash INTEGER NOT NULL,"
        " x0 REAL NOT NULL, y0 REAL NOT NULL, z0 REAL NOT NULL, x1 REAL NOT NULL, y1 REAL NOT NULL, z1 REAL NOT NULL,"
        " stretch REAL NOT NULL DEFAULT 0);"
        "CREATE TABLE records (layer INTEGER NOT NULL, key INTEGER NOT NULL, bytes BLOB NOT NULL,"
        " PRIMARY KEY (layer, key));"
        "CREATE TABLE receipts (revision INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, digest INTEGER NOT NULL,"
        " first_id INTEGER NOT NULL, added INTEGER NOT NULL);" LOG_TABLE "COMMIT");
}

uint64_t file_version(struct database *database)
{
    return database_number(database, "PRAGMA user_version");
}

void file_migrate(struct database *database)
{
    if (file_version(database) != 1)
        return;
    struct save_totals totals = file_read_totals(database);
    database_script(database,
                    "ALTER TABLE world ADD log_hash INTEGER NOT NULL DEFAULT 0;"
                    "ALTER TABLE world ADD origin INTEGER NOT NULL DEFAULT 0;"
                    "ALTER TABLE world ADD stream INTEGER NOT NULL DEFAULT 0;"
                    "ALTER TABLE world ADD position INTEGER NOT NULL DEFAULT 0;"
                    "ALTER TABLE world ADD notes BLOB NOT NULL DEFAULT x'';"
                    "ALTER TABLE objects ADD qx REAL NOT NULL DEFAULT 0;"
                    "ALTER TABLE objects ADD qy REAL NOT NULL DEFAULT 0;"
                    "ALTER TABLE objects ADD qz REAL NOT NULL DEFAULT 0;"
                    "ALTER TABLE objects ADD qw REAL NOT NULL DEFAULT 0;"
                    "ALTER TABLE objects ADD sx REAL NOT NULL DEFAULT 1;"
                    "ALTER TABLE objects ADD sy REAL NOT NULL DEFAULT 1;"
                    "ALTER TABLE objects ADD sz REAL NOT NULL DEFAULT 1;"
                    "ALTER TABLE quarters ADD stretch REAL NOT NULL DEFAULT 0;" LOG_TABLE "PRAGMA user_version = 2");
    file_write_totals(database, &totals);
}

uint64_t file_log_bytes(const char *path)
{
    char *log_path = text_format("%s-wal", path);
    struct stat log;
    uint64_t bytes = stat(log_path, &log) == 0 ? (uint64_t)log.st_size : 0;
    free(log_path);
    return bytes;
}

static uint64_t connect_through(struct database *database, const char *path, const char *vfs)
{
    bool has_log = file_log_bytes(path) > 0;
    database_open(database, path, SQLITE_OPEN_READWRITE, vfs);
    /* A log is not ours to fold into the file until we know that we can read it. An empty one is ours to remove. */
    database_fold_on_close(database, !has_log);
    return database_number(database, "PRAGMA application_id");
}

bool file_open(struct database *database, const char *path)
{
    uint64_t application = connect_through(database, path, NULL);
    /* Even reading needs room for the log's index, in a file that other programs can share. This VFS keeps it in memory
     * instead, and locks them out. */
    if (database->has_error && database_was_full(database)) {
        database_close(database);
        application = connect_through(database, path, "unix-excl");
    }
    if (application != APPLICATION_ID || file_version(database) == 0)
        database_damaged(database, "it is not a worldcache save");
    return database_script(database, "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
                                     "PRAGMA cell_size_check = ON; PRAGMA secure_delete = FAST");
}

bool file_is_readable(struct database *database, struct error *error)
{
    uint64_t version = file_version(database);
    if (version > SAVE_VERSION)
        return FAIL(error, "it is from a newer worldcached: its version is %llu, and this one reads up to %d; upgrade",
                    (unsigned long long)version, SAVE_VERSION);
    return database_settle(database, error);
}

/* Sums over objects, or over the groups of level 0. Each chunk has a weight of its own, so they are equal only where
 * every chunk's are, and the objects can be read in the order in which they lie in the file. */
struct object_sums {
    uint64_t count, weighted_count, weighted_hash;
};

static void add_to_sums(struct object_sums *sums, uint64_t chunk, uint64_t count, uint64_t hash)
{
    uint64_t weight = hash_number(0, chunk) | 1;
    sums->count += count;
    sums->weighted_count += weight * count;
    sums->weighted_hash += weight * hash;
}

/* Returns how many groups there are under it. */
static uint64_t sum_groups(struct database *database, uint64_t parent, struct object_sums *sums)
{
    group_list children = {0};
    groups_under(database, parent, &children);
    uint64_t count = children.count;
    VECTOR_EACH (child, &children) {
        if (group_level(child->key) > 0)
            count += sum_groups(database, child->key, sums);
        else if (child->count > 0 && child->count <= SAVE_MAX_CHUNK_OBJECTS)
            add_to_sums(sums, child->key, child->count, child->hash);
        else
            database_damaged(database, "a group of objects is out of range");
    }
    VECTOR_FREE(&children);
    return count;
}

void file_check_objects(struct database *database)
{
    struct save_totals totals = file_read_totals(database);
    struct object_sums expected = {0}, found = {0};
    uint64_t group_count = sum_groups(database, GROUP_ROOT, &expected), transient_count = 0;
    sqlite3_stmt *row = database_ask(database, "SELECT * FROM objects", "");
    for (wc_object object; objects_next(database, row, &object);) {
        add_to_sums(&found, group_of_object(&object), 1, object_hash(&object));
        transient_count += (object.flags & WC_OBJECT_TRANSIENT) != 0;
        if (!object.id || object.id >= totals.next_id)
            database_damaged(database, "an object has an id that was never given");
    }
    if (memcmp(&expected, &found, sizeof found) != 0 || transient_count != totals.transient_count ||
        group_count != database_number(database, "SELECT count(*) FROM quarters"))
        database_damaged(database, "some objects do not match their checksum");
}

bool file_check(struct database *database, bool is_thorough)
{
    sqlite3_stmt *row = database_ask(database, is_thorough ? "PRAGMA integrity_check(1)" : "PRAGMA quick_check(1)", "");
    if (database_row(database, row) && strcmp(column_text(database, row, 0), "ok") != 0) {
        const char *last_line = strrchr(column_text(database, row, 0), '\n');
        database_damaged(database, last_line ? last_line + 1 : column_text(database, row, 0));
    }
    if (is_thorough)
        file_check_objects(database);
    return !database->has_error;
}

/* A save of schema 1 starts its log from its present state. Every copy of it starts from the same hash. */
static uint64_t first_log_hash(struct database *database, const struct save_totals *totals)
{
    uint64_t hash = hash_number(totals_edits_hash(totals), totals->sequence);
    sqlite3_stmt *row =
        database_ask(database, "SELECT revision, digest, first_id, added, key FROM receipts ORDER BY revision", "");
    while (database_row(database, row)) {
        size_t length;
        const void *key = column_blob(database, row, 4, &length);
        hash = hash_bytes(hash, key, length);
        for (int column = 0; column < 4; column++)
            hash = hash_number(hash, column_number(row, column));
    }
    return hash;
}

static void read_history(struct database *database, struct save_totals *totals)
{
    if (file_version(database) == 1) {
        totals->log_hash = totals->sequence ? first_log_hash(database, totals) : 0;
        return;
    }
    sqlite3_stmt *row = database_ask(database, "SELECT log_hash, origin, stream, position, notes FROM world", "");
    if (!database_row(database, row))
        return;
    totals->log_hash = column_number(row, 0);
    totals->origin = column_number(row, 1);
    totals->place = (struct stream_place){column_number(row, 2), column_number(row, 3)};
    size_t length;
    const void *notes = column_blob(database, row, 4, &length);
    memcpy(totals->place.notes, notes, min_u64(length, sizeof totals->place.notes));
}

struct save_totals file_read_totals(struct database *database)
{
    sqlite3_stmt *row = database_ask(
        database, "SELECT revision, day, next_id, objects, transient, objects_hash, records_hash FROM world", "");
    struct save_totals totals = {0};
    if (database_row(database, row))
        totals = (struct save_totals){column_number(row, 0), column_number(row, 1), column_number(row, 2),
                                      column_number(row, 3), column_number(row, 4), column_number(row, 5),
                                      column_number(row, 6)};
    else
        database_damaged(database, "its summary is missing");
    if (totals.sequence > SAVE_MAX_SEQUENCE || totals.next_id == 0 || totals.next_id >> GRID_SHIFT)
        database_damaged(database, "its summary is out of range");
    read_history(database, &totals);
    return totals;
}

uint64_t file_fingerprint(struct database *database, const struct edit_rules *rules)
{
    uint64_t saved = database_number(database, "SELECT fingerprint FROM world WHERE revision > 0");
    return saved ? saved : fingerprint_hash_rules(rules);
}

fingerprint_lines file_read_fingerprint(struct database *database)
{
    fingerprint_lines lines = {0};
    if (!database_number(database, "SELECT revision FROM world"))
        return lines;
    sqlite3_stmt *row = database_ask(database, "SELECT key, value FROM basis ORDER BY key, value", "");
    while (database_row(database, row))
        VECTOR_PUSH(&lines, (struct fingerprint_line){text_copy(column_text(database, row, 0)),
                                                      text_copy(column_text(database, row, 1))});
    if (database_number(database, "SELECT fingerprint FROM world") != fingerprint_hash(&lines))
        database_damaged(database, "its settings do not match their checksum");
    return lines;
}

struct save_state *file_read_state(struct database *database, const struct edit_rules *rules, uint64_t most_bytes)
{
    struct save_state *state = save_state_copy(NULL);
    struct save_totals totals = file_read_totals(database);
    struct box touched = box_empty();
    sqlite3_stmt *row = database_ask(database, "SELECT layer, key, bytes FROM records", "");
    while (database_row(database, row)) {
        uint64_t layer = column_number(row, 0), key = column_number(row, 1);
        size_t length;
        const void *bytes = column_blob(database, row, 2, &length);
        if (layer >= RECORD_LAYERS || !save_state_put(state, (enum record_layer)layer, key, bytes, length,
                                                      rules->terrain ? &rules->terrain->land : NULL, &touched))
            database_damaged(database, "a record of edits is malformed");
        if (save_state_bytes(state) > most_bytes)
            database_damaged(database, "its ground and tiles are far past their limit of memory");
    }
    if (state->totals.records_hash != totals.records_hash)
        database_damaged(database, "its edits do not match their checksum");
    state->totals = totals;
    return state;
}

void file_write_fingerprint(struct database *database, const struct edit_rules *rules)
{
    fingerprint_lines lines = fingerprint_of_rules(rules);
    DATABASE_DO(database, "DELETE FROM basis", "");
    VECTOR_EACH (line, &lines)
        DATABASE_DO(database, "INSERT INTO basis VALUES (?, ?)", "tt", line->key, line->value);
    DATABASE_DO(database, "UPDATE world SET fingerprint = ?", "i", fingerprint_hash(&lines));
    fingerprint_free(&lines);
}

/* The objects' count and hash are the root of their tree, and are written with it. */
void file_write_totals(struct database *database, const struct save_totals *totals)
{
    DATABASE_DO(database,
                "UPDATE world SET revision = ?, day = ?, next_id = ?, transient = ?, records_hash = ?, log_hash = ?,"
                " origin = ?, stream = ?, position = ?, notes = ?",
                "iiiiiiiiib", totals->sequence, totals->day, totals->next_id, totals->transient_count,
                totals->records_hash, totals->log_hash, totals->origin, totals->place.stream, totals->place.position,
                (const void *)totals->place.notes, sizeof totals->place.notes);
}

void file_write_record(struct database *database, const struct save_state *state, enum record_layer layer, uint64_t key)
{
    size_t length;
    const void *bytes = save_state_get(state, layer, key, &length);
    if (bytes)
        DATABASE_DO(database, "REPLACE INTO records VALUES (?, ?, ?)", "iib", (uint64_t)layer, key, bytes, length);
    else
        DATABASE_DO(database, "DELETE FROM records WHERE layer = ? AND key = ?", "ii", (uint64_t)layer, key);
}

static const char *const suffixes[] = {"-wal", "-shm", "-journal", ""};

bool file_rename(const char *from, const char *to, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(suffixes); i++) {
        char *old = text_format("%s%s", from, suffixes[i]), *new = text_format("%s%s", to, suffixes[i]);
        ok = rename(old, new) == 0 || errno == ENOENT || FAIL_ERRNO(error, "cannot rename %s", old);
        free(old);
        free(new);
    }
    return ok;
}

bool file_delete(const char *path, struct error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(suffixes); i++) {
        char *name = text_format("%s%s", path, suffixes[i]);
        ok = unlink(name) == 0 || errno == ENOENT || FAIL_ERRNO(error, "cannot delete %s", name);
        free(name);
    }
    return ok;
}
