/* walker WORLD: a walker whose view of collision follows it, with a reach of 20 m. For each input line
 * "x y z vx vz ticks revision", it waits for that revision, runs the loop of docs/collision.md at 30 Hz, and prints
 * where its feet end up. Each tick waits for its frame, so the result does not depend on the machine's speed. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "worldcache.h"

#define TICK_S (1.0 / 30)
#define REACH_M 20

enum {
    PATIENCE_MS = 100000
};

static wc_error error;

static void require(bool holds)
{
    if (!holds) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void tick(wc_view *view, uint64_t revision, wc_walk_result *moved, double velocity[3])
{
    const wc_frame *frame;
    require(wc_view_move(view, moved->feet, NULL, REACH_M) == WC_OK &&
            wc_view_wait_revision(view, revision, PATIENCE_MS, &error) == WC_OK &&
            wc_view_wait(view, WC_STATE_PLAYABLE, PATIENCE_MS, &error) == WC_OK && wc_view_take(view, &frame) == WC_OK);
    /* As in a game that draws more often than it walks. */
    wc_frame_release(frame);
    require(wc_view_take(view, &frame) == WC_OK);
    velocity[1] -= 9.8 * TICK_S;
    double motion[3] = {velocity[0] * TICK_S, velocity[1] * TICK_S, velocity[2] * TICK_S};
    wc_answer answer = wc_walk(frame, NULL, moved->feet, motion, moved);
    if (answer == WC_NOT_RESIDENT || moved->flags & (WC_WALK_GROUNDED | WC_WALK_HIT_CEILING))
        velocity[1] = 0;
    wc_frame_release(frame);
}

int main(int count, char **words)
{
    wc_client *client = NULL;
    wc_view *view = NULL;
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = WC_WANT_COLLISION;
    require(count == 2 && wc_connect(NULL, &client, &error) == WC_OK &&
            wc_view_open(client, words[1], &options, &view, &error) == WC_OK);
    for (char line[256]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        double numbers[7];
        char *at = line;
        for (int i = 0; i < 7; i++)
            numbers[i] = strtod(at, &at);
        wc_walk_result moved = {.feet = {numbers[0], numbers[1], numbers[2]}};
        double velocity[3] = {numbers[3], 0, numbers[4]};
        for (int i = 0; i < (int)numbers[5]; i++)
            tick(view, (uint64_t)numbers[6], &moved, velocity);
        printf("%.4f %.4f %.4f\n", moved.feet[0], moved.feet[1], moved.feet[2]);
    }
    wc_disconnect(client);
    return EXIT_SUCCESS;
}
