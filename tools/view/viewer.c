#include "viewer.h"

/* How long a scene whose geometry is all there is kept back for its pictures. */
#define PICTURE_TIMEOUT_S 0.25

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
    wc_view_defaults(&viewer->asked, sizeof viewer->asked);
    viewer->asked.flags = WC_VIEW_PROGRESSIVE | (settings->detail == WC_DETAIL_FINEST ? 0 : WC_VIEW_IMAGES_BY_SCREEN);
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
    const struct settings *settings = &viewer->settings;
    wc_view_options options = viewer->asked;
    /* An expanded mesh no longer knows its pieces. */
    options.delivery = settings->overlays & OVERLAY_PIECES ? WC_DELIVERY_PLACEMENTS : settings->delivery;
    options.height_px = (float)height_px;
    if (options.delivery == viewer->asked.delivery && options.height_px == viewer->asked.height_px)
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
    viewer->arriving_since_s = now_s();
    viewer->behind = false;
}

/* One scene gives way to the next all at once, so a change of level never shows a hole or both levels, however many
 * ticks its upload takes. Only where there is nothing to lose is a scene shown as it goes up. */
static bool may_show(const struct viewer *viewer, bool uploaded)
{
    return uploaded || !viewer->shown->item_count ||
           (scene_is_whole(viewer->arriving) && now_s() > viewer->arriving_since_s + PICTURE_TIMEOUT_S);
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
    if (viewer->arriving && may_show(viewer, uploaded)) {
        scene_free(viewer->shown);
        viewer->shown = viewer->arriving;
        viewer->arriving = NULL;
    }
}

void viewer_draw(struct viewer *viewer, const struct target *target, double time_s)
{
    viewer->drawn = renderer_draw(&viewer->renderer, target, viewer->shown, &viewer->camera, &viewer->settings, time_s);
}
