#include "providers/tiles/source.h"

#include <assert.h>

enum {
    COMPACT_SHIFT = 3 * CHUNK_NUMBER_BITS,
    GROUP_SHIFT = 61,
    LEVEL_SHIFT = 62,
    FIRST_PORTION = 8,
    /* Of a usual chunk. */
    COARSE_BYTES = 4096,
    BYTES_PER_RUN = 160,

    /* Chunks are crowded in a cube of 1 km that has more than this many. A cell for each would then cost the loop
     * milliseconds at every move, and a view seconds to settle. */
    CROWD_LEVEL = 6,
    CROWD_CHUNKS = 1024,
    /* Of the largest group that is drawn as cubes, which are then those of a chunk's coarsest level. */
    CUBES_LEVEL = 2,
};

/* ---- Keys ---- */

/* A group's level is in the low bits of its number, which are all 0 for its least chunk. */
static uint64_t number_of(struct octree_place place)
{
    return place.level ? (uint64_t)1 << GROUP_SHIFT | place.number | 1u << (place.level - 1) : place.number;
}

static struct octree_place place_of(uint64_t number)
{
    uint64_t chunk = number % ((uint64_t)1 << COMPACT_SHIFT);
    if (!(number >> GROUP_SHIFT & 1))
        return (struct octree_place){chunk, 0};
    return (struct octree_place){chunk & (chunk - 1), 1 + (unsigned)__builtin_ctzll(chunk)};
}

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
    uint64_t format = key.attributes & MESH_COMPACT ? (uint64_t)1 << COMPACT_SHIFT : 0;
    return (struct block_key){number_of(key.place) | format | (uint64_t)key.level << LEVEL_SHIFT,
                              which << 4 | size_code(&key)};
}

struct tiles_key tiles_key_unpack(struct block_key packed)
{
    unsigned code = packed.which % 16;
    struct tiles_key key = {
        .place = place_of(packed.what),
        .level = (uint8_t)(packed.what >> LEVEL_SHIFT),
        .is_part = code,
        .attributes = 1 << WC_POSITIONS | (packed.what >> COMPACT_SHIFT & 1 ? MESH_COMPACT : 0),
        .part = {.portion = code > FIRST_PORTION ? code - FIRST_PORTION : PORTION_ALL, .hash = packed.which >> 4},
    };
    for (int k = 3; k-- > 0; key.part.hash >>= 5) {
        key.attributes |= (uint32_t)(key.part.hash & 1) << optional_attributes[k];
        key.part.box.low[k] = (int32_t)(key.part.hash >> 1 & 15);
        key.part.box.high[k] = key.part.box.low[k] + (code > FIRST_PORTION ? 1 : (1 << code) / 2);
    }
    return key;
}

const struct octree_node *tiles_node(struct tiles_source *source, const struct tiles_key *key)
{
    return octree_cursor_nodes(&source->cursor, key->place)[CHUNK_ITSELF];
}

/* It takes in only the buckets of composites that are there, so defining one changes few keys, or none. */
uint64_t tiles_hash(struct tiles_source *source, const struct tiles_key *key)
{
    const struct octree_node *const *nodes = octree_cursor_nodes(&source->cursor, key->place);
    uint64_t hash = nodes[CHUNK_ITSELF]->hash, buckets = nodes[CHUNK_ITSELF]->composite_buckets;
    if (key->place.level == 0 && key->level % TILE_LEVELS == 0) {
        const struct tile_chunk *around[CHUNK_AROUND];
        octree_cursor_chunks(&source->cursor, key->place.number, around);
        hash = hash_around(around);
        for (int i = 0; i < CHUNK_AROUND; i++)
            buckets |= around[i] && around[i]->hashes[CHUNK_AROUND - 1 - i] ? nodes[i]->composite_buckets : 0;
    }
    for (; buckets; buckets &= buckets - 1)
        hash += source->palette->hashes[__builtin_ctzll(buckets)];
    return hash & TILES_KEY_HASH;
}

