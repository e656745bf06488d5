#include "base/pool.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"

/* Waking the loop costs about as much as a short job. So while jobs are queued up it comes for those that are finished
 * this often, and the workers leave it be. */
#define POLL_GAP_NS (NS_PER_MS / 2)

enum {
    WORKER_NICENESS = 10,
    EXTRA_WORKER_IDLE_S = 5,
};

struct pool {
    struct loop *loop;
    struct watch finished_watch;
    struct timer poll_timer;
    pthread_t *threads;
    unsigned workers;
    const char *name;
    bool grows;
    size_t outstanding; /* submitted and not done; the loop's alone */

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t work_waits, extra_left;
    size_t unfinished; /* jobs that are waiting or running */
    unsigned extra_workers;
    /* Each extra worker that leaves joins the one before, and pool_free() the last. A thread that was only detached
     * could still be running a library's destructors while the process exits. */
    pthread_t last_left;
    bool has_any_left;
    struct list urgent, ordinary, finished;
    bool is_polled; /* the loop will come by itself */
    bool stopping;
};

static struct job *pop(struct list *queue)
{
    struct job *job = LIST_FIRST_OF(queue, struct job, link);
    if (job)
        list_remove(&job->link);
    return job;
}

/* Each worker has a job, and another to go on with. */
static bool has_backlog(const struct pool *pool)
{
    return pool->unfinished >= 2 * (size_t)(pool->workers + pool->extra_workers);
}

/* False when an extra worker has been idle for long enough to leave. */
static bool wait_for_work(struct pool *pool, bool is_extra)
{
    if (!is_extra)
        return pthread_cond_wait(&pool->work_waits, &pool->lock) == 0;
    struct timespec until = {.tv_sec = time(NULL) + EXTRA_WORKER_IDLE_S};
    return pthread_cond_timedwait(&pool->work_waits, &pool->lock, &until) == 0 ||
           pool->unfinished >= pool->workers + pool->extra_workers;
}

static void *run_jobs(struct pool *pool, bool is_extra)
{
    pthread_setname_np(pthread_self(), pool->name);
    /* On Linux niceness belongs to the thread. */
    id_t self = (id_t)gettid();
    setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + WORKER_NICENESS);

    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        struct job *job = pop(list_is_empty(&pool->urgent) ? &pool->ordinary : &pool->urgent);
        if (!job && wait_for_work(pool, is_extra))
            continue;
        if (!job)
            break;
        pthread_mutex_unlock(&pool->lock);
        job->run(job);
        pthread_mutex_lock(&pool->lock);
        pool->unfinished--;
        list_push_back(&pool->finished, &job->link);
        bool wakes = !pool->is_polled || !has_backlog(pool);
        /* Waking the loop with the lock held would let it preempt this thread and then wait for it. */
        pthread_mutex_unlock(&pool->lock);
        if (wakes)
            eventfd_write(pool->finished_watch.fd, 1);
        cpu_offer_core();
        pthread_mutex_lock(&pool->lock);
    }
    pool->extra_workers -= is_extra;
    pthread_t before = pool->last_left;
    bool joins = is_extra && pool->has_any_left;
    if (is_extra) {
        pool->last_left = pthread_self();
        pool->has_any_left = true;
    }
    pthread_cond_signal(&pool->extra_left);
    pthread_mutex_unlock(&pool->lock);
    if (joins)
        pthread_join(before, NULL);
    return NULL;
}

static void *work(void *pool)
{
    return run_jobs(pool, false);
}

static void *work_extra(void *pool)
{
    return run_jobs(pool, true);
}

static void take_finished(struct pool *pool)
{
    for (bool has_taken = false;; has_taken = true) {
        pthread_mutex_lock(&pool->lock);
        struct job *job = pop(&pool->finished);
        /* Long jobs are not worth polling for. */
        bool polls = pool->is_polled = has_taken && has_backlog(pool);
        pthread_mutex_unlock(&pool->lock);
        if (!job && polls)
            timer_start(pool->loop, &pool->poll_timer, POLL_GAP_NS);
        if (!job)
            return;
        pool->outstanding--;
        job->done(job);
    }
}

static void poll_finished(struct timer *timer)
{
    take_finished(CONTAINER_OF(timer, struct pool, poll_timer));
}

static void collect(struct watch *watch, UNUSED uint32_t epoll_events)
{
    eventfd_t count;
    eventfd_read(watch->fd, &count);
    take_finished(CONTAINER_OF(watch, struct pool, finished_watch));
}

static bool start(struct pool *pool, unsigned workers, struct error *error)
{
    if (pool->finished_watch.fd < 0 || !loop_watch(pool->loop, &pool->finished_watch, EPOLLIN))
        return FAIL_ERRNO(error, "cannot start workers");
    for (; pool->workers < workers; pool->workers++) {
        errno = pthread_create(&pool->threads[pool->workers], NULL, work, pool);
        if (errno)
            return FAIL_ERRNO(error, "cannot start worker %u of %u", pool->workers + 1, workers);
    }
    return true;
}

struct pool *pool_new(struct loop *loop, unsigned workers, const char *name, struct error *error)
{
    struct pool *pool = NEW(struct pool);
    pool->loop = loop;
    pool->name = name;
    pool->threads = memory_new(workers, sizeof *pool->threads);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_waits, NULL);
    pthread_cond_init(&pool->extra_left, NULL);
    list_init(&pool->urgent);
    list_init(&pool->ordinary);
    list_init(&pool->finished);
    pool->finished_watch = (struct watch){eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), collect};
    pool->poll_timer.fire = poll_finished;
    if (start(pool, workers, error))
        return pool;
    pool_free(pool);
    return NULL;
}

struct pool *pool_new_growing(struct loop *loop, const char *name, struct error *error)
{
    struct pool *pool = pool_new(loop, 1, name, error);
    if (pool)
        pool->grows = true;
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pool_drain(pool);
    timer_stop(&pool->poll_timer);
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->work_waits);
    while (pool->extra_workers)
        pthread_cond_wait(&pool->extra_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    if (pool->has_any_left)
        pthread_join(pool->last_left, NULL);
    for (unsigned i = 0; i < pool->workers; i++)
        pthread_join(pool->threads[i], NULL);
    if (pool->finished_watch.fd >= 0) {
        loop_unwatch(pool->loop, &pool->finished_watch);
        close(pool->finished_watch.fd);
    }
    pthread_cond_destroy(&pool->work_waits);
    pthread_cond_destroy(&pool->extra_left);
    pthread_mutex_destroy(&pool->lock);
    free(pool->threads);
    free(pool);
}

void pool_submit(struct pool *pool, struct job *job)
{
    pool->outstanding++;
    pthread_mutex_lock(&pool->lock);
    list_push_back(job->urgent ? &pool->urgent : &pool->ordinary, &job->link);
    pool->unfinished++;
    /* If the system has no thread to give, the job waits for one that there is. */
    pthread_t extra;
    if (pool->grows && pool->unfinished > pool->workers + pool->extra_workers &&
        !pthread_create(&extra, NULL, work_extra, pool))
        pool->extra_workers++;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->work_waits);
}

unsigned pool_workers(const struct pool *pool)
{
    return pool->workers;
}

void pool_drain(struct pool *pool)
{
    while (pool->outstanding) {
        poll(&(struct pollfd){.fd = pool->finished_watch.fd, .events = POLLIN}, 1, -1);
        collect(&pool->finished_watch, EPOLLIN);
    }
}
