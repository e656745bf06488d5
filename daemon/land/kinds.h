/* The models of the kinds of object that players place. */
#ifndef LAND_KINDS_H
#define LAND_KINDS_H

#include "land/library.h"

enum {
    KIND_MAX_REACH_M = CHUNK_QUADS, /* sideways from its position, so that it stays within its chunk's neighbours */
    KIND_MAX_SOLID_TRIANGLES = 4096,
};

/* Stocks library->kinds, after everything else. */
bool kinds_add(struct library *library, const struct land_settings *settings, const struct land_file *files,
               struct error *error);

/* An object as an instance of its kind, relative to a chunk's least corner at a height of 0. */
wc_scattered object_instance(const wc_object *object, const struct rect *chunk);

/* Gives its kind's code to every square of a chunk's obstacle map that an object's bounds reach into. */
void object_mark(const wc_object *object, const struct land_settings *settings, const struct library *library,
                 const struct rect *chunk, uint8_t codes[CHUNK_QUADS * CHUNK_QUADS]);

#endif
