#include "tiler.h"

#include <math.h>
#include <stdio.h>

/* Less than half the finest sub-block. */
#define STEP_OFF_M 0.01

enum {
    ORIENTATIONS = 48
};

static void tell(const wc_tile *tile)
{
    static const char *const names[] = {"no tile", "cube", "wedge", "outer corner", "inner corner", "slab"};
    printf("in hand: %s, orientation %d, material %d\n", names[tile->shape], tile->orientation, tile->material);
    fflush(stdout);
}

void tiler_next_shape(struct edit_tools *builder)
{
    builder->tile.shape = (builder->tile.shape + 1) % (WC_TILE_SLAB + 1);
    tell(&builder->tile);
}

void tiler_change(struct edit_tools *builder, int orientations, int materials)
{
    builder->tile.orientation = (uint8_t)((builder->tile.orientation + ORIENTATIONS + orientations) % ORIENTATIONS);
    builder->tile.material = (uint8_t)(builder->tile.material + materials);
    tell(&builder->tile);
}

void tiler_click(struct edit_tools *builder, double right, double up, bool removes)
{
    const struct camera *camera = &builder->viewer->camera;
    struct axes axes = heading_axes(camera->heading);
    double spread = tan(camera->fov_y_rad / 2), direction[3];
    for (int k = 0; k < 3; k++)
        direction[k] = axes.forward[k] + spread * (right * axes.right[k] + up * axes.up[k]);
    wc_hit hit = {0};
    bool is_hit = builder_aim(builder, direction, WC_KIND_ALL, &hit);
    bool is_on_tile = is_hit && hit.kind == WC_KIND_TILE;
    if (!builder->tile.shape || (removes && !is_on_tile))
        return;
    int32_t box[6];
    int facing = 1;
    for (int k = 0; k < 3; k++) {
        box[k] = (int32_t)floor(hit.point[k] + (is_on_tile ? -STEP_OFF_M : STEP_OFF_M) * hit.normal[k]);
        facing = fabsf(hit.normal[k]) > fabsf(hit.normal[facing]) + 0.01f ? k : facing;
    }
    if (is_on_tile && !removes)
        box[facing] += hit.normal[facing] > 0 ? 1 : -1;
    for (int k = 0; k < 3; k++)
        box[k + 3] = box[k] + 1;
    wc_batch_fill_tiles(builder_batch(builder), box, removes ? &(wc_tile){WC_TILE_EMPTY, 0, 0} : &builder->tile);
}
