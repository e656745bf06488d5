/* Moves the camera: freely, or as someone who walks on the frame's collision. See common.h for memory and threads. */
#ifndef VIEW_PLAYER_H
#define VIEW_PLAYER_H

#include <worldcache.h>

#include "camera.h"

#define PLAYER_EYE_M 1.65

/* Each from -1 to 1. */
struct intent {
    double forward, right, up;
    bool hurry;
};

struct viewer_player {
    bool walks, grounded;
    double fly_m_per_s;
    double rise_m_per_s; /* while walking */
};

/* Also gives the camera's velocity, for the daemon to look ahead along. */
void player_move(struct viewer_player *player, struct camera *camera, const wc_frame *frame, struct intent intent,
                 double elapsed_s, double velocity[3]);

#endif
