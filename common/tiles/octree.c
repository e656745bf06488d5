#include "tiles/octree.h"

#include <assert.h>
#include <pthread.h>

#include "base/hash.h"

/* ---- Places ---- */

static unsigned bit_of_axis(int axis, unsigned level)
{
    return (unsigned)(2 - axis) * CHUNK_NUMBER_BITS + level;
}

/* Which child of the node at `level` a chunk is under. */
static unsigned child_index(uint64_t number, unsigned level)
{
    unsigned index = 0;
    for (int k = 0; k < 3; k++)
        index |= (unsigned)(number >> bit_of_axis(k, level - 1) & 1) << k;
    return index;
}

struct octree_place octree_root_place(void)
{
    return (struct octree_place){(uint64_t)1 << 3 * CHUNK_NUMBER_BITS, OCTREE_ROOT_LEVEL};
}

struct octree_place octree_child_place(struct octree_place parent, unsigned index)
{
    parent.level--;
    for (int k = 0; k < 3; k++)
        parent.number |= (uint64_t)(index >> k & 1) << bit_of_axis(k, parent.level);
    return parent;
}

struct tile_box octree_used(const struct octree_node *node, struct octree_place place)
{
    struct tile_box least, used = node->used;
    chunk_box_of(place.number, &least);
    for (int k = 0; k < 3; k++) {
        used.low[k] += least.low[k] + (CHUNK_SIDE / 2 << place.level);
        used.high[k] += least.low[k] + (CHUNK_SIDE / 2 << place.level);
    }
    return used;
}

/* ---- Sharing ---- */

/* With the allocator's overhead, and a node's part of the table. */
enum {
    NODE_BYTES = 256,
    CHUNK_HEAD_BYTES = 272,
};
_Static_assert(sizeof(struct octree_node) + 64 <= NODE_BYTES && sizeof(struct tile_chunk) + 24 <= CHUNK_HEAD_BYTES,
               "bytes is a bound");

/* Every node of the process, by hash. The table holds no reference. A count only falls to 0 under the lock, so a node
 * that is found in the table is never one that is being freed. */
static struct map shared_nodes;
static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;

static struct octree_node *hold(struct octree_node *node)
{
    if (node)
        atomic_fetch_add(&node->references, 1);
    return node;
}

static void release(struct octree_node *node);

static void node_free(struct octree_node *node)
{
    for (int i = 0; i < 8; i++)
        release(node->children[i]);
    free(node->chunk);
    free(node);
}

static void release(struct octree_node *node)
{
    if (!node)
        return;
    for (unsigned count = atomic_load(&node->references); count > 1;)
        if (atomic_compare_exchange_weak(&node->references, &count, count - 1))
            return;
    pthread_mutex_lock(&shared_lock);
    bool is_last = atomic_fetch_sub(&node->references, 1) == 1;
    if (is_last && map_get(&shared_nodes, node->hash) == node)
        map_remove(&shared_nodes, node->hash);
    if (!shared_nodes.count)
        map_free(&shared_nodes);
    pthread_mutex_unlock(&shared_lock);
    if (is_last)
        node_free(node);
}

static bool are_equal(const struct octree_node *a, const struct octree_node *b)
{
    if (a->level != b->level || a->level)
        return a->level == b->level && memcmp(a->children, b->children, sizeof a->children) == 0;
    return a->chunk->run_count == b->chunk->run_count &&
           memcmp(a->chunk->runs, b->chunk->runs, a->chunk->run_count * sizeof *a->chunk->runs) == 0;
}

/* Takes a new node over, and returns it or its equal, held once. Saves are written from these nodes, so a hash alone is
 * not trusted: two that differ under one hash are both kept. */
