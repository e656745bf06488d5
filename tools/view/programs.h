/* The shaders, compiled when first used, with only the features that a draw needs. See common.h for memory and threads.
 */
#ifndef VIEW_PROGRAMS_H
#define VIEW_PROGRAMS_H

#include <epoxy/gl.h>

#include "camera.h"
#include "id_cache.h"

enum program_kind {
    PROGRAM_SURFACE,
    PROGRAM_SKY,
    PROGRAM_LINE,
    PROGRAM_COPY,
};

/* Texture units. A material's maps come first. */
enum {
    MAP_ALBEDO,
    MAP_EMISSIVE,
    MAP_NORMAL,
    MAP_ORM,
    MAP_COUNT,
    UNIT_SHADOWS = MAP_COUNT,
};

/* Each is a macro in the shaders. Bit n, below MAP_COUNT, says that map n is there. */
enum {
    FEATURE_INSTANCED = 1 << MAP_COUNT,
    FEATURE_CUTOUT = FEATURE_INSTANCED << 1,
    FEATURE_BLEND = FEATURE_INSTANCED << 2,
    FEATURE_WATER = FEATURE_INSTANCED << 3,
    FEATURE_SHADOWS = FEATURE_INSTANCED << 4,
    FEATURE_DEPTH_ONLY = FEATURE_INSTANCED << 5,
};

enum {
    CASCADE_COUNT = 4
};

/* What stays the same through a pass, laid out as the block in shaders/common.glsl, which says what each is. */
struct pass {
    struct projection projection;
    float rays[4][4], to_sunlight[4][4];
    float cascades[CASCADE_COUNT][4];
    float eye_fraction[3], reach_m;
    float eye_wrapped[3], time_s;
    float to_sun[3], near_m;
    float shadow_texels, padding[3];
};

struct program {
    struct id_cache_entry stored;
    struct program *next;
    GLuint name;
    GLint offset, paint; /* the uniforms that change from draw to draw */
};

struct programs {
    struct id_cache store;
    struct program *all, *current;
    GLuint pass_buffer, no_vertices;
    /* Without it, depth goes through a range of -1 to 1 that rounds its precision away, so shaders write their own. */
    bool clip_control;
};

void programs_open(struct programs *programs);
void programs_close(struct programs *programs);

void programs_set_pass(struct programs *programs, const struct pass *pass);
const struct program *programs_use(struct programs *programs, enum program_kind kind, uint32_t features);

/* These two fill the viewport. */
void programs_copy(struct programs *programs, GLuint texture);
void programs_sky(struct programs *programs);

#endif
