#include "bake/import/maps.h"

#include <string.h>

#include "bake/import/appearance.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/srgb.h"
#include "base/vec3.h"

enum map_kind {
    MAP_KIND_ALBEDO,
    MAP_KIND_NORMAL,
    MAP_KIND_EMISSIVE,
    MAP_KIND_ORM,
};

enum {
    /* Renderers of the format blend between texels, so sharp ones are each made into this many across, at most... */
    MOST_PIXELATED_FACTOR = 16,
    /* ...as far as this size. */
    LONGEST_PIXELATED_SIDE = 1024,
    LEAST_TURNED_SIDE = 128,
};

/* Glass that is only an opacity tints nothing, so it has to be more opaque the deeper its colour is. These are how much
 * it lets through when it is white, and when its colour is pure. */
static const float white_glass = 0.85f, stained_glass = 0.3f;

struct map_recipe {
    const struct uv_layout *layout;
    const struct source_material *material;
    enum map_kind kind;
    enum texture_role roles[TEXTURE_ROLES]; /* those that go into it, most important first */
    size_t role_count;
    bool uses_atlas;
    uint32_t size[2];
};

static bool goes_into(const struct source_material *material, enum texture_role role, enum map_kind kind)
{
    /* Base colour and metalness each depend on both the diffuse and the specular colour. */
    if (material->is_specular_gloss && (role == TEXTURE_COLOR || role == TEXTURE_SPECULAR_GLOSS))
        return kind == MAP_KIND_ALBEDO || kind == MAP_KIND_ORM;
    if (role == TEXTURE_COLOR || role == TEXTURE_OPACITY || role == TEXTURE_TRANSMISSION)
        return kind == MAP_KIND_ALBEDO;
    return kind == (role == TEXTURE_NORMAL     ? MAP_KIND_NORMAL
                    : role == TEXTURE_EMISSIVE ? MAP_KIND_EMISSIVE
                                               : MAP_KIND_ORM);
}

/* Returns the metalness, and writes the base colour in sRGB. */
static float convert_specular_gloss(const struct source_material *material, float samples[][4], float color[3])
{
    float specular[3];
    for (int k = 0; k < 3; k++) {
        color[k] = material->values.color[k] * srgb_to_linear(samples[TEXTURE_COLOR][k]);
        specular[k] = material->specular_color[k] * srgb_to_linear(samples[TEXTURE_SPECULAR_GLOSS][k]);
    }
    float metal = appearance_to_metal(color, specular);
    for (int k = 0; k < 3; k++)
        color[k] = linear_to_srgb(color[k]);
    return metal;
}

static float number_of(const struct source_material *material, float samples[][4], enum texture_role role)
{
    return samples[role][material->textures[role].channel];
}

/* `samples` has each texture's texel by its role, or 1s. */
static void shade(const struct map_recipe *recipe, float samples[][4], float out[4])
{
    const struct source_material *material = recipe->material;
    const wc_material *values = &material->values;
    float color[3];
    out[3] = 1;
    if (recipe->kind == MAP_KIND_ALBEDO) {
        memcpy(out, samples[TEXTURE_COLOR], sizeof(float[3]));
        if (material->is_specular_gloss)
            convert_specular_gloss(material, samples, out);
        if (values->flags & WC_MATERIAL_BLEND || values->cutout > 0)
            out[3] = samples[TEXTURE_COLOR][3] * number_of(material, samples, TEXTURE_OPACITY);
        if (material->textures[TEXTURE_TRANSMISSION].image) {
            float paleness =
                fminf(out[0] * values->color[0], fminf(out[1] * values->color[1], out[2] * values->color[2]));
            float clearness = stained_glass + (white_glass - stained_glass) * fminf(paleness, 1);
            out[3] *= 1 - clearness * values->transmission * number_of(material, samples, TEXTURE_TRANSMISSION);
        }
    } else if (recipe->kind == MAP_KIND_NORMAL) {
        const float *stored = samples[TEXTURE_NORMAL], scale = material->normal_scale;
        dvec3 normal = {(2 * stored[0] - 1) * scale, (2 * stored[1] - 1) * scale, 2 * stored[2] - 1};
        normal = scale == 1 ? normal : dvec3_unit_or(normal, (dvec3){0, 0, 1});
        dvec3_store_floats(dvec3_along((dvec3){0.5, 0.5, 0.5}, normal, 0.5), out);
    } else if (recipe->kind == MAP_KIND_EMISSIVE) {
        memcpy(out, samples[TEXTURE_EMISSIVE], sizeof(float[3]));
    } else {
        bool converts = material->is_specular_gloss;
        out[0] = number_of(material, samples, TEXTURE_OCCLUSION);
        out[1] = converts ? 1 - material->glossiness * samples[TEXTURE_SPECULAR_GLOSS][3]
                          : number_of(material, samples, TEXTURE_ROUGHNESS);
        out[2] =
            converts ? convert_specular_gloss(material, samples, color) : number_of(material, samples, TEXTURE_METAL);
    }
}

