#include "tiles/cull.h"

/* A plain tile counts as a composite of level 0, whose one sub-block it is. */
struct placed_tile {
    const wc_tile *blocks; /* NULL for a plain tile */
    wc_tile tile;
    unsigned level;
};

struct culler {
    const struct tile_tables *tables;
    const struct tile_palette *palette;
    enum culling culling;
    enum portion portion;
    patch_list *patches;

    /* The tile that is being looked at. */
    int32_t corner[3];
    struct placed_tile self, neighbours[TILE_SIDES];
    ptrdiff_t steps[TILE_SIDES]; /* from one of its sub-blocks to that which lands beside it */
};

/* A square of the plane between a face and what lies against it: one block at that level, counted in its tile. */
struct side_square {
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

static struct placed_tile place(const struct tile_palette *palette, wc_tile tile)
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
    bool hides = (block.material == material) | !culler->palette->is_clear[block.material];
    return hides * culler->tables->shapes[block.shape][block.orientation].covers[side];
}

/* For a square that is no larger than the facing tile's blocks. */
static unsigned cover_against(const struct culler *culler, const struct facing *facing, struct side_square square)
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
static unsigned compare(const struct culler *culler, const struct facing *facing, struct side_square square,
                        unsigned cover, bool adds)
{
    bool goes_finer = square.level < facing->tile->level;
    unsigned shown = goes_finer ? cover : cover & ~cover_against(culler, facing, square);
    unsigned found = goes_finer ? 0 : (shown ? SOME_SHOWS : 0) | (shown != cover ? SOME_IS_HIDDEN : 0);
    for (int i = 0; i < 4 && (goes_finer || adds); i++) {
        struct side_square quarter = {square.level + 1, 2 * square.u + i % 2, 2 * square.v + i / 2};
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

static inline void place_face(const struct culler *culler, const struct face *face, const int32_t at[3],
                              uint8_t material, struct patch *patch)
{
    const struct normal *normal = &culler->tables->normals[face->normal];
    int32_t half = TILE_UNITS / 2 >> culler->self.level;
    const int32_t corner[3] = {culler->corner[0] + 2 * half * at[0], culler->corner[1] + 2 * half * at[1],
                               culler->corner[2] + 2 * half * at[2]};
    patch->outline = trapezoid_placed(&face->outline, half, corner[normal->u], corner[normal->v]);
    patch->plane = face->plane * half + normal->direction[0] * corner[0] + normal->direction[1] * corner[1] +
                   normal->direction[2] * corner[2];
    patch->normal = face->normal;
    patch->material = material;
}

/* For a face that is not simply hidden or shown: its neighbour is of another resolution, or it has to be clipped. */
static void cull_in_detail(const struct culler *culler, const struct face *face, const int32_t at[3], wc_tile block)
{
    const struct normal *normal = &culler->tables->normals[face->normal];
    unsigned cover = culler->tables->shapes[block.shape][block.orientation].covers[face->side];
    struct facing facing = {.tile = &culler->self,
                            .layer = at[normal->w] + normal->direction[normal->w],
                            .side = face->side ^ 1u,
                            .normal = normal};
    place_face(culler, face, at, block.material, &facing.patch);
    if (facing.layer < 0 || facing.layer >> culler->self.level) {
        facing.tile = &culler->neighbours[face->side];
        facing.layer = facing.layer < 0 ? (1 << facing.tile->level) - 1 : 0;
    }
    struct side_square square = {culler->self.level, at[normal->u], at[normal->v]};
    unsigned found = compare(culler, &facing, square, cover, false);
    if (found == (SOME_SHOWS | SOME_IS_HIDDEN) && culler->culling == CULL_AND_CLIP)
        compare(culler, &facing, square, cover, true);
    else if (found & SOME_SHOWS)
        VECTOR_PUSH(culler->patches, facing.patch);
}

/* Each has a bit for each of a block's faces. They are found without branching, since nothing predicts them. */
struct verdict {
    unsigned shown, touched; /* some of it shows; some of it is hidden */
    unsigned unlike;         /* it lies against blocks of another size */
};

static inline void judge(const struct culler *culler, const struct oriented_shape *shape, unsigned material,
                         unsigned side, wc_tile other, struct verdict *verdict)
{
    unsigned hidden = shape->covers[side] & hiding_cover(culler, other, side ^ 1u, material);
    verdict->shown |= (unsigned)(hidden != shape->covers[side]) << side;
    verdict->touched |= (unsigned)(hidden != 0) << side;
}

/* `stored` is the block before its tile is turned. `outer` has a bit for each of its sides that is the tile's too. */
static void cull_block(const struct culler *culler, const int32_t at[3], const wc_tile *stored, unsigned outer)
{
    const uint8_t *turned = culler->tables->compose[culler->self.blocks ? culler->self.tile.orientation : 0];
    wc_tile block = {stored->shape, turned[stored->orientation], stored->material};
    const struct oriented_shape *shape = &culler->tables->shapes[block.shape][block.orientation];
    unsigned wanted = culler->portion == PORTION_ALL ? ~0u : culler->portion == PORTION_SKIN ? outer : ~outer;
    struct verdict verdict = {.shown = 1 << NO_SIDE};
    for (unsigned left = wanted & ~outer & ((1 << TILE_SIDES) - 1); left; left &= left - 1) {
        unsigned side = (unsigned)__builtin_ctz(left);
        wc_tile other = stored[culler->steps[side]];
        other.orientation = turned[other.orientation];
        judge(culler, shape, block.material, side, other, &verdict);
    }
    for (unsigned left = wanted & outer; left; left &= left - 1) {
        unsigned side = (unsigned)__builtin_ctz(left);
        const struct placed_tile *tile = &culler->neighbours[side];
        int32_t across[3] = {at[0], at[1], at[2]};
        across[side / 2] ^= (1 << culler->self.level) - 1;
        bool is_alike = tile->level == culler->self.level;
        judge(culler, shape, block.material, side, is_alike ? block_at(culler->tables, tile, across) : (wc_tile){0},
              &verdict);
        verdict.unlike |= (unsigned)(!is_alike && tile->tile.shape) << side;
    }
    unsigned shown = verdict.shown & wanted & shape->sides;
    unsigned detailed = shown & (verdict.unlike | (culler->culling == CULL_AND_CLIP ? verdict.touched : 0));
    patch_list *patches = culler->patches;
    if (patches->count + COUNT_OF(shape->faces) > patches->capacity)
        VECTOR_RESERVE(patches, patches->count + COUNT_OF(shape->faces));
    for (unsigned left = shown & ~detailed; left; left &= left - 1)
        place_face(culler, &shape->faces[__builtin_ctz(left)], at, block.material, &patches->items[patches->count++]);
    for (; detailed; detailed &= detailed - 1)
        cull_in_detail(culler, &shape->faces[__builtin_ctz(detailed)], at, block);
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
           block->shape == WC_TILE_CUBE;
}

static unsigned outer_sides(int32_t at, int32_t last, int axis)
{
    return (unsigned)((at == 0) | (at == last) << 1) << 2 * axis;
}

static void cull_composite(struct culler *culler)
{
    int32_t last = (1 << culler->self.level) - 1;
    const uint16_t(*axes)[1 << TILE_MAX_LEVEL] =
        culler->tables->sub_blocks[culler->self.level][culler->self.tile.orientation];
    for (int side = 0; side < TILE_SIDES; side++)
        culler->steps[side] = axes[side / 2][side % 2] - axes[side / 2][!(side % 2)];
    for (int32_t y = 0; y <= last; y++) {
        for (int32_t z = 0; z <= last; z++) {
            unsigned of_row = outer_sides(y, last, 1) | outer_sides(z, last, 2);
            for (int32_t x = 0; x <= last; x += culler->portion == PORTION_SKIN && !of_row ? last : 1) {
                const wc_tile *block = &culler->self.blocks[axes[0][x] + axes[1][y] + axes[2][z]];
                unsigned outer = of_row | outer_sides(x, last, 0);
                if (block->shape && (outer || culler->portion == PORTION_CORE || !is_buried(culler, block, last + 1)))
                    cull_block(culler, (const int32_t[]){x, y, z}, block, outer);
            }
        }
    }
}

void cull(const struct tile_grid *grid, const struct tile_part *part, const int32_t origin[3], enum culling culling,
          patch_list *patches)
{
    struct culler culler = {.tables = tile_tables(),
                            .palette = grid->palette,
                            .culling = culling,
                            .portion = part->portion,
                            .patches = patches};
    TILE_BOX_EACH (at, &part->box) {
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
            cull_block(&culler, (const int32_t[]){0, 0, 0}, tile, (1 << TILE_SIDES) - 1);
    }
}