static struct octree_node *share(struct octree_node *node)
{
    atomic_init(&node->references, 1);
    pthread_mutex_lock(&shared_lock);
    struct octree_node *known = map_get(&shared_nodes, node->hash);
    if (!known)
        map_put(&shared_nodes, node->hash, node);
    known = known && are_equal(known, node) ? hold(known) : NULL;
    pthread_mutex_unlock(&shared_lock);
    if (known)
        node_free(node);
    return known ? known : node;
}

static struct octree_node *leaf_new(struct tile_chunk *chunk)
{
    struct octree_node *node = NEW(struct octree_node);
    *node = (struct octree_node){
        .hash = chunk->hashes[CHUNK_ITSELF], .chunk_count = 1, .tile_count = chunk->tile_count, .chunk = chunk};
    node->bytes = NODE_BYTES + CHUNK_HEAD_BYTES + chunk->run_count * sizeof *chunk->runs;
    node->used = tile_box_moved(chunk->used, (const int32_t[]){1, 1, 1}, -CHUNK_SIDE / 2);
    for (const struct tile_run *run = chunk->runs; run < chunk->runs + chunk->run_count; run++) {
        if (tile_is_composite(run->tile))
            node->composite_buckets |= (uint64_t)1 << run->tile.shape % COMPOSITE_BUCKETS;
        if (run->tile.shape != WC_TILE_CUBE)
            continue;
        struct tile_box box = tile_run_box(*run);
        node->cube_count += tile_box_volume(&box);
        node->cube_materials[run->tile.material / 64] |= (uint64_t)1 << run->tile.material % 64;
    }
    return share(node);
}

static void add_child(struct octree_node *node, unsigned index, const struct octree_node *child)
{
    for (int k = 0; k < 3; k++) {
        int32_t shift = (index >> k & 1 ? 1 : -1) * (CHUNK_SIDE / 2 << child->level);
        if (!node->chunk_count || child->used.low[k] + shift < node->used.low[k])
            node->used.low[k] = child->used.low[k] + shift;
        if (!node->chunk_count || child->used.high[k] + shift > node->used.high[k])
            node->used.high[k] = child->used.high[k] + shift;
    }
    bool is_repeated = false;
    for (unsigned i = 0; i < index; i++)
        is_repeated |= node->children[i] && node->children[i]->hash == child->hash;
    node->bytes += is_repeated ? 0 : child->bytes;
    node->hash = hash_number(node->hash + index, child->hash);
    node->chunk_count += child->chunk_count;
    node->tile_count += child->tile_count;
    node->cube_count += child->cube_count;
    node->composite_buckets |= child->composite_buckets;
    for (size_t i = 0; i < COUNT_OF(node->cube_materials); i++)
        node->cube_materials[i] |= child->cube_materials[i];
}

/* What `old` is with the leaf in its place, or NULL where nothing is left. Takes the leaf over. Either may be NULL. */
static struct octree_node *with_leaf(const struct octree_node *old, unsigned level, uint64_t number,
                                     struct octree_node *leaf)
{
    if (level == 0)
        return leaf;
    struct octree_node *node = NEW(struct octree_node);
    node->hash = node->level = (uint8_t)level;
    node->bytes = NODE_BYTES;
    for (unsigned i = 0; i < 8; i++) {
        struct octree_node *child = old ? old->children[i] : NULL;
        node->children[i] = i == child_index(number, level) ? with_leaf(child, level - 1, number, leaf) : hold(child);
        if (node->children[i])
            add_child(node, i, node->children[i]);
    }
    if (node->chunk_count)
        return share(node);
    free(node);
    return NULL;
}

struct octree octree_copy(const struct octree *tree)
{
    return (struct octree){hold(tree->root)};
}

void octree_set(struct octree *tree, uint64_t number, struct tile_chunk *chunk)
{
    assert(number >> 3 * CHUNK_NUMBER_BITS == 1);
    struct octree_node *old = tree->root;
    tree->root = with_leaf(old, OCTREE_ROOT_LEVEL, number, chunk ? leaf_new(chunk) : NULL);
    release(old);
}

