/* crowds WHAT COUNT HEIGHT   puts that many crates, strokes or tiles into one 64 m square of the world "city", one at a
 *                            time and under a view, and prints how long each takes to be acknowledged, and to show */
#include <string.h>

#include "bench/client.h"

static void add_edit(wc_batch *batch, const char *what, const int32_t at[3])
{
    if (strcmp(what, "tile") == 0) {
        const int32_t box[6] = {at[0], at[1], at[2], at[0] + 1, at[1] + 1, at[2] + 1};
        wc_batch_fill_tiles(batch, box, &(wc_tile){WC_TILE_WEDGE, 0, 1});
    } else if (strcmp(what, "stroke") == 0) {
        wc_stroke stroke;
        wc_stroke_defaults(&stroke, sizeof stroke);
        stroke.from[0] = stroke.to[0] = at[0];
        stroke.from[1] = stroke.to[1] = at[2];
        stroke.radius_m = 2;
        wc_batch_stroke(batch, &stroke);
    } else {
        wc_object_options crate;
        wc_object_defaults(&crate, sizeof crate);
        for (int k = 0; k < 3; k++)
            crate.position[k] = at[k];
        wc_batch_add_object(batch, &crate);
    }
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    int32_t height = (int32_t)strtol(words[3], NULL, 10);
    wc_client *client = bench_connect();
    wc_view *view = bench_open(client, NULL);
    wc_view_move(view, (double[]){32, height + 2, 32}, NULL, 500);
    bench_wait(view, WC_STATE_COMPLETE);
    for (int32_t n = 0; n < strtol(words[2], NULL, 10); n++) {
        wc_batch *batch;
        wc_receipt receipt;
        wc_error error;
        const wc_frame *frame;
        bench_require(wc_batch_new(client, "city", &batch, &error), &error);
        add_edit(batch, words[1], (const int32_t[]){4 + n * 37 % 56, height, 4 + n * 23 % 55});
        uint64_t start_ns = clock_now_ns();
        bench_require(wc_batch_commit(batch, &receipt, sizeof receipt, BENCH_PATIENCE_MS, &error), &error);
        double saved_s = clock_seconds_since(start_ns);
        bench_require(wc_view_wait_revision(view, receipt.revision, BENCH_PATIENCE_MS, &error), &error);
        bench_require(wc_view_take(view, &frame), NULL);
        printf("[%f, %f]\n", saved_s, clock_seconds_since(start_ns));
        wc_frame_release(frame);
        wc_batch_free(batch);
    }
    wc_disconnect(client);
    return 0;
}
