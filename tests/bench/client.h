/* What the benchmarks' clients share. Each is started by a script that gives it a daemon with the world "city", and
 * prints its figures as JSON. Any failure ends the program. */
#ifndef BENCH_CLIENT_H
#define BENCH_CLIENT_H

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "worldcache.h"

enum {
    BENCH_PATIENCE_MS = 120 * 1000,
    BENCH_MOVES_PER_S = 240,
};

static inline void bench_require(wc_result result, const wc_error *error)
{
    if (result == WC_OK)
        return;
    fprintf(stderr, "%s\n", error ? error->message : wc_result_text(result));
    exit(1);
}

static inline wc_client *bench_connect(void)
{
    wc_client *client;
    wc_error error;
    bench_require(wc_connect(NULL, &client, &error), &error);
    return client;
}

static inline wc_view *bench_open(wc_client *client, const wc_view_options *options)
{
    wc_view *view;
    wc_error error;
    bench_require(wc_view_open(client, "city", options, &view, &error), &error);
    return view;
}

static inline void bench_wait(wc_view *view, uint32_t until)
{
    wc_error error;
    bench_require(wc_view_wait(view, until, BENCH_PATIENCE_MS, &error), &error);
}

/* Says that the warming up is over, and waits for the script's word to go on. */
static inline void bench_await_start(void)
{
    puts("ready");
    fflush(stdout);
    if (getchar() == EOF)
        exit(1);
}

static inline void bench_sleep_until(uint64_t time_ns)
{
    struct timespec until = {.tv_sec = (time_t)(time_ns / NS_PER_S), .tv_nsec = (long)(time_ns % NS_PER_S)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

#endif
