/* Tiles are not exported as they are drawn. They are read back into a temporary file and meshed here, as one closed
 * surface. Memory holds only where each chunk lies in that file, a few chunks, and one piece of the surface. */
#include "ctl/export.h"

#include "ctl/output.h"
#include "ctl/tiles.h"
#include "tiles/style.h"
#include "tiles/whole.h"

enum {
    MOST_PATCHES = 1 << 16,
    /* Beyond either, all that are loaded are dropped before the next chunk. */
    MOST_LOADED_CHUNKS = 128,
    MOST_LOADED_COMPOSITES = 512,
    RUN_COUNT_BITS = 13, /* of a chunk's place in the file, below its offset */
};

static bool check_file(struct export_job *job, FILE *file)
{
    return !ferror(file) || FAIL_ERRNO(&job->ctl->error, "%s: cannot use a temporary file beside it", job->path);
}

/* ---- Reading ---- */

struct chunk_reader {
    struct export_job *job;
    struct tile_chunk *last; /* a chunk that equals the one before, as in a fill, shares its place */
    uint64_t last_place;
};

static void keep_chunk(uint64_t number, UNUSED const struct tile_box *box, const wc_tile *tiles, void *context)
{
    struct chunk_reader *reader = context;
    struct tile_chunk *chunk = chunk_pack(tiles), *last = reader->last;
    if (!chunk)
        return;
    size_t bytes = chunk->run_count * sizeof *chunk->runs;
    if (!last || last->run_count != chunk->run_count || memcmp(last->runs, chunk->runs, bytes) != 0) {
        reader->last_place = (uint64_t)ftello(reader->job->tiles_file) << RUN_COUNT_BITS | chunk->run_count;
        fwrite(chunk->runs, bytes, 1, reader->job->tiles_file);
    }
    map_put_number(&reader->job->tile_chunks, number, reader->last_place);
    free(last);
    reader->last = chunk;
}

static int by_number(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return COMPARE(a, b);
}

/* Of those that have been read, in order. NULL is everywhere. */
static chunk_numbers list_chunks(const struct export_job *job, const struct tile_box *box)
{
    chunk_numbers numbers = {0};
    MAP_EACH (slot, &job->tile_chunks) {
        struct tile_box chunk;
        chunk_box_of(slot->key, &chunk);
        chunk = box ? tile_box_overlap(chunk, box) : chunk;
        if (tile_box_volume(&chunk))
            VECTOR_PUSH(&numbers, slot->key);
    }
    VECTOR_SORT(&numbers, by_number);
    return numbers;
}

/* A chunk is exported whole if its tiles touch the job's box. */
bool export_read_tiles(struct export_job *job, const box_list *places)
{
    if (!job->tiles_file && !(job->tiles_file = output_temporary(job->folder, &job->ctl->error)))
        return false;
    VECTOR_EACH (place, places) {
        struct tile_box wanted, changed;
        for (int k = 0; k < 3; k++) {
            wanted.low[k] = (int32_t)ceil(job->box.min[k]) - 1;
            wanted.high[k] = (int32_t)floor(job->box.max[k]) + 1;
            changed.low[k] = (int32_t)floor(fmax(place->min[k], -FARTHEST_M) / CHUNK_SIDE) * CHUNK_SIDE;
            changed.high[k] = (int32_t)floor(fmin(place->max[k], FARTHEST_M) / CHUNK_SIDE + 1) * CHUNK_SIDE;
        }
        chunk_numbers stale = list_chunks(job, &changed);
        VECTOR_EACH (number, &stale)
            map_remove(&job->tile_chunks, *number);
        VECTOR_FREE(&stale);
        wanted = tile_box_overlap(wanted, &changed);
        struct chunk_reader reader = {.job = job};
        bool ok = tiles_each_chunk(job->ctl, &wanted, keep_chunk, &reader);
        free(reader.last);
        /* A world without a save has no tiles. */
        if (!ok && job->ctl->result != WC_ERROR_DENIED)
            return false;
    }
    fflush(job->tiles_file);
    return check_file(job, job->tiles_file);
}

/* ---- Meshing ---- */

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

struct chunk_loader {
    struct export_job *job;
    struct map chunks; /* by their places in the file */
    struct tile_palette palette;
};

