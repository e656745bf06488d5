#include "save/file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "save/objects.h"

#define APPLICATION_ID 0x57435356 /* "WCSV" */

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
        " records_hash INTEGER NOT NULL, fingerprint INTEGER NOT NULL);"
        "INSERT INTO world VALUES (0, 0, 1, 0, 0, 0, 0, 0);"
        "CREATE TABLE basis (key TEXT NOT NULL, value TEXT NOT NULL);"
        "CREATE TABLE objects (id INTEGER PRIMARY KEY, chunk INTEGER NOT NULL, kind TEXT NOT NULL, x REAL NOT NULL,"
        " y REAL NOT NULL, z REAL NOT NULL, yaw REAL NOT NULL, owner INTEGER NOT NULL, flags INTEGER NOT NULL,"
        " data BLOB NOT NULL);"
        "CREATE INDEX objects_by_chunk ON objects (chunk);"
        "CREATE INDEX transient_objects ON objects (id) WHERE flags & 1;"
        "CREATE TABLE quarters (key INTEGER PRIMARY KEY, count INTEGER NOT NULL, hash INTEGER NOT NULL,"
        " x0 REAL NOT NULL, y0 REAL NOT NULL, z0 REAL NOT NULL, x1 REAL NOT NULL, y1 REAL NOT NULL, z1 REAL NOT NULL);"
        "CREATE TABLE records (layer INTEGER NOT NULL, key INTEGER NOT NULL, bytes BLOB NOT NULL,"
        " PRIMARY KEY (layer, key));"
        "CREATE TABLE receipts (revision INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE, digest INTEGER NOT NULL,"
        " first_id INTEGER NOT NULL, added INTEGER NOT NULL);"
        "COMMIT");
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
    if (application != APPLICATION_ID || database_number(database, "PRAGMA user_version") == 0)
        database_damaged(database, "it is not a worldcache save");
    return database_script(database,
                           "PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON");
}

bool file_is_readable(struct database *database, struct error *error)
{
    uint64_t version = database_number(database, "PRAGMA user_version");
    if (version > SAVE_VERSION)
        return FAIL(error, "it is from a newer worldcached: its version is %llu, and this one reads up to %d; upgrade",
                    (unsigned long long)version, SAVE_VERSION);
    return database_settle(database, error);
}

static void check_objects(struct database *database)
{
    group_list chunks = {0};
    object_list objects = {0};
    struct box everywhere = box_everywhere();
    chunks_meeting(database, &everywhere, &chunks);
    VECTOR_EACH (chunk, &chunks) {
        objects.count = 0;
        objects_of_chunk(database, chunk->key, &objects);
    }
    VECTOR_FREE(&chunks);
    VECTOR_FREE(&objects);
    if (database_number(database, "SELECT count(*) FROM objects") != group_read(database, GROUP_ROOT).count)
        database_damaged(database, "it has objects that are not accounted for");
}

bool file_check(struct database *database, bool is_thorough)
{
    sqlite3_stmt *row = database_ask(database, is_thorough ? "PRAGMA integrity_check(1)" : "PRAGMA quick_check(1)", "");
    if (database_row(database, row) && strcmp(column_text(database, row, 0), "ok") != 0) {
        const char *last_line = strrchr(column_text(database, row, 0), '\n');
        database_damaged(database, last_line ? last_line + 1 : column_text(database, row, 0));
    }
    if (is_thorough)
        check_objects(database);
    return !database->has_error;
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
    if (totals.sequence > INT64_MAX / 2 || totals.next_id == 0 || totals.next_id >> GRID_SHIFT)
        database_damaged(database, "its summary is out of range");
    return totals;
}

fingerprint_lines file_read_fingerprint(struct database *database)
{
    fingerprint_lines lines = {0};
    if (!file_read_totals(database).sequence)
        return lines;
    sqlite3_stmt *row = database_ask(database, "SELECT key, value FROM basis ORDER BY key, value", "");
    while (database_row(database, row))
        VECTOR_PUSH(&lines, (struct fingerprint_line){text_copy(column_text(database, row, 0)),
                                                      text_copy(column_text(database, row, 1))});
    if (database_number(database, "SELECT fingerprint FROM world") != fingerprint_hash(&lines))
        database_damaged(database, "its settings do not match their checksum");
    return lines;
}

struct save_state *file_read_state(struct database *database, const struct edit_rules *rules)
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
void file_write_totals(struct database *database, const struct save_state *state)
{
    const struct save_totals *totals = &state->totals;
    DATABASE_DO(database, "UPDATE world SET revision = ?, day = ?, next_id = ?, transient = ?, records_hash = ?",
                "iiiii", totals->sequence, totals->day, totals->next_id, totals->transient_count, totals->records_hash);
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
