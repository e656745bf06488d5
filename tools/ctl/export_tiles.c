/* Tiles are not exported as they are drawn. They are read back and meshed here, as one closed surface. That takes
 * memory for each distinct chunk and for the surface, and none for the inside of a fill. */
#include "ctl/export.h"

#include "ctl/tiles.h"
#include "tiles/mesh.h"
#include "tiles/style.h"

static void keep_chunk(uint64_t number, UNUSED const struct tile_box *box, const wc_tile *tiles, void *tree)
{
    octree_set(tree, number, chunk_pack(tiles));
}

/* A chunk is exported whole if its tiles touch the job's box. */
bool export_read_tiles(struct export_job *job, const box_list *places)
{
    VECTOR_EACH (place, places) {
        struct tile_box wanted, changed;
        for (int k = 0; k < 3; k++) {
            wanted.low[k] = (int32_t)ceil(job->box.min[k]) - 1;
            wanted.high[k] = (int32_t)floor(job->box.max[k]) + 1;
            changed.low[k] = (int32_t)floor(fmax(place->min[k], -FARTHEST_M) / CHUNK_SIDE) * CHUNK_SIDE;
            changed.high[k] = (int32_t)floor(fmin(place->max[k], FARTHEST_M) / CHUNK_SIDE + 1) * CHUNK_SIDE;
        }
        chunk_numbers stale = octree_list(&job->tiles, &changed, 0, SIZE_MAX);
        VECTOR_EACH (number, &stale)
            octree_set(&job->tiles, *number, NULL);
        VECTOR_FREE(&stale);
        wanted = tile_box_overlap(wanted, &changed);
        /* A world without a save has no tiles. */
        if (!tiles_each_chunk(job->ctl, &wanted, keep_chunk, &job->tiles) && job->ctl->result != WC_ERROR_DENIED)
            return false;
    }
    return true;
}

/* Neither composites nor materials change with edits. A composite that is no longer defined is left out, as it is from
 * frames. */
static bool read_composites(struct export_job *job, const struct tile_chunk *chunk, struct tile_palette *palette)
{
    struct ctl *ctl = job->ctl;
    for (uint32_t i = 0; i < chunk->run_count; i++) {
        wc_tile tile = chunk->runs[i].tile;
        if (!tile_is_composite(tile) || palette_composite(palette, tile))
            continue;
        wc_tile blocks[WC_MAX_COMPOSITE_BLOCKS] = {0};
        uint32_t size;
        wc_error error;
        wc_result result =
            wc_composite_read(ctl->client, job->world.name, tile.shape, &size, blocks, ctl_time_left_ms(ctl), &error);
        if (result != WC_ERROR_NOT_FOUND && !ctl_check(ctl, result, &error))
            return false;
        struct composite *composite = composite_new(result == WC_OK ? size : 2, blocks, &ctl->error);
        if (!composite)
            return false;
        map_put(&palette->composites, tile.shape, composite);
    }
    return true;
}

/* No change takes these back, so they need no cell's box. */
static const struct box nowhere;

static void spool_mesh(struct export_job *job, const wc_tile_material *materials, const struct tile_meshes *meshes,
                       const struct tile_mesh *mesh)
{
    char name[TILE_MATERIAL_NAME_BYTES];
    float *numbers = memory_new(mesh->vertex_count, sizeof(float[3][3]));
    float *normals = numbers + (size_t)3 * mesh->vertex_count, *colors = numbers + (size_t)6 * mesh->vertex_count;
    struct export_draw draw = {
        .draw = {.index_count = mesh->index_count, .vertex_count = mesh->vertex_count},
        .material = tile_material_drawn(&materials[mesh->material], mesh->material, name),
        .material_name = name,
        .positions = {numbers, WC_FORMAT_F32, 3, sizeof(float[3])},
        .normals = {normals, WC_FORMAT_F32, 3, sizeof(float[3])},
        .colors = {colors, WC_FORMAT_F32, 3, sizeof(float[3])},
        .indices = meshes->indices.items + mesh->first_index,
        .vertex_count = mesh->vertex_count,
        .triangle_count = mesh->index_count / 3,
    };
    snprintf(draw.name, sizeof draw.name, "%s", name);
    struct tile_placing placing = {.scale = 1};
    for (int k = 0; k < 3; k++) {
        draw.draw.origin[k] = placing.origin[k] = job->tiles.root->used.low[k];
        placing.color[k] = draw.material.color[k];
    }
    struct mesh_arrays arrays = {
        .attributes = {[WC_POSITIONS] = numbers, [WC_NORMALS] = normals, [WC_COLORS] = colors}};
    tile_mesh_write(meshes, mesh, &placing, &arrays, draw.draw.bounds);
    spool_add_draw(&job->spool, &nowhere, &draw);
    free(numbers);
}

bool export_mesh_tiles(struct export_job *job)
{
    if (!job->tiles.root)
        return true;
    struct ctl *ctl = job->ctl;
    wc_tile_material materials[TILE_MATERIALS] = {0};
    wc_error error;
    bool ok = ctl_check(
        ctl,
        wc_tile_materials(ctl->client, job->world.name, materials, sizeof *materials, ctl_time_left_ms(ctl), &error),
        &error);
    struct tile_palette palette = {0};
    for (int i = 0; i < TILE_MATERIALS; i++)
        palette.is_clear[i] = materials[i].opacity < 1;
    chunk_numbers numbers = octree_list(&job->tiles, NULL, 0, SIZE_MAX);
    VECTOR_EACH (number, &numbers) {
        ok = ok && read_composites(job, octree_chunk(&job->tiles, *number), &palette);
        spool_add_cell(&job->spool, &nowhere);
    }
    VECTOR_FREE(&numbers);
    struct tile_meshes meshes = ok ? mesh_whole(&job->tiles, &palette, UINT32_MAX) : (struct tile_meshes){0};
    VECTOR_EACH (mesh, &meshes.meshes)
        spool_mesh(job, materials, &meshes, mesh);
    tile_meshes_free(&meshes);
    MAP_EACH (slot, &palette.composites)
        free(slot->pointer);
    map_free(&palette.composites);
    return ok;
}
