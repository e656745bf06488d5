/* A save's file: its schema, its checks, and reading and writing what is kept in memory. It knows nothing of the
 * folder or of threads. A function without an `error` leaves that in the database. One thread at a time. */
#ifndef SAVE_FILE_H
#define SAVE_FILE_H

#include "save/database.h"
#include "save/fingerprint.h"
#include "save/state.h"

enum {
    SAVE_VERSION = 2,
};

/* Makes the tables in an empty database. */
bool file_lay_out(struct database *database);
/* It writes nothing to the file. Close it whatever the result. */
bool file_open(struct database *database, const char *path);
/* Of an open one: false for a newer version. */
bool file_is_readable(struct database *database, struct error *error);
uint64_t file_version(struct database *database);
/* Brings an older file up to date, in a transaction that is about to write to it. Until then it is read as it is, so
 * that it opens on a full disk, and one that is refused is left as it was. */
void file_migrate(struct database *database);
/* Reads every page. With `is_thorough`, it also does the next. */
bool file_check(struct database *database, bool is_thorough);
/* Holds every object to the sums of its groups, in flat memory. */
void file_check_objects(struct database *database);

struct save_totals file_read_totals(struct database *database);
/* What its edits were made under; none before the first. */
fingerprint_lines file_read_fingerprint(struct database *database);
/* Their hash; or before the first edit, that of `rules`. */
uint64_t file_fingerprint(struct database *database, const struct edit_rules *rules);
/* For the caller to release, even after an error. A state of more than `most_bytes` counts as damage. */
struct save_state *file_read_state(struct database *database, const struct edit_rules *rules, uint64_t most_bytes);

void file_write_fingerprint(struct database *database, const struct edit_rules *rules);
void file_write_totals(struct database *database, const struct save_totals *totals);
/* Writes a record as the state has it, or deletes one that it lacks. */
void file_write_record(struct database *database, const struct save_state *state, enum record_layer layer,
                       uint64_t key);

/* The size of its write-ahead log. */
uint64_t file_log_bytes(const char *path);
/* Renames a database's log and then the database, so it can be called again after a kill. Neither need be there. */
bool file_rename(const char *from, const char *to, struct error *error);
/* Deletes both. */
bool file_delete(const char *path, struct error *error);

#endif
