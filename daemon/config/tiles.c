#include "config/tiles.h"

#include <math.h>

#include "land/maths.h"

enum {
    MOST_COMPOSITES = 4096
};

static void read_materials(struct tile_style *style, struct setting *materials)
{
    for (size_t i = 0, count = setting_entries(materials); i < count; i++) {
        struct setting *entry = setting_at(materials, i);
        char *end;
        long number = strtol(setting_key(entry), &end, 10);
        bool is_number = end != setting_key(entry) && !*end && number >= 0 && number < TILE_MATERIALS;
        if (!is_number)
            setting_fail(entry, "a material is named by its number, from 0 to %d", TILE_MATERIALS - 1);
        wc_tile_material *material = &style->materials[is_number ? number : 0];
        double srgb[3];
        if (setting_colour(setting_get(entry, "colour"), srgb))
            for (int k = 0; k < 3; k++)
                material->color[k] = linear_from_srgb(srgb[k]);
        material->opacity = (float)setting_number(setting_get(entry, "opacity"), 0, 1, 1);
    }
}

/* Later entries go over earlier ones. */
static void read_blocks(struct setting *entry, const struct tile_box *all, wc_tile *blocks)
{
    struct setting *at = setting_get(entry, "at"), *box = setting_get(entry, "box");
    wc_tile block = {
        (uint16_t)setting_choice(setting_get(entry, "shape"), tile_shape_names, WC_TILE_CUBE),
        (uint8_t)setting_integer(setting_get(entry, "orientation"), 0, TILE_ORIENTATIONS - 1, 0),
        (uint8_t)setting_integer(setting_get(entry, "material"), 0, TILE_MATERIALS - 1, 0),
    };
    double corners[6] = {0, 0, 0, all->high[0], all->high[1], all->high[2]};
    if (at && box)
        setting_fail(box, "it cannot stand beside \"at\"");
    setting_numbers(box, 6, 0, all->high[0], corners);
    bool is_one = setting_numbers(at, 3, 0, all->high[0] - 1, corners);
    struct tile_box filled;
    for (int k = 0; k < 3; k++) {
        filled.low[k] = (int32_t)corners[k];
        filled.high[k] = is_one ? filled.low[k] + 1 : (int32_t)corners[k + 3];
        if (corners[k] != filled.low[k] || corners[k + 3] != floor(corners[k + 3]) || filled.high[k] <= filled.low[k])
            setting_fail(box ? box : at, "give whole numbers, and in a box the least corner first");
    }
    TILE_BOX_EACH (place, &filled)
        blocks[tile_box_index(all, place[0], place[1], place[2])] = block;
}

static void read_composite(struct tile_style *style, struct setting *entry)
{
    static const char *const sizes[] = {"2", "4", "8", "16", NULL};
    const char *name = setting_key(entry);
    struct setting *number = setting_require(entry, "number"), *list = setting_require(entry, "blocks");
    uint16_t shape = (uint16_t)setting_integer(number, WC_TILE_FIRST_COMPOSITE, UINT16_MAX, 0);
    int32_t size = 2 << setting_choice(setting_require(entry, "size"), sizes, 0);
    bool is_taken = !*name || strlen(name) >= WC_OBJECT_KIND_BYTES || (*name >= '0' && *name <= '9');
    for (int i = 0; i < TILE_SHAPES; i++)
        is_taken |= strcmp(name, tile_shape_names[i]) == 0;
    if (is_taken)
        setting_fail(entry, "a composite's name has 1 to %d bytes, starts with no digit, and is no built-in shape's",
                     WC_OBJECT_KIND_BYTES - 1);
    if (shape && tile_style_composite(style, shape))
        setting_fail(number, "%s has that number already", tile_style_composite(style, shape)->name);

    wc_tile blocks[WC_MAX_COMPOSITE_BLOCKS] = {0};
    for (size_t i = 0, count = setting_list(list); i < count; i++)
        read_blocks(setting_at(list, i), &(struct tile_box){{0, 0, 0}, {size, size, size}}, blocks);
    struct error checked_above;
    VECTOR_PUSH(&style->composites, (struct named_composite){text_copy(name), shape,
                                                             composite_new((uint32_t)size, blocks, &checked_above)});
}

struct tile_style *config_read_tiles(struct setting *map)
{
    struct tile_style *style = tile_style_new();
    style->vertex_limit = (uint32_t)setting_integer(setting_get(map, "vertex_limit"), 3, 1 << 24, style->vertex_limit);
    read_materials(style, setting_get(map, "materials"));
    struct setting *composites = setting_get(map, "composites");
    size_t count = setting_entries(composites);
    if (count > MOST_COMPOSITES)
        setting_fail(composites, "it has %zu composites, and the limit is %d", count, MOST_COMPOSITES);
    for (size_t i = 0; i < count && i < MOST_COMPOSITES; i++)
        read_composite(style, setting_at(composites, i));
    tile_style_seal(style);
    return style;
}
