#include "collision/shape.h"

#include <inttypes.h>
#include <string.h>

#include "base/vec3.h"
#include "geometry/hull.h"

static uint64_t patches_along(uint32_t samples)
{
    return ((uint64_t)samples + PATCH_SQUARES - 2) / PATCH_SQUARES;
}

static bool measure_heights(const struct shape_input *input, struct shape_size *size, struct error *error)
{
    if (input->columns < 2 || input->rows < 2)
        return true;
    if (!(input->spacing_m > 0) || !isfinite(input->spacing_m * (float)max_u64(input->columns, input->rows)))
        return FAIL(error, "a height grid's spacing is %g m", input->spacing_m);
    uint64_t samples = (uint64_t)input->columns * input->rows;
    if (samples > CELL_BVH_MAX_PRIMITIVES)
        return FAIL(error, "a height grid of %u by %u is too large", input->columns, input->rows);
    size->numbers = (uint64_t)2 * (input->columns - 1) * (input->rows - 1);
    size->items = patches_along(input->columns) * patches_along(input->rows);
    size->bytes = round_up(samples * sizeof(float), 8);
    return true;
}

bool shape_measure(const struct shape_input *input, struct shape_size *size, struct error *error)
{
    *size = (struct shape_size){0};
    if (__builtin_popcount(input->kind) != 1 || !(input->kind & WC_KIND_ALL))
        return FAIL(error, "0x%x is not one kind", input->kind);
    switch (input->type) {
    case WC_SHAPE_TRIANGLES:
        if (input->index_count % 3 != 0)
            return FAIL(error, "%u indices do not make whole triangles", input->index_count);
        size->numbers = size->items = input->index_count / 3;
        break;
    case WC_SHAPE_HULL:
        if (input->point_count > HULL_MAX_POINTS)
            return FAIL(error, "a hull has %u points, and the limit is %d", input->point_count, HULL_MAX_POINTS);
        size->numbers = hull_max_faces(input->point_count);
        size->items = 1;
        break;
    case WC_SHAPE_PLACED:
        *size = (struct shape_size){input->index_count / 3, 1, sizeof(struct placement_record)};
        return true;
    case WC_SHAPE_CYLINDERS:
        size->numbers = size->items = input->cylinder_count;
        size->bytes = input->cylinder_count * sizeof(wc_cylinder);
        return true;
    case WC_SHAPE_HEIGHTS:
        return measure_heights(input, size, error);
    default:
        return FAIL(error, "%u is not a type of shape", input->type);
    }
    size->bytes = round_up((input->point_count + size->numbers) * 3 * sizeof(float), 8);
    return true;
}

static bool all_finite(const float *numbers, size_t count)
{
    bool finite = true;
    for (size_t i = 0; i < count; i++)
        finite &= fabsf(numbers[i]) < INFINITY;
    return finite;
}

static bool store_points(const struct shape_input *input, float *points, struct error *error)
{
    const float *m = input->matrix;
    size_t number_count = (size_t)3 * input->point_count;
    if (!m && number_count > 0)
        memcpy(points, input->points, number_count * sizeof(float));
    for (size_t i = 0; m && i < number_count; i += 3)
        for (size_t k = 0; k < 3; k++)
            points[i + k] = placed_coordinate(m, input->points[i], input->points[i + 1], input->points[i + 2], k);
    return all_finite(points, number_count) || FAIL(error, "a point is not finite");
}

static bool mirrors(const float *m)
{
    double determinant = 0;
    for (int k = 0; k < 3; k++) {
        int u = (k + 1) % 3;
        int v = (k + 2) % 3;
        determinant += m[k] * ((double)m[3 + u] * m[6 + v] - (double)m[3 + v] * m[6 + u]);
    }
    return determinant < 0;
}

static bool store_indices(const struct shape_input *input, uint32_t *indices, struct error *error)
{
    size_t swap = input->matrix && mirrors(input->matrix);
    uint64_t highest = 0;
    for (size_t i = 0; i < input->index_count; i += 3) {
        indices[i] = input->indices[i];
        indices[i + 1] = input->indices[i + 1 + swap];
        indices[i + 2] = input->indices[i + 2 - swap];
        highest = max_u64(max_u64(highest, indices[i]), max_u64(indices[i + 1], indices[i + 2]));
    }
    return highest < input->point_count ||
           FAIL(error, "a triangle names point %" PRIu64 " of %u", highest, input->point_count);
}

