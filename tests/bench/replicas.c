/* replicas time SOCKET    prints how long each crate takes to be in a frame here, and at the daemon of that socket
 * replicas flood SECONDS  commits batches of one crate for that long, and prints how many in each second */
#include <stdbool.h>
#include <string.h>

#include "bench/client.h"

enum {
    EDITS = 200,
    REST_MS = 20,
    IN_FLIGHT = 32,
};

static wc_error error;

static wc_batch *send_crate(wc_client *client, double x, double z)
{
    wc_batch *batch;
    wc_object_options crate;
    bench_require(wc_batch_new(client, "yard", &batch, &error), &error);
    wc_object_defaults(&crate, sizeof crate);
    crate.position[0] = x;
    crate.position[2] = z;
    wc_batch_add_object(batch, &crate);
    wc_batch_commit(batch, NULL, 0, 0, NULL);
    return batch;
}

static void await_receipt(wc_batch *batch)
{
    bench_require(wc_batch_commit(batch, NULL, 0, BENCH_PATIENCE_MS, &error), &error);
    wc_batch_free(batch);
}

static wc_view *open_view(wc_client *client)
{
    wc_view *view;
    bench_require(wc_view_open(client, "yard", NULL, &view, &error), &error);
    wc_view_move(view, (double[]){0, 2, 0}, NULL, 500);
    bench_wait(view, WC_STATE_COMPLETE);
    return view;
}

static bool has_crate(wc_client *client, wc_view *view, double x, double z)
{
    const wc_frame *frame;
    wc_pump(client);
    bench_require(wc_view_take(view, &frame), NULL);
    bool has = wc_ground(frame, (double[]){x, 5, z}, 10, WC_KIND_OBJECT, NULL) == WC_HIT;
    wc_frame_release(frame);
    return has;
}

static void time_edits(wc_client *own, const char *socket_path)
{
    wc_client *clients[2] = {own};
    wc_client_options options;
    wc_client_defaults(&options, sizeof options);
    options.socket_path = socket_path;
    bench_require(wc_connect(&options, &clients[1], &error), &error);
    wc_view *views[] = {open_view(clients[0]), open_view(clients[1])};
    for (int n = 0; n < EDITS; n++) {
        bench_sleep_until(clock_now_ns() + REST_MS * NS_PER_MS);
        int row = n / 16;
        double x = 2 * (n % 16) - 16, z = 2 * row - 16, shown_s[2] = {0};
        uint64_t start_ns = clock_now_ns();
        wc_batch *batch = send_crate(own, x, z);
        while ((!shown_s[0] || !shown_s[1]) && clock_seconds_since(start_ns) < BENCH_PATIENCE_MS / 1000.0) {
            bench_sleep_until(clock_now_ns() + NS_PER_MS / 10);
            for (int k = 0; k < 2; k++)
                if (!shown_s[k] && has_crate(clients[k], views[k], x, z))
                    shown_s[k] = clock_seconds_since(start_ns);
        }
        bench_require(shown_s[0] && shown_s[1] ? WC_OK : WC_ERROR_TIMED_OUT, NULL);
        await_receipt(batch);
        printf("[%f, %f]\n", shown_s[0], shown_s[1]);
    }
    wc_disconnect(clients[1]);
}

static void flood(wc_client *client, long seconds)
{
    wc_batch *batches[IN_FLIGHT] = {0};
    uint64_t start_ns = clock_now_ns(), sent = 0;
    for (long second = 1; second <= seconds; second++) {
        unsigned count = 0;
        for (; clock_seconds_since(start_ns) < (double)second; sent++) {
            wc_batch **batch = &batches[sent % IN_FLIGHT];
            if (*batch) {
                await_receipt(*batch);
                count++;
            }
            *batch = send_crate(client, (double)(1000 + sent * 37 % 2000), (double)(1000 + sent * 59 % 1999));
        }
        printf("%u\n", count);
    }
    for (size_t i = 0; i < IN_FLIGHT; i++)
        if (batches[i])
            await_receipt(batches[i]);
}

int main(int count, char **words)
{
    if (count != 3)
        return 2;
    wc_client *client = bench_connect();
    if (strcmp(words[1], "time") == 0)
        time_edits(client, words[2]);
    else
        flood(client, strtol(words[2], NULL, 10));
    wc_disconnect(client);
    return 0;
}
