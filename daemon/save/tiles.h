/* Tiles in a save: a record for each chunk, and one for each composite that was defined through the library. */
#ifndef SAVE_TILES_H
#define SAVE_TILES_H

#include "private/edits.h"
#include "save/edition.h"
#include "tiles/chunk.h"
#include "tiles/style.h"

/* For record_describe(). */
bool describe_tiles(struct index *record);
bool describe_composite(struct index *record);

/* For free(); NULL for a NULL record. */
struct tile_chunk *chunk_of_record(const struct index *record);
struct composite *composite_of_record(const struct index *record);

/* Answers one of the questions about tiles with `*count` items, for free(); or with NULL. */
void *tiles_answer(const struct edition *edition, const struct tile_style *style, const struct saved_question *question,
                   size_t *count, size_t *stride, struct error *error);

#endif
