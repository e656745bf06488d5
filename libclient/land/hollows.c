/* Leaving out the plants and rocks that stand inside a renderer's boxes. */
#include <math.h>

#include "frame.h"
#include "private/blocks.h"
#include "private/land.h"

struct nearest {
    uint32_t count;
    const wc_hollow *hollows[LAND_MAX_HOLLOWS];
    double distances[LAND_MAX_HOLLOWS]; /* squared, ascending */
};

static void consider(struct nearest *nearest, uint32_t most, const wc_hollow *hollow, const double eye[3])
{
    double distance = 0;
    for (int k = 0; k < 3; k++)
        distance += (hollow->position[k] - eye[k]) * (hollow->position[k] - eye[k]);
    if (isnan(distance) || (nearest->count == most && distance >= nearest->distances[most - 1]))
        return;
    uint32_t place = nearest->count < most ? nearest->count++ : most - 1;
    for (; place > 0 && distance < nearest->distances[place - 1]; place--) {
        nearest->hollows[place] = nearest->hollows[place - 1];
        nearest->distances[place] = nearest->distances[place - 1];
    }
    nearest->hollows[place] = hollow;
    nearest->distances[place] = distance;
}

static bool meets(const wc_hollow *hollow, const wc_draw *draw)
{
    /* Heights are left out: an instance's point may lie under its mesh. */
    for (int k = 0; k < 3; k += 2) {
        double reach = fabsf(hollow->half_axes[0][k]) + fabsf(hollow->half_axes[1][k]) + fabsf(hollow->half_axes[2][k]);
        double centre = hollow->position[k] - draw->origin[k];
        if (!(centre + reach >= draw->bounds[k] && centre - reach <= draw->bounds[k + 3]))
            return false;
    }
    return true;
}

static bool holds(const wc_hollow *hollow, const double origin[3], const float point[3])
{
    for (int axis = 0; axis < 3; axis++) {
        const float *half = hollow->half_axes[axis];
        double along = 0, length = 0;
        for (int k = 0; k < 3; k++) {
            along += (origin[k] - hollow->position[k] + point[k]) * half[k];
            length += (double)half[k] * half[k];
        }
        if (!(length > 0 && fabs(along) <= length))
            return false;
    }
    return true;
}

uint32_t wc_hollow_out(const wc_frame *frame, const wc_draw *draw, const double eye[3], const wc_hollow *hollows,
                       uint32_t hollow_count, uint32_t *kept)
{
    const struct instances_record *record = draw ? wc_frame_at(frame, draw->instances) : NULL;
    if (!record || record->format != WC_INSTANCES_SCATTER || !record->hollows || !eye || !hollows || !kept)
        return draw ? draw->instance_count : 0;

    struct nearest nearest;
    nearest.count = 0;
    for (uint32_t i = 0; i < hollow_count; i++)
        consider(&nearest, record->hollows < LAND_MAX_HOLLOWS ? record->hollows : LAND_MAX_HOLLOWS, &hollows[i], eye);
    uint32_t meeting = 0;
    for (uint32_t i = 0; i < nearest.count; i++)
        if (meets(nearest.hollows[i], draw))
            nearest.hollows[meeting++] = nearest.hollows[i];
    if (meeting == 0)
        return draw->instance_count;

    uint32_t count = 0;
    const char *item = (const char *)record + record->items_offset;
    for (uint32_t i = 0; i < record->item_count; i++, item += record->item_stride) {
        const wc_scattered *instance = (const void *)item;
        bool inside = false;
        for (uint32_t n = 0; n < meeting && !inside; n++)
            inside = holds(nearest.hollows[n], draw->origin, instance->matrix + 9);
        if (!inside)
            kept[count++] = i;
    }
    return count;
}
