#include "editing/object_read.h"

struct object_job {
    struct object_read read;
    struct save_job job;
    struct editor_waiter *waiter; /* NULL once its owner has let go of it */
    bool is_queued;
    uint64_t chunks[OBJECT_READ_MAX_CHUNKS];
    size_t chunk_count;
    object_list objects; /* the worker's */
    uint64_t hash;
    struct error error;
};

static bool run(struct save_job *job, struct save *save, struct error *error)
{
    struct object_job *own = CONTAINER_OF(job, struct object_job, job);
    if (!save_read_objects(save, own->chunks, own->chunk_count, &own->objects, error))
        return false;
    VECTOR_EACH (object, &own->objects)
        own->hash += object_hash(object);
    return true;
}

static void done(struct save_job *job, const struct error *error)
{
    struct object_job *own = CONTAINER_OF(job, struct object_job, job);
    own->is_queued = false;
    if (!own->waiter) {
        object_read_free(&own->read);
    } else if (!job->queue->is_closed) {
        own->error = error ? *error : own->error;
        own->read = (struct object_read){true, error ? &own->error : NULL, own->objects, own->hash};
        own->waiter->wake(own->waiter);
    }
}

struct object_read *object_read_start(struct save_queue *queue, const uint64_t *chunks, size_t count,
                                      struct editor_waiter *waiter)
{
    assert(count <= OBJECT_READ_MAX_CHUNKS);
    struct object_job *own = NEW(struct object_job);
    *own = (struct object_job){.job = {run, done, RETRY_FOR_EVER, .is_urgent = true},
                               .waiter = waiter,
                               .is_queued = !queue->is_closed,
                               .chunk_count = count};
    memcpy(own->chunks, chunks, count * sizeof *chunks);
    if (own->is_queued)
        save_queue_push(queue, &own->job);
    return &own->read;
}

void object_read_free(struct object_read *read)
{
    if (!read)
        return;
    struct object_job *own = CONTAINER_OF(read, struct object_job, read);
    own->waiter = NULL;
    own->job.retries = 0;
    if (own->is_queued)
        return;
    VECTOR_FREE(&own->objects);
    free(own);
}
