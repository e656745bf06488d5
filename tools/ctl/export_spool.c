/* export: the vertices and triangles of a draw in world coordinates, and the spool that holds draws. */
#include <assert.h>

#include "ctl/export.h"

/* Where one instance stands. */
struct instance_pose {
    const float *columns[4]; /* the last is the translation */
    float tint;
};

static struct instance_pose pose_of(const wc_instances *instances, uint32_t index)
{
    static const float identity[12] = {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0};
    const void *item = wc_list_at(&instances->items, index);
    const float *matrix = identity;
    size_t rows = 3;
    float tint = 1;
    if (instances->format == WC_INSTANCES_MATRICES) {
        matrix = item;
        rows = 4;
    } else if (instances->format == WC_INSTANCES_SCATTER) {
        matrix = ((const wc_scattered *)item)->matrix;
        tint = ((const wc_scattered *)item)->tint;
    }
    return (struct instance_pose){{matrix, matrix + rows, matrix + 2 * rows, matrix + 3 * rows}, tint};
}

static const float *item_of(const wc_array *array, uint64_t vertex, const float *absent)
{
    return array->data ? (const void *)((const char *)array->data + vertex * array->stride) : absent;
}

/* By the cofactors, which are the inverse transpose times the determinant. A normal with no direction points up. */
static void turn_normal(const struct instance_pose *pose, const float *normal, bool mirrored, float out[3])
{
    double turned[3] = {0};
    for (int column = 0; column < 3; column++) {
        const float *a = pose->columns[(column + 1) % 3], *b = pose->columns[(column + 2) % 3];
        for (int k = 0; k < 3; k++)
            turned[k] +=
                normal[column] * ((double)a[(k + 1) % 3] * b[(k + 2) % 3] - (double)a[(k + 2) % 3] * b[(k + 1) % 3]);
    }
    double length = sqrt(turned[0] * turned[0] + turned[1] * turned[1] + turned[2] * turned[2]);
    for (int k = 0; k < 3; k++)
        out[k] = isnormal(length) ? (float)(turned[k] / (mirrored ? -length : length)) : (float)(k == 1);
}

struct export_vertex export_vertex(const struct export_draw *draw, uint64_t index)
{
    assert(index < draw->vertex_count);
    static const float zero[3] = {0}, white[3] = {1, 1, 1};
    struct instance_pose pose = pose_of(&draw->instances, (uint32_t)(index / draw->draw.vertex_count));
    index %= draw->draw.vertex_count;
    const float *position = item_of(&draw->positions, index, zero), *color = item_of(&draw->colors, index, white);
    if (color[0] == 1 && color[1] == 1 && color[2] == 1 && !(draw->material.flags & WC_MATERIAL_DEFAULT))
        color = draw->material.color;

    struct export_vertex vertex;
    for (int k = 0; k < 3; k++) {
        vertex.position[k] = draw->draw.origin[k] + pose.columns[3][k];
        for (int column = 0; column < 3; column++)
            vertex.position[k] += (double)pose.columns[column][k] * position[column];
        float tinted = color[k] * pose.tint;
        vertex.color[k] = tinted > 1 ? 1 : tinted > 0 ? tinted : 0;
    }
    turn_normal(&pose, item_of(&draw->normals, index, zero), draw->draw.flags & WC_DRAW_MIRRORED, vertex.normal);
    return vertex;
}

void export_corners(const struct export_draw *draw, uint64_t index, uint64_t corners[3])
{
    assert(index < draw->triangle_count);
    uint32_t each = draw->draw.index_count / 3;
    uint64_t first_vertex = index / each * draw->draw.vertex_count;
    const uint32_t *indices = draw->indices + 3 * (index % each);
    bool mirrored = draw->draw.flags & WC_DRAW_MIRRORED;
    corners[0] = first_vertex + indices[0];
    corners[1] = first_vertex + indices[mirrored ? 2 : 1];
    corners[2] = first_vertex + indices[mirrored ? 1 : 2];
}

