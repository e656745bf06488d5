/* Opens a world, and reads frames until all that lies within 150 m of the origin has arrived.
 *
 *     cc frames.c $(pkg-config --cflags --libs worldcache) -o frames && ./frames city */
#include <poll.h>
#include <stdio.h>
#include <worldcache.h>

static void render(const wc_frame *frame)
{
    unsigned long long triangles = 0;
    for (uint32_t i = 0; i < frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        wc_mesh mesh;
        wc_frame_mesh(frame, draw, &mesh, sizeof mesh);
        /* A renderer uploads mesh.bytes, once for each mesh_id, and shades by wc_frame_pbr(frame, draw). */
        triangles += draw->index_count / 3ull * (draw->instance_count ? draw->instance_count : 1);
    }
    printf("%u draws, %llu triangles, %u holes\n", frame->draws.count, triangles, frame->holes);
}

static wc_result play(wc_client *client, wc_view *view, wc_error *error)
{
    const double position[3] = {0, 2, 0};
    for (uint32_t state = 0; !(state & (WC_STATE_SETTLED | WC_STATE_FAILED)); poll(NULL, 0, 16)) {
        wc_pump(client);
        wc_view_move(view, position, NULL, 150);
        const wc_frame *frame;
        if (wc_view_take(view, &frame) != WC_OK)
            continue;
        if (frame->flags & WC_FRAME_NEW)
            render(frame);
        state = frame->state | (wc_view_progress(view, NULL, 0) & WC_STATE_FAILED);
        wc_frame_release(frame);
    }
    return wc_view_wait(view, WC_STATE_PLAYABLE, 1000, error); /* says why, if it is not */
}

int main(int count, char **words)
{
    wc_client *client;
    wc_view *view;
    wc_error error;
    wc_view_options options;
    wc_view_gpu_defaults(&options, sizeof options);
    wc_result result = wc_connect(NULL, &client, &error);
    if (result == WC_OK)
        result = wc_view_open(client, count > 1 ? words[1] : "city", &options, &view, &error);
    if (result == WC_OK)
        result = play(client, view, &error);
    if (result != WC_OK)
        fprintf(stderr, "%s\n", error.message);
    wc_disconnect(client);
    return result != WC_OK;
}
