#include "builder.h"

#include <math.h>
#include <string.h>

#define ARM_M 150.0   /* as far as the frame's collision goes */
#define MID_AIR_M 8.0 /* where things go when nothing is in the way */
#define FIRST_BRUSH_M 4
#define RISE_OF_BRUSH 0.1f

enum {
    ANSWER_TIMEOUT_MS = 2000
};

void builder_open(struct edit_tools *builder, struct viewer *viewer, const char *world)
{
    wc_save save;
    wc_result result = wc_save_get(viewer->client, world, &save, sizeof save, ANSWER_TIMEOUT_MS, NULL);
    *builder = (struct edit_tools){
        .viewer = viewer, .world = world, .is_editable = result == WC_OK && save.editable, .brush_m = FIRST_BRUSH_M};
}

/* What was done just before quitting is still worth a short wait. */
void builder_close(struct edit_tools *builder)
{
    int32_t timeout_ms = ANSWER_TIMEOUT_MS;
    for (size_t i = 0; i < LENGTH(builder->unanswered); i++) {
        if (builder->unanswered[i] &&
            wc_batch_commit(builder->unanswered[i], NULL, 0, timeout_ms, NULL) == WC_ERROR_TIMED_OUT)
            timeout_ms = 0;
        wc_batch_free(builder->unanswered[i]);
    }
}

wc_batch *builder_batch(struct edit_tools *builder)
{
    for (size_t i = 0; i < LENGTH(builder->unanswered); i++) {
        if (builder->unanswered[i])
            continue;
        wc_batch_new(builder->viewer->client, builder->world, &builder->unanswered[i], NULL);
        return builder->unanswered[i];
    }
    return NULL;
}

void builder_tend(struct edit_tools *builder)
{
    for (size_t i = 0; i < LENGTH(builder->unanswered); i++) {
        wc_error error;
        wc_batch *batch = builder->unanswered[i];
        wc_result result = batch ? wc_batch_commit(batch, NULL, 0, 0, &error) : WC_ERROR_TIMED_OUT;
        if (result == WC_ERROR_TIMED_OUT)
            continue;
        if (result != WC_OK && strcmp(error.message, builder->told.message) != 0) {
            complain("%s", error.message);
            builder->told = error;
        }
        wc_batch_free(batch);
        builder->unanswered[i] = NULL;
    }
}

bool builder_aim(const struct edit_tools *builder, const double direction[3], uint32_t kinds, wc_hit *hit)
{
    const struct camera *camera = &builder->viewer->camera;
    if (wc_raycast(builder->viewer->newest, camera->position, direction, ARM_M, kinds, hit) == WC_HIT)
        return true;
    for (int k = 0; k < 3; k++)
        hit->point[k] = camera->position[k] + MID_AIR_M * direction[k];
    return false;
}

static bool aim(const struct edit_tools *builder, uint32_t kinds, wc_hit *hit)
{
    struct axes axes = heading_axes(builder->viewer->camera.heading);
    return builder_aim(builder, axes.forward, kinds, hit);
}

static void place(struct edit_tools *builder, const char *kind)
{
    wc_hit hit;
    wc_object_options object;
    aim(builder, WC_KIND_ALL, &hit);
    wc_object_defaults(&object, sizeof object);
    object.kind = kind;
    object.yaw_rad = (float)fmod(builder->viewer->camera.heading.yaw_rad, 2 * M_PI);
    memcpy(object.position, hit.point, sizeof object.position);
    wc_batch_add_object(builder_batch(builder), &object);
}

static void sculpt(struct edit_tools *builder, uint32_t type)
{
    wc_hit hit;
    wc_stroke stroke;
    if (!aim(builder, WC_KIND_TERRAIN, &hit))
        return;
    wc_stroke_defaults(&stroke, sizeof stroke);
    stroke.type = type;
    stroke.from[0] = stroke.to[0] = hit.point[0];
    stroke.from[1] = stroke.to[1] = hit.point[2];
    stroke.radius_m = builder->brush_m;
    stroke.amount = type == WC_STROKE_PAINT   ? 1
                    : type == WC_STROKE_LEVEL ? (float)hit.point[1]
                                              : RISE_OF_BRUSH * builder->brush_m;
    wc_batch_stroke(builder_batch(builder), &stroke);
}

void builder_use(struct edit_tools *builder, enum tool tool)
{
    static const uint32_t strokes[] = {[TOOL_RAISE] = WC_STROKE_RAISE,
                                       [TOOL_LOWER] = WC_STROKE_LOWER,
                                       [TOOL_LEVEL] = WC_STROKE_LEVEL,
                                       [TOOL_PAINT] = WC_STROKE_PAINT};
    wc_hit hit;
    if (tool == TOOL_CRATE || tool == TOOL_HUT)
        place(builder, tool == TOOL_HUT ? "hut" : "crate");
    else if (tool != TOOL_REMOVE)
        sculpt(builder, strokes[tool]);
    else if (aim(builder, WC_KIND_ALL, &hit) && hit.kind & (WC_KIND_OBJECT | WC_KIND_SCATTER | WC_KIND_SHELTER))
        wc_batch_remove(builder_batch(builder), hit.owner_id);
}

void builder_scale_brush(struct edit_tools *builder, float by)
{
    builder->brush_m = fminf(fmaxf(builder->brush_m * by, 1), 64);
}

void builder_draw(const struct edit_tools *builder, const struct target *target)
{
    glBindFramebuffer(GL_FRAMEBUFFER, target->framebuffer);
    glEnable(GL_SCISSOR_TEST);
    for (int half_px = 2; builder->is_editable && half_px > 0; half_px--) {
        float shade = half_px == 1;
        glScissor(target->width / 2 - half_px, target->height / 2 - half_px, 2 * half_px, 2 * half_px);
        glClearBufferfv(GL_COLOR, 0, (const float[]){shade, shade, shade, 1});
    }
    glDisable(GL_SCISSOR_TEST);
}