static bool store_faces(const struct shape_input *input, struct shape_record *record, float *points,
                        struct error *error)
{
    uint32_t *indices = (void *)(points + (size_t)3 * input->point_count);
    record->item_count = input->point_count;
    record->indices_offset = (uint32_t)((char *)record - (char *)indices);
    record->index_count = input->index_count;
    if (!store_points(input, points, error))
        return false;
    if (input->type == WC_SHAPE_TRIANGLES)
        return store_indices(input, indices, error);
    bool solid;
    record->index_count = 3 * hull_faces(points, input->point_count, indices, &solid);
    record->solid = solid;
    return true;
}

static bool store_cylinders(const struct shape_input *input, wc_cylinder *cylinders, struct error *error)
{
    for (uint32_t i = 0; i < input->cylinder_count; i++) {
        wc_cylinder cylinder = input->cylinders[i];
        if (!all_finite(cylinder.base, 3) || !isfinite(cylinder.radius_m))
            return FAIL(error, "cylinder %u is not finite", i);
        if (!(cylinder.radius_m >= 0 && cylinder.height_m >= 0))
            return FAIL(error, "cylinder %u has radius %g m and height %g m", i, cylinder.radius_m, cylinder.height_m);
        cylinder.reserved = 0;
        cylinders[i] = cylinder;
    }
    return true;
}

/* Until cell_bvh_link(), the geometry's number stands in for its offset. */
static bool store_placement(const struct shape_input *input, struct placement_record *placement, struct error *error)
{
    const float *m = input->matrix;
    *placement = (struct placement_record){.geometry_offset = input->geometry};
    memcpy(placement->matrix, m, sizeof placement->matrix);
    dvec3 columns[3] = {dvec3_of_floats(m), dvec3_of_floats(m + 3), dvec3_of_floats(m + 6)};
    double determinant = dvec3_dot(columns[0], dvec3_cross(columns[1], columns[2]));
    assert(determinant > 0);
    for (size_t k = 0; k < 3; k++)
        dvec3_store(dvec3_scale(dvec3_cross(columns[(k + 1) % 3], columns[(k + 2) % 3]), 1 / determinant),
                    placement->inverse + 3 * k);
    struct aabb extent = aabb_empty();
    for (const float *p = input->points; p < input->points + (size_t)3 * input->point_count; p += 3) {
        float placed[3];
        for (size_t k = 0; k < 3; k++)
            placed[k] = placed_coordinate(m, p[0], p[1], p[2], k);
        extent = aabb_join(extent, aabb_of_point(placed));
    }
    aabb_store(extent, placement->bounds);
    return all_finite(placement->bounds, 6) || FAIL(error, "a point is not finite");
}

bool shape_store(const struct shape_input *input, struct shape_record *record, unsigned char **at, struct error *error)
{
    void *items = *at;
    *record = (struct shape_record){.id = input->id, .owner_id = input->owner_id};
    record->type = input->type;
    record->kind = input->kind;
    record->items_offset = (uint32_t)((unsigned char *)record - *at);
    size_t bytes;
    bool stored;
    if (input->type == WC_SHAPE_CYLINDERS) {
        record->item_count = input->cylinder_count;
        bytes = record->item_count * sizeof(wc_cylinder);
        stored = store_cylinders(input, items, error);
    } else if (input->type == WC_SHAPE_HEIGHTS) {
        record->item_count = input->columns * input->rows;
        record->columns = input->columns;
        record->spacing_m = input->spacing_m;
        bytes = record->item_count * sizeof(float);
        memcpy(items, input->heights, bytes);
        stored = all_finite(items, record->item_count) || FAIL(error, "a height is not finite");
    } else if (input->type == WC_SHAPE_PLACED) {
        bytes = sizeof(struct placement_record);
        stored = store_placement(input, items, error);
    } else {
        stored = store_faces(input, record, items, error);
        bytes = ((size_t)3 * record->item_count + record->index_count) * sizeof(float);
    }
    memset(*at + bytes, 0, round_up(bytes, 8) - bytes);
    *at += round_up(bytes, 8);
    return stored;
}

