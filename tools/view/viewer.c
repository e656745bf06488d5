#include "viewer.h"

/* Of the WC_MAX_HELD_FRAMES, no more than four are ever held here, so a take cannot fail. */
static const wc_frame *take(struct viewer *viewer)
{
    const wc_frame *frame;
    wc_view_take(viewer->view, &frame);
    return frame;
}

bool viewer_open(struct viewer *viewer, wc_client *client, const char *world, const struct camera *camera,
                 const struct settings *settings)
{
    *viewer = (struct viewer){.client = client, .camera = *camera, .settings = *settings};
    wc_view_gpu_defaults(&viewer->asked, sizeof viewer->asked);
    /* The finest picture is what others are judged against, so its images are whole and lose nothing to compression. */
    if (settings->detail == WC_DETAIL_FINEST)
        viewer->asked.flags &= ~(uint32_t)WC_VIEW_IMAGES_BY_SCREEN;
    if (settings->detail == WC_DETAIL_FINEST || !texture_takes_blocks())
        viewer->asked.image_format = WC_IMAGES_RGBA8;
    viewer->asked.detail = settings->detail;
    viewer->asked.tolerance_px = (float)settings->tolerance_px;
    viewer->asked.max_bytes = settings->max_bytes;
    viewer->asked.fov_y_rad = (float)camera->fov_y_rad;
    wc_error error;
    if (wc_view_open(client, world, &viewer->asked, &viewer->view, &error) != WC_OK) {
        complain("%s", error.message);
        return false;
    }
    renderer_open(&viewer->renderer);
    viewer->newest = take(viewer);
    viewer->shown = scene_new(take(viewer), false);
    return true;
}

void viewer_close(struct viewer *viewer)
{
    scene_free(viewer->arriving);
    scene_free(viewer->shown);
    wc_frame_release(viewer->newest);
    wc_view_close(viewer->view);
    renderer_close(&viewer->renderer);
}

static bool ask_for_settings(struct viewer *viewer, int height_px)
{
    wc_view_options options = viewer->asked;
    /* A compact mesh no longer knows its pieces. The floats that do would grow in place, which geometry.c leaves out.
     */
    bool shows_pieces = viewer->settings.overlays & OVERLAY_PIECES;
    options.geometry_format = shows_pieces ? WC_GEOMETRY_FLOAT : WC_GEOMETRY_COMPACT;
    options.delivery = shows_pieces ? WC_DELIVERY_PLACEMENTS : WC_DELIVERY_EXPANDED;
    options.flags = (options.flags & ~(uint32_t)WC_VIEW_PROGRESSIVE) | (shows_pieces ? 0 : WC_VIEW_PROGRESSIVE);
    options.height_px = (float)height_px;
    /* Compressed images are better than none. */
    if (viewer->progress.state & (WC_STATE_GAVE_UP_IMAGES | WC_STATE_GAVE_UP_DETAIL) && texture_takes_blocks())
        options.image_format = WC_IMAGES_BLOCK_COMPRESSED;
    if (options.flags == viewer->asked.flags && options.height_px == viewer->asked.height_px &&
        options.image_format == viewer->asked.image_format && options.delivery == viewer->asked.delivery)
        return true;
    viewer->asked = options;
    wc_error error;
    if (wc_view_set_options(viewer->view, &options, &error) == WC_OK)
        return true;
    complain("%s", error.message);
    return false;
}

bool viewer_follow(struct viewer *viewer, int height_px)
{
    /* While the daemon is away this reconnects by itself, and the last frame goes on being drawn and walked on. */
    wc_result result = wc_pump(viewer->client);
    if (result == WC_ERROR_VERSION) {
        complain("%s", wc_result_text(result));
        return false;
    }
    wc_view_progress(viewer->view, &viewer->progress, sizeof viewer->progress);
    if (!ask_for_settings(viewer, height_px))
        return false;
    result = wc_view_move(viewer->view, viewer->camera.position, viewer->velocity, viewer->settings.reach_m);
    if (result != WC_OK)
        complain("cannot move the view there: %s", wc_result_text(result));
    return result == WC_OK;
}

/* Frames that come while a scene is arriving are skipped: the next scene is made from whichever is newest then. */
static void start_scene(struct viewer *viewer)
{
    bool with_wires = viewer->settings.overlays & OVERLAY_COLLISION;
    if (viewer->arriving || (!viewer->behind && with_wires == (viewer->shown->wires != NULL)))
        return;
    viewer->arriving = scene_new(take(viewer), with_wires);
    viewer->behind = false;
}

void viewer_stream(struct viewer *viewer, double deadline_s)
{
    wc_frame_release(viewer->newest);
    viewer->newest = take(viewer);
    if (viewer->newest->flags & WC_FRAME_NEW)
        viewer->behind = true;
    if (scene_is_whole(viewer->shown))
        start_scene(viewer);

    bool uploaded =
        scene_upload(viewer->arriving ? viewer->arriving : viewer->shown, &viewer->renderer.gpu, deadline_s);
    /* One scene gives way to the next all at once, so a change of level never shows a hole or both levels, however
     * many ticks its upload takes. Only where there is nothing to lose is a scene shown as it goes up. */
    if (viewer->arriving && (uploaded || !viewer->shown->item_count)) {
        scene_free(viewer->shown);
        viewer->shown = viewer->arriving;
        viewer->arriving = NULL;
    }
}

void viewer_draw(struct viewer *viewer, const struct target *target, double time_s)
{
    viewer->drawn = renderer_draw(&viewer->renderer, target, viewer->shown, &viewer->camera, &viewer->settings, time_s);
}
