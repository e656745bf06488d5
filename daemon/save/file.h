/* A save's file: its schema, its checks, and reading what is kept in memory. For the folder's own use. */
#ifndef SAVE_FILE_H
#define SAVE_FILE_H

#include "save/save.h"

#define SAVE_FILE_NAME "save.sqlite"

/* Makes the folder and takes its lock, unless it has it. */
bool save_lock(struct save *save, struct error *error);

/* Makes the tables in an empty database. */
bool file_lay_out(struct database *database);
/* Refuses a file that is no save, or a newer one, without writing to it. Close it whatever the result. */
bool file_open(struct database *database, const char *path, struct error *error);
/* Reads every page. With `is_thorough`, it also holds every object to its checksum. */
bool file_check(struct database *database, bool is_thorough);

/* Reads the edition and the basis, and refuses terms that they do not allow. The caller frees both in any case. */
bool file_read(struct database *database, const struct save_terms *terms, struct edition **edition, basis *lines,
               struct error *error);
bool file_write_basis(struct database *database, const basis *lines);
bool file_write_tally(struct database *database, const struct edition *edition);

/* Renames a database with its log, if it has one. A file that is not there is no fault. */
bool file_rename(const char *from, const char *to, struct error *error);
/* Deletes both. */
void file_delete(const char *path);

#endif