static uint8_t *draw(const struct map_recipe *recipe)
{
    const struct uv_layout *layout = recipe->layout;
    uint8_t *pixels = memory_new(recipe->size[0], recipe->size[1] * sizeof(uint8_t[4]));
    float samples[TEXTURE_ROLES][4], shaded[4];
    for (int i = 0; i < 4 * TEXTURE_ROLES; i++)
        samples[i / 4][i % 4] = 1;
    for (size_t y = 0, at = 0; y < recipe->size[1]; y++) {
        for (size_t x = 0; x < recipe->size[0]; x++, at++) {
            double u = ((double)x + 0.5) / recipe->size[0], v = ((double)y + 0.5) / recipe->size[1];
            for (const enum texture_role *role = recipe->roles; role < recipe->roles + recipe->role_count; role++) {
                const struct role_layout *own = &layout->roles[*role];
                double uv[2];
                for (int k = 0; k < 2; k++)
                    uv[k] = own->affine[k][0] * u + own->affine[k][1] * v + own->affine[k][2];
                if (recipe->uses_atlas && !own->is_as_is)
                    atlas_texel_uv(&layout->atlas.texels[at], layout->mesh->indices, own->uvs, uv);
                texture_sample(&recipe->material->textures[*role], uv, samples[*role]);
            }
            shade(recipe, samples, shaded);
            for (size_t k = 0; k < 4; k++)
                pixels[4 * at + k] = (uint8_t)(clamped(shaded[k], 0, 1) * 255 + 0.5);
        }
    }
    return pixels;
}

static void choose_size(struct map_recipe *recipe, struct bake_progress *progress)
{
    const struct uv_layout *layout = recipe->layout;
    const struct source_image *pixelated = NULL;
    double size[2] = {1, 1};
    for (const enum texture_role *role = recipe->roles; role < recipe->roles + recipe->role_count; role++) {
        const struct source_texture *texture = &recipe->material->textures[*role];
        const double(*affine)[3] = layout->roles[*role].affine;
        double own[2];
        uv_layout_size(layout, *role, own);
        /* The texels of a small image that is turned or shifted fall between those of the map. */
        bool is_aligned = affine[0][1] == 0 && affine[1][0] == 0 &&
                          fmod(affine[0][2] * texture->image->picture.width, 1) == 0 &&
                          fmod(affine[1][2] * texture->image->picture.height, 1) == 0;
        for (int k = 0; k < 2; k++)
            size[k] = greater(size[k], is_aligned ? own[k] : greater(own[k], LEAST_TURNED_SIDE));
        pixelated = texture->is_pixelated ? texture->image : pixelated;
        recipe->uses_atlas |= layout->atlas.texels && !layout->roles[*role].is_as_is;
    }
    double factor =
        pixelated ? clamped(floor(LONGEST_PIXELATED_SIDE / greater(size[0], size[1])), 1, MOST_PIXELATED_FACTOR) : 1;
    if (pixelated && factor == 1)
        progress_warn(
            progress,
            "picture \"%s\" is smoothed from near, where it should show sharp texels: it is too large to enlarge",
            pixelated->name);
    for (int k = 0; k < 2; k++)
        recipe->size[k] = recipe->uses_atlas ? layout->atlas.size[k] : (uint32_t)(size[k] * factor);
}

