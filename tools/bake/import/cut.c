#include "bake/import/cut.h"

#include "base/hash.h"

enum {
    /* In triangles. A cell that has more is halved, so that no one step of streaming is long. */
    HEAVIEST_CELL = 1 << 17,
    /* A repeat brings few bytes of its own, whatever it draws. */
    HEAVIEST_REPEAT = 256,
    GRID_BITS = 28,
};

/* Equal columns that just cover the model, in x and z. */
struct cut_grid {
    struct box box;
    double counts[3];
    double region_m;
};

static double width_of(const struct box *box)
{
    return fmax(box_size(box).x, box_size(box).z);
}

/* What is much wider than a region goes into a coarser grid, with others of its size. In an ordinary region, one
 * ground plane would stretch the box over the whole world, and all that region's detail would be near to everyone. */
static uint64_t cell_at(const struct cut_grid *grid, const struct box *box)
{
    uint64_t key = 0;
    while (width_of(box) > ldexp(2 * grid->region_m, 2 * (int)key))
        key++;
    int tier = (int)key;
    for (int k = 2; k >= 0; k -= 2) {
        double count = ceil(ldexp(grid->counts[k], -2 * tier)), span = grid->box.max[k] - grid->box.min[k];
        double share = span > 0 ? ((box->min[k] + box->max[k]) / 2 - grid->box.min[k]) / span : 0;
        key = key << GRID_BITS | (uint64_t)fmax(0, fmin(count - 1, share * count));
    }
    return key;
}

static struct cut_grid make_grid(const struct imported_model *model, double region_m)
{
    struct cut_grid grid = {.box = box_empty(), .region_m = region_m};
    VECTOR_EACH (placement, &model->placements)
        box_add(&grid.box, &placement->box);
    for (int k = 0; k < 3; k++)
        grid.counts[k] = fmax(1, fmin(1 << GRID_BITS, ceil((grid.box.max[k] - grid.box.min[k]) / region_m - 1e-4)));
    return grid;
}

static struct box item_box(const struct imported_model *model, const struct cut_item *item)
{
    const struct model_placement *placement = &model->placements.items[item->placement];
    if (item->triangle == WHOLE_PLACEMENT)
        return placement->box;
    struct box box = box_empty();
    for (size_t k = 0; k < 3; k++) {
        dvec3 corner = surface_corner(&placement->part->geometry->lods.finest.surface, 3 * (size_t)item->triangle + k);
        box_add_point(&box, transform_point(&placement->transform, corner));
    }
    return box;
}

static void add_item(struct model_cut *cut, const struct imported_model *model, const struct cut_grid *grid,
                     struct cut_item item)
{
    struct box box = item_box(model, &item);
    item.cell = cell_at(grid, &box);
    dvec3_store_floats(box_middle(&box), item.middle);
    VECTOR_PUSH(&cut->items, item);
}

static void add_items(struct model_cut *cut, const struct imported_model *model, const struct cut_grid *grid,
                      uint32_t index)
{
    const struct model_placement *placement = &model->placements.items[index];
    uint32_t triangles = (uint32_t)surface_triangles(&placement->part->geometry->lods.finest.surface);
    struct cut_item item = {.placement = index, .triangle = WHOLE_PLACEMENT, .weight = triangles};
    if (placement->storage != STORED_AS_VERTICES)
        item.weight = (uint32_t)min_u64(triangles, HEAVIEST_REPEAT);
    else if (width_of(&placement->box) > 1.0001 * grid->region_m || triangles > HEAVIEST_CELL)
        item = (struct cut_item){.placement = index, .weight = 1};
    if (item.triangle == WHOLE_PLACEMENT)
        add_item(cut, model, grid, item);
    for (; item.triangle < triangles; item.triangle++)
        add_item(cut, model, grid, item);
}

static int compare_items(const void *left, const void *right)
{
    const struct cut_item *a = left, *b = right;
    if (a->cell != b->cell)
        return a->cell < b->cell ? -1 : 1;
    return a->placement != b->placement ? COMPARE(a->placement, b->placement) : COMPARE(a->triangle, b->triangle);
}

/* Moves the items on one side of the longest way across to the front, in their order. Returns how many they are, or
 * 0 where the cell is light enough. */