/* ---- The spool ----
 *
 * A record is this header, and then the draw's arrays as the frame had them, so that adding one costs only a copy and
 * the frame is soon released. */

enum {
    RECORD_ARRAYS = 6
};

struct spool_record {
    struct box cell;
    struct export_draw draw; /* with no triangles, the record only counts the cell */
    uint64_t lengths[RECORD_ARRAYS];
};

void spool_add_cell(struct export_spool *spool, const struct box *cell)
{
    fwrite(&(struct spool_record){.cell = *cell}, sizeof(struct spool_record), 1, spool->file);
}

void spool_add_draw(struct export_spool *spool, const struct box *cell, const struct export_draw *draw)
{
    assert(draw->triangle_count > 0);
    const wc_list *instances = &draw->instances.items;
    const uint64_t vertex_count = draw->draw.vertex_count;
    const void *arrays[RECORD_ARRAYS] = {instances->items,  draw->positions.data, draw->normals.data,
                                         draw->colors.data, draw->indices,        draw->material_name};
    struct spool_record record = {*cell,
                                  *draw,
                                  {(uint64_t)instances->count * instances->stride,
                                   vertex_count * draw->positions.stride, vertex_count * draw->normals.stride,
                                   vertex_count * draw->colors.stride, draw->draw.index_count * sizeof(uint32_t),
                                   strlen(draw->material_name) + 1}};
    for (size_t i = 0; i < RECORD_ARRAYS; i++)
        record.lengths[i] = arrays[i] ? record.lengths[i] : 0;
    fwrite(&record, sizeof record, 1, spool->file);
    for (size_t i = 0; i < RECORD_ARRAYS; i++)
        if (arrays[i])
            fwrite(arrays[i], 1, record.lengths[i], spool->file);
}

void spool_drop(struct export_spool *spool, const struct box *box)
{
    VECTOR_PUSH(&spool->stale, (struct stale_cells){*box, ftello(spool->file)});
}

void spool_rewind(struct export_spool *spool)
{
    fseeko(spool->file, 0, SEEK_SET);
    spool->cell_count = 0;
}

static bool is_stale(const struct export_spool *spool, const struct box *cell)
{
    off_t at = ftello(spool->file);
    VECTOR_EACH (stale, &spool->stale)
        if (at <= stale->end && box_meets(cell, &stale->box))
            return true;
    return false;
}

bool spool_next(struct export_spool *spool, struct export_draw *draw, bool with_arrays)
{
    struct spool_record record;
    while (fread(&record, sizeof record, 1, spool->file) == 1) {
        uint64_t starts[RECORD_ARRAYS + 1] = {0};
        for (size_t i = 0; i < RECORD_ARRAYS; i++)
            starts[i + 1] = starts[i] + record.lengths[i];
        bool is_live = !is_stale(spool, &record.cell), is_draw = record.draw.triangle_count > 0;
        spool->cell_count += is_live && !is_draw;
        *draw = record.draw;
        if (is_draw && (!is_live || !with_arrays))
            fseeko(spool->file, (off_t)starts[RECORD_ARRAYS], SEEK_CUR);
        if (!is_live || !is_draw)
            continue;
        if (!with_arrays)
            return true;

        VECTOR_RESERVE(&spool->buffer, starts[RECORD_ARRAYS]);
        const void *arrays[RECORD_ARRAYS];
        for (size_t i = 0; i < RECORD_ARRAYS; i++)
            arrays[i] = record.lengths[i] ? spool->buffer.items + starts[i] : NULL;
        draw->instances.items.items = arrays[0];
        draw->positions.data = arrays[1];
        draw->normals.data = arrays[2];
        draw->colors.data = arrays[3];
        draw->indices = arrays[4];
        draw->material_name = arrays[5];
        return fread(spool->buffer.items, starts[RECORD_ARRAYS], 1, spool->file) == 1;
    }
    return false;
}

void spool_free(struct export_spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    VECTOR_FREE(&spool->stale);
    VECTOR_FREE(&spool->buffer);
}
