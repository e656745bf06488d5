/* Where the eye is, and what it sees. Places stay doubles until the eye has been taken from them, so the GPU's floats
 * are as exact 2,000 km from the origin as they are beside it. See common.h for memory and threads. */
#ifndef VIEW_CAMERA_H
#define VIEW_CAMERA_H

#include "common.h"

#define CAMERA_NEAR_M 0.02
#define CAMERA_LIMIT_M 1e9 /* of a view's position and reach */

/* A yaw of 0 faces -Z, and a positive one turns left. A positive pitch looks up. */
struct orientation {
    double yaw_rad, pitch_rad;
};

struct camera {
    double position[3];
    struct orientation heading;
    double fov_y_rad;
};

struct axes {
    double right[3], up[3], forward[3];
};

/* From a place relative to the eye to clip space. */
struct projection {
    float rows[4][4];
};

struct axes heading_axes(struct orientation heading);
struct orientation heading_between(const double from[3], const double to[3]);

double dot(const double a[3], const double b[3]);

/* Depth is 1 at the near plane and falls to 0 at infinity, which suits a floating-point depth buffer: surfaces a few
 * millimetres apart are told apart from 8 km away. */
struct projection camera_projection(const struct camera *camera, double aspect);

/* False when a box, relative to the eye, lies wholly past a side of clip space or past z = w. */
bool projection_sees(const struct projection *projection, const float box[6]);

/* Turns `bounds` around `origin` into a box relative to the eye. */
void camera_box(const struct camera *camera, const double origin[3], const float bounds[6], float box[6]);

/* From the eye to such a box; 0 inside. */
float box_distance_m(const float box[6]);

/* The eye goes to the shaders in two parts: whole metres, which camera_offset() takes from an origin, and the rest.
 * Sums with whole metres do not round, so meshes that meet exactly in the world meet exactly on the screen. */
void camera_offset(const struct camera *camera, const double origin[3], float offset[3]);
void camera_fraction(const struct camera *camera, float fraction[3]);

#endif
