/* The event loop: descriptors and timers. Only the thread that runs it may call it. Callers own their watches and
 * timers, and stop them before freeing them; a callback may stop or free any of them. */
#ifndef BASE_LOOP_H
#define BASE_LOOP_H

#include <sys/epoll.h>

#include "base/error.h"
#include "base/list.h"

struct loop;

struct watch {
    int fd;
    void (*ready)(struct watch *watch, uint32_t epoll_events);
};

/* All zeroes, apart from `fire`, is a stopped timer. */
struct timer {
    void (*fire)(struct timer *timer);
    uint64_t due_ns;
    struct list link;
};

struct loop *loop_new(struct error *error);
void loop_free(struct loop *loop);

/* Starts watching, or changes the events. False with errno set. */
bool loop_watch(struct loop *loop, struct watch *watch, uint32_t epoll_events);
/* Call it before closing the descriptor. */
void loop_unwatch(struct loop *loop, struct watch *watch);

/* Fires once, replacing an earlier start. A delay of 0 fires after this turn's descriptors, or in the next turn when
 * started from a timer: the way to do something once for a batch of events. */
void timer_start(struct loop *loop, struct timer *timer, uint64_t delay_ns);
/* The same, unless it is already due to fire sooner. */
void timer_start_within(struct loop *loop, struct timer *timer, uint64_t delay_ns);
void timer_stop(struct timer *timer);
bool timer_is_running(const struct timer *timer);

/* Waits for events or the next timer, at most `timeout_ms` (-1 for no limit), and runs their callbacks. */
void loop_turn(struct loop *loop, int timeout_ms);

#endif
