#include "tiles/cull.h"

/* A plain tile counts as a composite of level 0, whose one sub-block it is. */
struct placed_tile {
    const wc_tile *blocks; /* NULL for a plain tile */
    wc_tile tile;
    unsigned level;
};

struct culler {
    const struct tile_tables *tables;
    const struct palette *palette;
    enum culling culling;
    patch_list *patches;

    /* The tile that is being looked at. */
    int32_t corner[3];
    struct placed_tile self, neighbours[TILE_SIDES];
};

/* A square of the plane between a face and what lies against it: one block at that level, counted in its tile. */
struct square {
    unsigned level;
    int32_t u, v;
};

/* What lies against a face. */
struct facing {
    const struct placed_tile *tile;
    int32_t layer; /* along w, at that tile's level */
    unsigned side; /* its own that touches */
    const struct normal *normal;
    struct patch patch; /* the face */
};

enum {
    SOME_SHOWS = 1,
    SOME_IS_HIDDEN = 2,
};

static struct placed_tile place(const struct palette *palette, wc_tile tile)
{
    const struct composite *composite = palette_composite(palette, tile);
    return (struct placed_tile){composite ? composite->blocks : NULL, tile, composite ? composite->level : 0};
}

static inline wc_tile block_at(const struct tile_tables *tables, const struct placed_tile *placed, const int32_t at[3])
{
    if (!placed->blocks)
        return placed->tile;
    const uint16_t(*axes)[1 << TILE_MAX_LEVEL] = tables->sub_blocks[placed->level][placed->tile.orientation];
    wc_tile block = placed->blocks[axes[0][at[0]] + axes[1][at[1]] + axes[2][at[2]]];
    block.orientation = tables->compose[placed->tile.orientation][block.orientation];
    return block;
}

static inline unsigned hiding_cover(const struct culler *culler, wc_tile block, unsigned side, unsigned material)
{
    bool hides = block.material == material || !culler->palette->is_clear[block.material];
    return hides ? culler->tables->shapes[block.shape][block.orientation].covers[side] : 0;
}

/* For a square that is no larger than the facing tile's blocks. */
static unsigned cover_against(const struct culler *culler, const struct facing *facing, struct square square)
{
    unsigned finer = square.level - facing->tile->level;
    int32_t at[3];
    at[facing->normal->u] = square.u >> finer;
    at[facing->normal->v] = square.v >> finer;
    at[facing->normal->w] = facing->layer;
    unsigned cover =
        hiding_cover(culler, block_at(culler->tables, facing->tile, at), facing->side, facing->patch.material);
    while (finer--) {
        int quarter = (square.u >> finer & 1) + 2 * (square.v >> finer & 1);
        cover = culler->tables->finer_covers[cover >> 4 * quarter & 15];
    }
    return cover;
}

/* Adds one quarter of a square, as far as its four bits cover it. */
static void add_quarter(const struct culler *culler, struct patch patch, int32_t u, int32_t v, int32_t size,
                        unsigned bits)
{
    /* In halves of the quarter. */
    static const struct {
        unsigned bits;
        struct trapezoid outline;
    } pieces[] = {
        {15, {0, 2, {0, 0}, {2, 2}}},
        {1 << COVER_LOW_V, {0, 1, {0, 1}, {2, 1}}},
        {1 << COVER_HIGH_V, {1, 2, {1, 0}, {1, 2}}},
        {1 << COVER_LOW_U, {0, 1, {0, 0}, {0, 1}}},
        {1 << COVER_LOW_U, {1, 2, {0, 0}, {1, 0}}},
        {1 << COVER_HIGH_U, {0, 1, {2, 1}, {2, 2}}},
        {1 << COVER_HIGH_U, {1, 2, {1, 2}, {2, 2}}},
    };
    for (size_t i = bits != 15; i < (bits == 15 ? 1 : COUNT_OF(pieces)); i++) {
        patch.outline = trapezoid_placed(&pieces[i].outline, size / 2, u, v);
        if (bits & pieces[i].bits)
            VECTOR_PUSH(culler->patches, patch);
    }
}

/* Compares part of a face with what lies against it. With `adds`, what shows goes into the patches. */
static unsigned compare(const struct culler *culler, const struct facing *facing, struct square square, unsigned cover,
                        bool adds)
{
    bool goes_finer = square.level < facing->tile->level;
    unsigned shown = goes_finer ? cover : cover & ~cover_against(culler, facing, square);
    unsigned found = goes_finer ? 0 : (shown ? SOME_SHOWS : 0) | (shown != cover ? SOME_IS_HIDDEN : 0);
    for (int i = 0; i < 4 && (goes_finer || adds); i++) {
        struct square quarter = {square.level + 1, 2 * square.u + i % 2, 2 * square.v + i / 2};
        unsigned bits = shown >> 4 * i & 15;
        int32_t size = TILE_UNITS >> quarter.level;
        if (bits && goes_finer)
            found |= compare(culler, facing, quarter, culler->tables->finer_covers[bits], adds);
        else if (bits)
            add_quarter(culler, facing->patch, culler->corner[facing->normal->u] + quarter.u * size,
                        culler->corner[facing->normal->v] + quarter.v * size, size, bits);
    }
    return found;
}

static struct patch patch_of(const struct culler *culler, const struct face *face, const int32_t at[3],
                             uint8_t material)
{
    const struct normal *normal = &culler->tables->normals[face->normal];
    int32_t size = TILE_UNITS >> culler->self.level;
    int32_t corner[3];
    struct patch patch = {.plane = face->plane * size / 2, .normal = face->normal, .material = material};
    for (int k = 0; k < 3; k++) {
        corner[k] = culler->corner[k] + at[k] * size;
        patch.plane += normal->direction[k] * corner[k];
    }
    patch.outline = trapezoid_placed(&face->outline, size / 2, corner[normal->u], corner[normal->v]);
    return patch;
}