void octree_free(struct octree *tree)
{
    release(tree->root);
    tree->root = NULL;
}

/* ---- Reading ---- */

const struct tile_chunk *octree_chunk(const struct octree *tree, uint64_t number)
{
    const struct octree_node *node = number >> 3 * CHUNK_NUMBER_BITS == 1 ? tree->root : NULL;
    while (node && node->level)
        node = node->children[child_index(number, node->level)];
    return node ? node->chunk : NULL;
}

void octree_read(const struct octree *tree, const struct tile_box *box, wc_tile *tiles)
{
    struct tile_box places = chunks_of_box(box);
    TILE_BOX_EACH (place, &places) {
        struct tile_box from_corner = tile_box_moved(*box, place, -CHUNK_SIDE);
        chunk_unpack(octree_chunk(tree, chunk_number_of(place)), &from_corner, tiles);
    }
}

struct placed_node {
    const struct octree_node *node;
    struct octree_place place;
};

typedef VECTOR(struct placed_node) placed_nodes;

struct chunk_search {
    const struct tile_box *box;
    uint64_t after;
    size_t most;
    chunk_numbers found;
};

static int by_number(const void *left, const void *right)
{
    const struct placed_node *a = left, *b = right;
    return COMPARE(a->place.number, b->place.number);
}

static bool may_have(const struct chunk_search *search, struct placed_node placed)
{
    uint64_t last = placed.place.number;
    for (int k = 0; k < 3; k++)
        last |= (((uint64_t)1 << placed.place.level) - 1) << bit_of_axis(k, 0);
    struct tile_box used = octree_used(placed.node, placed.place);
    used = search->box ? tile_box_overlap(used, search->box) : used;
    return last > search->after && tile_box_volume(&used);
}

/* Numbers go by x first, and the tree by all three axes at once. So this halves a slab of nodes that span the same x
 * until it is one chunk thick, and sorts only that. It uses the slab up. */
static void list_slab(struct chunk_search *search, placed_nodes *slab, unsigned level)
{
    if (level == 0) {
        VECTOR_SORT(slab, by_number);
        for (size_t i = 0; i < slab->count && search->found.count < search->most; i++)
            VECTOR_PUSH(&search->found, slab->items[i].place.number);
    }
    for (unsigned half = 0; level && slab->count && half < 2 && search->found.count < search->most; half++) {
        placed_nodes thinner = {0};
        VECTOR_EACH (parent, slab) {
            for (unsigned i = half; i < 8; i += 2) {
                struct placed_node child = {parent->node->children[i], octree_child_place(parent->place, i)};
                if (child.node && may_have(search, child))
                    VECTOR_PUSH(&thinner, child);
            }
        }
        list_slab(search, &thinner, level - 1);
    }
    VECTOR_FREE(slab);
}

chunk_numbers octree_list(const struct octree *tree, const struct tile_box *box, uint64_t after, size_t most)
{
    struct chunk_search search = {box, after, most, {0}};
    placed_nodes all = {0};
    if (tree->root)
        VECTOR_PUSH(&all, (struct placed_node){tree->root, octree_root_place()});
    list_slab(&search, &all, OCTREE_ROOT_LEVEL);
    return search.found;
}

/* ---- Neighbours ---- */

void octree_cursor_start(struct octree_cursor *cursor, const struct octree *tree)
{
    cursor->place = octree_root_place();
    for (int i = 0; i < CHUNK_AROUND; i++)
        cursor->around[OCTREE_ROOT_LEVEL][i] = i == CHUNK_ITSELF ? tree->root : NULL;
}

