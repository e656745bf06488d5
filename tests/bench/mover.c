/* mover X Y Z REACH_M MOVES WANTS: paces to and fro over 100 m, half a metre at each move, and prints how many
 * nanoseconds passed from each move until its complete frame was in hand. All that it will need is loaded first. */
#include <inttypes.h>

#include "bench/client.h"

enum {
    STEPS = 200
};

struct mover {
    wc_view *view;
    double centre[3], reach_m;
};

static uint64_t time_move(const struct mover *mover, int number)
{
    double offset_m = 0.5 * abs(number % (2 * STEPS) - STEPS) - STEPS / 4.0;
    const double position[3] = {mover->centre[0] + offset_m, mover->centre[1], mover->centre[2]};
    const wc_frame *frame;
    uint64_t start_ns = clock_now_ns();
    bench_require(wc_view_move(mover->view, position, NULL, mover->reach_m), NULL);
    bench_wait(mover->view, WC_STATE_COMPLETE);
    bench_require(wc_view_take(mover->view, &frame), NULL);
    uint64_t taken_ns = clock_now_ns() - start_ns;
    if (frame->moves_behind != 0 || !(frame->state & WC_STATE_COMPLETE))
        bench_require(WC_ERROR_FAILED, &(wc_error){"a move was answered by a frame that was old or not complete"});
    wc_frame_release(frame);
    return taken_ns;
}

int main(int count, char **words)
{
    if (count != 7)
        return 2;
    wc_client *client = bench_connect();
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = (uint32_t)strtoul(words[6], NULL, 10);
    struct mover mover = {.view = bench_open(client, &options), .reach_m = strtod(words[4], NULL)};
    for (int k = 0; k < 3; k++)
        mover.centre[k] = strtod(words[1 + k], NULL);
    /* This keeps the collision along the way resident while other clients churn the cache. */
    options.wants = WC_WANT_COLLISION;
    bench_require(wc_view_move(bench_open(client, &options), mover.centre, NULL, 300), NULL);
    for (int number = 0; number < 2 * STEPS; number++)
        time_move(&mover, number);

    bench_await_start();
    int moves = (int)strtol(words[5], NULL, 10);
    for (int number = 0; number < moves; number++) {
        bench_sleep_until(clock_now_ns() + NS_PER_S / BENCH_MOVES_PER_S);
        printf("%c%" PRIu64, number ? ',' : '[', time_move(&mover, number));
    }
    puts("]");
    wc_disconnect(client);
    return 0;
}
