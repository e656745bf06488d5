/* Saving a file so that nobody ever sees part of it. Any thread. */
#ifndef BASE_WHOLE_FILE_H
#define BASE_WHOLE_FILE_H

#include <stdio.h>

#include "base/error.h"

/* Writes a hidden file beside `path`, syncs it and renames it. A file that is replaced keeps its permissions, and a
 * symbolic link keeps leading to it. After an error, whatever was at `path` is as it was, and nothing is left behind.
 */
bool whole_file_write(const char *path, const void *bytes, size_t length, struct error *error);

/* The same for a file of any size. `print` writes it to a stream that can seek, and returns false with `error` set to
 * give up. A signal that would end the program makes the stream's writes fail, so `print` should watch ferror(). */
bool whole_file_print(const char *path, bool (*print)(FILE *out, void *context, struct error *error), void *context,
                      struct error *error);

/* Makes the folders above `path` that are missing, for their owner alone. */
bool whole_file_make_folders(const char *path, struct error *error);

/* Finds out ahead of long work whether whole_file_write() could start. */
bool whole_file_is_writable(const char *path, struct error *error);

#endif