static inline bool same_point(const float *a, const float *b)
{
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

/* Points are compared, rather than indices, since flat shading gives each face points of its own. */
bool shape_quad(const struct shape_record *record, uint32_t face, const float *corners[4])
{
    const float *points = shape_array(record);
    const uint32_t *indices = shape_indices(record) + (size_t)3 * face;
    const float *first[5];
    const float *next[5];
    bool has_next = 3 * face + 3 < record->index_count;
    for (int k = 0; k < 5; k++) {
        first[k] = points + (size_t)3 * indices[k % 3];
        next[k] = points + (size_t)3 * indices[3 * has_next + k % 3];
    }
    for (int i = 0; i < 3 && has_next; i++) {
        for (int j = 0; j < 3; j++) {
            if (same_point(first[i], next[j]) && same_point(first[i + 2], next[j + 1])) {
                memcpy(corners, first + i, 3 * sizeof *corners);
                corners[3] = next[j + 2];
                return true;
            }
        }
    }
    memcpy(corners, first, 3 * sizeof *corners);
    corners[3] = first[2];
    return false;
}

static struct aabb rounded_outward(const double min[3], const double max[3])
{
    struct aabb extent = {{0}, {0}};
    for (int k = 0; k < 3; k++) {
        float low = (float)min[k];
        float high = (float)max[k];
        extent.min[k] = low > min[k] ? nextafterf(low, -INFINITY) : low;
        extent.max[k] = high < max[k] ? nextafterf(high, INFINITY) : high;
    }
    return extent;
}

static struct aabb cylinder_extent(const wc_cylinder *cylinder)
{
    const float *base = cylinder->base;
    double radius = cylinder->radius_m;
    double bottom = isinf(cylinder->height_m) ? -INFINITY : base[1];
    return rounded_outward((double[]){base[0] - radius, bottom, base[2] - radius},
                           (double[]){base[0] + radius, (double)base[1] + cylinder->height_m, base[2] + radius});
}

static struct aabb patch_extent(const struct shape_record *record, uint32_t column, uint32_t row)
{
    const float *heights = shape_array(record);
    uint64_t last_column = min_u64(column + PATCH_SQUARES, record->columns - 1);
    uint64_t last_row = min_u64(row + PATCH_SQUARES, record->item_count / record->columns - 1);
    float low = INFINITY;
    float high = -INFINITY;
    for (uint64_t r = row; r <= last_row; r++) {
        for (uint64_t c = column; c <= last_column; c++) {
            float height = heights[r * record->columns + c];
            low = height < low ? height : low;
            high = height > high ? height : high;
        }
    }
    double spacing = record->spacing_m;
    return rounded_outward((double[]){column * spacing, low, row * spacing},
                           (double[]){(double)last_column * spacing, high, (double)last_row * spacing});
}

struct item_list {
    struct bvh_item *items;
    uint32_t count;
    struct aabb extent;
};

static inline void list_item(struct item_list *listing, struct aabb extent, uint32_t number)
{
    listing->items[listing->count++] = item_new(extent, number);
    listing->extent = aabb_join(listing->extent, extent);
}

static void list_quads(struct item_list *listing, const struct shape_record *record, uint32_t first)
{
    for (uint32_t face = 0; face < record->index_count / 3;) {
        const float *corners[4];
        bool is_pair = shape_quad(record, face, corners);
        struct aabb extent = aabb_of_point(corners[0]);
        for (int k = 1; k < 4; k++)
            extent = aabb_join(extent, aabb_of_point(corners[k]));
        list_item(listing, extent, first + face);
        face += 1 + is_pair;
    }
}

uint32_t shape_items(const struct shape_record *record, uint32_t first, struct bvh_item *items, struct aabb *extent)
{
    struct item_list listing = {items, 0, *extent};
    if (record->type == WC_SHAPE_TRIANGLES) {
        list_quads(&listing, record, first);
    } else if (record->type == WC_SHAPE_HULL) {
        struct aabb whole = aabb_empty();
        for (size_t i = 0; i < record->item_count; i++)
            whole = aabb_join(whole, aabb_of_point((const float *)shape_array(record) + 3 * i));
        list_item(&listing, whole, first);
    } else if (record->type == WC_SHAPE_PLACED) {
        const float *bounds = ((const struct placement_record *)shape_array(record))->bounds;
        list_item(&listing, aabb_join(aabb_of_point(bounds), aabb_of_point(bounds + 3)), first);
    } else if (record->type == WC_SHAPE_CYLINDERS) {
        const wc_cylinder *cylinders = shape_array(record);
        for (uint32_t i = 0; i < record->item_count; i++)
            list_item(&listing, cylinder_extent(&cylinders[i]), first + i);
    } else {
        uint32_t across = record->columns - 1;
        for (uint32_t row = 0; row < record->item_count / record->columns - 1; row += PATCH_SQUARES) {
            for (uint32_t column = 0; column < across; column += PATCH_SQUARES)
                list_item(&listing, patch_extent(record, column, row), first + 2 * (row * across + column));
        }
    }
    *extent = listing.extent;
    return listing.count;
}