static size_t halve(struct cut_item *items, size_t count)
{
    uint64_t weight = 0;
    struct box box = box_empty();
    for (size_t i = 0; i < count; i++) {
        weight += items[i].weight;
        box_add_point(&box, dvec3_of_floats(items[i].middle));
    }
    if (weight <= HEAVIEST_CELL)
        return 0;
    dvec3 size = box_size(&box);
    int axis = size.x >= size.y && size.x >= size.z ? 0 : size.z >= size.y ? 2 : 1;
    struct cut_item *later = memory_new(count, sizeof *later);
    size_t front = 0;
    for (size_t i = 0; i < count; i++) {
        if (items[i].middle[axis] < (box.min[axis] + box.max[axis]) / 2)
            items[front++] = items[i];
        else
            later[i - front] = items[i];
    }
    memcpy(items + front, later, (count - front) * sizeof *later);
    free(later);
    return front;
}

/* `path` tells the halves of a column apart: 1, and then a bit for each halving. */
static void add_cells(struct model_cut *cut, const struct imported_model *model, const double spawn[3],
                      struct cut_item *items, size_t count, uint64_t path)
{
    for (size_t front; (front = halve(items, count)); items += front, count -= front, path = 2 * path + 1)
        add_cells(cut, model, spawn, items, front, 2 * path);
    const uint32_t mask = (1 << GRID_BITS) - 1;
    struct cut_cell cell = {.column = {items->cell & mask, items->cell >> GRID_BITS & mask},
                            .sequence = (uint32_t)cut->cells.count,
                            .is_wide = items->cell >> 2 * GRID_BITS != 0,
                            .box = box_empty(),
                            .items = items,
                            .item_count = count};
    cell.id = (uint32_t)(hash_number(items->cell, path) >> 33);
    for (size_t i = 0; i < count; i++) {
        struct box own = item_box(model, &items[i]);
        box_add(&cell.box, &own);
    }
    dvec3 away = dvec3_sub(box_middle(&cell.box), dvec3_of(spawn));
    cell.distances[0] = box_distance_squared(&cell.box, spawn);
    cell.distances[1] = dvec3_dot(away, away);
    VECTOR_PUSH(&cut->cells, cell);
}

static void make_ids_unique(struct model_cut *cut)
{
    struct map taken = {0};
    VECTOR_EACH (cell, &cut->cells) {
        while (!cell->id || map_get_number(&taken, cell->id))
            cell->id++;
        map_put_number(&taken, cell->id, 1);
    }
    map_free(&taken);
}

static int compare_cells(const void *left, const void *right)
{
    const struct cut_cell *a = left, *b = right;
    for (int k = 0; k < 2; k++)
        if (a->distances[k] != b->distances[k])
            return COMPARE(a->distances[k], b->distances[k]);
    return COMPARE(a->sequence, b->sequence);
}

static int compare_west_sides(const void *left, const void *right)
{
    return COMPARE((*(struct cut_cell *const *)left)->box.min[0], (*(struct cut_cell *const *)right)->box.min[0]);
}

/* Sweeps along x. */
static void find_neighbours(struct model_cut *cut)
{
    VECTOR(struct cut_cell *) sorted = {0};
    VECTOR_EACH (cell, &cut->cells)
        VECTOR_PUSH(&sorted, cell);
    VECTOR_SORT(&sorted, compare_west_sides);
    for (size_t i = 0; i < sorted.count; i++) {
        struct cut_cell *cell = sorted.items[i];
        struct box box = box_widened(cell->box);
        VECTOR_PUSH(&cell->neighbours, cell);
        for (size_t k = i + 1; k < sorted.count && sorted.items[k]->box.min[0] <= box.max[0]; k++) {
            if (box_meets(&box, &sorted.items[k]->box)) {
                VECTOR_PUSH(&cell->neighbours, sorted.items[k]);
                VECTOR_PUSH(&sorted.items[k]->neighbours, cell);
            }
        }
    }
    VECTOR_FREE(&sorted);
}

struct model_cut cut_model(const struct imported_model *model, const struct import_options *options)
{
    struct model_cut cut = {0};
    struct cut_grid grid = make_grid(model, options->region_m);
    for (uint32_t i = 0; i < model->placements.count; i++)
        add_items(&cut, model, &grid, i);
    VECTOR_SORT(&cut.items, compare_items);
    for (size_t first = 0, end = 0; first < cut.items.count; first = end) {
        while (end < cut.items.count && cut.items.items[end].cell == cut.items.items[first].cell)
            end++;
        add_cells(&cut, model, options->spawn, cut.items.items + first, end - first, 1);
    }
    make_ids_unique(&cut);
    VECTOR_SORT(&cut.cells, compare_cells);
    find_neighbours(&cut);
    return cut;
}

void cut_free(struct model_cut *cut)
{
    VECTOR_EACH (cell, &cut->cells)
        VECTOR_FREE(&cell->neighbours);
    VECTOR_FREE(&cut->items);
    VECTOR_FREE(&cut->cells);
}
