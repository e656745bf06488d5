/* Sends a steady stream of batches to the flat world "yard" until its input ends. Batch n raises the ground at the
 * origin by 1/64 m and adds two crates that carry n. It prints each n that is acknowledged.
 *
 * With "endless", each batch also removes the crates of an earlier one, so that it can go on for any time. With
 * "watch" it does too, and a view checks that every frame has exactly the batches of its revision, in its drawing, its
 * collision and its obstacle maps alike. It then prints the revisions that it sees instead. */
#include <math.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "worldcache.h"

#define STEP_M (1.0 / 64)
#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s: %s\n", #condition, error.message), exit(1)))

enum {
    IN_FLIGHT = 4,
    PATIENCE_MS = 100000,
    PLACES = 512,
    KEPT_WHEN_WATCHED = PLACES / 2,
};

static wc_error error;

static void place_of(unsigned n, double place[3])
{
    unsigned row = n % PLACES / 16;
    place[0] = 100.5 + n % 16 * 2;
    place[1] = 0;
    place[2] = 0.5 + row * 2;
}

static wc_batch *send_batch(wc_client *client, unsigned n, bool removes)
{
    wc_batch *batch;
    wc_object_options crate;
    wc_stroke stroke;
    char data[16];
    REQUIRE(wc_batch_new(client, "yard", &batch, &error) == WC_OK);
    wc_object_defaults(&crate, sizeof crate);
    wc_stroke_defaults(&stroke, sizeof stroke);
    crate.data = data;
    crate.data_bytes = (uint32_t)snprintf(data, sizeof data, "%u", n);
    place_of(n, crate.position);
    stroke.amount = STEP_M;
    wc_batch_add_object(batch, &crate);
    wc_batch_stroke(batch, &stroke);
    crate.position[0] -= 5000;
    wc_batch_add_object(batch, &crate);
    for (unsigned k = 0; removes && n > KEPT_WHEN_WATCHED && k < 2; k++)
        wc_batch_remove(batch, 2 * (n - KEPT_WHEN_WATCHED) - k);
    wc_batch_commit(batch, NULL, 0, 0, NULL);
    return batch;
}

static void check_frame(const wc_frame *frame, unsigned batches)
{
    unsigned crates = 0;
    double height, drawn_m = 0, place[3];
    for (uint32_t i = 0; i < frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        crates += draw->instance_count;
        drawn_m = draw->instance_count ? drawn_m : fmax(drawn_m, draw->bounds[4]);
    }
    snprintf(error.message, sizeof error.message, "%u crates and %g m in the frame of %u batches", crates, drawn_m,
             batches);
    REQUIRE(crates == (batches < KEPT_WHEN_WATCHED ? batches : KEPT_WHEN_WATCHED) && drawn_m == batches * STEP_M);
    REQUIRE(wc_terrain_height(frame, 0, 0, &height, NULL) == WC_HIT && height == batches * STEP_M);
    for (unsigned n = batches ? batches : 1; n <= batches + 1; n++) {
        wc_answer expected = n <= batches ? WC_HIT : WC_MISS;
        place_of(n, place);
        place[1] = 5;
        REQUIRE(wc_ground(frame, place, 10, WC_KIND_OBJECT, NULL) == expected);
        REQUIRE(wc_obstacle_at(frame, place[0], place[2], NULL) == expected);
    }
}

static void watch(wc_view *view)
{
    const wc_frame *frame;
    REQUIRE(wc_view_take(view, &frame) == WC_OK);
    /* A machine that is slow enough is given frames that say what they lack. */
    if (frame->flags & WC_FRAME_NEW && !frame->holes && !frame->missing_collision) {
        check_frame(frame, (unsigned)frame->revision - 1);
        printf("%llu\n", (unsigned long long)frame->revision);
    }
    wc_frame_release(frame);
}

static wc_view *open_view(wc_client *client)
{
    wc_view *view;
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.collision_m = 300;
    REQUIRE(wc_view_open(client, "yard", &options, &view, &error) == WC_OK);
    wc_view_move(view, (double[]){0, 2, 0}, NULL, 300);
    REQUIRE(wc_view_wait(view, WC_STATE_COMPLETE, PATIENCE_MS, &error) == WC_OK);
    return view;
}

int main(int count, char **words)
{
    wc_client *client;
    setvbuf(stdout, NULL, _IOLBF, 0);
    REQUIRE(wc_connect(NULL, &client, &error) == WC_OK);
    wc_view *view = count > 1 && strcmp(words[1], "watch") == 0 ? open_view(client) : NULL;
    wc_batch *batches[IN_FLIGHT];
    wc_receipt receipt = {0};
    unsigned sent = 0, answered = 0;
    for (bool goes_on = true; goes_on || answered < sent; answered++) {
        for (; goes_on && sent < answered + IN_FLIGHT; sent++)
            batches[sent % IN_FLIGHT] = send_batch(client, sent + 1, count > 1);
        uint64_t last_revision = receipt.revision;
        REQUIRE(wc_batch_commit(batches[answered % IN_FLIGHT], &receipt, sizeof receipt, PATIENCE_MS, &error) == WC_OK);
        REQUIRE(receipt.revision > last_revision && receipt.first_id == 2 * answered + 1 && receipt.added == 2);
        wc_batch_free(batches[answered % IN_FLIGHT]);
        if (view)
            watch(view);
        else
            printf("%u\n", answered + 1);
        goes_on &= poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0;
    }
    if (view) {
        REQUIRE(wc_view_wait_revision(view, receipt.revision, PATIENCE_MS, &error) == WC_OK);
        watch(view);
    }
    printf("done %u\n", answered);
    wc_disconnect(client);
    return 0;
}
