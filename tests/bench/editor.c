/* editor fill COUNT     saves that many crates in the world "city", all over the land but for near the origin
 * editor time WHAT      prints how long each crate or stroke takes to be acknowledged, and to be in a frame
 * editor crowd          prints how long commits take in a square of 3,750 crates: unwatched, and then watched
 * editor walk [edit]    walks among crates until told to stop, and prints how many frames it took, how many of them had
 *                       no collision under its feet, and the longest that an edit of its own took
 * editor open           prints how long a view at the origin takes to be complete */
#include <math.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>

#include "bench/client.h"

enum {
    CRATES_A_BATCH = 5000,
    EDITS = 200,
    REST_MS = 60,
    REACH_M = 2000,
    CROWD = 3750,
    CROWD_EDITS = 100,
    TICKS_PER_S = 60,
    TICKS_PER_EDIT = 6,
    WALK_M_PER_S = 30,
    PATH_M = 4000,
};

static wc_batch *new_batch(wc_client *client)
{
    wc_batch *batch;
    wc_error error;
    bench_require(wc_batch_new(client, "city", &batch, &error), &error);
    return batch;
}

static uint64_t commit(wc_batch *batch)
{
    wc_receipt receipt;
    wc_error error;
    bench_require(wc_batch_commit(batch, &receipt, sizeof receipt, BENCH_PATIENCE_MS, &error), &error);
    wc_batch_free(batch);
    return receipt.revision;
}

static void add_crate(wc_batch *batch, double x, double z)
{
    wc_object_options crate;
    wc_object_defaults(&crate, sizeof crate);
    crate.position[0] = x;
    crate.position[2] = z;
    wc_batch_add_object(batch, &crate);
}

/* Each has a chunk to itself, which is the most that the save has to keep track of. The first hundred are in view. */
static void fill(wc_client *client, long count)
{
    for (long done = 0; done < count;) {
        wc_batch *batch = new_batch(client);
        for (long end = done + CRATES_A_BATCH; done < count && done < end; done++) {
            long row = done / 1000;
            if (done < 100)
                add_crate(batch, 7.0 * (double)done - 350, 30);
            else
                add_crate(batch, 100.0 * (double)(done % 1000) - 50000, 3000 + 100.0 * (double)row);
        }
        commit(batch);
    }
}

static wc_view *open_view(wc_client *client)
{
    wc_view *view = bench_open(client, NULL);
    wc_view_move(view, (double[]){0, 2, 0}, NULL, REACH_M);
    bench_wait(view, WC_STATE_COMPLETE);
    return view;
}

static void time_edits(wc_client *client, const char *what)
{
    wc_view *view = open_view(client);
    for (int n = 0; n < EDITS; n++) {
        bench_sleep_until(clock_now_ns() + REST_MS * NS_PER_MS);
        wc_batch *batch = new_batch(client);
        wc_stroke stroke;
        wc_stroke_defaults(&stroke, sizeof stroke);
        stroke.from[0] = stroke.to[0] = n * 37 % 160 - 80;
        stroke.from[1] = stroke.to[1] = n * 59 % 160 - 80;
        if (strcmp(what, "stroke") == 0)
            wc_batch_stroke(batch, &stroke);
        else
            add_crate(batch, stroke.from[0], stroke.from[1]);
        uint64_t start_ns = clock_now_ns(), revision = commit(batch);
        double saved_s = clock_seconds_since(start_ns);
        wc_error error;
        const wc_frame *frame;
        bench_require(wc_view_wait_revision(view, revision, BENCH_PATIENCE_MS, &error), &error);
        bench_require(wc_view_take(view, &frame), NULL);
        printf("[%f, %f]\n", saved_s, clock_seconds_since(start_ns));
        wc_frame_release(frame);
    }
}

static void time_commits(wc_client *client, wc_view *view, int first)
{
    for (int n = first; n < first + CROWD_EDITS; n++) {
        wc_batch *batch = new_batch(client);
        int row = n / 63;
        add_crate(batch, 0.5 + n % 63, 0.5 + row);
        uint64_t start_ns = clock_now_ns();
        commit(batch);
        printf("%f\n", clock_seconds_since(start_ns));
        const wc_frame *frame;
        if (view && wc_view_take(view, &frame) == WC_OK)
            wc_frame_release(frame);
    }
}

static void crowd(wc_client *client)
{
    wc_batch *batch = new_batch(client);
    for (int n = 0, row = 0; n < CROWD; row = ++n / 63)
        add_crate(batch, 0.5 + n % 63, 0.5 + row);
    commit(batch);
    time_commits(client, NULL, CROWD);
    time_commits(client, open_view(client), CROWD + CROWD_EDITS);
}

static void walk(wc_client *client, bool edits)
{
    wc_batch *batch = new_batch(client);
    for (int x = 0; x < PATH_M; x += 16)
        add_crate(batch, x, 5);
    commit(batch);
    wc_view *view = bench_open(client, NULL);
    double feet[3] = {0}, longest_s = 0;
    wc_view_move(view, feet, NULL, 100);
    bench_wait(view, WC_STATE_COMPLETE);
    bench_await_start();
    getchar();
    unsigned ticks = 0, missed = 0;
    for (uint64_t start_ns = clock_now_ns(); poll(&(struct pollfd){0, POLLIN, 0}, 1, 0) == 0; ticks++) {
        bench_sleep_until(start_ns + ticks * NS_PER_S / TICKS_PER_S);
        feet[0] = (double)ticks * WALK_M_PER_S / TICKS_PER_S;
        wc_view_move(view, feet, NULL, 100);
        const wc_frame *frame;
        bench_require(wc_view_take(view, &frame), NULL);
        wc_terrain_height(frame, feet[0], feet[2], &feet[1], NULL);
        missed += wc_ground(frame, (double[]){feet[0], feet[1] + 2, feet[2]}, 4, WC_KIND_ALL, NULL) != WC_HIT;
        wc_frame_release(frame);
        if (!edits || ticks % TICKS_PER_EDIT)
            continue;
        batch = new_batch(client);
        add_crate(batch, feet[0], -5);
        uint64_t sent_ns = clock_now_ns();
        commit(batch);
        longest_s = fmax(longest_s, clock_seconds_since(sent_ns));
    }
    printf("[%u, %u, %f]\n", ticks, missed, longest_s);
}

int main(int count, char **words)
{
    wc_client *client = bench_connect();
    uint64_t start_ns = clock_now_ns();
    if (count == 3 && strcmp(words[1], "fill") == 0) {
        fill(client, strtol(words[2], NULL, 10));
    } else if (strcmp(words[1], "walk") == 0) {
        walk(client, count == 3);
    } else if (strcmp(words[1], "crowd") == 0) {
        crowd(client);
    } else if (count == 3) {
        time_edits(client, words[2]);
    } else {
        open_view(client);
        printf("%f\n", clock_seconds_since(start_ns));
    }
    wc_disconnect(client);
    return 0;
}
