#include "land/model_file.h"

#include <math.h>
#include <stdio.h>

#include "drft/material_names.h"
#include "drft/mesh.h"
#include "drft/validate.h"
#include "drftz/pack.h"

/* A layer counts the images of its own file, which a land does not keep in order. */
#define KEPT_ATTRIBUTES (ALL_ATTRIBUTES & ~(1u << WC_LAYERS))

#define LARGEST_UNPACKED_BYTES (2 * GIB)

#define IMPORTER "worldcache-bake "
/* Of a model's height: how far a LOD's bottom may lie from the finest one's, and its top above that one's. */
#define LOD_FOOT_SHARE 0.15f
#define LOD_TOP_SHARE 0.25f

static bool read_roles(struct model_file *file, struct error *error)
{
    const struct drft_table *table = &file->table;
    const struct drft_chunk *const singles[] = {table->kit, table->instances, table->materials};
    for (size_t i = 0; i < COUNT_OF(singles); i++)
        if (singles[i] && !drft_catalog_add(&file->catalog, singles[i], file->bytes + singles[i]->offset, error))
            return false;
    for (uint32_t i = 0; i < table->regions.count; i++) {
        const struct drft_chunk *chunk = table->regions.items[i];
        struct drft_region region;
        if (drft_region_read(&region, DRFT_STAGE_HEAD, file->bytes + chunk->offset, chunk->length, chunk->length,
                             error) != DRFT_DONE ||
            !drft_catalog_add_region(&file->catalog, i, &region, error))
            return false;
    }
    return true;
}

static bool read_material_names(struct model_file *file, struct error *error)
{
    const struct drft_chunk *chunk = file->table.material_names;
    struct drft_material_names names;
    if (!drft_material_names_read(&names, file->bytes + chunk->offset, chunk->length, error))
        return drft_blame(chunk, error);
    for (const struct drft_mesh_material *entry = names.meshes; entry && entry < names.meshes + names.mesh_count;
         entry++) {
        struct named_mesh *mesh = entry->mesh < file->mesh_count ? &file->meshes[entry->mesh] : NULL;
        if (!mesh || !mesh->name || mesh->material)
            continue;
        mesh->material = drft_text_clean(names.names[entry->name]);
        mesh->is_numbered = entry->flags & DRFT_MESH_NUMBERED;
    }
    drft_material_names_free(&names);
    return true;
}

/* How many stored meshes from `first` on are named NAME-0, NAME-1 and so on. */
static uint32_t count_numbered(const struct model_file *file, uint32_t first)
{
    const char *name = file->meshes[first].name, *dash = name ? strrchr(name, '-') : NULL;
    uint32_t count = 0;
    for (; dash && first + count < file->mesh_count; count++) {
        const char *other = file->meshes[first + count].name;
        size_t stem = (size_t)(dash - name);
        char ending[16];
        snprintf(ending, sizeof ending, "-%u", count);
        if (!other || strncmp(other, name, stem) != 0 || strcmp(other + stem, ending) != 0 ||
            file->table.meshes.items[first + count]->code == DRFT_MSHC)
            break;
    }
    return count;
}

/* A coarser LOD stands where the finest does, is no taller but for an impostor's margin, and has no more triangles than
 * the one before. A crown on its trunk is none of these. */
static bool could_be_lods(const struct model_file *file, uint32_t first, uint32_t count, bool *could,
                          struct error *error)
{
    float finest[6] = {0}, bounds[6];
    uint32_t most_indices = UINT32_MAX;
    *could = true;
    for (uint32_t i = first; *could && i < first + count; i++) {
        const struct drft_chunk *chunk = file->table.meshes.items[i];
        struct drft_mesh mesh;
        if (!drft_mesh_read(&mesh, chunk, file->bytes + chunk->offset, error) ||
            !drft_mesh_decode(&mesh, file->bytes + chunk->offset,
                              &(struct mesh_arrays){mesh.vertex_count, mesh.index_count}, bounds, error))
            return drft_blame(chunk, error);
        if (i == first)
            memcpy(finest, bounds, sizeof finest);
        /* The width counts for something flat, such as a tuft of grass whose last LOD is a patch on the ground. */
        float size_m = fmaxf(finest[4] - finest[1], fmaxf(finest[3] - finest[0], finest[5] - finest[2]) / 2);
        *could = mesh.index_count <= most_indices && fabsf(bounds[1] - finest[1]) <= LOD_FOOT_SHARE * size_m &&
                 bounds[4] - finest[4] <= LOD_TOP_SHARE * size_m;
        most_indices = mesh.index_count;
    }
    return true;
}

