/* One SQLite connection, with its statements kept ready. Callers need little error handling: after a fault every call
 * does nothing and returns false, until database_settle(). One thread at a time. */
#ifndef SAVE_DATABASE_H
#define SAVE_DATABASE_H

#include <sqlite3.h>

#include "base/error.h"
#include "base/map.h"

/* All zeroes is a closed one. */
struct database {
    sqlite3 *connection;
    struct map statements; /* by the address of their text */
    bool has_fault;
    bool is_damaged; /* it stays so, and closing then leaves the file as it is */
    struct error fault;
};

/* `flags` are SQLITE_OPEN_*. Close it whatever the result. */
bool database_open(struct database *database, const char *path, int flags);
void database_close(struct database *database);

/* `sql` is a literal. `types` has a letter for each value: i for a uint64_t, f for a double, t for text, and b for
 * bytes and then their length as a size_t. NULL after a fault. */
sqlite3_stmt *database_ask(struct database *database, const char *sql, const char *types, ...);
/* Steps to the next row. */
bool database_row(struct database *database, sqlite3_stmt *statement);
/* Runs a statement to its end. */
bool database_finish(struct database *database, sqlite3_stmt *statement);
#define DATABASE_DO(database, ...) database_finish(database, database_ask(database, __VA_ARGS__))
/* Any number of statements. */
bool database_script(struct database *database, const char *sql);
/* The first column of the one row. */
uint64_t database_number(struct database *database, const char *sql);

static inline uint64_t column_number(sqlite3_stmt *statement, int column)
{
    return (uint64_t)sqlite3_column_int64(statement, column);
}

/* Never NULL. */
const char *column_text(sqlite3_stmt *statement, int column);

/* For what SQLite cannot know to be wrong. Returns false. */
bool database_damaged(struct database *database, const char *what);

/* Ends a piece of work: lets go of every statement, and rolls back what was not committed. False, with the cause, if
 * there was a fault. */
bool database_settle(struct database *database, struct error *error);

#endif