/* Whether the first texture's image can stand for the map, though it may lack what the others give. */
static bool can_stand_in(const struct map_recipe *recipe)
{
    const struct source_texture *textures = recipe->material->textures;
    enum texture_role first = recipe->roles[0];
    if (!recipe->layout->roles[first].is_as_is)
        return false;
    if (recipe->kind != MAP_KIND_ORM)
        return first == TEXTURE_COLOR || first == TEXTURE_NORMAL || first == TEXTURE_EMISSIVE;
    return first == TEXTURE_ROUGHNESS && textures[first].channel == 1 &&
           textures[TEXTURE_METAL].image == textures[first].image && textures[TEXTURE_METAL].channel == 2 &&
           recipe->layout->roles[TEXTURE_METAL].is_as_is;
}

/* Whether that image gives all that a texture does. */
static bool stands_in_for(const struct map_recipe *recipe, enum texture_role role)
{
    const struct source_material *material = recipe->material;
    const struct source_texture *texture = &material->textures[role];
    if (role == TEXTURE_OCCLUSION)
        return texture->image == material->textures[TEXTURE_ROUGHNESS].image && texture->channel == 0 &&
               recipe->layout->roles[role].is_as_is;
    if (role == TEXTURE_NORMAL)
        return fabsf(material->normal_scale - 1) < 1e-3f;
    return role == TEXTURE_COLOR ? !material->is_specular_gloss
                                 : role == TEXTURE_EMISSIVE || role == TEXTURE_ROUGHNESS || role == TEXTURE_METAL;
}

/* 0 for a map that depends on the mesh. */
static uint64_t hash_recipe(const struct map_recipe *recipe)
{
    const struct source_material *material = recipe->material;
    const wc_material *values = &material->values;
    const float numbers[] = {
        recipe->kind == MAP_KIND_NORMAL ? material->normal_scale : 0,
        (float)(recipe->kind == MAP_KIND_ALBEDO && (values->flags & WC_MATERIAL_BLEND || values->cutout > 0)),
        material->textures[TEXTURE_TRANSMISSION].image ? values->transmission : 0};
    uint64_t hash =
        hash_bytes(hash_bytes(recipe->kind + 1, numbers, sizeof numbers), recipe->size, sizeof recipe->size);
    if (material->is_specular_gloss || material->textures[TEXTURE_TRANSMISSION].image) {
        hash = hash_bytes(hash_bytes(hash, values->color, sizeof values->color), material->specular_color,
                          sizeof material->specular_color);
        hash = hash_bytes(hash, &material->glossiness, sizeof material->glossiness);
    }
    for (const enum texture_role *role = recipe->roles; role < recipe->roles + recipe->role_count; role++) {
        const struct source_texture *texture = &material->textures[*role];
        const uint64_t facts[] = {
            *role, texture->image->hash, texture->channel, texture->wrap[0], texture->wrap[1], texture->is_pixelated};
        hash = hash_bytes(hash_bytes(hash, facts, sizeof facts), recipe->layout->roles[*role].affine,
                          sizeof(double[2][3]));
    }
    return recipe->uses_atlas ? 0 : hash;
}

/* 0 where it cannot be made. */
static wc_id make_map(const struct map_recipe *recipe)
{
    const struct source_image *first = recipe->material->textures[recipe->roles[0]].image;
    uint64_t hash = hash_recipe(recipe), texels = (uint64_t)recipe->size[0] * recipe->size[1];
    wc_id id = image_find_made(first->set, hash);
    bool can_make = !id && texels <= MOST_PICTURE_TEXELS, is_lossy = true;
    for (size_t i = 0; can_make && i < recipe->role_count; i++) {
        const struct source_texture *texture = &recipe->material->textures[recipe->roles[i]];
        can_make = image_decode(texture->image);
        is_lossy &= texture->image->picture.codec == WC_CODEC_JPEG && !texture->is_pixelated;
    }
    if (can_make && image_set_spend(first->set, texels, true)) {
        uint8_t *pixels = draw(recipe);
        id = image_write_made(first->set, hash, first->name, pixels, recipe->size, is_lossy);
        free(pixels);
    }
    return id;
}

