/* A priority queue whose items can be moved and taken out. All zeroes is an empty one, and a place that is in none.
 * Free it with VECTOR_FREE(). One thread at a time. */
#ifndef FETCH_QUEUE_H
#define FETCH_QUEUE_H

#include "base/vector.h"

struct queue_place {
    uint64_t key;    /* lower is sooner */
    size_t position; /* from 1 */
};

struct queue {
    struct queue_place **items;
    size_t count, capacity;
};

/* Adds it, or moves it. */
void queue_put(struct queue *queue, struct queue_place *place, uint64_t key);
/* Harmless on a place that is in no queue. */
void queue_remove(struct queue *queue, struct queue_place *place);

static inline struct queue_place *queue_first(const struct queue *queue)
{
    return queue->count ? queue->items[0] : NULL;
}

#endif
