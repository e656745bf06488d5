/* bystander WORLD: walks at 10 m/s and 60 Hz in an editable world, and places a crate beside its path ten times a
 * second. For each line on its standard input it prints, of the time since the last: its frames, those that lacked
 * collision, and the longest waits from a move, and from an edit, to the frame that had it. */
#include <poll.h>

#include "base/base.h"
#include "bench/client.h"

enum {
    TICKS_PER_S = 60,
    TICKS_PER_EDIT = 6,
    SPEED_M_PER_S = 10,
    REACH_M = 500,
};

struct bystander_figures {
    unsigned frames, without_collision;
    uint64_t move_ns, edit_ns;
};

static uint64_t time_edit(wc_client *client, wc_view *view, const char *world, double x_m)
{
    wc_batch *batch;
    wc_error error;
    wc_receipt receipt;
    wc_object_options crate;
    wc_object_defaults(&crate, sizeof crate);
    crate.position[0] = x_m;
    crate.position[2] = 10;
    bench_require(wc_batch_new(client, world, &batch, &error), &error);
    wc_batch_add_object(batch, &crate);
    uint64_t start_ns = clock_now_ns();
    bench_require(wc_batch_commit(batch, &receipt, sizeof receipt, BENCH_PATIENCE_MS, &error), &error);
    bench_require(wc_view_wait_revision(view, receipt.revision, BENCH_PATIENCE_MS, &error), &error);
    wc_batch_free(batch);
    return clock_now_ns() - start_ns;
}

static void move(wc_view *view, double x_m, struct bystander_figures *figures)
{
    uint64_t start_ns = clock_now_ns();
    bench_require(wc_view_move(view, (double[]){x_m, 2, 0}, (double[]){SPEED_M_PER_S, 0, 0}, REACH_M), NULL);
    bench_wait(view, WC_STATE_ANSWERED);
    figures->move_ns = max_u64(figures->move_ns, clock_now_ns() - start_ns);
    const wc_frame *frame;
    bench_require(wc_view_take(view, &frame), NULL);
    figures->frames++;
    figures->without_collision += frame->missing_collision != 0;
    wc_frame_release(frame);
}

int main(int count, char **words)
{
    if (count != 2)
        return 2;
    wc_client *client = bench_connect();
    wc_view *view;
    wc_error error;
    bench_require(wc_view_open(client, words[1], NULL, &view, &error), &error);
    move(view, 0, &(struct bystander_figures){0});
    bench_wait(view, WC_STATE_COMPLETE);
    puts("ready");
    fflush(stdout);

    struct bystander_figures figures = {0};
    for (unsigned tick = 1;; tick++) {
        uint64_t due_ns = clock_now_ns() + NS_PER_S / TICKS_PER_S;
        double x_m = (double)tick * SPEED_M_PER_S / TICKS_PER_S;
        move(view, x_m, &figures);
        if (tick % TICKS_PER_EDIT == 0)
            figures.edit_ns = max_u64(figures.edit_ns, time_edit(client, view, words[1], x_m));
        char line[16];
        if (poll(&(struct pollfd){.events = POLLIN}, 1, 0) > 0) {
            if (!fgets(line, sizeof line, stdin))
                break;
            printf("[%u, %u, %f, %f]\n", figures.frames, figures.without_collision, (double)figures.move_ns / NS_PER_MS,
                   (double)figures.edit_ns / NS_PER_MS);
            fflush(stdout);
            figures = (struct bystander_figures){0};
        }
        bench_sleep_until(due_ns);
    }
    wc_disconnect(client);
    return 0;
}
