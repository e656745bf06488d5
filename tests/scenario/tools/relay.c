/* A game's use of worldcache/changes.h, on the world "yard". SOCKET is a follower's daemon.
 *
 * relay follow SOCKET    carries each change there, sleeping only in poll(), and prints its revision, until input ends
 * relay trickle SOCKET   makes 100 changes, reads each alone, and applies them all by a call that never waits
 * relay propose          turns a batch of every kind of edit into bytes and back, prints each edit, and commits it */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "worldcache.h"

static wc_error error;

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s: %s\n", #condition, error.message), exit(1)))

static wc_client *connect_to(const char *socket)
{
    wc_client_options options;
    wc_client *client;
    wc_client_defaults(&options, sizeof options);
    options.socket_path = socket;
    options.timeout_ms = -1;
    REQUIRE(wc_connect(&options, &client, &error) == WC_OK);
    return client;
}

static void follow(wc_client *leader, wc_client *follower)
{
    struct pollfd fds[] = {{wc_client_fd(leader), POLLIN, 0}, {0, POLLIN, 0}};
    for (uint64_t sent = 0; !fds[1].revents; poll(fds, 2, -1)) {
        const wc_changes *changes;
        wc_result result;
        while ((result = wc_changes_wait(leader, "yard", sent, 0, &error)) == WC_OK) {
            if (wc_changes_read(leader, "yard", sent, &changes, -1, &error) != WC_OK)
                continue;
            wc_applied applied;
            REQUIRE(wc_changes_apply(follower, "yard", changes->bytes, changes->byte_count, &applied, sizeof applied,
                                     -1, &error) == WC_OK);
            REQUIRE(applied.revision == changes->revision && applied.count == changes->count);
            sent = changes->revision;
            wc_changes_free(changes);
            printf("%" PRIu64 "\n", sent);
            fflush(stdout);
        }
        REQUIRE(result == WC_ERROR_TIMED_OUT);
    }
}

static void trickle(wc_client *leader, wc_client *follower)
{
    static char bytes[1 << 16];
    size_t length = 0;
    uint64_t revision = 0;
    for (int n = 0; n < 100; n++) {
        wc_batch *batch;
        const wc_changes *changes;
        REQUIRE(wc_batch_new(leader, "yard", &batch, &error) == WC_OK && wc_batch_advance_days(batch, 1) == WC_OK &&
                wc_batch_commit(batch, NULL, 0, -1, &error) == WC_OK &&
                wc_changes_read(leader, "yard", revision, &changes, -1, &error) == WC_OK);
        REQUIRE(length + changes->byte_count <= sizeof bytes);
        memcpy(bytes + length, changes->bytes, changes->byte_count);
        length += changes->byte_count;
        revision = changes->revision;
        wc_changes_free(changes);
        wc_batch_free(batch);
    }
    wc_applied applied;
    wc_result result = wc_changes_apply(follower, "yard", bytes, length, &applied, sizeof applied, 0, &error);
    REQUIRE(result == WC_ERROR_TIMED_OUT && wc_changes_wait(follower, "yard", revision - 1, -1, &error) == WC_OK);
    while ((result = wc_changes_apply(follower, "yard", bytes, length, &applied, sizeof applied, 0, &error)) ==
           WC_ERROR_TIMED_OUT)
        poll(&(struct pollfd){wc_client_fd(follower), POLLIN, 0}, 1, -1);
    REQUIRE(result == WC_OK && applied.revision == revision && applied.count == 100);
}

