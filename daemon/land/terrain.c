#include "land/terrain.h"

#include "land/boulder.h"
#include "land/import.h"
#include "land/props.h"
#include "land/textures.h"

/* ---- Its library ---- */

static void add_ground(struct library *library, const struct land_settings *settings)
{
    library->ground_is_tinted = true;
    for (int texture = 0; texture < TEXTURE_COUNT; texture++)
        library->ground_is_tinted &= settings->ground_textures[texture].count == 0;
    for (int texture = 0; texture < TEXTURE_COUNT; texture++) {
        if (settings->ground_textures[texture].count)
            continue;
        uint8_t *pixels = memory_new(1, TEXTURE_BYTES);
        texture_paint(texture, pixels);
        wc_image image = {
            .byte_count = TEXTURE_BYTES, .codec = WC_CODEC_RGBA8, .width = TEXTURE_PX, .height = TEXTURE_PX};
        struct named_material *material = &library->ground_textures[texture];
        *material = (struct named_material){library_plain_material(), text_copy(texture_names[texture])};
        material->values.albedo_map = library_add_original(library, image, pixels, texture_names[texture]);
        if (!library->ground_is_tinted)
            palette_texture(texture, material->values.color);
        free(pixels);
    }

    library->water = (struct named_material){library_plain_material(), text_copy("water")};
    wc_material *water = &library->water.values;
    water->flags = WC_MATERIAL_BLEND | WC_MATERIAL_DOUBLE_SIDED;
    water->opacity = 0.72f;
    water->roughness = 0.12f;
    water->specular = 0.6f;
    water->reflectivity = 0.4f;
    water->shadow_m = 0;
}

