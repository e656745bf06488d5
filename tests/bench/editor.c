/* editor fill COUNT     saves that many crates in the world "city", all over the land but for near the origin
 * editor time WHAT      prints how long each crate or stroke takes to be acknowledged, and to be in a frame
 * editor open           prints how long a view at the origin takes to be complete */
#include <string.h>

#include "bench/client.h"

enum {
    CRATES_A_BATCH = 5000,
    EDITS = 200,
    REST_MS = 60,
    REACH_M = 2000,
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

int main(int count, char **words)
{
    wc_client *client = bench_connect();
    uint64_t start_ns = clock_now_ns();
    if (count == 3 && strcmp(words[1], "fill") == 0) {
        fill(client, strtol(words[2], NULL, 10));
    } else if (count == 3) {
        time_edits(client, words[2]);
    } else {
        open_view(client);
        printf("%f\n", clock_seconds_since(start_ns));
    }
    wc_disconnect(client);
    return 0;
}
