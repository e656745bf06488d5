/* city: generates a grid of blocks between streets, one region each. The same rules give the same file.
 *
 *     city.c                  which block holds what, and its lots
 *     buildings.h, streets.h  what stands on a block
 *     block.h                 a block's copies of pieces, to a region in the writer
 *     kit.h, shape.h          the pieces, props and textures
 *
 * All that it makes goes to the caller's writer. One thread. */
#ifndef BAKE_CITY_CITY_H
#define BAKE_CITY_CITY_H

#include "bake/city/rules.h"
#include "bake/progress.h"
#include "drft/writer.h"

bool city_build(const struct city_rules *rules, struct drft_writer *writer, struct bake_progress *progress,
                struct error *error);

#endif
