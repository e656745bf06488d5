#include "bake/import/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "base/memory.h"

enum {
    RESULTS_PER_THREAD = 4
};

struct parallel_result {
    void *value;
    bool is_ready;
};

struct parallel_jobs {
    void *(*work)(void *context, size_t index);
    void (*commit)(void *context, size_t index, void *result);
    void *context;
    size_t count, window;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t has_room;
    size_t started, committed;
    struct parallel_result *results; /* a ring of `window` */
};

/* Whoever finds the next result ready takes it, and so no other can until `committed` moves on. */
static void commit_ready(struct parallel_jobs *jobs)
{
    for (struct parallel_result *next; (next = &jobs->results[jobs->committed % jobs->window])->is_ready;) {
        size_t index = jobs->committed;
        next->is_ready = false;
        pthread_mutex_unlock(&jobs->lock);
        if (jobs->commit)
            jobs->commit(jobs->context, index, next->value);
        pthread_mutex_lock(&jobs->lock);
        jobs->committed++;
        pthread_cond_broadcast(&jobs->has_room);
    }
}

static void *run_jobs(void *argument)
{
    struct parallel_jobs *jobs = argument;
    pthread_mutex_lock(&jobs->lock);
    while (jobs->started < jobs->count) {
        if (jobs->started - jobs->committed == jobs->window) {
            pthread_cond_wait(&jobs->has_room, &jobs->lock);
            continue;
        }
        size_t index = jobs->started++;
        pthread_mutex_unlock(&jobs->lock);
        void *value = jobs->work(jobs->context, index);
        pthread_mutex_lock(&jobs->lock);
        jobs->results[index % jobs->window] = (struct parallel_result){value, true};
        commit_ready(jobs);
    }
    pthread_mutex_unlock(&jobs->lock);
    return NULL;
}

void parallel_run(size_t count, void *(*work)(void *context, size_t index),
                  void (*commit)(void *context, size_t index, void *result), void *context)
{
    cpu_set_t cores;
    size_t wanted = sched_getaffinity(0, sizeof cores, &cores) ? 1 : (size_t)CPU_COUNT(&cores);
    struct parallel_jobs jobs = {.work = work,
                                 .commit = commit,
                                 .context = context,
                                 .count = count,
                                 .window = RESULTS_PER_THREAD * wanted,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .has_room = PTHREAD_COND_INITIALIZER};
    jobs.results = memory_new(jobs.window, sizeof *jobs.results);
    pthread_t *threads = memory_new(wanted, sizeof *threads);
    /* The caller works too, so the jobs get done even where no thread can be started. */
    size_t running = 0;
    while (running + 1 < min_u64(wanted, count) && !pthread_create(&threads[running], NULL, run_jobs, &jobs))
        running++;
    run_jobs(&jobs);
    while (running)
        pthread_join(threads[--running], NULL);
    free(threads);
    free(jobs.results);
}
