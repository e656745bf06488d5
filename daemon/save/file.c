#include "save/file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION_ID 0x57435356 /* "WCSV" */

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

bool file_open(struct database *database, const char *path, struct error *error)
{
    char *log_path = text_format("%s-wal", path);
    struct stat log;
    bool has_log = stat(log_path, &log) == 0 && log.st_size > 0;
    free(log_path);
    if (!database_open(database, path, SQLITE_OPEN_READWRITE))
        return database_settle(database, error);
    /* Closing would fold the log into the file, which is not ours to do until we know that we can read it. */
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    uint64_t application = database_number(database, "PRAGMA application_id");
    uint64_t version = database_number(database, "PRAGMA user_version");
    if (application != APPLICATION_ID || version == 0)
        database_damaged(database, "it is not a worldcache save");
    database_script(database, "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216; "
                              "PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON");
    if (version > SAVE_VERSION && application == APPLICATION_ID)
        return FAIL(error, "it is from a newer worldcached: its version is %llu, and this one reads up to %d; upgrade",
                    (unsigned long long)version, SAVE_VERSION);
    return database_settle(database, error);
}

static void check_objects(struct database *database)
{
    quarter_list chunks = {0};
    object_list objects = {0};
    struct box everywhere = box_everywhere();
    chunks_meeting(database, &everywhere, &chunks);
    VECTOR_EACH (chunk, &chunks) {
        objects.count = 0;
        objects_of_chunk(database, chunk->key, &objects);
    }
    VECTOR_FREE(&chunks);
    VECTOR_FREE(&objects);
    if (database_number(database, "SELECT count(*) FROM objects") != quarter_read(database, QUARTER_ROOT).count)
        database_damaged(database, "it has objects that are not accounted for");
}

bool file_check(struct database *database, bool is_thorough)
{
    sqlite3_stmt *row = database_ask(database, is_thorough ? "PRAGMA integrity_check(1)" : "PRAGMA quick_check(1)", "");
    if (database_row(database, row) && strcmp(column_text(row, 0), "ok") != 0) {
        const char *last_line = strrchr(column_text(row, 0), '\n');
        database_damaged(database, last_line ? last_line + 1 : column_text(row, 0));
    }
    sqlite3_reset(row);
    if (is_thorough)
        check_objects(database);
    return !database->has_fault;
}

static void read_records(struct database *database, const struct backdrop *backdrop, struct edition *edition)
{
    sqlite3_stmt *row = database_ask(database, "SELECT layer, key, bytes FROM records", "");
    while (database_row(database, row)) {
        unsigned layer = (unsigned)min_u64(column_number(row, 0), RECORD_LAYERS);
        const void *bytes = sqlite3_column_blob(row, 2);
        struct index *record =
            index_record_new(layer, column_number(row, 1), bytes, (size_t)sqlite3_column_bytes(row, 2));
        if (layer < RECORD_LAYERS && record_describe(layer, record, backdrop)) {
            edition->layers[layer] = index_put(edition->layers[layer], record);
        } else {
            index_release(record);
            database_damaged(database, "a record of edits is malformed");
        }
    }
}

bool file_read(struct database *database, const struct save_terms *terms, struct edition **edition, basis *lines,
               struct error *error)
{
    *edition = edition_copy(NULL);
    sqlite3_stmt *row = database_ask(database, "SELECT key, value FROM basis ORDER BY key, value", "");
    while (database_row(database, row))
        VECTOR_PUSH(lines, (struct basis_line){text_copy(column_text(row, 0)), text_copy(column_text(row, 1))});
    row = database_ask(
        database,
        "SELECT revision, day, next_id, objects, transient, objects_hash, records_hash, fingerprint FROM world", "");
    if (!database_row(database, row))
        return database_damaged(database, "its summary is missing") || database_settle(database, error);
    struct tally *tally = &(*edition)->tally;
    *tally = (struct tally){column_number(row, 0), column_number(row, 1), column_number(row, 2),
                            column_number(row, 3), column_number(row, 4), column_number(row, 5)};
    uint64_t records_hash = column_number(row, 6);
    if (tally->revision && column_number(row, 7) != basis_fingerprint(lines))
        database_damaged(database, "its settings do not match their checksum");
    if (tally->revision > INT64_MAX / 2 || tally->next_id == 0 || tally->next_id >> GRID_SHIFT)
        database_damaged(database, "its summary is out of range");
    if (!database_settle(database, error))
        return false;

    basis wanted = basis_of(terms->backdrop.land->settings, terms->backdrop.heightmap_id);
    bool is_allowed = !tally->revision || basis_allows(lines, &wanted, terms->carry_over, error);
    basis_free(&wanted);
    if (!is_allowed)
        return false;
    read_records(database, &terms->backdrop, *edition);
    if (records_hash != edition_records_hash(*edition))
        database_damaged(database, "its edits do not match their checksum");
    return database_settle(database, error);
}

bool file_write_basis(struct database *database, const basis *lines)
{
    DATABASE_DO(database, "DELETE FROM basis", "");
    VECTOR_EACH (line, lines)
        DATABASE_DO(database, "INSERT INTO basis VALUES (?, ?)", "tt", line->key, line->value);
    return DATABASE_DO(database, "UPDATE world SET fingerprint = ?", "i", basis_fingerprint(lines));
}

bool file_write_tally(struct database *database, const struct edition *edition)
{
    const struct tally *tally = &edition->tally;
    return DATABASE_DO(database, "UPDATE world SET revision = ?, day = ?, next_id = ?, transient = ?, records_hash = ?",
                       "iiiii", tally->revision, tally->day, tally->next_id, tally->transient_count,
                       edition_records_hash(edition));
}

static const char *const suffixes[] = {"", "-wal", "-shm"};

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

void file_delete(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *name = text_format("%s%s", path, suffixes[i]);
        unlink(name);
        free(name);
    }
}
