#include "query/element.h"

#include "client.h"

struct element hull_face(const struct element *hull, uint32_t face)
{
    const float *points = shape_array(hull->hull);
    const uint32_t *corners = shape_indices(hull->hull) + (size_t)3 * face;
    struct element triangle = {.type = ELEMENT_TRIANGLE, .number = hull->number + face};
    for (int k = 0; k < 3; k++)
        triangle.corners[k] = dvec3_of_floats(points + (size_t)3 * corners[k]);
    return triangle;
}

bool triangle_plane(const dvec3 corners[3], dvec3 *normal)
{
    dvec3 across = triangle_normal(corners);
    dvec3 u = dvec3_sub(corners[1], corners[0]);
    dvec3 v = dvec3_sub(corners[2], corners[0]);
    double length = dvec3_length(across);
    if (length <= 1e-10 * greater(dvec3_dot(u, u), dvec3_dot(v, v)))
        return false;
    *normal = dvec3_scale(across, 1 / length);
    return true;
}

bool hull_holds(const struct element *hull, dvec3 point, double margin_m)
{
    if (!hull->hull->solid)
        return false;
    uint32_t planes = 0;
    for (uint32_t i = 0; i < hull_face_count(hull); i++) {
        struct element face = hull_face(hull, i);
        dvec3 normal;
        if (!triangle_plane(face.corners, &normal))
            continue;
        if (dvec3_dot(normal, dvec3_sub(point, face.corners[0])) >= -margin_m)
            return false;
        planes++;
    }
    return planes >= 4;
}

void search_quads(struct query_search *search, struct quads quads, unsigned mask, bool sifts)
{
    for (; mask; mask &= mask - 1) {
        size_t i = (size_t)__builtin_ctz(mask);
        if (sifts && !search_wants_quad(search, quads, i))
            continue;
        for (uint32_t half = 0; half < (quads_number(quads, i) & QUAD_IS_PAIR ? 2 : 1); half++) {
            struct element triangle = quads_triangle(quads, i + half * LEAF_MAX_QUADS, XYZ_AXES);
            search->meet(search, &triangle);
        }
    }
}

static dvec3 grid_point(const struct shape_record *grid, uint32_t column, uint32_t row)
{
    const float *heights = shape_array(grid);
    double spacing_m = grid->spacing_m;
    return (dvec3){column * spacing_m, heights[(size_t)row * grid->columns + column], row * spacing_m};
}

/* `first` is the number of the grid's first triangle, and `square` is the patch's first. */
static void meet_patch(struct query_search *search, const struct shape_record *grid, uint32_t first, uint32_t square)
{
    uint32_t across = grid->columns - 1;
    uint32_t down = grid->item_count / grid->columns - 1;
    uint32_t first_row = square / across;
    uint32_t first_column = square % across;
    for (uint32_t row = first_row; row < first_row + PATCH_SQUARES && row < down; row++) {
        for (uint32_t column = first_column; column < first_column + PATCH_SQUARES && column < across; column++) {
            dvec3 near = grid_point(grid, column, row);
            dvec3 far = grid_point(grid, column + 1, row + 1);
            uint32_t number = first + 2 * (row * across + column);
            search->meet(search, &(struct element){ELEMENT_TRIANGLE, number,
                                                   .corners = {near, grid_point(grid, column, row + 1), far}});
            search->meet(search, &(struct element){ELEMENT_TRIANGLE, number + 1,
                                                   .corners = {near, far, grid_point(grid, column + 1, row)}});
        }
    }
}

void search_piece(struct query_search *search, uint32_t child)
{
    uint32_t number = child >> CHILD_COUNT_BITS;
    uint32_t within;
    const struct shape_record *shape = shape_of_number(search->bvh, number, &within);
    const wc_cylinder *cylinders = shape_array(shape);
    if (shape->type == WC_SHAPE_HEIGHTS)
        meet_patch(search, shape, number - within, within / 2);
    else if (shape->type == WC_SHAPE_HULL)
        search->meet(search, &(struct element){ELEMENT_HULL, number, .hull = shape});
    else if (shape->type == WC_SHAPE_CYLINDERS)
        search->meet(search, &(struct element){ELEMENT_CYLINDER, number, .cylinder = &cylinders[within]});
}