/* Version 0.1.0 of the importer did not record which numbers it had added, so in its files the shapes have to tell. */
static bool infer_numbered(struct model_file *file, struct error *error)
{
    for (uint32_t first = 0, count; first < file->mesh_count; first += count ? count : 1) {
        bool are_lods = true;
        if ((count = count_numbered(file, first)) > 1 && !could_be_lods(file, first, count, &are_lods, error))
            return false;
        for (uint32_t i = first; i < first + count; i++)
            file->meshes[i].is_numbered = !are_lods;
    }
    return true;
}

bool model_file_open(struct model_file *file, const struct land_file *source, struct error *error)
{
    struct drft_summary summary;
    size_t length = source->length;
    if (!drftz_read_whole(source->bytes, &length, LARGEST_UNPACKED_BYTES, &file->unpacked, error))
        return false;
    file->bytes = file->unpacked ? (const void *)file->unpacked : source->bytes;
    if (!drft_validate(file->bytes, length, &summary, error) ||
        !drft_table_read(&file->table, file->bytes, length, length, error) ||
        !drft_catalog_start(&file->catalog, &file->table, error) || !read_roles(file, error))
        return false;
    file->mesh_count = file->table.meshes.count;
    file->meshes = memory_new(file->mesh_count, sizeof *file->meshes);
    for (uint32_t i = 0; i < file->mesh_count; i++) {
        struct drft_claim claim = file->catalog.claims[i];
        if (claim.role != DRFT_PIECE && !(claim.role == DRFT_LEVEL && claim.level > 0))
            file->meshes[i].name = drft_text_clean(drft_material_of(&file->catalog.materials, i).name);
    }
    if (file->table.material_names)
        return read_material_names(file, error);
    struct drft_text generator = summary.head.generator;
    bool is_imported = generator.length >= strlen(IMPORTER) && !memcmp(generator.bytes, IMPORTER, strlen(IMPORTER));
    return !is_imported || infer_numbered(file, error);
}

void model_file_close(struct model_file *file)
{
    for (uint32_t i = 0; i < file->mesh_count; i++) {
        free(file->meshes[i].name);
        free(file->meshes[i].material);
    }
    free(file->meshes);
    MAP_EACH (slot, &file->pieces)
        piece_free(slot->pointer);
    map_free(&file->pieces);
    drft_catalog_free(&file->catalog);
    drft_table_free(&file->table);
    free(file->unpacked);
}

static bool charge(struct library *library, uint64_t bytes, struct error *error)
{
    library->imported_bytes += bytes;
    if (library->imported_bytes > LIBRARY_MAX_BYTES)
        return FAIL(error, "a land's models and their images may take %d MiB together, and these take more",
                    LIBRARY_MAX_BYTES >> 20);
    return true;
}

static bool add_texture(const struct model_file *file, int32_t ordinal, struct library *library, wc_id *id,
                        struct error *error)
{
    if (ordinal < 0)
        return true;
    const struct drft_chunk *chunk = file->table.textures.items[ordinal];
    const char *bytes = file->bytes + chunk->offset;
    struct drft_texture texture;
    if (!drft_texture_read(&texture, bytes, chunk->length, error))
        return drft_blame(chunk, error);
    char *name = drft_text_clean(drft_texture_name(&texture, bytes + texture.tail_offset));
    wc_image image = {
        .byte_count = texture.image_bytes, .codec = texture.codec, .width = texture.width, .height = texture.height};
    size_t count = library->originals.count;
    *id = library_add_original(library, image, bytes + DRFT_TEXTURE_HEAD_BYTES, name);
    free(name);
    return library->originals.count == count || charge(library, image.byte_count, error);
}