static void fill(wc_batch *batch)
{
    wc_object_options crate;
    wc_stroke stroke;
    wc_square_change square;
    wc_object_defaults(&crate, sizeof crate);
    wc_stroke_defaults(&stroke, sizeof stroke);
    wc_square_change_defaults(&square, sizeof square);
    wc_batch_set_key(batch, "mine");
    crate.position[0] = 50;
    crate.data = "log";
    crate.data_bytes = 3;
    crate.owner = 7;
    wc_batch_add_object(batch, &crate);
    crate.scale[1] = 2;
    wc_batch_add_object(batch, &crate);
    wc_batch_move_object(batch, 1, (double[]){60, 0, 0}, NULL);
    wc_batch_pose_object(batch, 1, NULL, NULL, (float[]){1, 3, 1});
    wc_batch_set_data(batch, 1, "plank", 5);
    wc_batch_remove(batch, 2);
    wc_batch_claim(batch, 1, 8);
    wc_batch_change_square(batch, &square);
    wc_batch_stroke(batch, &stroke);
    wc_batch_advance_days(batch, 2);
    wc_batch_fill_tiles(batch, (int32_t[]){0, 0, 0, 4, 5, 6}, &(wc_tile){.shape = WC_TILE_CUBE});
    wc_batch_define_composite(batch, 300, 2, (wc_tile[8]){{.shape = WC_TILE_CUBE}});
}

static void print_edit(const wc_edit *edit)
{
    printf("{\"type\": %u, \"flags\": %u, \"id\": %" PRIu64 ", \"owner\": %" PRIu64 ", \"kind\": \"%s\", \"x\": %g, "
           "\"tall\": %g, \"days\": %u, \"data\": \"%.*s\", \"square\": %d, \"radius\": %g, \"tiles\": %" PRIu64
           ", \"depth\": %d}\n",
           edit->type, edit->flags, edit->id, edit->owner, edit->kind ? edit->kind : "", edit->position[0],
           edit->scale[1], edit->days, (int)edit->data_bytes, edit->data ? (const char *)edit->data : "",
           edit->square != NULL, edit->stroke ? edit->stroke->radius_m : 0, edit->tile_count, edit->box[5]);
}

static void propose(wc_client *client)
{
    wc_batch *batch, *copy;
    char bytes[2048];
    size_t length, cursor = 0;
    REQUIRE(wc_batch_new(client, "the player's name for it", &batch, &error) == WC_OK);
    fill(batch);
    REQUIRE(wc_batch_to_bytes(batch, bytes, 100, &length, &error) == WC_ERROR_LIMIT && length < sizeof bytes);
    REQUIRE(wc_batch_to_bytes(batch, bytes + 1, length, &length, &error) == WC_OK);
    for (size_t at = 0; at < length; at++) {
        bytes[1 + at] ^= 1;
        REQUIRE(wc_batch_from_bytes(client, "yard", bytes + 1, length, &copy, &error) == WC_ERROR_INVALID && !copy);
        bytes[1 + at] ^= 1;
        REQUIRE(wc_batch_from_bytes(client, "yard", bytes + 1, at, &copy, &error) == WC_ERROR_INVALID);
    }
    for (uint32_t round = 0; round < 2; round++) {
        wc_receipt receipt;
        REQUIRE(wc_batch_from_bytes(client, "yard", bytes + 1, length, &copy, &error) == WC_OK);
        REQUIRE(strcmp(wc_batch_key(copy), "mine") == 0);
        for (wc_edit edit; wc_batch_next_edit(copy, &cursor, &edit, sizeof edit);)
            print_edit(&edit);
        REQUIRE(wc_batch_commit(copy, &receipt, sizeof receipt, -1, &error) == WC_OK);
        REQUIRE(receipt.flags == round * WC_RECEIPT_REPEATED);
        wc_batch_free(copy);
    }
    wc_batch_set_key(batch, "");
    REQUIRE(wc_batch_to_bytes(batch, bytes, sizeof bytes, &length, &error) == WC_ERROR_INVALID);
    wc_batch_free(batch);
}

int main(int argc, char **argv)
{
    wc_client *client = connect_to(NULL), *follower = argc > 2 ? connect_to(argv[2]) : NULL;
    if (follower && strcmp(argv[1], "trickle") == 0)
        trickle(client, follower);
    else if (follower)
        follow(client, follower);
    else
        propose(client);
    wc_disconnect(follower);
    wc_disconnect(client);
    return 0;
}