/* ---- Cells ---- */

static struct tiles_source *tiles_of(struct source *source)
{
    return CONTAINER_OF(source, struct tiles_source, generated.source);
}

static bool is_solid_box(const struct tiles_source *source, const struct octree_node *node)
{
    uint8_t material;
    return octree_is_solid_box(node, &source->palette->palette, &material);
}

static bool is_buried(struct tiles_source *source, struct octree_place place)
{
    return octree_is_buried(octree_cursor_nodes(&source->cursor, place), &source->palette->palette);
}

/* A group has one level: cubes of 1 << level metres, or its exact shape if that is a box. A box keeps its hidden faces
 * and meets its neighbours in T-junctions, so it is given an error that divides it within about 150 m. */
static struct cell cell_of(const struct tiles_source *source, const struct octree_node *node, struct octree_place place,
                           enum layer layer)
{
    static const float group_errors_m[CUBES_LEVEL + 1] = {0.25f, 2, 4};
    struct tile_box used = octree_used(node, place);
    struct cell cell = {.number = number_of(place),
                        .box = tile_box_in_space(&used),
                        .errors_m = tile_level_errors_m,
                        .kind = WC_CELL_TILES,
                        .level_count = layer == LAYER_DRAWING && place.level == 0 ? TILE_LEVELS : 1};
    if (place.level) {
        cell.errors_m = &group_errors_m[is_solid_box(source, node) ? 0 : place.level];
        cell.flags = CELL_DIVIDES;
    }
    return cell;
}

/* Where chunks are crowded, those that are buried have no cell, and those that are drawn start as groups. */
static void walk_node(struct tiles_source *source, const struct octree_node *node, struct octree_place place,
                      bool is_crowded, enum layer layer, struct visitor *visitor)
{
    is_crowded |= place.level == CROWD_LEVEL && node->chunk_count > CROWD_CHUNKS;
    if (is_crowded && is_buried(source, place))
        return;
    if (place.level == 0 ||
        (is_crowded && layer == LAYER_DRAWING && (place.level <= CUBES_LEVEL || is_solid_box(source, node)))) {
        struct cell cell = cell_of(source, node, place, layer);
        visitor->visit(visitor, &cell);
        return;
    }
    struct tile_box used = octree_used(node, place);
    struct box box = tile_box_in_space(&used);
    if (!visitor->enter(visitor, &box))
        return;
    for (unsigned i = 0; i < 8; i++)
        if (node->children[i])
            walk_node(source, node->children[i], octree_child_place(place, i), is_crowded, layer, visitor);
}

static void walk(struct source *walked, enum layer layer, struct visitor *visitor)
{
    struct tiles_source *source = tiles_of(walked);
    if (source->tree.root && layer != LAYER_IMAGES)
        walk_node(source, source->tree.root, octree_root_place(), false, layer, visitor);
}

static size_t children(struct source *divided, const struct cell *cell, struct cell cells[CELL_MAX_CHILDREN])
{
    struct tiles_source *source = tiles_of(divided);
    struct octree_place parent = place_of(cell->number);
    const struct octree_node *node = octree_cursor_nodes(&source->cursor, parent)[CHUNK_ITSELF];
    size_t count = 0;
    for (unsigned i = 0; i < 8; i++) {
        struct octree_place place = octree_child_place(parent, i);
        /* Something must replace the parent, even where all of it turns out to be buried. */
        if (node->children[i] && (!is_buried(source, place) || (i == 7 && !count)))
            cells[count++] = cell_of(source, node->children[i], place, LAYER_DRAWING);
    }
    assert(count);
    return count;
}

