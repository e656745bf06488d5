/* Saving a file so that nobody ever sees part of it. Any thread. */
#ifndef BAKE_SAVE_H
#define BAKE_SAVE_H

#include "base/error.h"

/* Writes a hidden file beside `path`, syncs it and renames it. A file that is replaced keeps its permissions, and a
 * symbolic link keeps leading to it. On failure whatever was at `path` is as it was, and nothing is left behind. */
bool save_whole(const char *path, const void *bytes, size_t length, struct error *error);

/* Finds out ahead of long work whether save_whole() could start. */
bool save_is_possible(const char *path, struct error *error);

#endif
