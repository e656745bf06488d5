#include "bake/progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/text.h"

struct bake_progress {
    pthread_t thread;
    bool has_thread, on_terminal;
    struct map warnings; /* by hash */

    pthread_mutex_t lock; /* over what follows, and standard error */
    pthread_cond_t stopped;
    const char *stage;
    uint64_t done, total;
    bool stopping, line_is_open;
};

static void clear_line(struct bake_progress *progress)
{
    if (progress->line_is_open)
        fputs("\r\033[K", stderr);
    progress->line_is_open = false;
}

static void print_line(struct bake_progress *progress, double seconds)
{
    clear_line(progress);
    fputs(progress->stage, stderr);
    if (progress->total)
        fprintf(stderr, ": %d%%", (int)(100 * progress->done / progress->total));
    fprintf(stderr, " (%d s)%s", (int)seconds, progress->on_terminal ? "" : "\n");
    progress->line_is_open = progress->on_terminal;
}

static void *keep_showing(void *context)
{
    struct bake_progress *progress = context;
    uint64_t start_ns = clock_now_ns();
    pthread_mutex_lock(&progress->lock);
    while (!progress->stopping) {
        uint64_t next_ns = clock_now_ns() + (progress->on_terminal ? 100 * NS_PER_MS : 2 * NS_PER_S);
        const struct timespec next = {(time_t)(next_ns / NS_PER_S), (long)(next_ns % NS_PER_S)};
        if (pthread_cond_timedwait(&progress->stopped, &progress->lock, &next) && progress->stage)
            print_line(progress, clock_seconds_since(start_ns));
    }
    clear_line(progress);
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

struct bake_progress *progress_start(bool quiet)
{
    struct bake_progress *progress = NEW(struct bake_progress);
    progress->on_terminal = isatty(STDERR_FILENO);
    pthread_mutex_init(&progress->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&progress->stopped, &monotonic);
    pthread_condattr_destroy(&monotonic);

    /* The thread takes no signal, so that those which saving holds back stay held. */
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    progress->has_thread = !quiet && !pthread_create(&progress->thread, NULL, keep_showing, progress);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return progress;
}

void progress_stop(struct bake_progress *progress)
{
    pthread_mutex_lock(&progress->lock);
    progress->stopping = true;
    pthread_cond_signal(&progress->stopped);
    pthread_mutex_unlock(&progress->lock);
    if (progress->has_thread)
        pthread_join(progress->thread, NULL);
    pthread_cond_destroy(&progress->stopped);
    pthread_mutex_destroy(&progress->lock);
    map_free(&progress->warnings);
    free(progress);
}

void progress_show(struct bake_progress *progress, const char *stage, uint64_t done, uint64_t total)
{
    pthread_mutex_lock(&progress->lock);
    progress->stage = stage;
    progress->done = done;
    progress->total = total;
    pthread_mutex_unlock(&progress->lock);
}

void progress_warn(struct bake_progress *progress, const char *format, ...)
{
    char text[1024], printable[4 * sizeof text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    uint64_t key = hash_bytes(0, text, strlen(text));
    if (map_get_number(&progress->warnings, key))
        return;
    map_put_number(&progress->warnings, key, 1);

    pthread_mutex_lock(&progress->lock);
    clear_line(progress);
    fprintf(stderr, "worldcache-bake: warning: %s\n", text_printable(printable, sizeof printable, text));
    pthread_mutex_unlock(&progress->lock);
}