static void unload(struct chunk_loader *loader)
{
    MAP_EACH (slot, &loader->chunks)
        free(slot->pointer);
    MAP_EACH (slot, &loader->palette.composites)
        free(slot->pointer);
    map_free(&loader->chunks);
    map_free(&loader->palette.composites);
}

/* Gives NULL where there is none. */
static bool load_chunk(struct chunk_loader *loader, uint64_t number, const struct tile_chunk **found)
{
    struct export_job *job = loader->job;
    uint64_t place = map_get_number(&job->tile_chunks, number);
    if ((*found = map_get(&loader->chunks, place)) || !place)
        return true;
    struct tile_run runs[CHUNK_TILES];
    fseeko(job->tiles_file, (off_t)(place >> RUN_COUNT_BITS), SEEK_SET);
    size_t count = fread(runs, sizeof *runs, place % (1 << RUN_COUNT_BITS), job->tiles_file);
    struct tile_chunk *chunk =
        check_file(job, job->tiles_file) ? chunk_load(runs, count * sizeof *runs, &job->ctl->error) : NULL;
    if (!chunk)
        return false;
    map_put(&loader->chunks, place, chunk);
    *found = chunk;
    return read_composites(job, chunk, &loader->palette);
}

/* Neighbours that touch it only at a corner have no say in its mesh. */
static bool add_chunk(struct chunk_loader *loader, uint64_t number, struct whole_mesher *mesher)
{
    if (loader->chunks.count > MOST_LOADED_CHUNKS || loader->palette.composites.count > MOST_LOADED_COMPOSITES)
        unload(loader);
    struct tile_box box;
    chunk_box_of(number, &box);
    const struct tile_chunk *around[CHUNK_AROUND] = {0};
    for (int i = 0; i < CHUNK_AROUND; i++) {
        int32_t way[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1}, place[3];
        for (int k = 0; k < 3; k++)
            place[k] = box.low[k] / CHUNK_SIDE + way[k];
        if (!(way[0] && way[1] && way[2]) && !load_chunk(loader, chunk_number_of(place), &around[i]))
            return false;
    }
    whole_add(mesher, number, around, &loader->palette);
    return check_file(loader->job, mesher->file);
}

/* No change takes these back, so they need no cell's box. */
static const struct box nowhere;

static void spool_mesh(struct export_job *job, const wc_tile_material *materials, const struct tile_meshes *meshes,
                       const struct tile_mesh *mesh, const struct whole_piece *piece)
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
        placing.origin[k] = piece->bounds.low[k] / TILE_UNITS;
        draw.draw.origin[k] = placing.origin[k];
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
    if (!job->tile_chunks.count)
        return true;
    struct ctl *ctl = job->ctl;
    wc_tile_material materials[TILE_MATERIALS] = {0};
    wc_error error;
    bool ok = ctl_check(
        ctl,
        wc_tile_materials(ctl->client, job->world.name, materials, sizeof *materials, ctl_time_left_ms(ctl), &error),
        &error);
    struct whole_mesher mesher = {.most_patches = MOST_PATCHES};
    if (!ok || !(mesher.file = output_temporary(job->folder, &ctl->error)))
        return false;
    struct chunk_loader loader = {.job = job};
    for (int i = 0; i < TILE_MATERIALS; i++)
        loader.palette.is_clear[i] = materials[i].opacity < 1;
    chunk_numbers numbers = list_chunks(job, NULL);
    for (size_t i = 0; ok && i < numbers.count; i++) {
        ok = add_chunk(&loader, numbers.items[i], &mesher);
        spool_add_cell(&job->spool, &nowhere);
        progress_show((double)i, (double)numbers.count, "meshing tiles");
    }
    VECTOR_FREE(&numbers);
    unload(&loader);
    for (size_t i = 0, count = ok ? whole_finish(&mesher) : 0; ok && i < count; i++) {
        struct tile_meshes meshes = whole_mesh_piece(&mesher, i, UINT32_MAX);
        VECTOR_EACH (mesh, &meshes.meshes)
            spool_mesh(job, materials, &meshes, mesh, &mesher.pieces.items[i]);
        tile_meshes_free(&meshes);
        ok = check_file(job, job->spool.file);
    }
    ok = ok && check_file(job, mesher.file);
    whole_free(&mesher);
    fclose(mesher.file);
    return ok;
}
