#include "palette.h"

#include <math.h>

#include "common.h"

static const struct color steps[] = {
    {0.05f, 0.6f, 0.05f, 1}, {0.7f, 0.6f, 0.02f, 1}, {0.7f, 0.04f, 0.03f, 1},
    {0.4f, 0.04f, 0.6f, 1},  {0.03f, 0.1f, 0.7f, 1}, {0.02f, 0.5f, 0.55f, 1},
};

struct color color_of_cell(const wc_cell *cell)
{
    if (cell->finest || cell->level)
        return steps[cell->level % LENGTH(steps)];
    /* A cell of a tree has one level, and it is its size that says how coarse it is. */
    unsigned doublings = (unsigned)lround(log2(fmax(1, cell->box[3] - cell->box[0])));
    return steps[1 + doublings % (LENGTH(steps) - 1)];
}

static float shade(wc_id bits)
{
    float share = (float)(bits & 0xFF) / 255;
    return 0.03f + 0.7f * share * share;
}

struct color color_of_id(wc_id id)
{
    return (struct color){shade(id >> 8), shade(id >> 24), shade(id >> 40), 1};
}

struct color color_of_shape(const wc_shape *shape)
{
    return shape->kind == WC_KIND_TERRAIN ? (struct color){0, 1, 1, 1} : (struct color){1, 0, 1, 1};
}