void placed_path_start(struct placed_path *path, const struct query_search *search, const double half[3],
                       uint32_t child)
{
    uint32_t within;
    path->first_number = child >> CHILD_COUNT_BITS;
    const struct placement_record *placement = path->placement =
        shape_array(shape_of_number(search->bvh, path->first_number, &within));
    dvec3 start = dvec3_sub(search_local(search), dvec3_of_floats(placement->matrix + 9));
    /* Placed points are rounded to floats, so a triangle may lie a little outside its placed box. */
    double reach[3];
    for (int k = 0; k < 3; k++)
        reach[k] = (half ? half[k] : 0) + 4 * search->touch_m +
                   NODE_SLACK * greater(fabsf(placement->bounds[k]), fabsf(placement->bounds[k + 3]));
    for (size_t k = 0; k < 3; k++) {
        dvec3 row = dvec3_of(placement->inverse + 3 * k);
        path->from[k] = dvec3_dot(row, start);
        path->heading[k] = dvec3_dot(row, dvec3_of(search->heading));
        path->half[k] = fabs(row.x) * reach[0] + fabs(row.y) * reach[1] + fabs(row.z) * reach[2];
    }
    path->search.from = path->from;
    path->search.heading = path->heading;
    path->search.heading_length = search->heading_length;
}

void search_placed_leaf(struct query_search *search, const struct placed_path *path, uint32_t child)
{
    const float *matrix = path->placement->matrix;
    struct quads quads = quads_of(placement_geometry(path->placement), child);
    for (size_t i = 0; i < quads.count; i++) {
        dvec3 corners[4];
        for (size_t k = 0; k < 4; k++) {
            double x = quads_row(quads, k, 0)[i], y = quads_row(quads, k, 1)[i], z = quads_row(quads, k, 2)[i];
            corners[k] = (dvec3){placed_coordinate(matrix, x, y, z, 0), placed_coordinate(matrix, x, y, z, 1),
                                 placed_coordinate(matrix, x, y, z, 2)};
        }
        uint32_t number = path->first_number + (quads_number(quads, i) & ~(uint32_t)QUAD_IS_PAIR);
        for (uint32_t half = 0; half < (quads_number(quads, i) & QUAD_IS_PAIR ? 2 : 1); half++)
            search->meet(search, &(struct element){ELEMENT_TRIANGLE, number + half,
                                                   .corners = {corners[0], corners[1 + half], corners[2 + half]}});
    }
}

static wc_shape_data data_of_faces(const struct shape_record *record)
{
    return (wc_shape_data){.points = shape_array(record),
                           .indices = shape_indices(record),
                           .point_count = record->item_count,
                           .index_count = record->index_count};
}

static wc_shape_data data_of_placement(const struct placement_record *placement)
{
    const struct shape_record *geometry = cell_bvh_shapes(placement_geometry(placement));
    wc_shape_data data = data_of_faces(geometry);
    data.matrix = placement->matrix;
    data.geometry_id = geometry->id;
    return data;
}

static wc_shape_data data_of(const struct shape_record *record)
{
    const void *items = shape_array(record);
    switch (record->type) {
    case WC_SHAPE_TRIANGLES:
    case WC_SHAPE_HULL:
        return data_of_faces(record);
    case WC_SHAPE_PLACED:
        return data_of_placement(items);
    case WC_SHAPE_CYLINDERS:
        return (wc_shape_data){.cylinders = {items, record->item_count, sizeof(wc_cylinder)}};
    case WC_SHAPE_HEIGHTS:
        return (wc_shape_data){.heights = items,
                               .columns = record->columns,
                               .rows = record->item_count / record->columns,
                               .spacing_m = record->spacing_m};
    default:
        return (wc_shape_data){0};
    }
}

void wc_frame_shape(const wc_frame *frame, const wc_shape *shape, wc_shape_data *out, size_t size)
{
    const struct shape_record *record = shape ? wc_frame_at(frame, shape->data) : NULL;
    wc_shape_data data = record ? data_of(record) : (wc_shape_data){0};
    copy_out(out, size, &data, sizeof data);
}
