/* .drft: triangles sorted into regions, each with one level and the same triangles as its collision. A region's
 * triangles may come from any draws, so its collision waits in a temporary file until all have been sorted. */
#include <sys/uio.h>

#include "base/hash.h"
#include "ctl/export.h"
#include "ctl/output.h"
#include "drft/writer.h"

#define REGION_M 64.0

/* The triangles of the draw that is being sorted that lie in one region. */
struct region_share {
    struct export_region *region;
    VECTOR(float) positions, normals, colors;
    VECTOR(uint32_t) indices;
    struct map numbers; /* of the draw's vertices here, plus 1 */
};

/* A mesh's positions and then its indices, in the temporary file. */
struct saved_mesh {
    off_t offset;
    uint32_t vertex_count, index_count;
};

struct export_region {
    size_t share; /* the index of its share of the draw that is being sorted, plus 1; or 0 */
    VECTOR(uint32_t) handles;
    VECTOR(struct saved_mesh) meshes;
};

struct region_sorter {
    struct drft_writer *writer;
    FILE *file; /* temporary; the writer keeps its chunks there too */
    struct map by_place;
    VECTOR(struct export_region *) regions;
    VECTOR(struct region_share) shares;
};

static struct region_share *share_at(struct region_sorter *sorter, const struct export_vertex corners[3])
{
    uint64_t key = 0;
    for (int k = 0; k < 3; k++) {
        double middle_m = (corners[0].position[k] + corners[1].position[k] + corners[2].position[k]) / 3;
        key = hash_number(key, (uint64_t)(int64_t)floor(fmin(fmax(middle_m / REGION_M, -1e15), 1e15)));
    }
    struct export_region *region = map_get(&sorter->by_place, key);
    if (!region) {
        region = NEW(struct export_region);
        map_put(&sorter->by_place, key, region);
        VECTOR_PUSH(&sorter->regions, region);
    }
    if (!region->share) {
        VECTOR_PUSH(&sorter->shares, (struct region_share){.region = region});
        region->share = sorter->shares.count;
    }
    return &sorter->shares.items[region->share - 1];
}

static void add_corner(struct region_share *share, uint64_t index, const struct export_vertex *vertex)
{
    if (!map_get_number(&share->numbers, index)) {
        map_put_number(&share->numbers, index, share->numbers.count + 1);
        for (int k = 0; k < 3; k++) {
            VECTOR_PUSH(&share->positions, (float)vertex->position[k]);
            VECTOR_PUSH(&share->normals, vertex->normal[k]);
            VECTOR_PUSH(&share->colors, vertex->color[k]);
        }
    }
    VECTOR_PUSH(&share->indices, (uint32_t)map_get_number(&share->numbers, index) - 1);
}

static void finish_share(struct region_sorter *sorter, struct region_share *share, const struct export_draw *draw)
{
    struct mesh_arrays mesh = {
        .vertex_count = (uint32_t)share->numbers.count,
        .index_count = (uint32_t)share->indices.count,
        .attributes = {[WC_POSITIONS] = share->positions.items,
                       [WC_NORMALS] = share->normals.items,
                       [WC_COLORS] = share->colors.items},
        .indices = share->indices.items,
    };
    uint32_t handle = drft_writer_add_mesh(sorter->writer, &mesh, 0);
    wc_material material = draw->material;
    material.albedo_map = material.emissive_map = material.normal_map = material.orm_map = 0;
    material.flags &= ~(uint32_t)WC_MATERIAL_DEFAULT;
    drft_writer_set_material(sorter->writer, handle, draw->material_name, &material);

    struct export_region *region = share->region;
    VECTOR_PUSH(&region->handles, handle);
    VECTOR_PUSH(&region->meshes, (struct saved_mesh){ftello(sorter->file), mesh.vertex_count, mesh.index_count});
    fwrite(share->positions.items, sizeof(float[3]), mesh.vertex_count, sorter->file);
    fwrite(share->indices.items, sizeof(uint32_t), mesh.index_count, sorter->file);
    region->share = 0;
    VECTOR_FREE(&share->positions);
    VECTOR_FREE(&share->normals);
    VECTOR_FREE(&share->colors);
    VECTOR_FREE(&share->indices);
    map_free(&share->numbers);
}

