/* images X Y Z FORMAT: stands there with the GPU set, but with that WC_IMAGES_* format, until the view has settled.
 * Prints when it was playable and when it had settled, and what its images then take. */
#include <inttypes.h>

#include "bench/client.h"

static double seconds_until(wc_view *view, uint32_t state, uint64_t started_ns)
{
    bench_wait(view, state);
    return (double)(clock_now_ns() - started_ns) / NS_PER_S;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    double at[3] = {strtod(argv[1], NULL), strtod(argv[2], NULL), strtod(argv[3], NULL)};
    wc_view_options options;
    wc_view_gpu_defaults(&options, sizeof options);
    options.image_format = (uint32_t)strtoul(argv[4], NULL, 10);
    wc_client *client = bench_connect();
    wc_view *view = bench_open(client, &options);
    uint64_t started_ns = clock_now_ns();
    bench_require(wc_view_move(view, at, NULL, 2000), NULL);
    double playable_s = seconds_until(view, WC_STATE_PLAYABLE, started_ns);
    double settled_s = seconds_until(view, WC_STATE_SETTLED | WC_STATE_COMPLETE, started_ns);

    const wc_frame *frame;
    bench_require(wc_view_take(view, &frame), NULL);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < frame->images.count; i++)
        bytes += ((const wc_image *)wc_list_at(&frame->images, i))->byte_count;
    printf("{\"playable_s\": %f, \"settled_s\": %f, \"images\": %u, \"bytes\": %" PRIu64 "}\n", playable_s, settled_s,
           frame->images.count, bytes);
    wc_frame_release(frame);
    wc_view_close(view);
    wc_disconnect(client);
    return 0;
}
