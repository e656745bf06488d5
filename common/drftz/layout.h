/* What the packer knows of each type of chunk: where its records are, which words are mesh ordinals, and which parts
 * are needed when. Pure, and safe for any bytes that are aligned to 4: what cannot be parsed is just bytes. */
#ifndef DRFTZ_LAYOUT_H
#define DRFTZ_LAYOUT_H

#include "drftz/codec.h"

typedef VECTOR(uint32_t) drftz_words;

/* Appends runs that cover the chunk. Lanes change only at multiples of 4. */
void drftz_layout(uint32_t code, const void *bytes, uint32_t length, drftz_runs *runs);

/* Appends the ordinals that the runs name, each once, and fills `places` as struct drftz_source has it. */
void drftz_find_references(const void *bytes, const struct drftz_run *runs, size_t run_count, drftz_words *ordinals,
                           struct map *places);

/* A hash of the code and the bytes, with the ordinals left out. */
uint64_t drftz_content_hash(uint32_t code, const void *bytes, uint32_t length);

#endif
