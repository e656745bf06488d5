/* Editing the world at what the camera looks at. It never waits for the daemon. See common.h for memory and threads. */
#ifndef VIEW_BUILDER_H
#define VIEW_BUILDER_H

#include "viewer.h"

enum tool {
    TOOL_CRATE,
    TOOL_HUT,
    TOOL_REMOVE,
    TOOL_RAISE,
    TOOL_LOWER,
    TOOL_LEVEL,
    TOOL_PAINT,
};

struct edit_tools {
    struct viewer *viewer;
    const char *world;
    bool is_editable;
    wc_tile tile;            /* in hand */
    int dragged_px;          /* since a button went down */
    float brush_m;           /* a stroke's radius */
    wc_batch *unanswered[8]; /* NULL where free */
    wc_error told;           /* the error that was last reported */
};

void builder_open(struct edit_tools *builder, struct viewer *viewer, const char *world);
void builder_close(struct edit_tools *builder);

/* An empty batch, which builder_tend() sends; or NULL while the daemon is too far behind. */
wc_batch *builder_batch(struct edit_tools *builder);
/* What lies that way from the eye. False where nothing does, with a point in mid-air. */
bool builder_aim(const struct edit_tools *builder, const double direction[3], uint32_t kinds, wc_hit *hit);
void builder_use(struct edit_tools *builder, enum tool tool);
void builder_scale_brush(struct edit_tools *builder, float by);

/* Once a tick: sends new batches, and reports those that were refused. */
void builder_tend(struct edit_tools *builder);

/* Marks the middle of the picture, where the world is editable. */
void builder_draw(const struct edit_tools *builder, const struct target *target);

#endif
