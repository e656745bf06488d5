#include "base/loop.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

struct loop {
    int epoll_fd;
    struct list timers; /* soonest first */
    struct epoll_event events[64];
    int event_count;
};

struct loop *loop_new(struct error *error)
{
    int epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (epoll_fd < 0) {
        error_set_errno(error, "cannot create the event loop");
        return NULL;
    }
    struct loop *loop = NEW(struct loop);
    loop->epoll_fd = epoll_fd;
    list_init(&loop->timers);
    return loop;
}

void loop_free(struct loop *loop)
{
    if (loop)
        close(loop->epoll_fd);
    free(loop);
}

bool loop_watch(struct loop *loop, struct watch *watch, uint32_t epoll_events)
{
    struct epoll_event event = {.events = epoll_events, .data.ptr = watch};
    if (epoll_ctl(loop->epoll_fd, EPOLL_CTL_MOD, watch->fd, &event) == 0)
        return true;
    return errno == ENOENT && epoll_ctl(loop->epoll_fd, EPOLL_CTL_ADD, watch->fd, &event) == 0;
}

void loop_unwatch(struct loop *loop, struct watch *watch)
{
    epoll_ctl(loop->epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
    for (int i = 0; i < loop->event_count; i++)
        if (loop->events[i].data.ptr == watch)
            loop->events[i].data.ptr = NULL;
}

bool timer_is_running(const struct timer *timer)
{
    return timer->link.next && !list_is_empty(&timer->link);
}

void timer_start_within(struct loop *loop, struct timer *timer, uint64_t delay_ns)
{
    if (!timer_is_running(timer) || timer->due_ns > clock_now_ns() + delay_ns)
        timer_start(loop, timer, delay_ns);
}

void timer_stop(struct timer *timer)
{
    if (timer_is_running(timer))
        list_remove(&timer->link);
}

void timer_start(struct loop *loop, struct timer *timer, uint64_t delay_ns)
{
    timer_stop(timer);
    timer->due_ns = clock_now_ns() + delay_ns;
    /* From both ends at once: most timers are sooner than all others, or, like a thousand files' checks, later. */
    struct list *head = &loop->timers, *front = head->next, *back = head->previous;
    for (;; front = front->next, back = back->previous) {
        if (front == head || CONTAINER_OF(front, struct timer, link)->due_ns > timer->due_ns) {
            list_push_back(front, &timer->link);
            return;
        }
        if (CONTAINER_OF(back, struct timer, link)->due_ns <= timer->due_ns) {
            list_push_front(back, &timer->link);
            return;
        }
    }
}

static int wait_ms(const struct loop *loop, int timeout_ms)
{
    const struct timer *next = LIST_FIRST_OF(&loop->timers, struct timer, link);
    if (!next)
        return timeout_ms;
    uint64_t until_due_ms = (less_or_zero(next->due_ns, clock_now_ns()) + NS_PER_MS - 1) / NS_PER_MS;
    return (int)min_u64(until_due_ms, timeout_ms < 0 ? INT_MAX : (uint64_t)timeout_ms);
}

static void fire_timers(struct loop *loop)
{
    /* Due timers move to a list of their own, so that one which restarts itself waits for the next turn. */
    struct list due;
    list_init(&due);
    uint64_t now_ns = clock_now_ns();
    struct timer *timer;
    while ((timer = LIST_FIRST_OF(&loop->timers, struct timer, link)) && timer->due_ns <= now_ns) {
        list_remove(&timer->link);
        list_push_back(&due, &timer->link);
    }
    while ((timer = LIST_FIRST_OF(&due, struct timer, link))) {
        list_remove(&timer->link);
        timer->fire(timer);
    }
}

void loop_turn(struct loop *loop, int timeout_ms)
{
    loop->event_count = epoll_wait(loop->epoll_fd, loop->events, COUNT_OF(loop->events), wait_ms(loop, timeout_ms));
    for (int i = 0; i < loop->event_count; i++) {
        struct watch *watch = loop->events[i].data.ptr;
        if (watch)
            watch->ready(watch, loop->events[i].events);
    }
    loop->event_count = 0;
    fire_timers(loop);
}
