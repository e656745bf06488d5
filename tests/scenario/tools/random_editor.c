/* random_editor NAME SEED PAUSE_MS sends seeded random batches to the world "yard" until its input ends.
 *
 * Batch n adds two crates. The first stays for good and carries "NAME n TAKEN". The second is a prize, which any later
 * batch may try to take by removing it, as other editors try too; TAKEN is that prize's id, or 0. So every id that is
 * odd is a batch, and every even one a prize. For each answer it prints [n, result, first id, whether repeated]. */
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "worldcache.h"

enum {
    IN_FLIGHT = 4,
    FIELD_M = 2000,
    EDITED_M = 64, /* the ground and tiles that the test casts rays at */
};

static uint64_t seed, draws;

static unsigned below(unsigned count)
{
    return (unsigned)(hash_number(seed, draws++) % count);
}

static void add_random_edit(wc_batch *batch, wc_id latest)
{
    int32_t x = (int32_t)below(EDITED_M), z = (int32_t)below(EDITED_M);
    unsigned choice = below(100);
    if (choice < 20) {
        wc_stroke stroke;
        wc_stroke_defaults(&stroke, sizeof stroke);
        stroke.type = WC_STROKE_RAISE + below(3);
        stroke.from[0] = stroke.to[0] = x;
        stroke.from[1] = stroke.to[1] = z;
        stroke.amount = 0.1f * (float)(1 + below(10));
        wc_batch_stroke(batch, &stroke);
    } else if (choice < 40) {
        wc_tile tile = {(uint16_t)below(WC_TILE_SLAB + 1), 0, (uint8_t)below(4)};
        wc_batch_fill_tiles(batch, (int32_t[]){x, 2, z, x + 2, 3 + (int32_t)below(2), z + 2}, &tile);
    } else if (choice < 55 && latest) {
        wc_batch_move_object(batch, latest, (double[]){x, 0, z}, NULL);
    } else if (choice == 99) {
        wc_batch_advance_days(batch, 1);
    } else if (choice == 98) { /* too long for one message */
        static wc_tile tiles[16 * 16 * 16];
        for (size_t i = 0; i < COUNT_OF(tiles); i++)
            tiles[i] = (wc_tile){WC_TILE_CUBE, 0, (uint8_t)below(256)};
        wc_batch_put_tiles(batch, (int32_t[]){-16, -32, -16, 0, -16, 0}, tiles);
    }
}

static wc_batch *send_batch(wc_client *client, const char *name, unsigned n, wc_id latest)
{
    wc_batch *batch;
    wc_object_options crate;
    char data[64];
    wc_id prize = latest > 8 && below(3) == 0 ? latest + 1 - 2 * (wc_id)below(4) : 0;
    if (wc_batch_new(client, "yard", &batch, NULL) != WC_OK)
        exit(1);
    if (prize)
        wc_batch_remove(batch, prize);
    wc_object_defaults(&crate, sizeof crate);
    crate.position[0] = below(FIELD_M);
    crate.position[2] = below(FIELD_M);
    crate.data = data;
    crate.data_bytes = (uint32_t)snprintf(data, sizeof data, "%s %u %llu", name, n, (unsigned long long)prize);
    wc_batch_add_object(batch, &crate);
    crate.data_bytes = 0;
    crate.position[0] += 2;
    wc_batch_add_object(batch, &crate);
    add_random_edit(batch, latest);
    wc_batch_commit(batch, NULL, 0, 0, NULL);
    return batch;
}

int main(int count, char **words)
{
    wc_client *client;
    wc_error error;
    if (count != 4 || wc_connect(NULL, &client, &error) != WC_OK)
        return 1;
    setvbuf(stdout, NULL, _IOLBF, 0);
    seed = strtoull(words[2], NULL, 10);
    wc_batch *batches[IN_FLIGHT];
    wc_id latest = 0;
    for (unsigned sent = 0; poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, (int)strtol(words[3], NULL, 10)) == 0;) {
        unsigned burst = 1 + below(IN_FLIGHT);
        for (unsigned i = 0; i < burst; i++)
            batches[i] = send_batch(client, words[1], sent + i, latest);
        for (unsigned i = 0; i < burst; i++, sent++) {
            wc_receipt receipt = {0};
            wc_result result = wc_batch_commit(batches[i], &receipt, sizeof receipt, -1, &error);
            if (result != WC_OK && result != WC_ERROR_NOT_FOUND)
                fprintf(stderr, "batch %u: %s\n", sent, error.message);
            printf("[%u, %d, %llu, %u]\n", sent, result, (unsigned long long)receipt.first_id,
                   receipt.flags & WC_RECEIPT_REPEATED);
            latest = result == WC_OK ? receipt.first_id : latest;
            wc_batch_free(batches[i]);
        }
    }
    puts("done");
    wc_disconnect(client);
    return 0;
}