/* A child's neighbours are children of its parent's neighbours. */
static void step_down(const struct octree_node *const *parents, unsigned index, const struct octree_node **around)
{
    for (unsigned i = 0; i < CHUNK_AROUND; i++) {
        /* Counted in children, from the least corner of the parent's neighbourhood. */
        unsigned x = 1 + (index & 1) + i % 3, y = 1 + (index >> 1 & 1) + i / 3 % 3, z = 1 + (index >> 2) + i / 9;
        const struct octree_node *parent = parents[x / 2 + y / 2 * 3 + z / 2 * 9];
        around[i] = parent ? parent->children[x % 2 + y % 2 * 2 + z % 2 * 4] : NULL;
    }
}

const struct octree_node *const *octree_cursor_nodes(struct octree_cursor *cursor, struct octree_place place)
{
    uint64_t differs = cursor->place.number ^ place.number;
    differs = (differs | differs >> CHUNK_NUMBER_BITS | differs >> 2 * CHUNK_NUMBER_BITS) % (1 << CHUNK_NUMBER_BITS);
    unsigned level = cursor->place.level;
    while (differs >> level)
        level++;
    if (level > place.level)
        cursor->place = place;
    for (; level > place.level; level--)
        step_down(cursor->around[level], child_index(place.number, level), cursor->around[level - 1]);
    return cursor->around[place.level];
}

void octree_cursor_chunks(struct octree_cursor *cursor, uint64_t number, const struct tile_chunk *around[CHUNK_AROUND])
{
    const struct octree_node *const *nodes = octree_cursor_nodes(cursor, (struct octree_place){number, 0});
    for (int i = 0; i < CHUNK_AROUND; i++) {
        bool is_corner = i % 3 != 1 && i / 3 % 3 != 1 && i / 9 != 1;
        around[i] = nodes[i] && !is_corner ? nodes[i]->chunk : NULL;
    }
}

void octree_around(const struct octree *tree, uint64_t number, const struct tile_chunk *around[CHUNK_AROUND])
{
    struct octree_cursor cursor;
    octree_cursor_start(&cursor, tree);
    octree_cursor_chunks(&cursor, number, around);
}

uint64_t hash_around(const struct tile_chunk *const around[CHUNK_AROUND])
{
    uint64_t hash = 0;
    for (int i = 0; i < CHUNK_AROUND; i++)
        hash = hash_number(hash, around[i] ? around[i]->hashes[CHUNK_AROUND - 1 - i] : 0);
    return hash;
}

/* ---- Solid parts ---- */

struct material_survey {
    unsigned count;
    uint8_t any;
    bool has_clear;
};

static struct material_survey survey_materials(const uint64_t bits[TILE_MATERIALS / 64],
                                               const struct tile_palette *palette)
{
    struct material_survey survey = {0};
    for (int word = 0; word < TILE_MATERIALS / 64; word++) {
        for (uint64_t left = bits[word]; left; left &= left - 1) {
            survey.count++;
            survey.any = (uint8_t)(64 * word + __builtin_ctzll(left));
            survey.has_clear |= palette->is_clear[survey.any];
        }
    }
    return survey;
}

bool octree_is_solid_box(const struct octree_node *node, const struct tile_palette *palette, uint8_t *material)
{
    if (node->cube_count != tile_box_volume(&node->used))
        return false;
    struct material_survey survey = survey_materials(node->cube_materials, palette);
    *material = survey.any;
    return survey.count == 1 && !survey.has_clear;
}

bool octree_is_buried(const struct octree_node *const around[CHUNK_AROUND], const struct tile_palette *palette)
{
    static const int steps[] = {0, -1, 1, -3, 3, -9, 9};
    uint64_t materials[TILE_MATERIALS / 64] = {0};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const struct octree_node *node = around[CHUNK_ITSELF + steps[i]];
        if (!node || node->cube_count / CHUNK_TILES != (uint64_t)1 << 3 * node->level)
            return false;
        for (size_t word = 0; word < COUNT_OF(materials); word++)
            materials[word] |= node->cube_materials[word];
    }
    struct material_survey survey = survey_materials(materials, palette);
    return survey.count == 1 || !survey.has_clear;
}
