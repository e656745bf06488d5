/* The keyboard and the mouse. See common.h for memory and threads. */
#ifndef VIEW_INPUT_H
#define VIEW_INPUT_H

#include "builder.h"
#include "player.h"
#include "settings.h"

/* What they change. */
struct controls {
    struct camera *camera;
    struct settings *settings;
    struct viewer_player *player;
    struct edit_tools *builder;
};

/* Acts on the events that are waiting. False when the user has asked to quit. */
bool input_handle_events(struct controls controls);

/* Turns the camera by the keys that are down, and gives the way that they ask to go. */
struct intent input_read_keys(struct camera *camera, double elapsed_s);

#endif
