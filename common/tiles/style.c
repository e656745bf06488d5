#include "tiles/style.h"

#include <stdio.h>

#include "base/hash.h"
#include "geometry/mesh_block.h"

enum {
    DEFAULT_VERTEX_LIMIT = 65535,
    GLASS = 15,
};

/* Linear. docs/tiles.md names them. Higher numbers go through the opaque ones again. */
static const float default_colors[GLASS + 1][3] = {
    {0.36f, 0.35f, 0.33f}, {0.36f, 0.09f, 0.05f}, {0.33f, 0.18f, 0.07f}, {0.78f, 0.75f, 0.68f},
    {0.06f, 0.07f, 0.09f}, {0.62f, 0.47f, 0.24f}, {0.10f, 0.25f, 0.05f}, {0.13f, 0.08f, 0.04f},
    {0.55f, 0.03f, 0.03f}, {0.75f, 0.25f, 0.02f}, {0.80f, 0.60f, 0.04f}, {0.03f, 0.35f, 0.30f},
    {0.04f, 0.12f, 0.50f}, {0.22f, 0.06f, 0.38f}, {0.02f, 0.02f, 0.02f}, {0.55f, 0.75f, 0.85f},
};

struct tile_style *tile_style_new(void)
{
    struct tile_style *style = NEW(struct tile_style);
    style->references = 1;
    style->vertex_limit = DEFAULT_VERTEX_LIMIT;
    for (int i = 0; i < TILE_MATERIALS; i++) {
        memcpy(style->materials[i].color, default_colors[i == GLASS ? GLASS : i % GLASS], sizeof default_colors[0]);
        style->materials[i].opacity = i == GLASS ? 0.35f : 1;
    }
    return style;
}

void tile_style_seal(struct tile_style *style)
{
    style->hash = hash_bytes(style->vertex_limit, style->materials, sizeof style->materials);
    VECTOR_EACH (named, &style->composites)
        style->hash = hash_bytes(hash_number(style->hash + named->shape, named->composite->hash), named->name,
                                 strlen(named->name));
}

struct tile_style *tile_style_hold(struct tile_style *style)
{
    if (style)
        style->references++;
    return style;
}

void tile_style_release(struct tile_style *style)
{
    if (!style || --style->references)
        return;
    VECTOR_EACH (named, &style->composites) {
        free(named->name);
        free(named->composite);
    }
    VECTOR_FREE(&style->composites);
    free(style);
}

const struct named_composite *tile_style_composite(const struct tile_style *style, uint32_t shape)
{
    VECTOR_EACH (named, &style->composites)
        if (named->shape == shape)
            return named;
    return NULL;
}

wc_material tile_material_drawn(const wc_tile_material *material, unsigned number, char name[TILE_MATERIAL_NAME_BYTES])
{
    wc_material drawn = material_default();
    drawn.flags = material->opacity < 1 ? WC_MATERIAL_BLEND : 0;
    drawn.opacity = material->opacity;
    memcpy(drawn.color, material->color, sizeof drawn.color);
    snprintf(name, TILE_MATERIAL_NAME_BYTES, "tile-%u", number);
    return drawn;
}
