/* Tiles are not exported as they are drawn. They are read back and meshed here, as one whole. */
#include "ctl/export.h"

#include "ctl/session.h"
#include "tiles/mesh.h"
#include "tiles/style.h"

struct structure {
    struct octree tree;
    struct palette palette;
    wc_tile_material materials[TILE_MATERIALS];
};

/* One that is no longer defined is left out, as it is from frames. */
static bool read_composite(struct ctl *ctl, const char *world, uint16_t shape, struct palette *palette)
{
    wc_tile blocks[WC_MAX_COMPOSITE_BLOCKS] = {0};
    uint32_t size;
    wc_error error;
    wc_result result = wc_composite_read(ctl->client, world, shape, &size, blocks, ctl_time_left_ms(ctl), &error);
    if (result != WC_ERROR_NOT_FOUND && !ctl_check(ctl, result, &error))
        return false;
    struct composite *composite = composite_new(result == WC_OK ? size : 2, blocks, &ctl->error);
    if (composite)
        map_put(&palette->composites, shape, composite);
    return composite != NULL;
}

static bool read_chunk(struct ctl *ctl, const char *world, uint64_t number, struct structure *structure)
{
    struct tile_box box;
    wc_tile tiles[CHUNK_TILES];
    wc_error error;
    chunk_box_of(number, &box);
    const int32_t corners[6] = {box.low[0], box.low[1], box.low[2], box.high[0], box.high[1], box.high[2]};
    if (!ctl_check(ctl, wc_tiles_read(ctl->client, world, corners, tiles, ctl_time_left_ms(ctl), &error), &error))
        return false;
    ctl_made_progress(ctl);
    for (size_t i = 0; i < CHUNK_TILES; i++)
        if (tile_is_composite(tiles[i]) && !palette_composite(&structure->palette, tiles[i]) &&
            !read_composite(ctl, world, tiles[i].shape, &structure->palette))
            return false;
    octree_set(&structure->tree, number, chunk_pack(tiles));
    return true;
}

static bool add_mesh(struct model *model, const struct model_format *format, const struct structure *structure,
                     const struct tile_meshes *meshes, const struct tile_mesh *mesh, struct error *error)
{
    char name[TILE_MATERIAL_NAME_BYTES];
    wc_material material = tile_material_drawn(&structure->materials[mesh->material], mesh->material, name);
    wc_draw draw = {.index_count = mesh->index_count, .vertex_count = mesh->vertex_count};
    struct triangles triangles = {
        .draw = &draw,
        .material = &material,
        .material_name = name,
        .vertex_count = mesh->vertex_count,
        .triangle_count = mesh->index_count / 3,
    };
    struct tile_placing placing = {.scale = 1};
    struct mesh_arrays arrays = {0};
    for (int k = 0; k < 3; k++) {
        draw.origin[k] = placing.origin[k] = structure->tree.root->used.low[k];
        placing.color[k] = material.color[k];
    }
    const unsigned attributes[] = {WC_POSITIONS, WC_NORMALS, WC_COLORS};
    float *numbers = memory_new(mesh->vertex_count, sizeof(float[COUNT_OF(attributes)][3]));
    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        arrays.attributes[attributes[i]] = numbers + 3 * i * mesh->vertex_count;
        triangles.mesh.attributes[attributes[i]] =
            (wc_array){arrays.attributes[attributes[i]], WC_FORMAT_F32, 3, sizeof(float[3])};
    }
    triangles.mesh.indices.data = meshes->indices.items + mesh->first_index;
    tile_mesh_write(meshes, mesh, &placing, &arrays, draw.bounds);
    bool added = model_add(model, format, name, &triangles, error);
    free(numbers);
    return added;
}

bool export_tiles(struct ctl *ctl, const char *world, const uint64_t *chunks, size_t count, struct model *model,
                  const struct model_format *format)
{
    if (!count)
        return true;
    struct structure structure = {0};
    wc_error error;
    bool ok = ctl_check(ctl,
                        wc_tile_materials(ctl->client, world, structure.materials, sizeof *structure.materials,
                                          ctl_time_left_ms(ctl), &error),
                        &error);
    for (int i = 0; i < TILE_MATERIALS; i++)
        structure.palette.is_clear[i] = structure.materials[i].opacity < 1;
    for (size_t i = 0; ok && i < count; i++)
        ok = read_chunk(ctl, world, chunks[i], &structure);
    struct tile_meshes meshes =
        ok ? mesh_whole(&structure.tree, &structure.palette, UINT32_MAX) : (struct tile_meshes){0};
    VECTOR_EACH (mesh, &meshes.meshes)
        ok = ok && add_mesh(model, format, &structure, &meshes, mesh, &ctl->error);
    tile_meshes_free(&meshes);
    MAP_EACH (slot, &structure.palette.composites)
        free(slot->pointer);
    map_free(&structure.palette.composites);
    octree_free(&structure.tree);
    return ok;
}
