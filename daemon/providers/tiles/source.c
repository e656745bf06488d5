#include "providers/tiles/source.h"

#include "base/hash.h"

enum {
    LEVEL_SHIFT = 62,
    FIRST_PORTION = 8,
    /* Of a usual chunk. */
    COARSE_BYTES = 4096,
    BYTES_PER_RUN = 160,
};

/* The optional attributes, in the order of their bits in a key. */
static const unsigned optional_attributes[] = {WC_NORMALS, WC_COLORS, WC_UVS};

/* 0 for no part; from 1, the side of its box as a power of two; and from FIRST_PORTION, the portions of one tile. */
static unsigned size_code(const struct tiles_key *key)
{
    if (!key->is_part)
        return 0;
    if (key->part.portion != PORTION_ALL)
        return FIRST_PORTION + key->part.portion;
    return 1u + (unsigned)__builtin_ctz((unsigned)(key->part.box.high[0] - key->part.box.low[0]));
}

struct block_key tiles_key_pack(struct tiles_key key)
{
    uint64_t which = key.part.hash & TILES_KEY_HASH;
    for (int k = 0; k < 3; k++)
        which = which << 5 | (uint64_t)key.part.box.low[k] << 1 | (key.attributes >> optional_attributes[k] & 1);
    return (struct block_key){key.chunk | (uint64_t)key.level << LEVEL_SHIFT, which << 4 | size_code(&key)};
}

struct tiles_key tiles_key_unpack(struct block_key packed)
{
    unsigned code = packed.which % 16;
    struct tiles_key key = {
        .chunk = packed.what & (((uint64_t)1 << LEVEL_SHIFT) - 1),
        .level = (uint8_t)(packed.what >> LEVEL_SHIFT),
        .is_part = code,
        .attributes = 1 << WC_POSITIONS,
        .part = {.portion = code > FIRST_PORTION ? code - FIRST_PORTION : PORTION_ALL, .hash = packed.which >> 4},
    };
    for (int k = 3; k-- > 0; key.part.hash >>= 5) {
        key.attributes |= (uint32_t)(key.part.hash & 1) << optional_attributes[k];
        key.part.box.low[k] = (int32_t)(key.part.hash >> 1 & 15);
        key.part.box.high[k] = key.part.box.low[k] + (code > FIRST_PORTION ? 1 : (1 << code) / 2);
    }
    return key;
}

uint64_t tiles_chunk_hash(const struct tiles_mirror *mirror, uint64_t number, unsigned level)
{
    struct tile_chunk *chunk = octree_chunk(&mirror->tree, number);
    if (level % TILE_LEVELS)
        return (chunk->hashes[CHUNK_ITSELF] + (chunk->has_composites ? mirror->palette->hash : 0)) & TILES_KEY_HASH;
    if (!chunk->known_hash_around) {
        struct tile_chunk *around[CHUNK_AROUND];
        octree_around(&mirror->tree, number, around);
        chunk->known_hash_around = hash_around(around);
    }
    return (chunk->known_hash_around + mirror->palette->hash) & TILES_KEY_HASH;
}

static struct tiles_source *tiles_of(struct source *source)
{
    return CONTAINER_OF(source, struct tiles_source, source);
}

static void catch_up(struct source *source)
{
    struct tiles_source *tiles = tiles_of(source);
    mirror_follow(&tiles->mirror, tiles->editor->edition);
    source->box = tiles->mirror.tree.root ? tile_box_in_space(&tiles->mirror.tree.root->used) : box_empty();
}

static void walk_node(const struct octree_node *node, enum layer layer, struct visitor *visitor)
{
    struct box box = tile_box_in_space(&node->used);
    if (node->chunk) {
        visitor->visit(visitor, &(struct cell){.number = node->number,
                                               .box = box,
                                               .errors_m = tile_level_errors_m,
                                               .kind = WC_CELL_TILES,
                                               .level_count = layer == LAYER_DRAWING ? TILE_LEVELS : 1});
    } else if (visitor->enter(visitor, &box)) {
        for (int i = 0; i < 8; i++)
            if (node->children[i])
                walk_node(node->children[i], layer, visitor);
    }
}

static void walk(struct source *source, enum layer layer, struct visitor *visitor)
{
    catch_up(source);
    if (tiles_of(source)->mirror.tree.root && layer != LAYER_IMAGES)
        walk_node(tiles_of(source)->mirror.tree.root, layer, visitor);
}

static struct block_key level_key(struct source *source, enum layer layer, const struct cell *cell, unsigned level,
                                  const struct form *form)
{
    bool is_drawn = layer == LAYER_DRAWING;
    return tiles_key_pack(
        (struct tiles_key){.chunk = cell->number,
                           .level = (uint8_t)(is_drawn ? level : TILE_LEVELS),
                           .attributes = is_drawn ? form->attributes : 0,
                           .part.hash = tiles_chunk_hash(&tiles_of(source)->mirror, cell->number, level)});
}

static struct estimate estimate(struct source *source, struct block_key packed)
{
    struct tiles_key key = tiles_key_unpack(packed);
    const struct tile_chunk *chunk = octree_chunk(&tiles_of(source)->mirror.tree, key.chunk);
    uint64_t bytes = COARSE_BYTES + (chunk && key.level % TILE_LEVELS == 0 ? BYTES_PER_RUN * chunk->run_count : 0);
    return (struct estimate){bytes, sizeof(struct tile_grid) + bytes};
}

static void destroy(struct source *source)
{
    struct tiles_source *tiles = tiles_of(source);
    mirror_free(&tiles->mirror);
    editor_release(tiles->editor);
    free(tiles);
}

struct source *tiles_source_new(struct editor *editor, struct tile_style *style)
{
    static const struct source_ops ops = {
        .catch_up = catch_up,
        .walk = walk,
        .level_key = level_key,
        .estimate = estimate,
        .start = tiles_task_start,
        .gather = tiles_task_gather,
        .plan = tiles_task_plan,
        .fill = tiles_task_fill,
        .end = tiles_task_end,
        .destroy = destroy,
    };
    struct tiles_source *tiles = NEW(struct tiles_source);
    tiles->source = (struct source){
        .ops = &ops, .identity = hash_number(style->hash, WC_CELL_TILES), .box = box_empty(), .takes_edits = true};
    tiles->editor = editor_hold(editor);
    mirror_init(&tiles->mirror, style);
    return &tiles->source;
}
