/* What tasks are built from: ranges of files and the pieces decoded from them, on the heap. Tasks share them by
 * reference count, and those that no task holds stay in an LRU cache of `cache.inputs` bytes. Only the loop's thread
 * may call it, but for inputs_held() and inputs_piece(). */
#ifndef PROVIDERS_INPUTS_H
#define PROVIDERS_INPUTS_H

#include "base/map.h"
#include "drft/drft.h"
#include "providers/plain_read.h"
#include "stream/source.h"

/* The daemon has one. */
struct input_cache {
    uint64_t limit_bytes, used_bytes;
    struct list lru;
};

/* Reads one version of a file through the cache. Offsets are those of the plain file, even if it is packed. */
struct input_reader {
    struct input_cache *cache;
    struct version *version;
    struct indexed_file *indexed; /* NULL for a file without hashes. It is set before the first read, and released */
    struct map table;
};

static inline const struct drftz_index *input_reader_index(const struct input_reader *reader)
{
    return reader->indexed ? &reader->indexed->index : NULL;
}

/* The size of the plain file. */
static inline uint64_t input_reader_bytes(const struct input_reader *reader)
{
    return reader->indexed ? reader->indexed->index.plain_bytes : version_size(reader->version);
}

/* The inputs that one task holds. The owner fills in the first two fields, and zeroes the rest. */
struct input_set {
    struct input_reader *reader;
    void (*wake)(struct input_set *set); /* all that it asked for has arrived, or something has failed */
    struct map held;
    uint32_t priority;
    uint32_t waiting;
    enum gathering outcome; /* GATHER_DONE until a read fails */
    struct error *error;
};

void input_cache_init(struct input_cache *cache, uint64_t limit_bytes);

/* Holds the version. */
void input_reader_open(struct input_reader *reader, struct input_cache *cache, struct version *version);
/* Free its sets first. */
void input_reader_close(struct input_reader *reader);

void inputs_set_priority(struct input_set *set, uint32_t priority);

/* The bytes, aligned for any type and held from now on; or NULL, having asked for them. It may be repeated. */
const void *inputs_get(struct input_set *set, uint32_t offset, uint32_t length);

/* The same. The chunk is known once it has returned them. */
const void *inputs_chunk(struct input_set *set, const struct drft_chunk *chunk);

/* These return whether the index has the page, or has the chunk's; and if not, ask for it. */
bool inputs_page(struct input_set *set, uint32_t page);
bool inputs_know(struct input_set *set, const struct drft_chunk *chunk);

/* Adds the ranges of the origin's file that the set is still waiting for. */
void inputs_awaited(const struct input_set *set, struct byte_ranges *ranges);

/* Whether it has been asked for. */
bool inputs_holds(const struct input_set *set, uint32_t offset, uint32_t length);

/* How all that was asked for stands. An error is told once: after that, asking again tries again. */
enum gathering inputs_check(struct input_set *set, struct error *error);

/* For a worker, once inputs_check() has said GATHER_DONE: a chunk that is held, and the same as a piece. */
const void *inputs_held(const struct input_set *set, const struct drft_chunk *chunk);
const struct piece *inputs_piece(const struct input_set *set, const struct drft_chunk *chunk, struct error *error);

void inputs_drop(struct input_set *set, uint32_t offset, uint32_t length);
/* Drops everything. The set may be used again. */
void inputs_free(struct input_set *set);

#endif
