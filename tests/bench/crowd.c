/* crowd X0 Z0 X1 Z1 Y: a game server's view. Its foci start all over the rectangle and walk straight, turning back at
 * its edges. A focus is served at a tick when the frame then has all the collision within its reach. */
#include <math.h>

#include "base/hash.h"
#include "bench/client.h"

#define REACH_M 100.0
#define SPEED_M_PER_S 10.0

enum {
    FOCI = 500,
    TICKS_PER_S = 60,
    TICKS = 10 * TICKS_PER_S,
};

static wc_focus foci[FOCI];
static double least[3], most[3];

static void spread(void)
{
    for (uint64_t i = 0; i < FOCI; i++) {
        for (uint64_t k = 0; k < 3; k++)
            foci[i].position[k] = least[k] + (most[k] - least[k]) * (double)hash_number(i, k) * 0x1p-64;
        foci[i].velocity[0] = SPEED_M_PER_S * cos((double)i);
        foci[i].velocity[2] = SPEED_M_PER_S * sin((double)i);
        foci[i].reach_m = REACH_M;
    }
}

static void step(wc_focus *focus)
{
    for (int k = 0; k < 3; k++) {
        focus->position[k] += focus->velocity[k] / TICKS_PER_S;
        if (focus->position[k] < least[k] || focus->position[k] > most[k])
            focus->velocity[k] = -focus->velocity[k];
    }
}

static int count_served(wc_view *view)
{
    const wc_frame *frame;
    bench_require(wc_view_take(view, &frame), NULL);
    int served = 0;
    for (int i = 0; i < FOCI; i++)
        served += wc_frame_has_collision(frame, foci[i].position, REACH_M);
    wc_frame_release(frame);
    return served;
}

int main(int count, char **words)
{
    if (count != 6)
        return 2;
    double *const arguments[] = {&least[0], &least[2], &most[0], &most[2], &least[1]};
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        *arguments[i] = strtod(words[1 + i], NULL);
    most[1] = least[1];
    spread();

    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = WC_WANT_COLLISION;
    wc_client *client = bench_connect();
    wc_view *view = bench_open(client, &options);
    bench_require(wc_view_set_foci(view, foci, FOCI), NULL);
    bench_wait(view, WC_STATE_COMPLETE);

    bench_await_start();
    int served = 0;
    uint64_t start_ns = clock_now_ns();
    for (uint64_t tick = 1; tick <= TICKS; tick++) {
        bench_sleep_until(start_ns + tick * NS_PER_S / TICKS_PER_S);
        for (int i = 0; i < FOCI; i++)
            step(&foci[i]);
        wc_pump(client);
        bench_require(wc_view_set_foci(view, foci, FOCI), NULL);
        served += count_served(view);
    }
    printf("{\"foci\": %d, \"ticks\": %d, \"served\": %d}\n", FOCI, TICKS, served);
    wc_disconnect(client);
    return 0;
}
