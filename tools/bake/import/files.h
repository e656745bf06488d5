/* Finding and reading a model's files, as other systems name and save them. What is returned is for free(). Any thread.
 */
#ifndef BAKE_IMPORT_FILES_H
#define BAKE_IMPORT_FILES_H

#include "base/error.h"

/* What follows the last slash or backslash. It points into `path`. */
const char *files_last_name(const char *path);
/* Turns each %NN into its byte: glTF's and Collada's references are URIs. */
void files_decode_percents(char *text);

/* The path of the plain file that a model refers to; or NULL. */
char *files_find(const char *model_path, const char *reference);

/* A file's bytes, with a NUL after them; or NULL, with the cause and without the path. */
char *files_read(const char *path, size_t *length, struct error *error);
/* The same for a text file, as UTF-8 with no NUL inside. */
char *files_read_text(const char *path, struct error *error);
/* Takes `bytes` over, and returns them without a byte order mark, converted if that said UTF-16. If there was
 * room for a NUL after them, there still is. */
char *files_to_utf8(char *bytes, size_t *length);

#endif
