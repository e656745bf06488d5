/* Resolves what a file's vertices and its material say between them into glTF materials, as wc_pbr describes. Pure;
 * the caller owns all memory. */
#ifndef GEOMETRY_PBR_H
#define GEOMETRY_PBR_H

#include "base/vector.h"
#include "geometry/mesh_block.h"

enum {
    /* These only ever reach a compact mesh through its material or its colours. */
    SURFACE_ATTRIBUTES = 1 << WC_COLORS | 1 << WC_EMISSIVE | 1 << WC_SPECULAR | 1 << WC_EMISSIVE_COLOR |
                         1 << WC_ROUGHNESS | 1 << WC_LAYERS,
    MAX_FINISHES_PER_MAP = 8,
};

struct mesh_material {
    wc_material values;
    const char *name;
    /* The id of the image that a layer names, or 0. May be NULL. */
    wc_id (*layer_image)(const void *context, float layer);
    const void *context;
};

enum finish_value {
    FINISH_ROUGHNESS,
    FINISH_SPECULAR,
    FINISH_EMISSION, /* red, green and blue */
    FINISH_VALUES = FINISH_EMISSION + 3,
};

/* What a file may vary by vertex, and glTF only by material. It has no padding. */
struct finish {
    wc_id base_color_map;
    uint32_t glows_with_map; /* its emission is multiplied by that map */
    float values[FINISH_VALUES];
};

typedef VECTOR(struct finish) finish_list;

/* A vertex's colour, given the one that it stores: finite, and not negative. */
void surface_color(const float stored[3], const wc_material *material, float color[3]);
/* `attributes` says which of the surface's values the mesh has. */
struct finish surface_finish(const wc_surface *surface, uint32_t attributes, const struct mesh_material *material);

/* Merges finishes into the few that are worth a draw each, and sets `group_of` to each one's place in the result. One
 * whose weight is 0 is left out. */
finish_list finishes_merge(const finish_list *finishes, const uint32_t *weights, uint32_t *group_of);

/* The range of a mesh's resolved colours, and of its channel as stored. */
struct vertex_spread {
    float color_low[3], color_high[3];
    float channel_low[4], channel_high[4];
};

enum {
    CHANNEL_OPACITY = 2
};

extern const float default_channel[4];

struct vertex_spread spread_of_nothing(void);
void spread_add_color(struct vertex_spread *spread, const float color[3]);
void spread_add_channel(struct vertex_spread *spread, const float channel[4]);

/* How one compact mesh is shaded. */
struct compact_shading {
    wc_pbr pbr;
    uint32_t attributes; /* the arrays that it needs, and MESH_COMPACT */
    float color_scale;   /* from a resolved colour to WC_COLORS */
    bool has_alpha;      /* the channel's opacity is the alpha of WC_COLORS, which is otherwise 1 */
};

/* `attributes` are those that the mesh has and the view wants. */
struct compact_shading shading_resolve(const wc_material *material, const struct finish *finish,
                                       const struct vertex_spread *spread, uint32_t attributes);

/* The size of a compact material's record and name: a multiple of ARRAY_ALIGNMENT. */
uint64_t pbr_block_bytes(const char *name);
/* Writes them at `at`, and returns the material's id. */
wc_id pbr_block_write(void *at, const struct mesh_material *material, const wc_pbr *pbr);

/* Not a number becomes 0. */
static inline float clamp_up_to(float value, float most)
{
    return value > 0 ? (value < most ? value : most) : 0;
}

/* Whether its draws are WC_ALPHA_BLEND. */
bool material_is_blended(const wc_material *material);

static inline uint32_t pack_unorm8(float value)
{
    return (uint32_t)(clamp_up_to(value, 1) * 255 + 0.5f);
}

/* With an alpha of 0. */
static inline uint32_t pack_color(const float color[3], float scale)
{
    return pack_unorm8(color[0] * scale) | pack_unorm8(color[1] * scale) << 8 | pack_unorm8(color[2] * scale) << 16;
}

static inline uint32_t pack_channel(const float channel[4])
{
    return pack_unorm8(channel[0]) | pack_unorm8(channel[1]) << 8 | 0xFFu << 16 | pack_unorm8(channel[3]) << 24;
}

#endif
