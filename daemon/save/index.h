/* A sorted set of records, as a persistent binary trie. It is never changed once it is shared: a change copies one
 * path, so a snapshot costs nothing, and any thread may read, hold and release one. NULL is the empty index. Its shape
 * depends only on its keys.
 *
 * Every node knows the box and the hash of all that is under it, so with keys that keep neighbours together it is a
 * spatial index too. */
#ifndef SAVE_INDEX_H
#define SAVE_INDEX_H

#include <stdatomic.h>

#include "base/box.h"

/* A record, or a fork with two halves. */
struct index {
    atomic_uint references;
    uint64_t first, last; /* keys; a record's are equal */
    uint64_t hash;        /* the sum of its records' */
    uint64_t count;
    struct box box; /* what it has an effect on */
    struct index *halves[2];
    size_t length; /* of a record's bytes, or the sum of those under a fork */
    _Alignas(8) unsigned char bytes[];
};

/* It is in saves, and never changes. */
uint64_t record_hash(unsigned layer, uint64_t key, const void *bytes, size_t length);
/* Copies the bytes. The caller sets its box. */
struct index *index_record_new(unsigned layer, uint64_t key, const void *bytes, size_t length);
/* Both take NULL. */
struct index *index_hold(struct index *index);
void index_release(struct index *index);

/* Each takes over the references that it is given, and returns the new index. */
struct index *index_put(struct index *index, struct index *record);
struct index *index_remove(struct index *index, uint64_t key);

/* The memory that it takes. It decides which batches fit, so it is the same on every machine. */
uint64_t index_bytes(const struct index *index);

/* The record, or NULL. */
const struct index *index_get(const struct index *index, uint64_t key);
/* The record with the least key that is at least `key`, or NULL. */
const struct index *index_from(const struct index *index, uint64_t key);

struct index_sum {
    uint64_t hash; /* 0 for none */
    struct box box;
};

/* Of the records with keys from `first` to `last` whose boxes meet or touch `box`. */
struct index_sum index_sum(const struct index *index, uint64_t first, uint64_t last, const struct box *box);

/* A key that keeps neighbours together, for a column and a row that each fit in `bits` with their signs. Dropping its
 * last two bits gives the key of the square twice as wide. */
uint64_t index_key(int64_t i, int64_t j, unsigned bits);
void index_place(uint64_t key, unsigned bits, int32_t place[2]);

#endif
