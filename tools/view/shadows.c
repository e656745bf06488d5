#include "shadows.h"

#include <math.h>

enum {
    MIN_SIDE = 512,
    MAX_SIDE = 4096,
};

void shadows_close(struct shadows *shadows)
{
    glDeleteTextures(1, &shadows->maps);
    glDeleteFramebuffers(1, &shadows->framebuffer);
}

static void fit(struct shadows *shadows, int picture_height)
{
    int side = MIN_SIDE;
    while (side < MAX_SIDE && 2 * side < 3 * picture_height)
        side *= 2;
    if (side == shadows->side)
        return;
    shadows_close(shadows);
    shadows->side = side;
    glGenTextures(1, &shadows->maps);
    glActiveTexture(GL_TEXTURE0 + UNIT_SHADOWS);
    glBindTexture(GL_TEXTURE_2D_ARRAY, shadows->maps);
    glTexImage3D(GL_TEXTURE_2D_ARRAY, 0, GL_DEPTH_COMPONENT16, side, side, CASCADE_COUNT, 0, GL_DEPTH_COMPONENT,
                 GL_UNSIGNED_SHORT, NULL);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    glTexParameteri(GL_TEXTURE_2D_ARRAY, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    glActiveTexture(GL_TEXTURE0);
    glGenFramebuffers(1, &shadows->framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, shadows->framebuffer);
    glDrawBuffer(GL_NONE);
    glReadBuffer(GL_NONE);
}

/* The cube's centre moves through the world in whole texels, so that shadows' edges do not crawl. */
static void place_cascade(struct pass *pass, int index, const struct camera *camera, const double *const axes[3],
                          double half_side_m)
{
    struct axes eye = heading_axes(camera->heading);
    double texel_m = 2 * half_side_m / pass->shadow_texels;
    pass->projection = (struct projection){.rows[3][3] = 1};
    for (int row = 0; row < 3; row++) {
        double eye_at = dot(axes[row], camera->position);
        double centre = eye_at + 0.8 * half_side_m * dot(axes[row], eye.forward);
        centre = round(centre / texel_m) * texel_m - eye_at;
        pass->cascades[index][row] = (float)centre;
        pass->projection.rows[row][3] = (float)(-centre / half_side_m);
        for (int k = 0; k < 3; k++) {
            pass->to_sunlight[row][k] = (float)axes[row][k];
            pass->projection.rows[row][k] = (float)(axes[row][k] / half_side_m);
        }
    }
    pass->cascades[index][3] = (float)half_side_m;
}

void shadows_draw(struct shadows *shadows, struct surfaces surfaces, struct pass *pass, int height)
{
    fit(shadows, height);
    pass->shadow_texels = (float)shadows->side;
    struct orientation to_sun = surfaces.settings->to_sun;
    struct axes sun = heading_axes((struct orientation){to_sun.yaw_rad + M_PI, -to_sun.pitch_rad});

    glBindFramebuffer(GL_FRAMEBUFFER, shadows->framebuffer);
    glViewport(0, 0, shadows->side, shadows->side);
    glEnable(GL_DEPTH_TEST);
    glDepthFunc(GL_LEQUAL);
    /* Whatever lies between the sun and a cube is flattened on to its face. */
    glEnable(GL_DEPTH_CLAMP);
    for (int i = 0; i < CASCADE_COUNT; i++) {
        double half_side_m = 0.6 * surfaces.settings->shadows_m / pow(4, CASCADE_COUNT - 1 - i);
        place_cascade(pass, i, surfaces.camera, (const double *const[]){sun.right, sun.up, sun.forward}, half_side_m);
        programs_set_pass(surfaces.programs, pass);
        surfaces.projection = pass->projection;
        glFramebufferTextureLayer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, shadows->maps, 0, i);
        glClearBufferfv(GL_DEPTH, 0, &(GLfloat){1});
        surfaces_draw_casters(&surfaces);
    }
    glDisable(GL_DEPTH_CLAMP);
}