/* Adds the bit of each role that the map does not give to `missing`. */
static wc_id write_map(const struct uv_layout *layout, enum map_kind kind, uint32_t *missing,
                       struct bake_progress *progress)
{
    const struct source_texture *textures = layout->material->textures;
    struct map_recipe recipe = {.layout = layout, .material = layout->material, .kind = kind};
    for (enum texture_role role = TEXTURE_COLOR; role < TEXTURE_ROLES; role++)
        if (textures[role].image && goes_into(layout->material, role, kind))
            recipe.roles[recipe.role_count++] = role;
    if (!recipe.role_count)
        return 0;
    choose_size(&recipe, progress);
    const struct source_image *first = textures[recipe.roles[0]].image;
    bool has_stand_in = can_stand_in(&recipe);
    bool is_right = has_stand_in && recipe.size[0] == first->picture.width && recipe.size[1] == first->picture.height;
    for (size_t i = 0; i < recipe.role_count; i++)
        is_right &= stands_in_for(&recipe, recipe.roles[i]);
    wc_id id = is_right ? image_write(first) : make_map(&recipe);
    for (size_t i = 0; !id && i < recipe.role_count; i++) {
        enum texture_role role = recipe.roles[i];
        if (has_stand_in && stands_in_for(&recipe, role) && !textures[role].is_pixelated)
            continue;
        *missing |= has_stand_in && stands_in_for(&recipe, role) ? 0 : 1u << role;
        progress_warn(progress,
                      "picture \"%s\" is %s: it has to be remade for the format, but it or one that it joins is "
                      "block-compressed, damaged or too large",
                      textures[role].image->name,
                      has_stand_in && (i == 0 || stands_in_for(&recipe, role)) ? "used unchanged" : "left out");
    }
    return id || !has_stand_in ? id : image_write(first);
}

wc_material maps_write(struct image_set *images, const struct uv_layout *layout, struct bake_progress *progress)
{
    const struct source_material *material = layout->material;
    wc_material values = material->values;
    uint32_t missing = 0;
    values.albedo_map = write_map(layout, MAP_KIND_ALBEDO, &missing, progress);
    if (material->is_specular_gloss && values.albedo_map && !(missing & 1 << TEXTURE_COLOR))
        values.color[0] = values.color[1] = values.color[2] = 1;
    values.normal_map = write_map(layout, MAP_KIND_NORMAL, &missing, progress);
    values.emissive_map = write_map(layout, MAP_KIND_EMISSIVE, &missing, progress);
    /* Without its map, the glow would cover the whole mesh. */
    if (!values.emissive_map && layout->mesh->material->textures[TEXTURE_EMISSIVE].image)
        values.emissive = 0;
    values.orm_map = write_map(layout, MAP_KIND_ORM, &missing, progress);
    if (material->is_specular_gloss && values.orm_map)
        values.roughness_scale = values.metallic_scale = 1;
    if (!material->textures[TEXTURE_OCCLUSION].image || missing & 1 << TEXTURE_OCCLUSION)
        values.occlusion_strength = 0;
    if (material->textures[TEXTURE_TRANSMISSION].image && !(missing & 1 << TEXTURE_TRANSMISSION)) {
        values.flags |= WC_MATERIAL_BLEND;
        values.transmission = 0;
    }
    /* The format has metal only by a map, so a metal that has none gets a white one. One that is wholly rough, as
     * glTF's default material is, looks much the same without. */
    values.reflectivity = values.orm_map ? 0 : values.metallic_scale * (1 - values.roughness);
    if (values.reflectivity > 0) {
        const uint64_t recipe = hash_bytes(0, "metal", 5);
        uint8_t white[] = {255, 255, 255, 255};
        values.orm_map = image_find_made(images, recipe);
        if (!values.orm_map)
            values.orm_map = image_write_made(images, recipe, "metal", white, (const uint32_t[]){1, 1}, false);
    }
    return values;
}