static void sort_draw(struct region_sorter *sorter, const struct export_draw *draw)
{
    for (uint64_t i = 0; i < draw->triangle_count; i++) {
        uint64_t indices[3];
        struct export_vertex corners[3];
        export_corners(draw, i, indices);
        for (int k = 0; k < 3; k++)
            corners[k] = export_vertex(draw, indices[k]);
        struct region_share *share = share_at(sorter, corners);
        for (int k = 0; k < 3; k++)
            add_corner(share, indices[k], &corners[k]);
    }
    VECTOR_EACH (share, &sorter->shares)
        finish_share(sorter, share, draw);
    sorter->shares.count = 0;
}

static bool add_region(struct region_sorter *sorter, uint32_t id, const struct export_region *region)
{
    size_t vertex_count = 0, index_count = 0;
    VECTOR_EACH (mesh, &region->meshes) {
        vertex_count += mesh->vertex_count;
        index_count += mesh->index_count;
    }
    float *positions = memory_new(vertex_count, sizeof(float[3]));
    struct mesh_arrays collision = {.attributes[WC_POSITIONS] = positions,
                                    .indices = memory_new(index_count, sizeof(uint32_t))};
    bool ok = fflush(sorter->file) == 0;
    VECTOR_EACH (mesh, &region->meshes) {
        uint32_t *indices = collision.indices + collision.index_count;
        const struct iovec arrays[] = {
            {positions + (size_t)3 * collision.vertex_count, mesh->vertex_count * sizeof(float[3])},
            {indices, mesh->index_count * sizeof *indices}};
        ok = ok &&
             preadv(fileno(sorter->file), arrays, 2, mesh->offset) == (ssize_t)(arrays[0].iov_len + arrays[1].iov_len);
        for (uint32_t i = 0; i < mesh->index_count; i++)
            indices[i] += collision.vertex_count;
        collision.vertex_count += mesh->vertex_count;
        collision.index_count += mesh->index_count;
    }
    struct drft_new_level level = {0, region->handles.items, region->handles.count};
    drft_writer_add_region(sorter->writer, &(struct drft_new_region){
                                               .id = id, .levels = &level, .level_count = 1, .collision = collision});
    free(positions);
    free(collision.indices);
    return ok;
}

/* A signal shows only as a write that fails, and nothing else is printed until all is sorted. */
static bool is_interrupted(FILE *out)
{
    return fputc(0, out) == EOF || fseeko(out, 0, SEEK_SET) != 0;
}

static bool sort_and_print(FILE *out, struct export_spool *spool, struct region_sorter *sorter, struct error *error)
{
    bool ok = true;
    for (struct export_draw draw; ok && spool_next(spool, &draw, true);) {
        sort_draw(sorter, &draw);
        if (drft_writer_bytes(sorter->writer) > UINT32_MAX)
            return FAIL(error, "a .drft file holds less than 4 GiB: export a smaller box");
        if (is_interrupted(out))
            return true;
        ok = !ferror(sorter->file);
    }
    if (sorter->regions.count == 0)
        return FAIL(error, "the box holds nothing, and a .drft file cannot be empty");
    for (uint32_t i = 0; ok && i < sorter->regions.count; i++)
        ok = add_region(sorter, i, sorter->regions.items[i]);
    return ok ? drft_writer_print(sorter->writer, out, error)
              : FAIL_ERRNO(error, "cannot use a temporary file beside it");
}

static bool print_drft(FILE *out, struct export_job *job, struct error *error)
{
    struct region_sorter sorter = {.file = output_temporary(job->folder, error)};
    if (!sorter.file)
        return false;
    sorter.writer = drft_writer_new("export", "worldcachectl " PACKAGE_VERSION);
    drft_writer_spill_to(sorter.writer, sorter.file);
    bool ok = sort_and_print(out, &job->spool, &sorter, error);
    VECTOR_EACH (region, &sorter.regions) {
        VECTOR_FREE(&(*region)->handles);
        VECTOR_FREE(&(*region)->meshes);
        free(*region);
    }
    VECTOR_FREE(&sorter.regions);
    VECTOR_FREE(&sorter.shares);
    map_free(&sorter.by_place);
    drft_writer_free(sorter.writer);
    fclose(sorter.file);
    return ok;
}

/* A vertex has ten floats in its mesh and three in the collision, and a triangle is in both. */
const struct export_format drft_format = {
    ".drft",           1 << WC_POSITIONS | 1 << WC_NORMALS | 1 << WC_COLORS,
    sizeof(float[13]), sizeof(uint32_t[6]),
    UINT32_MAX,        print_drft,
};
