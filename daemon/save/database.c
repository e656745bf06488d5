#include "save/database.h"

#include <stdarg.h>
#include <string.h>

enum {
    BUSY_PATIENCE_MS = 5000
};

bool database_damaged(struct database *database, const char *what)
{
    if (!database->has_fault)
        error_set(&database->fault, "it is damaged (%s)", what);
    database->has_fault = database->is_damaged = true;
    return false;
}

static bool check(struct database *database, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE || database->has_fault)
        return !database->has_fault;
    const char *message = database->connection ? sqlite3_errmsg(database->connection) : sqlite3_errstr(code);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return database_damaged(database, message);
    int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(database->connection) : 0;
    database->has_fault = true;
    if (code == SQLITE_FULL)
        return FAIL(&database->fault, "the disk is full");
    if (code == SQLITE_IOERR && !cause)
        return FAIL(&database->fault, "%s: the disk may be full, or the file at its size limit", message);
    return FAIL(&database->fault, "%s%s%s", message, cause ? ": " : "", cause ? strerror(cause) : "");
}

bool database_open(struct database *database, const char *path, int flags)
{
    *database = (struct database){0};
    if (!check(database, sqlite3_open_v2(path, &database->connection, flags | SQLITE_OPEN_NOMUTEX, NULL)))
        return false;
    /* A save may come from anyone, so nothing in its schema is allowed to run. */
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return check(database, sqlite3_busy_timeout(database->connection, BUSY_PATIENCE_MS));
}

void database_close(struct database *database)
{
    MAP_EACH (slot, &database->statements)
        sqlite3_finalize(slot->pointer);
    map_free(&database->statements);
    if (database->connection && database->is_damaged)
        sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(database->connection);
    *database = (struct database){0};
}

static sqlite3_stmt *prepare(struct database *database, const char *sql)
{
    sqlite3_stmt *statement = map_get(&database->statements, (uintptr_t)sql);
    if (statement) {
        sqlite3_reset(statement);
        return statement;
    }
    int code = sqlite3_prepare_v3(database->connection, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL);
    /* Our statements are sound, so it is the schema that lacks something. */
    if (code == SQLITE_ERROR)
        database_damaged(database, sqlite3_errmsg(database->connection));
    if (check(database, code))
        map_put(&database->statements, (uintptr_t)sql, statement);
    return statement;
}

sqlite3_stmt *database_ask(struct database *database, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement = database->has_fault ? NULL : prepare(database, sql);
    va_list values;
    va_start(values, types);
    for (int n = 1; statement && types[n - 1]; n++) {
        if (types[n - 1] == 'i') {
            check(database, sqlite3_bind_int64(statement, n, (int64_t)va_arg(values, uint64_t)));
        } else if (types[n - 1] == 'f') {
            check(database, sqlite3_bind_double(statement, n, va_arg(values, double)));
        } else if (types[n - 1] == 't') {
            check(database, sqlite3_bind_text(statement, n, va_arg(values, const char *), -1, SQLITE_STATIC));
        } else {
            const void *bytes = va_arg(values, const void *);
            size_t length = va_arg(values, size_t);
            check(database, sqlite3_bind_blob64(statement, n, length ? bytes : "", length, SQLITE_STATIC));
        }
    }
    va_end(values);
    return database->has_fault ? NULL : statement;
}

bool database_row(struct database *database, sqlite3_stmt *statement)
{
    if (!statement || database->has_fault)
        return false;
    int code = sqlite3_step(statement);
    return check(database, code) && code == SQLITE_ROW;
}

bool database_finish(struct database *database, sqlite3_stmt *statement)
{
    while (database_row(database, statement))
        continue;
    return !database->has_fault;
}

bool database_script(struct database *database, const char *sql)
{
    return !database->has_fault && check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

uint64_t database_number(struct database *database, const char *sql)
{
    sqlite3_stmt *row = database_ask(database, sql, "");
    uint64_t number = database_row(database, row) ? column_number(row, 0) : 0;
    sqlite3_reset(row);
    return number;
}

const char *column_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

bool database_settle(struct database *database, struct error *error)
{
    MAP_EACH (slot, &database->statements)
        sqlite3_reset(slot->pointer);
    if (database->connection && !sqlite3_get_autocommit(database->connection))
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    bool was_sound = !database->has_fault;
    if (!was_sound)
        *error = database->fault;
    database->has_fault = false;
    return was_sound;
}
