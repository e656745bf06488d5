/* Flies and teleports over a land through the public header, and prints what it met as JSON.
 *
 *     pilot WORLD fly SPEED SECONDS
 *     pilot WORLD teleport X Z */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "worldcache.h"

#define REACH_M 8000.0
#define CLEARANCE_M 20.0
#define TURN_EVERY_S 3

enum {
    FRAMES_PER_S = 60,
    PATIENCE_MS = 60000,
};

struct pilot {
    wc_client *client;
    wc_view *view;
    const char *world;
    wc_error error;
};

static void check(struct pilot *pilot, wc_result result)
{
    if (result == WC_OK)
        return;
    fprintf(stderr, "%s\n", pilot->error.message);
    exit(1);
}

/* Straight legs, each turned at once by 90 to 150 degrees from the last, and never back over itself for long. */
static double (*plan_route(double speed, uint32_t count))[2]
{
    double(*places)[2] = memory_new(count + 1, sizeof *places);
    for (uint32_t i = 1; i <= count; i++) {
        uint32_t leg = (i - 1) / (TURN_EVERY_S * FRAMES_PER_S);
        double heading = (leg % 2 ? 1 : -1) * (45 + (double)(hash_number(0, leg) % 31)) * M_PI / 180;
        /* Each speed starts on ground of its own, so nothing is left over from the last. */
        places[0][0] = 40 * (speed - 300);
        places[i][0] = places[i - 1][0] + speed / FRAMES_PER_S * sin(heading);
        places[i][1] = places[i - 1][1] - speed / FRAMES_PER_S * cos(heading);
    }
    return places;
}

static bool covers(const wc_cell *cell, double x, double z)
{
    return x >= cell->box[0] && x < cell->box[3] && z >= cell->box[2] && z < cell->box[5];
}

static const wc_cell *cell_over(const wc_frame *frame, double x, double z)
{
    for (uint32_t i = 0; i < frame->cells.count; i++)
        if (covers(wc_list_at(&frame->cells, i), x, z))
            return wc_list_at(&frame->cells, i);
    return NULL;
}

/* The daemon counts holes from where the view was, so the rim of its reach is checked from where it is. */
static bool has_hole(const wc_frame *frame, const double at[3])
{
    double rim_m = 0.99 * sqrt(REACH_M * REACH_M - at[1] * at[1]);
    for (int k = 0; k < 32; k++)
        if (!cell_over(frame, at[0] + rim_m * cos(k * M_PI / 16), at[2] + rim_m * sin(k * M_PI / 16)))
            return true;
    return frame->holes > 0 || !cell_over(frame, at[0], at[2]);
}

static void fly(struct pilot *pilot, double speed, double seconds)
{
    uint32_t count = (uint32_t)(seconds * FRAMES_PER_S), holes = 0, unsolid = 0, finest = 0, most_draws = 0;
    double(*places)[2] = plan_route(speed, count);
    double *heights = memory_new(count + 1, sizeof *heights);
    check(pilot, wc_land_heights(pilot->client, pilot->world, *places, count + 1, heights, PATIENCE_MS, &pilot->error));
    uint64_t start_ns = 0;
    for (uint32_t i = 0; i < count; i++) {
        double at[3] = {places[i][0], heights[i] + CLEARANCE_M, places[i][1]};
        double velocity[3] = {(places[i + 1][0] - at[0]) * FRAMES_PER_S, 0, (places[i + 1][1] - at[2]) * FRAMES_PER_S};
        wc_pump(pilot->client);
        wc_view_move(pilot->view, at, velocity, REACH_M);
        if (i == 0) {
            check(pilot, wc_view_wait(pilot->view, WC_STATE_COMPLETE, PATIENCE_MS, &pilot->error));
            start_ns = clock_now_ns();
        }
        const wc_frame *frame;
        wc_view_take(pilot->view, &frame);
        const wc_cell *underfoot = cell_over(frame, at[0], at[2]);
        holes += has_hole(frame, at);
        unsolid += wc_ground(frame, at, 2 * CLEARANCE_M, WC_KIND_TERRAIN, NULL) != WC_HIT;
        finest += underfoot && underfoot->finest;
        most_draws = frame->draws.count > most_draws ? frame->draws.count : most_draws;
        wc_frame_release(frame);
        uint64_t due_ns = start_ns + (i + 1) * NS_PER_S / FRAMES_PER_S;
        struct timespec due = {(time_t)(due_ns / NS_PER_S), (long)(due_ns % NS_PER_S)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
    printf("{\"frames\": %u, \"holes\": %u, \"without_collision\": %u, \"finest\": %u, \"most_draws\": %u}\n", count,
           holes, unsolid, finest, most_draws);
    free(places);
    free(heights);
}

static void teleport(struct pilot *pilot, double x, double z)
{
    double at[3] = {x, 0, z};
    check(pilot, wc_land_heights(pilot->client, pilot->world, (double[]){x, z}, 1, &at[1], PATIENCE_MS, &pilot->error));
    at[1] += 2;
    /* It comes from the origin, with a whole view of that. */
    wc_view_move(pilot->view, (double[]){0, 2, 0}, NULL, REACH_M);
    check(pilot, wc_view_wait(pilot->view, WC_STATE_COMPLETE, PATIENCE_MS, &pilot->error));

    uint64_t start_ns = clock_now_ns();
    double solid_s = -1;
    wc_view_move(pilot->view, at, NULL, REACH_M);
    for (wc_result result = WC_ERROR_TIMED_OUT; result != WC_OK;) {
        result = wc_view_wait(pilot->view, WC_STATE_COMPLETE, 1, &pilot->error);
        if (result != WC_ERROR_TIMED_OUT || clock_seconds_since(start_ns) * 1000 > PATIENCE_MS)
            check(pilot, result);
        const wc_frame *frame;
        wc_view_take(pilot->view, &frame);
        if (solid_s < 0 && wc_frame_has_collision(frame, at, 10))
            solid_s = clock_seconds_since(start_ns);
        wc_frame_release(frame);
    }
    printf("{\"collision_s\": %g, \"whole_s\": %g}\n", solid_s, clock_seconds_since(start_ns));
}

int main(int count, char **words)
{
    if (count != 5) {
        fputs("usage: pilot WORLD fly SPEED SECONDS, or pilot WORLD teleport X Z\n", stderr);
        return 2;
    }
    struct pilot pilot = {.world = words[1]};
    check(&pilot, wc_connect(NULL, &pilot.client, &pilot.error));
    check(&pilot, wc_view_open(pilot.client, pilot.world, NULL, &pilot.view, &pilot.error));
    (strcmp(words[2], "fly") == 0 ? fly : teleport)(&pilot, strtod(words[3], NULL), strtod(words[4], NULL));
    wc_disconnect(pilot.client);
    return 0;
}
