/* How a placed object stands: its rotation and scale, with the arithmetic of maths.h, so that every machine gets the
 * same bits. Pure.
 *
 * An object has both a yaw and a rotation. Whichever was set last gives the other. */
#ifndef LAND_POSE_H
#define LAND_POSE_H

#include <stdbool.h>

#include "worldcache.h"

#define POSE_LEAST_SCALE 0.001f

/* Stands it upright. */
void pose_set_yaw(wc_object *object, float yaw_rad);
/* Takes a quaternion of any length. False for one that has none, or is not finite. */
bool pose_set_rotation(wc_object *object, const float rotation[4]);
/* False for one out of range. */
bool pose_set_scale(wc_object *object, const float scale[3]);

/* Whether its rotation is its yaw's. */
bool pose_is_by_yaw(const wc_object *object);
/* 0 for one that has only a yaw, and otherwise its greatest scale. See kinds_widen(). */
float pose_stretch(const wc_object *object);

/* Three columns, which are at right angles to each other, and as long as its scale says. */
void pose_basis(const wc_object *object, float basis[9]);
/* Where a point of the world lies in the object's model. */
void pose_localise(const wc_object *object, const double point[3], double local[3]);

#endif