/* For a face that is not simply hidden or shown: its neighbour is of another resolution, or it has to be clipped. */
static void cull_in_detail(const struct culler *culler, const struct face *face, const int32_t at[3], wc_tile block)
{
    const struct normal *normal = &culler->tables->normals[face->normal];
    unsigned cover = culler->tables->shapes[block.shape][block.orientation].covers[face->side];
    struct facing facing = {&culler->self, at[normal->w] + normal->direction[normal->w], face->side ^ 1u, normal,
                            patch_of(culler, face, at, block.material)};
    if (facing.layer < 0 || facing.layer >> culler->self.level) {
        facing.tile = &culler->neighbours[face->side];
        facing.layer = facing.layer < 0 ? (1 << facing.tile->level) - 1 : 0;
    }
    struct square square = {culler->self.level, at[normal->u], at[normal->v]};
    unsigned found = compare(culler, &facing, square, cover, false);
    if (found == (SOME_SHOWS | SOME_IS_HIDDEN) && culler->culling == CULL_AND_CLIP)
        compare(culler, &facing, square, cover, true);
    else if (found & SOME_SHOWS)
        VECTOR_PUSH(culler->patches, facing.patch);
}

static void cull_block(const struct culler *culler, const int32_t at[3], wc_tile block)
{
    const struct oriented_shape *shape = &culler->tables->shapes[block.shape][block.orientation];
    int32_t last = (1 << culler->self.level) - 1;
    for (const struct face *face = shape->faces; face < shape->faces + shape->face_count; face++) {
        if (face->side != NO_SIDE && culler->culling != CULL_NOTHING) {
            const int8_t *way = culler->tables->neighbours[face->side];
            const int32_t x = at[0] + way[0], y = at[1] + way[1], z = at[2] + way[2];
            const struct placed_tile *tile = (x | y | z) & ~last ? &culler->neighbours[face->side] : &culler->self;
            bool is_alike = tile->level == culler->self.level;
            wc_tile other = is_alike ? block_at(culler->tables, tile, (const int32_t[]){x & last, y & last, z & last})
                                     : (wc_tile){0};
            unsigned hidden = shape->covers[face->side] & hiding_cover(culler, other, face->side ^ 1u, block.material);
            if (hidden == shape->covers[face->side])
                continue;
            if ((!is_alike && tile->tile.shape) || (hidden && culler->culling == CULL_AND_CLIP)) {
                cull_in_detail(culler, face, at, block);
                continue;
            }
        }
        VECTOR_PUSH(culler->patches, patch_of(culler, face, at, block.material));
    }
}

static inline bool is_walled_off(const struct culler *culler, wc_tile neighbour, wc_tile block)
{
    return neighbour.shape == WC_TILE_CUBE &&
           (neighbour.material == block.material || !culler->palette->is_clear[neighbour.material]);
}

/* Most blocks of most structures are cubes inside cubes, and this is all that they cost. */
static inline bool is_buried(const struct culler *culler, const wc_tile *block, ptrdiff_t side)
{
    return is_walled_off(culler, block[-1], *block) && is_walled_off(culler, block[1], *block) &&
           is_walled_off(culler, block[-side], *block) && is_walled_off(culler, block[side], *block) &&
           is_walled_off(culler, block[-side * side], *block) && is_walled_off(culler, block[side * side], *block) &&
           block->shape == WC_TILE_CUBE && culler->culling != CULL_NOTHING;
}

static void cull_composite(const struct culler *culler)
{
    int32_t size = 1 << culler->self.level;
    const uint16_t(*axes)[1 << TILE_MAX_LEVEL] =
        culler->tables->sub_blocks[culler->self.level][culler->self.tile.orientation];
    struct tile_box all = {{0, 0, 0}, {size, size, size}};
    TILE_BOX_EACH (at, &all) {
        const wc_tile *block = &culler->self.blocks[axes[0][at[0]] + axes[1][at[1]] + axes[2][at[2]]];
        bool is_inner = at[0] && at[1] && at[2] && at[0] < size - 1 && at[1] < size - 1 && at[2] < size - 1;
        if (block->shape && !(is_inner && is_buried(culler, block, size)))
            cull_block(culler, at, block_at(culler->tables, &culler->self, at));
    }
}

void cull(const struct tile_grid *grid, const struct tile_box *box, const int32_t origin[3], enum culling culling,
          patch_list *patches)
{
    struct culler culler = {.tables = tile_tables(), .palette = grid->palette, .culling = culling, .patches = patches};
    TILE_BOX_EACH (at, box) {
        const wc_tile *tile = grid_place(grid, at[0], at[1], at[2]);
        if (!tile->shape || is_buried(&culler, tile, GRID_SIDE))
            continue;
        for (int k = 0; k < 3; k++)
            culler.corner[k] = (origin[k] + at[k]) * TILE_UNITS;
        culler.self = place(grid->palette, *tile);
        for (int side = 0; side < TILE_SIDES; side++) {
            const int8_t *way = culler.tables->neighbours[side];
            culler.neighbours[side] =
                place(grid->palette, grid_at(grid, at[0] + way[0], at[1] + way[1], at[2] + way[2]));
        }
        if (culler.self.blocks)
            cull_composite(&culler);
        else
            cull_block(&culler, (const int32_t[]){0, 0, 0}, *tile);
    }
}
