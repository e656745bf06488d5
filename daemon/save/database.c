#include "save/database.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

enum {
    /* Callers try several times, and can be closed in between. */
    LOCK_TIMEOUT_MS = 1250,
    /* Enough for a read of objects to end. Batches wait meanwhile. */
    CHECKPOINT_TIMEOUT_MS = 20,
};

/* ---- Errors ---- */

/* Apart from those that SQLite meets in the usual course, as it looks for files and tries locks. */
static bool is_failed_call(int cause)
{
    return cause && cause != ENOENT && cause != EEXIST && cause != EINVAL && cause != EINTR && cause != EAGAIN &&
           cause != EACCES && cause != EPERM && cause != EROFS;
}

static bool note_transient(struct database *database, int code)
{
    struct error *error = &database->error;
    int cause = database->system_error;
    database->has_error = true;
    if (code == SQLITE_FULL || cause == ENOSPC)
        return FAIL_TRANSIENT(error, "the disk is full");
    if (code == SQLITE_BUSY || code == SQLITE_LOCKED)
        return FAIL_TRANSIENT(error, "another program has the database locked");
    if (code == SQLITE_NOMEM || cause == ENOMEM)
        return FAIL_TRANSIENT(error, "out of memory");
    return FAIL_TRANSIENT(error, "%s%s%s", sqlite3_errstr(code), cause ? ": " : "", cause ? strerror(cause) : "");
}

/* SQLite reports a read that failed with EIO as corruption, and its checks list a page that they could not read as a
 * finding. So nothing counts as damage once a call to the system has failed in the same piece of work. */
bool database_damaged(struct database *database, const char *what)
{
    if (database->has_error)
        return false;
    if (database->system_error)
        return note_transient(database, SQLITE_IOERR);
    database->has_error = true;
    return FAIL(&database->error, "it is damaged (%s)", what);
}

bool database_check(struct database *database, int code)
{
    int cause = errno;
    errno = 0;
    if (database->has_error)
        return false;
    if (is_failed_call(cause))
        database->system_error = cause;
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    code &= 0xFF;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_CONSTRAINT)
        return database_damaged(database, sqlite3_errmsg(database->connection));
    if (code == SQLITE_FULL)
        database->system_error = ENOSPC;
    if (!database->system_error && (code == SQLITE_CANTOPEN || code == SQLITE_READONLY))
        database->system_error = cause;
    return note_transient(database, code);
}

#define CHECK(database, call) (errno = 0, database_check(database, call))

bool database_was_full(const struct database *database)
{
    return database->system_error == ENOSPC || database->system_error == EDQUOT || database->system_error == EFBIG;
}

/* ---- The connection ---- */

bool database_open(struct database *database, const char *path, int flags, const char *vfs)
{
    *database = (struct database){0};
    if (!CHECK(database, sqlite3_open_v2(path, &database->connection, flags | SQLITE_OPEN_NOMUTEX, vfs)))
        return false;
    /* A save may come from anyone, so nothing in its schema is allowed to run. */
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    database_fold_on_close(database, false);
    sqlite3_busy_timeout(database->connection, LOCK_TIMEOUT_MS);
    return true;
}

void database_fold_on_close(struct database *database, bool folds)
{
    if (database->connection)
        sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !folds, NULL);
}

void database_close(struct database *database)
{
    MAP_EACH (slot, &database->statements)
        sqlite3_finalize(slot->pointer);
    map_free(&database->statements);
    sqlite3_close(database->connection);
    *database = (struct database){0};
}

static void reset_statements(struct database *database)
{
    MAP_EACH (slot, &database->statements)
        sqlite3_reset(slot->pointer);
}

bool database_script(struct database *database, const char *sql)
{
    reset_statements(database);
    return !database->has_error && CHECK(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

bool database_checkpoint(struct database *database, bool shrinks)
{
    assert(sqlite3_get_autocommit(database->connection));
    reset_statements(database);
    sqlite3_busy_timeout(database->connection, CHECKPOINT_TIMEOUT_MS);
    int mode = shrinks ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART;
    int code = sqlite3_wal_checkpoint_v2(database->connection, NULL, mode, NULL, NULL);
    sqlite3_busy_timeout(database->connection, LOCK_TIMEOUT_MS);
    return code == SQLITE_OK;
}

bool database_settle(struct database *database, struct error *error)
{
    reset_statements(database);
    /* It fails only for want of memory to parse it, and the next piece of work then fails to begin and tries again. */
    if (database->connection && !sqlite3_get_autocommit(database->connection))
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    bool ok = !database->has_error;
    if (!ok)
        *error = database->error;
    database->has_error = false;
    database->system_error = 0;
    return ok;
}

/* ---- Statements ---- */

static sqlite3_stmt *prepare(struct database *database, const char *sql)
{
    sqlite3_stmt *statement = map_get(&database->statements, (uintptr_t)sql);
    if (statement) {
        sqlite3_reset(statement);
        return statement;
    }
    assert(!strstr(sql, "COMMIT") && !strstr(sql, "RELEASE") && !strstr(sql, "ROLLBACK"));
    errno = 0;
    int code = sqlite3_prepare_v3(database->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL);
    database_check(database, code == SQLITE_ERROR ? SQLITE_CORRUPT : code); /* ours are sound, so the schema is not */
    if (statement)
        map_put(&database->statements, (uintptr_t)sql, statement);
    return statement;
}

sqlite3_stmt *database_ask(struct database *database, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = database->has_error ? NULL : prepare(database, sql);
    va_list values;
    va_start(values, types);
    for (int n = 1; statement && types[n - 1]; n++) {
        if (types[n - 1] == 'i') {
            CHECK(database, sqlite3_bind_int64(statement, n, (int64_t)va_arg(values, uint64_t)));
        } else if (types[n - 1] == 'f') {
            CHECK(database, sqlite3_bind_double(statement, n, va_arg(values, double)));
        } else if (types[n - 1] == 't') {
            CHECK(database, sqlite3_bind_text(statement, n, va_arg(values, const char *), -1, SQLITE_STATIC));
        } else {
            const void *bytes = va_arg(values, const void *);
            size_t length = va_arg(values, size_t);
            CHECK(database, sqlite3_bind_blob64(statement, n, length ? bytes : "", length, SQLITE_STATIC));
        }
    }
    va_end(values);
    return database->has_error ? NULL : statement;
}

bool database_row(struct database *database, sqlite3_stmt *statement)
{
    if (!statement || database->has_error)
        return false;
    errno = 0;
    int code = sqlite3_step(statement);
    return database_check(database, code) && code == SQLITE_ROW;
}

bool database_finish(struct database *database, sqlite3_stmt *statement)
{
    while (database_row(database, statement))
        continue;
    return !database->has_error;
}

uint64_t database_number(struct database *database, const char *sql)
{
    sqlite3_stmt *row = database_ask(database, sql, "");
    return database_row(database, row) ? column_number(row, 0) : 0;
}

static const void *or_empty(struct database *database, const void *value)
{
    if (!value && sqlite3_errcode(database->connection) == SQLITE_NOMEM)
        database_check(database, SQLITE_NOMEM);
    return value ? value : "";
}

const char *column_text(struct database *database, sqlite3_stmt *statement, int column)
{
    return or_empty(database, sqlite3_column_text(statement, column));
}

const void *column_blob(struct database *database, sqlite3_stmt *statement, int column, size_t *length)
{
    const void *bytes = sqlite3_column_blob(statement, column), *given = or_empty(database, bytes);
    *length = bytes ? (size_t)sqlite3_column_bytes(statement, column) : 0;
    return given;
}
