/* ground_raiser WORLD own|other: raises the ground at the origin by 1 m again and again, and prints the height that a
 * query that waits finds straight afterwards. With "other", a second client edits and the first waits for the revision.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worldcache.h"

enum {
    PATIENCE_MS = 50000,
    STROKES = 10
};

static wc_error error;

static void require(bool holds)
{
    if (!holds) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static uint64_t raise_ground(wc_client *client, const char *world)
{
    wc_batch *batch;
    require(wc_batch_new(client, world, &batch, &error) == WC_OK);
    wc_stroke stroke;
    wc_stroke_defaults(&stroke, sizeof stroke);
    wc_batch_stroke(batch, &stroke);
    wc_receipt receipt;
    require(wc_batch_commit(batch, &receipt, sizeof receipt, PATIENCE_MS, &error) == WC_OK);
    wc_batch_free(batch);
    return receipt.revision;
}

int main(int count, char **words)
{
    require(count == 3);
    bool is_own = strcmp(words[2], "own") == 0;
    wc_client *client = NULL, *other = NULL;
    wc_view *view = NULL;
    require(wc_connect(NULL, &client, &error) == WC_OK && wc_connect(NULL, &other, &error) == WC_OK &&
            wc_view_open(client, words[1], NULL, &view, &error) == WC_OK);
    /* Far from the strokes, so that this view has each revision before their ground is built. */
    wc_view_move(view, (double[]){3000, 0, 0}, NULL, 20);
    for (int i = 0; i < STROKES; i++) {
        uint64_t revision = raise_ground(is_own ? client : other, words[1]);
        require(is_own || wc_view_wait_revision(view, revision, PATIENCE_MS, &error) == WC_OK);
        wc_hit hit;
        require(wc_view_ground(view, (double[]){0, 99, 0}, 999, WC_KIND_ALL, &hit, PATIENCE_MS, &error) == WC_HIT);
        printf("%.0f\n", hit.point[1]);
    }
    wc_disconnect(other);
    wc_disconnect(client);
    return EXIT_SUCCESS;
}
