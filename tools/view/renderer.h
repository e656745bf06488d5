/* Draws a picture of a scene, pass by pass. See common.h for memory and threads. */
#ifndef VIEW_RENDERER_H
#define VIEW_RENDERER_H

#include "shadows.h"
#include "target.h"

struct renderer {
    struct gpu gpu;
    struct shadows shadows;
    struct wireframe *box;
};

/* An OpenGL 3.3 context must be current from here until renderer_close(), and `renderer` must not move. */
void renderer_open(struct renderer *renderer);
/* After its scenes have been freed. */
void renderer_close(struct renderer *renderer);

/* Leaves `target` bound. `time_s` moves the water. */
struct draw_counts renderer_draw(struct renderer *renderer, const struct target *target, const struct scene *scene,
                                 const struct camera *camera, const struct settings *settings, double time_s);

#endif
