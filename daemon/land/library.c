#include "land/library.h"

#include "geometry/bounds.h"
#include "land/boulder.h"
#include "land/import.h"
#include "land/kinds.h"
#include "land/maths.h"
#include "land/palette.h"
#include "land/props.h"
#include "land/tiles.h"

wc_material library_plain_material(void)
{
    wc_material material = material_default();
    material.flags = 0;
    material.roughness = 0.9f;
    for (int k = 0; k < 3; k++)
        material.color[k] = 1;
    return material;
}

struct part *library_add_part(struct library *library, uint32_t vertex_count, uint32_t index_count, uint32_t attributes,
                              struct finish finish)
{
    struct part part = {.attributes = attributes, .finish = finish};
    part.storage = memory_new(1, mesh_block_bytes(vertex_count, index_count, attributes));
    part.mesh = mesh_block_start(part.storage, vertex_count, index_count, attributes);
    VECTOR_PUSH(&library->parts, part);
    return &library->parts.items[library->parts.count - 1];
}

wc_id library_add_picture(struct library *library, wc_image image, const void *bytes, const char *name)
{
    image.id = hash_bytes(hash_place(image.codec, image.width, image.height), bytes, image.byte_count) | 1;
    VECTOR_EACH (picture, &library->pictures)
        if (picture->image.id == image.id)
            return image.id;
    image.index = (uint32_t)library->pictures.count;
    VECTOR_PUSH(&library->pictures, (struct picture){image, memory_copy(bytes, image.byte_count), text_copy(name)});
    return image.id;
}

static void add_ground(struct library *library, const struct land_settings *settings)
{
    library->ground_is_tinted = true;
    for (int tile = 0; tile < TILE_COUNT; tile++)
        library->ground_is_tinted &= settings->tiles[tile].count == 0;
    for (int tile = 0; tile < TILE_COUNT; tile++) {
        if (settings->tiles[tile].count)
            continue;
        uint8_t *pixels = memory_new(1, TILE_BYTES);
        tile_paint(tile, pixels);
        wc_image image = {.byte_count = TILE_BYTES, .codec = WC_CODEC_RGBA8, .width = TILE_PX, .height = TILE_PX};
        struct finish *finish = &library->tiles[tile];
        *finish = (struct finish){library_plain_material(), text_copy(tile_names[tile])};
        finish->material.albedo_map = library_add_picture(library, image, pixels, tile_names[tile]);
        if (!library->ground_is_tinted)
            palette_tile(tile, finish->material.color);
        free(pixels);
    }

    library->water = (struct finish){library_plain_material(), text_copy("water")};
    wc_material *water = &library->water.material;
    water->flags = WC_MATERIAL_BLEND | WC_MATERIAL_DOUBLE_SIDED;
    water->opacity = 0.72f;
    water->roughness = 0.12f;
    water->specular = 0.6f;
    water->reflectivity = 0.4f;
    water->shadow_m = 0;
}

/* Gives a pack's parts the four numbers that the renderer needs of it. */
static void dress(struct part *part, const struct land_settings *settings, const struct pack *pack)
{
    wc_material *material = &part->finish.material;
    /* An opaque material's picture may have any alpha, so it keeps its own cutout. */
    if (material->flags & WC_MATERIAL_BLEND || !material->albedo_map)
        material->cutout = settings->cutout;
    if (material->flags & WC_MATERIAL_BLEND)
        material->opacity = 1;
    material->flags &= ~(uint32_t)WC_MATERIAL_BLEND;
    material->coverage = settings->coverage;
    if (pack) {
        material->shadow_m = pack->shadow_m;
        material->leaf = pack->leaf;
    }
}

static bool add_packs(struct library *library, const struct land_settings *settings, const struct land_file *files,
                      struct error *error)
{
    for (size_t i = 0; i < settings->packs.count; i++) {
        const struct pack *pack = &settings->packs.items[i];
        size_t first = library->parts.count;
        if (pack->asset == NO_FILE)
            boulders_add(library, pack, &library->packs[i]);
        else if (!import_pack(library, pack, &files[pack->asset], &library->packs[i], error))
            return FAIL_AT(error, "scatter pack \"%s\": %s", pack->name, files[pack->asset].name);
        for (size_t part = first; part < library->parts.count; part++)
            dress(&library->parts.items[part], settings, pack);
        library->packs[i].parts = (struct model){(uint32_t)first, (uint32_t)(library->parts.count - first)};
    }
    return true;
}

static bool add_props(struct library *library, const struct land_settings *settings, const struct land_file *files,
                      struct error *error)
{
    if (settings->models != NO_FILE && !import_models(library, settings, &files[settings->models], error))
        return FAIL_AT(error, "terrain.models: %s", files[settings->models].name);
    VECTOR_EACH (part, &library->parts)
        if (part->finish.material.flags & WC_MATERIAL_BLEND && part->finish.material.albedo_map)
            dress(part, settings, NULL);
    for (int prop = 0; prop < PROP_COUNT; prop++)
        if (!library->props[prop].replaced)
            props_add(library, prop);
    library->prop_parts.part_count = (uint32_t)library->parts.count;
    return true;
}

static void seal(struct part *part)
{
    const struct mesh_arrays *mesh = &part->mesh;
    bounds_clear(part->bounds);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        bounds_add_point(part->bounds, mesh->attributes[WC_POSITIONS] + 3 * i);
    uint64_t bytes = mesh_block_bytes(mesh->vertex_count, mesh->index_count, part->attributes);
    part->id = hash_bytes(WC_ID_MESH, part->storage, bytes) | 1;
}

struct library *library_new(const struct land_settings *settings, const struct land_file *files, struct error *error)
{
    struct library *library = NEW(struct library);
    library->packs = memory_new(settings->packs.count, sizeof *library->packs);
    if (!settings->groundless)
        add_ground(library, settings);
    if (!(settings->groundless || add_props(library, settings, files, error)) ||
        !add_packs(library, settings, files, error) || !kinds_add(library, settings, files, error)) {
        library_free(library);
        return NULL;
    }
    VECTOR_EACH (part, &library->parts)
        seal(part);
    return library;
}

struct box library_model_box(const struct library *library, const struct model *model)
{
    struct box box = box_empty();
    for (uint32_t n = 0; n < model->part_count; n++) {
        struct box part = box_from_bounds(library->parts.items[model->first_part + n].bounds, (double[]){0, 0, 0});
        box_add(&box, &part);
    }
    return box;
}

void library_free(struct library *library)
{
    if (!library)
        return;
    VECTOR_EACH (part, &library->parts) {
        free(part->storage);
        free(part->finish.name);
    }
    VECTOR_EACH (picture, &library->pictures) {
        free(picture->bytes);
        free(picture->name);
    }
    for (int tile = 0; tile < TILE_COUNT; tile++)
        free(library->tiles[tile].name);
    free(library->water.name);
    VECTOR_FREE(&library->parts);
    VECTOR_FREE(&library->pictures);
    free(library->packs);
    free(library->kinds);
    free(library);
}
