#include "camera.h"

#include <math.h>

struct axes heading_axes(struct orientation heading)
{
    double sin_yaw = sin(heading.yaw_rad), cos_yaw = cos(heading.yaw_rad);
    double sin_pitch = sin(heading.pitch_rad), cos_pitch = cos(heading.pitch_rad);
    return (struct axes){
        .right = {cos_yaw, 0, -sin_yaw},
        .up = {sin_yaw * sin_pitch, cos_pitch, cos_yaw * sin_pitch},
        .forward = {-sin_yaw * cos_pitch, sin_pitch, -cos_yaw * cos_pitch},
    };
}

struct orientation heading_between(const double from[3], const double to[3])
{
    double back_x = from[0] - to[0], back_z = from[2] - to[2];
    double level_m = hypot(back_x, back_z);
    return (struct orientation){level_m > 0 ? atan2(back_x, back_z) : 0, atan2(to[1] - from[1], level_m)};
}

double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

struct projection camera_projection(const struct camera *camera, double aspect)
{
    struct axes axes = heading_axes(camera->heading);
    double zoom = 1 / tan(camera->fov_y_rad / 2);
    struct projection projection = {.rows[2][3] = (float)CAMERA_NEAR_M};
    for (int k = 0; k < 3; k++) {
        projection.rows[0][k] = (float)(axes.right[k] * zoom / aspect);
        projection.rows[1][k] = (float)(axes.up[k] * zoom);
        projection.rows[3][k] = (float)axes.forward[k];
    }
    return projection;
}

/* Whether any of the box has w + sign * row >= 0. */
static bool reaches_inside(const struct projection *projection, int row, float sign, const float box[6])
{
    float most = projection->rows[3][3] + sign * projection->rows[row][3];
    for (int k = 0; k < 3; k++) {
        float slope = projection->rows[3][k] + sign * projection->rows[row][k];
        most += slope * box[slope > 0 ? k + 3 : k];
    }
    return most >= 0;
}

bool projection_sees(const struct projection *projection, const float box[6])
{
    return reaches_inside(projection, 0, 1, box) && reaches_inside(projection, 0, -1, box) &&
           reaches_inside(projection, 1, 1, box) && reaches_inside(projection, 1, -1, box) &&
           reaches_inside(projection, 2, -1, box);
}

void camera_box(const struct camera *camera, const double origin[3], const float bounds[6], float box[6])
{
    for (int k = 0; k < 6; k++)
        box[k] = (float)(origin[k % 3] - camera->position[k % 3] + bounds[k]);
}

float box_distance_m(const float box[6])
{
    float squared = 0;
    for (int k = 0; k < 3; k++) {
        float gap = fmaxf(0, fmaxf(box[k], -box[k + 3]));
        squared += gap * gap;
    }
    return sqrtf(squared);
}

void camera_offset(const struct camera *camera, const double origin[3], float offset[3])
{
    for (int k = 0; k < 3; k++)
        offset[k] = (float)(origin[k] - floor(camera->position[k]));
}

void camera_fraction(const struct camera *camera, float fraction[3])
{
    for (int k = 0; k < 3; k++)
        fraction[k] = (float)(camera->position[k] - floor(camera->position[k]));
}
