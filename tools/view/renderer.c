#include "renderer.h"

#include <math.h>

#include "lines.h"

/* The water's ripples repeat over this many metres, and this many seconds. */
#define RIPPLE_PERIOD 1024

void renderer_open(struct renderer *renderer)
{
    *renderer = (struct renderer){0};
    programs_open(&renderer->gpu.programs);
    renderer->box = wire_hold_box(&renderer->gpu.wires);
    glEnable(GL_FRAMEBUFFER_SRGB);
}

void renderer_close(struct renderer *renderer)
{
    wire_drop(renderer->box);
    shadows_close(&renderer->shadows);
    programs_close(&renderer->gpu.programs);
}

static struct pass describe_pass(const struct camera *camera, const struct settings *settings, double aspect,
                                 double time_s)
{
    struct pass pass = {
        .reach_m = (float)settings->reach_m,
        .time_s = (float)fmod(time_s, RIPPLE_PERIOD),
        .near_m = (float)CAMERA_NEAR_M,
    };
    struct axes eye = heading_axes(camera->heading), sun = heading_axes(settings->to_sun);
    double spread = tan(camera->fov_y_rad / 2);
    camera_fraction(camera, pass.eye_fraction);
    for (int k = 0; k < 3; k++) {
        pass.rays[k][0] = (float)(eye.right[k] * spread * aspect);
        pass.rays[k][1] = (float)(eye.up[k] * spread);
        pass.rays[k][2] = (float)eye.forward[k];
        pass.eye_wrapped[k] = (float)fmod(camera->position[k], RIPPLE_PERIOD);
        pass.to_sun[k] = (float)sun.forward[k];
    }
    return pass;
}

static void set_depth_range(const struct programs *programs, GLenum range)
{
    if (programs->clip_control)
        glClipControl(GL_LOWER_LEFT, range);
}

static void draw_picture(struct renderer *renderer, struct surfaces *surfaces)
{
    set_depth_range(surfaces->programs, GL_ZERO_TO_ONE);
    glClearBufferfv(GL_DEPTH, 0, &(GLfloat){0});
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_GEQUAL);
    surfaces_draw_opaque(surfaces);

    glDepthMask(GL_FALSE);
    programs_sky(surfaces->programs);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_SRC1_COLOR);
    surfaces_draw_blended(surfaces);
    lines_draw(surfaces, renderer->box);

    glDisable(GL_BLEND);
    glDepthMask(GL_TRUE);
    glDisable(GL_DEPTH_TEST);
    set_depth_range(surfaces->programs, GL_NEGATIVE_ONE_TO_ONE);
}

struct draw_counts renderer_draw(struct renderer *renderer, const struct target *target, const struct scene *scene,
                                 const struct camera *camera, const struct settings *settings, double time_s)
{
    double aspect = (double)target->width / target->height;
    struct pass pass = describe_pass(camera, settings, aspect, time_s);
    struct surfaces surfaces = {.programs = &renderer->gpu.programs,
                                .scene = scene,
                                .camera = camera,
                                .settings = settings,
                                .projection = camera_projection(camera, aspect)};
    if (settings->shadows_m > 0)
        shadows_draw(&renderer->shadows, surfaces, &pass, target->height);

    pass.projection = surfaces.projection;
    programs_set_pass(surfaces.programs, &pass);
    glBindFramebuffer(GL_FRAMEBUFFER, target->framebuffer);
    glViewport(0, 0, target->width, target->height);
    draw_picture(renderer, &surfaces);
    return surfaces.drawn;
}
