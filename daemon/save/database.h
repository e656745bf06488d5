/* One SQLite connection, with its statements kept prepared. Callers need little error handling: after an error every
 * call does nothing and returns false, until database_settle(). One thread at a time.
 *
 * A statement that has not been stepped to its end keeps a read lock, which keeps the write-ahead log from ever being
 * reused. So transactions begin and end only through database_script() and database_settle(), which first reset every
 * statement, and no caller has to. */
#ifndef SAVE_DATABASE_H
#define SAVE_DATABASE_H

#include <sqlite3.h>

#include "base/error.h"
#include "base/map.h"

/* All zeroes is a closed one. */
struct database {
    sqlite3 *connection;
    struct map statements; /* by the address of their text */
    bool has_error;
    struct error error; /* the first since it was last settled; only damage is permanent */
    int system_error;   /* the errno behind that, or 0 */
};

/* `flags` are SQLITE_OPEN_*, and `vfs` may be NULL. Close it whatever the result. */
bool database_open(struct database *database, const char *path, int flags, const char *vfs);
/* It leaves the file and its log as they are, unless database_fold_on_close() has said otherwise. */
void database_close(struct database *database);
/* Whether the last connection to close moves the log into the file, and deletes it. */
void database_fold_on_close(struct database *database, bool folds);

/* `sql` is a literal. `types` has a letter for each value: i for a uint64_t, f for a double, t for text, and b for
 * bytes and then their length as a size_t. NULL after an error. */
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

/* Never NULL. Where SQLite has no memory for the value, each gives an empty one, and that is the database's error. */
const char *column_text(struct database *database, sqlite3_stmt *statement, int column);
const void *column_blob(struct database *database, sqlite3_stmt *statement, int column, size_t *length);

/* For what SQLite cannot know to be wrong. Returns false. */
bool database_damaged(struct database *database, const char *what);
/* Takes the result of a call that was made directly, with errno cleared before it. */
bool database_check(struct database *database, int code);
/* Whether its latest error was a want of disk space. */
bool database_was_full(const struct database *database);

/* Moves the log into the file, and has the next commit write it from its start, or with `shrinks` empties it. False
 * where a reader was in the way, or the disk; nothing is lost by that. */
bool database_checkpoint(struct database *database, bool shrinks);

/* Ends a piece of work, and rolls back what was not committed. False, with the cause, if there was an error. */
bool database_settle(struct database *database, struct error *error);

#endif
