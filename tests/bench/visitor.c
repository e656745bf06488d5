/* Arrives in the world "city" as a renderer would: 1080 px at 60 degrees, seeing 2 km, with images by screen size. It
 * prints a line at once when it has collision underfoot, is playable, and has settled.
 *
 *     visitor X Y Z
 *     visitor X Y Z METRES    from playable on, it goes that far toward +X at 20 m/s, and prints what it met as JSON */
#include <stdbool.h>

#include "client.h"

#define REACH_M 2000.0
#define SPEED_M_PER_S 20.0

enum {
    FRAMES_PER_S = 60
};

static void say(const char *event)
{
    puts(event);
    fflush(stdout);
}

static void await_collision(wc_client *client, wc_view *view, const double at[3])
{
    for (bool has_it = false; !has_it; bench_sleep_until(clock_now_ns() + NS_PER_MS)) {
        const wc_frame *frame;
        wc_pump(client);
        bench_require(wc_view_take(view, &frame), NULL);
        has_it = wc_frame_has_collision(frame, at, 1);
        if (frame->state & WC_STATE_FAILED)
            bench_wait(view, WC_STATE_COMPLETE);
        wc_frame_release(frame);
    }
}

static bool lacks_image(const wc_frame *frame)
{
    for (uint32_t i = 0; i < frame->draws.count; i++) {
        wc_id map = wc_frame_material(frame, wc_list_at(&frame->draws, i))->albedo_map;
        if (map && !wc_frame_image(frame, map))
            return true;
    }
    return false;
}

static void cross(wc_client *client, wc_view *view, const double from[3], double length_m)
{
    unsigned count = (unsigned)(length_m / SPEED_M_PER_S * FRAMES_PER_S), holes = 0, unsolid = 0, untextured = 0;
    uint64_t start_ns = clock_now_ns();
    for (unsigned i = 0; i < count; i++) {
        const double at[3] = {from[0] + SPEED_M_PER_S * i / FRAMES_PER_S, from[1], from[2]};
        const wc_frame *frame;
        wc_pump(client);
        wc_view_move(view, at, (const double[]){SPEED_M_PER_S, 0, 0}, REACH_M);
        bench_require(wc_view_take(view, &frame), NULL);
        holes += frame->holes > 0;
        unsolid += !wc_frame_has_collision(frame, at, 1);
        untextured += lacks_image(frame);
        wc_frame_release(frame);
        bench_sleep_until(start_ns + (i + 1) * NS_PER_S / FRAMES_PER_S);
    }
    printf("{\"frames\": %u, \"with_holes\": %u, \"without_collision\": %u, \"untextured\": %u}\n", count, holes,
           unsolid, untextured);
}

int main(int count, char **words)
{
    if (count != 4 && count != 5) {
        fputs("usage: visitor X Y Z [METRES]\n", stderr);
        return 2;
    }
    const double at[3] = {strtod(words[1], NULL), strtod(words[2], NULL), strtod(words[3], NULL)};
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.flags = WC_VIEW_IMAGES_BY_SCREEN;
    wc_client *client = bench_connect();
    wc_view *view = bench_open(client, &options);
    bench_require(wc_view_move(view, at, NULL, REACH_M), NULL);
    await_collision(client, view, at);
    say("collision");
    bench_wait(view, WC_STATE_PLAYABLE);
    say("playable");
    if (count == 5) {
        cross(client, view, at, strtod(words[4], NULL));
    } else {
        bench_wait(view, WC_STATE_COMPLETE);
        say("settled");
    }
    wc_disconnect(client);
    return 0;
}
