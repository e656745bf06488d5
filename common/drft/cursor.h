/* The one way in which the reader steps through untrusted bytes. A cursor knows where its chunk ends, and which part
 * of the chunk is at hand. Each call names what it reads, for the error. drft.h says who owns the bytes. Any thread. */
#ifndef DRFT_CURSOR_H
#define DRFT_CURSOR_H

#include "drft/drft.h"

/* Places count from the start of the chunk. */
struct cursor {
    const uint8_t *bytes; /* those from `first` up to `held_end` */
    uint64_t first, held_end;
    uint64_t at, end;
    uint64_t needed_end; /* not 0 once a call has failed only because its bytes are not at hand */
    struct error *error;
};

/* Over all of a chunk. */
struct cursor cursor_over(const void *bytes, size_t length, struct error *error);
/* Over the `length` bytes from `first` on, of a chunk of `chunk_bytes`. */
struct cursor cursor_within(const void *bytes, uint32_t first, size_t length, uint32_t chunk_bytes,
                            struct error *error);

/* Whether so many items follow and are at hand. It does not move. */
bool cursor_has(struct cursor *cursor, uint32_t count, uint32_t item_bytes, const char *what);
/* Steps over items, which need not be at hand. */
bool cursor_skip(struct cursor *cursor, uint32_t count, uint32_t item_bytes, const char *what);
/* Steps over items, and returns them in place; or NULL. */
const void *cursor_take(struct cursor *cursor, uint32_t count, uint32_t item_bytes, const char *what);
/* Copies one item out, from any alignment. */
bool cursor_copy(struct cursor *cursor, void *item, uint32_t item_bytes, const char *what);
bool cursor_u32(struct cursor *cursor, uint32_t *number, const char *what);
bool cursor_text(struct cursor *cursor, struct drft_text *text, const char *what);
/* Steps to the next multiple of 4, or to the end of a chunk that leaves its last padding out. */
void cursor_pad(struct cursor *cursor);

#endif
