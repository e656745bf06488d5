/* Draws a scene's items: culls them, and turns each one's material into a program, textures and uniforms. See common.h
 * for memory and threads. */
#ifndef VIEW_SURFACES_H
#define VIEW_SURFACES_H

#include "scene.h"
#include "settings.h"

struct draw_counts {
    uint32_t draws;
    uint64_t triangles;
};

/* One pass over a scene. */
struct surfaces {
    struct programs *programs;
    const struct scene *scene;
    const struct camera *camera;
    const struct settings *settings;
    struct projection projection;
    struct draw_counts drawn; /* of what was not culled */
};

/* Depth alone, of what casts a shadow. */
void surfaces_draw_casters(struct surfaces *surfaces);
void surfaces_draw_opaque(struct surfaces *surfaces);
/* Farthest first. The caller sets up blending by the shaders' second output. */
void surfaces_draw_blended(struct surfaces *surfaces);

#endif
