/* Reading a whole file. Any thread. */
#ifndef BAKE_LOAD_H
#define BAKE_LOAD_H

#include "base/error.h"

/* The bytes of a file or a pipe, for free(); or NULL, with the cause and without the path. */
uint8_t *load_whole(const char *path, size_t *length, struct error *error);

#endif
