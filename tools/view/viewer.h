/* All that a renderer has to do with libworldcache, tick by tick. See common.h for memory and threads. */
#ifndef VIEW_VIEWER_H
#define VIEW_VIEWER_H

#include "renderer.h"

struct viewer {
    wc_client *client;
    wc_view *view;
    wc_view_options asked;

    struct camera camera;
    double velocity[3];
    struct settings settings;
    struct renderer renderer;

    const wc_frame *newest; /* for collision, which should never wait for an upload */
    struct scene *shown;    /* never NULL */
    struct scene *arriving; /* the next to be shown, or NULL */
    bool behind;            /* the view has a newer frame than either scene */

    wc_progress progress; /* as of the move before the last, which the daemon has had time to answer */
    struct draw_counts drawn;
};

/* Takes over nothing: the caller disconnects `client` after viewer_close(). It needs a current OpenGL context. */
bool viewer_open(struct viewer *viewer, wc_client *client, const char *world, const struct camera *camera,
                 const struct settings *settings);
void viewer_close(struct viewer *viewer);

/* Tells the daemon the camera and the settings, for a picture this high. It never waits. False, with a complaint,
 * when there is no use in going on. */
bool viewer_follow(struct viewer *viewer, int height_px);

/* Takes the newest frame, and uploads until the deadline. */
void viewer_stream(struct viewer *viewer, double deadline_s);

void viewer_draw(struct viewer *viewer, const struct target *target, double time_s);

#endif
