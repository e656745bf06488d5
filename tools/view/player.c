#include "player.h"

#include <math.h>

#define WALK_M_PER_S 4.0
#define JUMP_M_PER_S 5.0
#define MAX_FALL_M_PER_S 60.0
#define GRAVITY_M_PER_S2 14.0
#define WALK_HURRY 2.5
#define FLY_HURRY 6.0
#define MAX_FLY_M_PER_S 1e5

static void wanted_velocity(struct orientation heading, struct intent intent, double m_per_s, double velocity[3])
{
    struct axes axes = heading_axes(heading);
    for (int k = 0; k < 3; k++)
        velocity[k] = intent.forward * axes.forward[k] + intent.right * axes.right[k] + (k == 1 ? intent.up : 0);
    double scale = m_per_s / fmax(1, sqrt(dot(velocity, velocity)));
    for (int k = 0; k < 3; k++)
        velocity[k] *= scale;
}

static void fly(const struct viewer_player *player, struct camera *camera, struct intent intent, double elapsed_s,
                double velocity[3])
{
    double m_per_s = fmin(player->fly_m_per_s * (intent.hurry ? FLY_HURRY : 1), MAX_FLY_M_PER_S);
    wanted_velocity(camera->heading, intent, m_per_s, velocity);
    for (int k = 0; k < 3; k++)
        camera->position[k] =
            fmax(-CAMERA_LIMIT_M, fmin(CAMERA_LIMIT_M, camera->position[k] + velocity[k] * elapsed_s));
}

/* Where nothing at all lies below, as past a city's edge, a fall would never end, so there is none. */
static void feel_gravity(struct viewer_player *player, struct camera *camera, const wc_frame *frame, double elapsed_s)
{
    wc_hit ground;
    wc_answer below = wc_ground(frame, camera->position, INFINITY, WC_KIND_ALL, &ground);
    /* The camera may have been flying with its feet in the floor. */
    if (below == WC_HIT && ground.distance_m < PLAYER_EYE_M - 0.05)
        camera->position[1] = ground.point[1] + PLAYER_EYE_M;
    player->rise_m_per_s = fmax(player->rise_m_per_s - GRAVITY_M_PER_S2 * elapsed_s, -MAX_FALL_M_PER_S);
    if (below == WC_MISS && !player->grounded)
        player->rise_m_per_s = fmax(player->rise_m_per_s, 0);
}

static void walk(struct viewer_player *player, struct camera *camera, const wc_frame *frame, struct intent intent,
                 double elapsed_s, double velocity[3])
{
    if (player->grounded && intent.up > 0)
        player->rise_m_per_s = JUMP_M_PER_S;
    intent.up = 0;
    feel_gravity(player, camera, frame, elapsed_s);
    wanted_velocity((struct orientation){camera->heading.yaw_rad, 0}, intent,
                    WALK_M_PER_S * (intent.hurry ? WALK_HURRY : 1), velocity);
    velocity[1] = player->rise_m_per_s;

    double *eye = camera->position;
    double feet[3] = {eye[0], eye[1] - PLAYER_EYE_M, eye[2]};
    double motion[3] = {velocity[0] * elapsed_s, velocity[1] * elapsed_s, velocity[2] * elapsed_s};
    wc_walk_result result;
    /* This stops short of collision that has not arrived, so there is no need to wait for any. */
    wc_answer answer = wc_walk(frame, NULL, feet, motion, &result);
    if (answer == WC_BAD_QUERY)
        return;
    for (int k = 0; k < 3; k++)
        eye[k] = result.feet[k] + (k == 1 ? PLAYER_EYE_M : 0);
    player->grounded = result.flags & WC_WALK_GROUNDED;
    if (answer == WC_NOT_RESIDENT || result.flags & (velocity[1] > 0 ? WC_WALK_HIT_CEILING : WC_WALK_GROUNDED))
        velocity[1] = player->rise_m_per_s = 0;
}

void player_move(struct viewer_player *player, struct camera *camera, const wc_frame *frame, struct intent intent,
                 double elapsed_s, double velocity[3])
{
    if (player->walks) {
        walk(player, camera, frame, intent, elapsed_s, velocity);
    } else {
        player->grounded = false;
        player->rise_m_per_s = 0;
        fly(player, camera, intent, elapsed_s, velocity);
    }
}
