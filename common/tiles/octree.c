#include "tiles/octree.h"

#include "base/hash.h"
#include "base/memory.h"

static void fit(struct octree_node *node)
{
    bool is_first = true;
    for (int i = 0; i < 8; i++) {
        const struct octree_node *child = node->children[i];
        for (int k = 0; child && k < 3; k++) {
            if (is_first || child->used.low[k] < node->used.low[k])
                node->used.low[k] = child->used.low[k];
            if (is_first || child->used.high[k] > node->used.high[k])
                node->used.high[k] = child->used.high[k];
        }
        is_first &= !child;
    }
    if (is_first)
        node->used = node->chunk ? node->chunk->used : (struct tile_box){0};
}

/* `side` is the node's, in tiles. Returns the node, or NULL where nothing is left of it. */
static struct octree_node *set(struct octree_node *node, uint32_t side, const struct tile_box *box, uint64_t number,
                               struct tile_chunk *chunk)
{
    node = node ? node : NEW(struct octree_node);
    if (side == CHUNK_SIDE) {
        node->number = number;
        node->chunk = chunk;
    } else {
        int which = 0;
        for (int k = 0; k < 3; k++)
            which |= ((uint32_t)(box->low[k] + WC_MAX_TILE_PLACE) & side / 2 ? 1 : 0) << k;
        node->children[which] = set(node->children[which], side / 2, box, number, chunk);
    }
    fit(node);
    if (tile_box_volume(&node->used))
        return node;
    free(node);
    return NULL;
}

void octree_set(struct octree *tree, uint64_t number, struct tile_chunk *chunk)
{
    struct tile_chunk *old = octree_chunk(tree, number);
    tree->tile_count += (uint64_t)(chunk ? chunk->tile_count : 0) - (old ? old->tile_count : 0);
    free(old);
    if (chunk)
        map_put(&tree->chunks, number, chunk);
    else
        map_remove(&tree->chunks, number);
    struct tile_chunk *around[CHUNK_AROUND];
    octree_around(tree, number, around);
    for (int i = 0; i < CHUNK_AROUND; i++)
        if (around[i])
            around[i]->known_hash_around = 0;
    struct tile_box box;
    chunk_box_of(number, &box);
    tree->root = set(tree->root, 2 * WC_MAX_TILE_PLACE, &box, number, chunk);
}

static void node_free(struct octree_node *node)
{
    if (!node)
        return;
    for (int i = 0; i < 8; i++)
        node_free(node->children[i]);
    free(node->chunk);
    free(node);
}

void octree_free(struct octree *tree)
{
    node_free(tree->root);
    map_free(&tree->chunks);
    *tree = (struct octree){0};
}

void octree_around(const struct octree *tree, uint64_t number, struct tile_chunk *around[CHUNK_AROUND])
{
    struct tile_box box;
    chunk_box_of(number, &box);
    for (int i = 0; i < CHUNK_AROUND; i++) {
        const int32_t way[3] = {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1};
        int32_t place[3];
        for (int k = 0; k < 3; k++)
            place[k] = box.low[k] / CHUNK_SIDE + way[k];
        around[i] = way[0] && way[1] && way[2] ? NULL : octree_chunk(tree, chunk_number_of(place));
    }
}

uint64_t hash_around(struct tile_chunk *const around[CHUNK_AROUND])
{
    uint64_t hash = 0;
    for (int i = 0; i < CHUNK_AROUND; i++)
        hash = hash_number(hash, around[i] ? around[i]->hashes[CHUNK_AROUND - 1 - i] : 0);
    return hash;
}