/* Gives a pack's parts the four numbers that the renderer needs of it. */
static void dress(struct library_part *part, const struct land_settings *settings, const struct scatter_pack *pack)
{
    wc_material *material = &part->material.values;
    /* An opaque material's texture may have any alpha, so it keeps its own cutout. */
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

static bool is_read(const struct land_file *file, struct error *error)
{
    if (file->absence)
        *error = *file->absence;
    return !file->absence;
}

static void add_pack(struct library *library, const struct land_settings *settings, size_t index,
                     const struct land_file *files)
{
    const struct scatter_pack *pack = &settings->packs.items[index];
    struct pack_looks *looks = &library->packs[index];
    size_t first = library->parts.count;
    struct error error;
    if (pack->asset == NO_FILE) {
        boulders_add(library, pack, looks);
    } else if (!is_read(&files[pack->asset], &error) ||
               !(import_pack(library, pack, &files[pack->asset], looks, &error) ||
                 FAIL_AT(&error, "scatter pack \"%s\": %s", pack->name, files[pack->asset].name))) {
        *looks = (struct pack_looks){.absence = library_add_absence(library, &error)};
        return;
    }
    for (size_t part = first; part < library->parts.count; part++)
        dress(&library->parts.items[part], settings, pack);
    looks->parts = (struct library_model){(uint32_t)first, (uint32_t)(library->parts.count - first)};
}

/* Shelters are solid as their models are, so nothing can stand in for those. */
static bool add_props(struct library *library, const struct land_settings *settings, const struct land_file *files,
                      struct error *error)
{
    int file = settings->models;
    if (file != NO_FILE &&
        !(is_read(&files[file], error) && (import_models(library, settings, &files[file], error) ||
                                           FAIL_AT(error, "terrain.models: %s", files[file].name)))) {
        for (int prop = PROP_CAVE; prop <= PROP_HUT; prop++)
            if (settings->props[prop].count)
                return false;
        memset(library->props, 0, sizeof library->props);
        library->props_absence = library_add_absence(library, error);
    }
    VECTOR_EACH (part, &library->parts)
        if (part->material.values.flags & WC_MATERIAL_BLEND && part->material.values.albedo_map)
            dress(part, settings, NULL);
    for (int prop = 0; prop < PROP_COUNT; prop++)
        if (!library->props[prop].replaced)
            props_add(library, prop);
    library->prop_parts.part_count = (uint32_t)library->parts.count;
    return true;
}

/* ---- The terrain ---- */

static wc_id with_file(uint64_t hash, const struct land_file *files, int file, const struct error *absence)
{
    if (absence)
        return hash_optional_text(hash, absence->text) | 1;
    return (file == NO_FILE ? hash : hash_bytes(hash, files[file].bytes, files[file].length)) | 1;
}

static void identify(struct terrain *terrain, const struct land_file *files)
{
    const struct land_settings *settings = terrain->settings;
    const struct library *library = terrain->library;
    terrain->heightmap_id = with_file(0, files, settings->heightmap.file, NULL);
    terrain->ground_id = with_file(land_settings_hash_terrain(settings), files, settings->heightmap.file, NULL);
    /* The same bytes may be read in another way under another name. */
    const struct heightmap *map = &terrain->heightmap;
    if (map->are_floats || (map->samples && map->spacing_m[0] != settings->heightmap.spacing_m))
        terrain->ground_id = HASH_NUMBERS(terrain->ground_id, map->spacing_m[0], map->spacing_m[1]) | 1;
    terrain->chunks_id = with_file(land_settings_hash_models(settings, terrain->ground_id), files, settings->models,
                                   library->props_absence);
    terrain->solids_id = hash_number(terrain->chunks_id, WC_ID_SHAPE) | 1;
    terrain->hash = terrain->chunks_id;
    for (size_t i = 0; i < settings->packs.count; i++) {
        const struct scatter_pack *pack = &settings->packs.items[i];
        terrain->pack_ids[i] = with_file(land_settings_hash_pack(settings, i, terrain->ground_id), files, pack->asset,
                                         library->packs[i].absence);
        if (scatter_widest_solid_m(pack) > 0)
            terrain->solids_id = hash_number(terrain->solids_id, terrain->pack_ids[i]) | 1;
        terrain->hash = hash_number(terrain->hash, terrain->pack_ids[i]);
    }
}

static bool read_files(struct terrain *terrain, struct land_file *files, struct error *error)
{
    const struct land_settings *settings = terrain->settings;
    bool has_heights = settings->heightmap.file != NO_FILE;
    struct land_file *heights = has_heights ? &files[settings->heightmap.file] : NULL;
    if (has_heights && !is_read(heights, error))
        return false;
    if (heights &&
        !heightmap_read(&terrain->heightmap, settings, heights->name, heights->bytes, heights->length, error))
        return FAIL_AT(error, "terrain.heightmap: %s", heights->name);
    add_ground(terrain->library, settings);
    if (!add_props(terrain->library, settings, files, error))
        return false;
    for (size_t i = 0; i < settings->packs.count; i++) {
        library_make_textures(terrain->library);
        add_pack(terrain->library, settings, i, files);
    }
    library_seal(terrain->library);
    identify(terrain, files);
    if (has_heights) {
        terrain->heightmap_bytes = (void *)heights->bytes;
        heights->bytes = NULL;
    }
    return true;
}

struct terrain *terrain_new(struct land_settings *settings, struct land_file *files, struct error *error)
{
    struct terrain *terrain = NEW(struct terrain);
    terrain->references = 1;
    terrain->settings = land_settings_hold(settings);
    terrain->library = NEW(struct library);
    terrain->library->packs = memory_new(settings->packs.count, sizeof *terrain->library->packs);
    if (!read_files(terrain, files, error)) {
        terrain_release(terrain);
        return NULL;
    }
    terrain->land = land_make(settings, terrain->heightmap_bytes ? &terrain->heightmap : NULL, cpu_simd());
    terrain->overhang = obstacles_overhang(&terrain->land, terrain->library);
    terrain->lowest_m = ground_lowest_m(&terrain->land);
    terrain->highest_m = ground_highest_m(&terrain->land, NULL);
    return terrain;
}

struct terrain *terrain_hold(struct terrain *terrain)
{
    if (terrain)
        terrain->references++;
    return terrain;
}

void terrain_release(struct terrain *terrain)
{
    if (!terrain || --terrain->references)
        return;
    library_free(terrain->library);
    land_settings_release(terrain->settings);
    heightmap_free(&terrain->heightmap);
    free(terrain->heightmap_bytes);
    free(terrain);
}
