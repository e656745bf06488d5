#include "editing/queue.h"

static void start_next(struct save_queue *queue)
{
    struct list *list = list_is_empty(&queue->urgent) ? &queue->ordinary : &queue->urgent;
    if (queue->running || list_is_empty(list))
        return;
    queue->running = LIST_FIRST_OF(list, struct save_job, link);
    list_remove(&queue->running->link);
    pool_submit(queue->pool, &queue->job);
}

static void enqueue(struct timer *retry)
{
    struct save_job *job = CONTAINER_OF(retry, struct save_job, retry);
    list_remove(&job->link);
    list_push_back(job->is_urgent ? &job->queue->urgent : &job->queue->ordinary, &job->link);
    start_next(job->queue);
}

static void run(struct job *job)
{
    struct save_queue *queue = CONTAINER_OF(job, struct save_queue, job);
    queue->ok = queue->running->run(queue->running, queue->save, &queue->error);
}

static void finish(struct job *finished)
{
    struct save_queue *queue = CONTAINER_OF(finished, struct save_queue, job);
    struct save_job *job = queue->running;
    struct error cause = queue->error;
    const struct error *error = queue->ok ? NULL : &cause;
    if (error && error->is_transient && job->retries && !queue->is_closed) {
        job->retries -= job->retries != RETRY_FOR_EVER;
        list_push_back(&queue->resting, &job->link);
        timer_start(queue->loop, &job->retry, backoff_next_ns(&job->backoff));
    } else {
        job->done(job, error);
    }
    queue->running = NULL;
    start_next(queue);
    queue->ran(queue, error);
}

void save_queue_init(struct save_queue *queue)
{
    queue->job = (struct job){.run = run, .done = finish};
    list_init(&queue->urgent);
    list_init(&queue->ordinary);
    list_init(&queue->resting);
}

void save_queue_push(struct save_queue *queue, struct save_job *job)
{
    assert(!queue->is_closed);
    job->queue = queue;
    job->backoff = (struct backoff){0};
    job->retry = (struct timer){.fire = enqueue};
    list_init(&job->link);
    enqueue(&job->retry);
}

void save_queue_close(struct save_queue *queue, const struct error *error)
{
    struct list *lists[] = {&queue->urgent, &queue->ordinary, &queue->resting};
    queue->is_closed = true;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (job, lists[i], struct save_job, link) {
            list_remove(&job->link);
            timer_stop(&job->retry);
            job->done(job, error);
        }
    }
}
