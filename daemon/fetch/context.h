/* What the parts of the fetcher share: its services, and the lists of work for its next turn.
 *
 * A read is first reviewed: what the disk cache has of it is copied or loaded. If bytes are left that are neither
 * cached nor in flight, it joins its version's queue, from which requests are planned. Bytes that arrive go to every
 * read that misses them, whichever one they were asked for, and into the cache.
 *
 * Each part uses only those above it, and leaves work for those below it in these lists:
 *
 *     version    a version's lifetime, and what the disk cache has of it
 *     verify     comparing a piece with its hash, on a worker
 *     read       reads, from their start to their callback
 *     restore    fetching again what the disk cache has lost
 *     plan       which bytes the next request asks for
 *     label      which version a file had in the last run
 *     origin     an origin's state, listeners and checks
 *     compare    fetching cached bytes again, where nothing else could show a change
 *     local      files on this machine
 *     host       what is known of a web server
 *     remote     files on web servers: their version, their redirect, and backing off
 *     request    one HTTP request, and the bytes that it has in flight
 *     probe      what a reply says about which version the server has
 *     response   what else a reply means
 *     schedule   when requests go out
 *     fetcher.c  the turn, and opening and closing
 *
 * fetcher.c owns the struct. Only the loop's thread may touch it. */
#ifndef FETCH_CONTEXT_H
#define FETCH_CONTEXT_H

#include "fetch/fetch.h"
#include "fetch/queue.h"
#include "store/store.h"

enum {
    LAST_TIER = 255
};

struct fetcher {
    struct loop *loop;
    struct pool *workers;
    struct disk *disk;
    struct store *store;
    struct http *http;
    struct fetcher_options options; /* with defaults filled in, and without `cache_dir` */
    struct fetcher_status counts;
    uint64_t cache_changes; /* damage and recoveries that listeners have been told of */
    struct timer turn, pace_timer;

    struct map origins; /* by a hash of their options */
    struct map hosts;   /* by url_host_key() */
    struct list requests, clearings, old_keeps, restores, local_retries;
    struct list unlisted;    /* origins that wait for the store to be listed */
    struct list unchecked;   /* origins that want a check */
    struct list news;        /* origins with listeners or checks to call */
    struct list queued;      /* versions with a queue */
    struct list incomplete;  /* versions whose `lacks` or `damage` has just changed */
    struct list restoring;   /* versions of which the disk cache has lost bytes */
    struct list suspect;     /* versions of which wrong bytes have come */
    struct list comparisons; /* that wait for the store to index */
    struct list unused;      /* versions to free */
    struct list storing;     /* reads that wait for the store to index or to write */
    struct list finished;    /* reads to call back */
    struct queue reviews;
    uint32_t next_serial;
    uint64_t loading_bytes;
    unsigned local_reads, restore_count;
    double allowance_bytes; /* under the bandwidth cap; below 0, nothing more is asked for */
    uint64_t allowance_ns;
};

static inline void fetcher_wake(struct fetcher *fetcher)
{
    if (!timer_is_running(&fetcher->turn))
        timer_start(fetcher->loop, &fetcher->turn, 0);
}

static inline void list_move_all(struct list *to, struct list *from)
{
    while (!list_is_empty(from)) {
        struct list *link = from->next;
        list_remove(link);
        list_push_back(to, link);
    }
}

/* Puts an item in a list, unless it is there. */
static inline void list_enter(struct list *head, struct list *link)
{
    if (list_is_empty(link))
        list_push_back(head, link);
}

#endif
