#include "land/pose.h"

#include <string.h>

#include "land/maths.h"

/* Rounding leaves a unit quaternion this near to a squared length of 1. Such a one is kept as it is, so that an object
 * which is listed and then added again has the same bits. */
#define UNIT_TOLERANCE 1e-6

/* Here and below, adding 0 turns -0 into 0, as SQLite would. */
static void rotation_of_yaw(float yaw_rad, float rotation[4])
{
    struct unit_heading half = heading_of(yaw_rad / (2 * TURN_RAD));
    memcpy(rotation, (float[]){0, half.sin + 0.0f, 0, half.cos + 0.0f}, sizeof(float[4]));
}

static double squared_length(const float rotation[4])
{
    double sum = 0;
    for (int k = 0; k < 4; k++)
        sum += (double)rotation[k] * rotation[k];
    return sum;
}

static void columns_of(const float rotation[4], double columns[9])
{
    double x = rotation[0], y = rotation[1], z = rotation[2], w = rotation[3], s = 2 / squared_length(rotation);
    double all[3][3] = {{1 - s * (y * y + z * z), s * (x * y + w * z), s * (x * z - w * y)},
                        {s * (x * y - w * z), 1 - s * (x * x + z * z), s * (y * z + w * x)},
                        {s * (x * z + w * y), s * (y * z - w * x), 1 - s * (x * x + y * y)}};
    memcpy(columns, all, sizeof all);
}

/* As atan2(x, z). */
static float yaw_toward(double x, double z)
{
    double turns = fabs(x) > fabs(z) ? 0.25 - turns_of_slope(fabs(z / x)) : x == 0 ? 0 : turns_of_slope(fabs(x / z));
    turns = z < 0 ? 0.5 - turns : turns;
    return (float)((x < 0 ? -turns : turns) * TURN_RAD) + 0.0f;
}

void pose_set_yaw(wc_object *object, float yaw_rad)
{
    object->yaw_rad = yaw_rad + 0.0f;
    rotation_of_yaw(object->yaw_rad, object->rotation);
}

bool pose_set_rotation(wc_object *object, const float rotation[4])
{
    double squared = squared_length(rotation), columns[9];
    if (!(squared > 0 && squared < INFINITY))
        return false;
    double length = fabs(squared - 1) <= UNIT_TOLERANCE ? 1 : sqrt(squared);
    for (int k = 0; k < 4; k++)
        object->rotation[k] = (float)(rotation[k] / length) + 0.0f;
    columns_of(object->rotation, columns);
    object->yaw_rad = yaw_toward(columns[6], columns[8]);
    return true;
}

bool pose_set_scale(wc_object *object, const float scale[3])
{
    for (int k = 0; k < 3; k++)
        if (!(scale[k] >= POSE_LEAST_SCALE && scale[k] <= WC_MAX_OBJECT_SCALE))
            return false;
    memcpy(object->scale, scale, sizeof object->scale);
    return true;
}

bool pose_is_by_yaw(const wc_object *object)
{
    float upright[4];
    rotation_of_yaw(object->yaw_rad, upright);
    const float *own = object->rotation;
    return own[0] == 0 && own[1] == upright[1] && own[2] == 0 && own[3] == upright[3];
}

float pose_stretch(const wc_object *object)
{
    const float *scale = object->scale;
    bool is_plain = scale[0] == 1 && scale[1] == 1 && scale[2] == 1 && pose_is_by_yaw(object);
    return is_plain ? 0 : max_f32(scale[0], max_f32(scale[1], scale[2]));
}

/* A yaw does not go through its quaternion, which would round it twice. */
void pose_basis(const wc_object *object, float basis[9])
{
    struct unit_heading yaw = heading_of(object->yaw_rad / TURN_RAD);
    double columns[9] = {yaw.cos, 0, -yaw.sin, 0, 1, 0, yaw.sin, 0, yaw.cos};
    if (!pose_is_by_yaw(object))
        columns_of(object->rotation, columns);
    for (int k = 0; k < 9; k++)
        basis[k] = (float)(columns[k] * object->scale[k / 3]);
}

void pose_localise(const wc_object *object, const double point[3], double local[3])
{
    float basis[3][3];
    pose_basis(object, (float *)basis);
    for (int column = 0; column < 3; column++) {
        double along = 0;
        for (int k = 0; k < 3; k++)
            along += basis[column][k] * (point[k] - object->position[k]);
        local[column] = along / ((double)object->scale[column] * object->scale[column]);
    }
}
