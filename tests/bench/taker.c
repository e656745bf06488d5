/* taker X Y Z: takes and releases a view's frames at two reaches, and prints for each the frame's size, the time, and
 * the system calls and allocations that were made. The linker sends the library's allocations through this file. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/base.h"
#include "bench/client.h"

enum {
    BATCHES = 5000,
    REPEATS = 10 * 1000,
    NEW_FRAMES = 301,
};

static atomic_uint allocations, system_calls;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names */
#define COUNTED(name, parameters, arguments) \
    void *__real_##name parameters;          \
    void *__wrap_##name parameters;          \
    void *__wrap_##name parameters           \
    {                                        \
        allocations++;                       \
        return __real_##name arguments;      \
    }
COUNTED(malloc, (size_t size), (size))
COUNTED(calloc, (size_t count, size_t size), (count, size))
COUNTED(realloc, (void *memory, size_t size), (memory, size))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void count_system_call(UNUSED int signal)
{
    system_calls++;
}

/* Turns each of this thread's system calls into a signal, but for the two that it needs to return and to end. */
static bool trap_system_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT_OF(rules), rules}) == 0;
}

static uint32_t take_and_release(wc_view *view)
{
    const wc_frame *frame;
    wc_view_take(view, &frame);
    uint32_t flags = frame->flags;
    wc_frame_release(frame);
    return flags;
}

/* A new frame and a repeated one, and then one system call to show that the trap works. */
static void *take_while_trapped(void *view)
{
    if (trap_system_calls() && take_and_release(view) & WC_FRAME_NEW && !(take_and_release(view) & WC_FRAME_NEW))
        syscall(SYS_getppid);
    syscall(SYS_exit, 0);
    return NULL;
}

/* Each change of detail makes a new frame. */
static void renew(wc_view *view, wc_view_options *options)
{
    options->detail = options->detail == WC_DETAIL_FINEST ? WC_DETAIL_COARSEST : WC_DETAIL_FINEST;
    bench_require(wc_view_set_options(view, options, NULL), NULL);
    bench_wait(view, WC_STATE_COMPLETE | WC_STATE_SETTLED);
}

static int count_system_calls(wc_view *view)
{
    pthread_t thread;
    system_calls = 0;
    if (pthread_create(&thread, NULL, take_while_trapped, view) != 0 || pthread_join(thread, NULL) != 0 ||
        system_calls == 0)
        bench_require(WC_ERROR_SYSTEM, &(wc_error){"cannot count system calls"});
    return (int)system_calls - 1;
}

/* The best of many short batches, since other programs interrupt some. */
static double time_repeats(wc_view *view)
{
    uint64_t best_ns = UINT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        uint64_t start_ns = clock_now_ns();
        for (int i = 0; i < REPEATS; i++)
            take_and_release(view);
        best_ns = min_u64(best_ns, clock_now_ns() - start_ns);
    }
    return (double)best_ns / REPEATS;
}

static void measure(wc_client *client, const double position[3], double reach_m)
{
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.delivery = WC_DELIVERY_PLACEMENTS;
    allocations = 0;
    wc_view *view = bench_open(client, &options);
    if (allocations == 0)
        bench_require(WC_ERROR_SYSTEM, &(wc_error){"cannot count allocations"});
    bench_require(wc_view_move(view, position, NULL, reach_m), NULL);

    unsigned allocated = 0;
    fputs("{\"new_ns\": ", stdout);
    for (int i = 0; i < NEW_FRAMES; i++) {
        renew(view, &options);
        allocations = 0;
        uint64_t start_ns = clock_now_ns();
        take_and_release(view);
        printf("%c%.0f", i ? ',' : '[', (double)(clock_now_ns() - start_ns));
        allocated += allocations;
    }
    allocations = 0;
    double repeat_ns = time_repeats(view);
    allocated += allocations;

    const wc_frame *frame;
    bench_require(wc_view_take(view, &frame), NULL);
    uint32_t draws = frame->draws.count;
    wc_frame_release(frame);
    renew(view, &options);
    printf("], \"draws\": %u, \"repeat_ns\": %.2f, \"allocations\": %u, \"system_calls\": %d}\n", draws, repeat_ns,
           allocated, count_system_calls(view));
    wc_view_close(view);
}

int main(int count, char **words)
{
    if (count != 4 || sigaction(SIGSYS, &(struct sigaction){.sa_handler = count_system_call}, NULL) != 0)
        return 2;
    const double position[3] = {strtod(words[1], NULL), strtod(words[2], NULL), strtod(words[3], NULL)};
    wc_client *client = bench_connect();
    measure(client, position, 1);
    measure(client, position, 2000);
    wc_disconnect(client);
    return 0;
}
