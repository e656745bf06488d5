/* Reads objects for sources. Reads have a connection and a thread of their own, so they never wait for a commit. Only
 * the loop's thread may call it. */
#ifndef EDITING_OBJECT_READ_H
#define EDITING_OBJECT_READ_H

#include "editing/queue.h"

enum {
    OBJECT_READ_MAX_CHUNKS = 9,
};

/* Something that waits for the editor. list_init() its link first, and list_remove() that to stop waiting. */
struct editor_waiter {
    void (*wake)(struct editor_waiter *waiter);
    struct list link;
};

/* The objects of some chunks. What it finds may be a batch newer or older than what is in service: compare `hash` with
 * the sum of the nodes'. Once it is done, any thread may read it. */
struct object_read {
    bool is_done;
    const struct error *error; /* a permanent one, or NULL */
    object_list objects;       /* chunk by chunk, and by id within each */
    uint64_t hash;             /* the sum of object_hash() over them */
};

/* The waiter is woken once it is done, and its link is not used. On a closed queue it is never done. */
struct object_read *object_read_start(struct save_queue *queue, const uint64_t *chunks, size_t count,
                                      struct editor_waiter *waiter);
/* At any time, after which the waiter is not woken. Takes NULL. */
void object_read_free(struct object_read *read);

#endif