bool model_file_material(struct model_file *file, uint32_t ordinal, struct library *library,
                         struct named_material *named, struct error *error)
{
    struct drft_material stored = drft_material_of(&file->catalog.materials, ordinal);
    wc_material *material = &stored.values;
    if (!add_texture(file, stored.albedo, library, &material->albedo_map, error) ||
        !add_texture(file, stored.emissive_map, library, &material->emissive_map, error) ||
        !add_texture(file, stored.normal_map, library, &material->normal_map, error) ||
        !add_texture(file, stored.orm_map, library, &material->orm_map, error))
        return false;
    *named = (struct named_material){*material, drft_text_clean(stored.name)};
    return true;
}

/* NULL on an error. */
static const struct mesh_arrays *add_part(struct model_file *file, uint32_t ordinal, struct assembly_size size,
                                          uint32_t attributes, struct library *library, struct error *error)
{
    attributes = (attributes & KEPT_ATTRIBUTES) | 1 << WC_POSITIONS;
    struct named_material material;
    if (!charge(library, mesh_block_bytes(size.vertex_count, size.index_count, attributes), error) ||
        !model_file_material(file, ordinal, library, &material, error))
        return NULL;
    return &library_add_part(library, size.vertex_count, size.index_count, attributes, material)->mesh;
}

static bool read_pieces(struct model_file *file, const struct assembly *assembly, struct library *library,
                        struct error *error)
{
    for (uint32_t i = 0; i < assembly->copy_count; i++) {
        uint32_t ordinal = assembly->copies[i].piece;
        if (map_get(&file->pieces, ordinal))
            continue;
        const struct drft_chunk *chunk = file->table.meshes.items[ordinal];
        struct piece *piece = drft_piece_read(chunk, file->bytes + chunk->offset, error);
        if (!piece)
            return false;
        map_put(&file->pieces, ordinal, piece);
        if (!charge(library, piece_bytes(piece->vertex_count, piece->index_count, piece->attributes), error))
            return false;
    }
    return true;
}

static bool add_assembly(struct model_file *file, const struct drft_chunk *chunk, struct library *library,
                         struct error *error)
{
    struct assembly assembly;
    struct assembly_size size;
    float bounds[6];
    if (!drft_assembly_read(&assembly, file->bytes + chunk->offset, chunk->length, error) ||
        !read_pieces(file, &assembly, library, error) || !assembly_measure(&assembly, &file->pieces, &size, error))
        return false;
    const struct mesh_arrays *out = add_part(file, chunk->ordinal, size, assembly.attributes, library, error);
    return out && assembly_expand(&assembly, &file->pieces, SIMD_SCALAR, out, bounds, error);
}

static bool add_stored(struct model_file *file, const struct drft_chunk *chunk, struct library *library,
                       struct error *error)
{
    struct drft_mesh mesh;
    float bounds[6];
    if (!drft_mesh_read(&mesh, chunk, file->bytes + chunk->offset, error))
        return false;
    const struct mesh_arrays *out =
        add_part(file, chunk->ordinal, (struct assembly_size){mesh.vertex_count, mesh.index_count}, mesh.attributes,
                 library, error);
    return out && drft_mesh_decode(&mesh, file->bytes + chunk->offset, out, bounds, error);
}

bool model_file_part(struct model_file *file, uint32_t ordinal, struct library *library, struct error *error)
{
    const struct drft_chunk *chunk = file->table.meshes.items[ordinal];
    return (chunk->code == DRFT_MSHC ? add_assembly : add_stored)(file, chunk, library, error) ||
           drft_blame(chunk, error);
}