static struct block_key level_key(struct source *source, enum layer layer, const struct cell *cell, unsigned level,
                                  const struct form *form)
{
    bool is_drawn = layer == LAYER_DRAWING;
    struct tiles_key key = {.place = place_of(cell->number),
                            .level = (uint8_t)(is_drawn ? level : TILE_LEVELS),
                            .attributes = is_drawn ? attributes_in_format(form->attributes, form->geometry_format) : 0};
    key.part.hash = tiles_hash(tiles_of(source), &key);
    return tiles_key_pack(key);
}

static struct estimate estimate(struct source *source, struct block_key packed)
{
    struct tiles_key key = tiles_key_unpack(packed);
    bool is_finest = key.place.level == 0 && key.level % TILE_LEVELS == 0;
    const struct tile_chunk *chunk = is_finest ? octree_chunk(&tiles_of(source)->tree, key.place.number) : NULL;
    uint64_t bytes = COARSE_BYTES + (chunk ? BYTES_PER_RUN * chunk->run_count : 0);
    return (struct estimate){bytes, sizeof(struct tile_grid) + bytes};
}

/* ---- The source ---- */

void shared_palette_release(struct shared_palette *palette)
{
    if (!palette || --palette->references)
        return;
    map_free(&palette->palette.composites);
    free(palette);
}

static void add_composite(struct shared_palette *palette, uint64_t shape, struct composite *composite)
{
    uint64_t *hash = &palette->hashes[shape % COMPOSITE_BUCKETS];
    map_put(&palette->palette.composites, shape, composite);
    *hash = hash_number(*hash + shape, composite->hash);
}

/* The save's come last, since tiles were placed with those. */
static void make_palette(struct tiles_source *source)
{
    shared_palette_release(source->palette);
    struct shared_palette *palette = source->palette = NEW(struct shared_palette);
    palette->references = 1;
    for (int i = 0; i < TILE_MATERIALS; i++)
        palette->palette.is_clear[i] = source->style->materials[i].opacity < 1;
    VECTOR_EACH (named, &source->style->composites)
        add_composite(palette, named->shape, named->composite);
    for (const struct index *record = index_from(source->composites, 0); record;
         record = index_from(source->composites, record->first + 1)) {
        if (!map_get(&source->loaded, record->hash))
            map_put(&source->loaded, record->hash, composite_of_record(record));
        add_composite(palette, record->first, map_get(&source->loaded, record->hash));
    }
}

void tiles_source_follow(struct tiles_source *source)
{
    const struct save_state *state = editor_state(source->generated.editor);
    octree_free(&source->tree);
    source->tree = octree_copy(&state->tiles);
    octree_cursor_start(&source->cursor, &source->tree);
    source->generated.source.box = source->tree.root ? tile_box_in_space(&source->tree.root->used) : box_empty();
    if (source->palette && source->composites == state->layers[RECORDS_COMPOSITES])
        return;
    index_release(source->composites);
    source->composites = index_hold(state->layers[RECORDS_COMPOSITES]);
    make_palette(source);
}

static void destroy(struct source *destroyed)
{
    struct tiles_source *source = tiles_of(destroyed);
    shared_palette_release(source->palette);
    MAP_EACH (slot, &source->loaded)
        free(slot->pointer);
    map_free(&source->loaded);
    octree_free(&source->tree);
    index_release(source->composites);
    tile_style_release(source->style);
    editor_release(source->generated.editor);
    free(source);
}

struct tiles_source *tiles_source_new(struct editor *editor, struct tile_style *style)
{
    static const struct source_ops ops = {
        .walk = walk,
        .children = children,
        .level_key = level_key,
        .estimate = estimate,
        .start = tiles_task_start,
        .gather = tiles_task_gather,
        .plan = tiles_task_plan,
        .fill = tiles_task_fill,
        .end = tiles_task_end,
        .destroy = destroy,
    };
    struct tiles_source *source = NEW(struct tiles_source);
    source->generated = (struct generated_source){
        .source = {.ops = &ops, .identity = tiles_identity(style), .takes_edits = true}, .editor = editor_hold(editor)};
    source->style = tile_style_hold(style);
    return source;
}
