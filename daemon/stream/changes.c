#include "stream/changes.h"

#include "base/hash.h"

size_t changes_at_most(const struct block *block)
{
    return 4 * block->contents.draws.count + 2 * block->contents.images.count + block->contents.shapes.count;
}

/* Each level of an image is counted as a thing of its own, so that changes of level cancel out as all others do. */
static uint64_t key_of(const wc_change *change)
{
    return change->kind == WC_ID_IMAGE_LEVEL ? hash_number(change->id, change->level) : change->id;
}

static void count_change(struct changes *changes, struct map *ids, bool comes, wc_change change)
{
    uint64_t key = key_of(&change);
    uintptr_t uses = map_get_number(ids, key);
    if (comes && uses == 0)
        VECTOR_PUSH(&changes->came, change);
    if (comes || uses > 1) {
        map_put_number(ids, key, comes ? uses + 1 : uses - 1);
    } else {
        VECTOR_PUSH(&changes->went, change);
        map_remove(ids, key);
    }
}

static void count_id(struct changes *changes, struct map *ids, bool comes, uint32_t kind, wc_id id)
{
    if (id)
        count_change(changes, ids, comes, (wc_change){.id = id, .kind = kind});
}

static void count_block(struct changes *changes, struct map *ids, const struct block *block, bool comes)
{
    VECTOR_EACH (draw, &block->contents.draws) {
        count_id(changes, ids, comes, WC_ID_DRAW, draw->id);
        count_id(changes, ids, comes, WC_ID_MESH, draw->mesh_id);
        count_id(changes, ids, comes, WC_ID_INSTANCES, draw->instances_id);
        count_id(changes, ids, comes, WC_ID_MATERIAL, draw->material_id);
    }
    VECTOR_EACH (image, &block->contents.images) {
        count_id(changes, ids, comes, WC_ID_IMAGE, image->id);
        count_change(changes, ids, comes, (wc_change){image->id, WC_ID_IMAGE_LEVEL, image->level});
    }
    VECTOR_EACH (shape, &block->contents.shapes)
        count_id(changes, ids, comes, WC_ID_SHAPE, shape->id);
}

void changes_add_block(struct changes *changes, struct map *ids, const struct block *block)
{
    count_block(changes, ids, block, true);
}

void changes_remove_block(struct changes *changes, struct map *ids, const struct block *block)
{
    count_block(changes, ids, block, false);
}

/* An id that is listed twice came and went, in either order, and so has not changed. */
static size_t keep_single(wc_change *items, size_t count, const struct map *listings)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (map_get_number(listings, key_of(&items[i])) == 1)
            items[kept++] = items[i];
    return kept;
}

void changes_append(struct changes *changes, const struct changes *next)
{
    if (next->is_reset) {
        changes->is_reset = true;
        changes->came.count = changes->went.count = changes->portions.count = 0;
    }
    if (changes->is_reset || !(next->came.count || next->went.count))
        return;
    VECTOR_EACH (change, &next->came)
        VECTOR_PUSH(&changes->came, *change);
    VECTOR_EACH (change, &next->went)
        VECTOR_PUSH(&changes->went, *change);
    struct map listings = {0};
    VECTOR_EACH (change, &changes->came)
        map_put_number(&listings, key_of(change), map_get_number(&listings, key_of(change)) + 1);
    VECTOR_EACH (change, &changes->went)
        map_put_number(&listings, key_of(change), map_get_number(&listings, key_of(change)) + 1);
    changes->came.count = keep_single(changes->came.items, changes->came.count, &listings);
    changes->went.count = keep_single(changes->went.items, changes->went.count, &listings);
    map_free(&listings);
}

/* The level that an image comes with follows it in the list, and is no news. */
size_t changes_came(const struct changes *changes, wc_change *out)
{
    size_t count = 0;
    VECTOR_EACH (change, &changes->came)
        if (change->kind != WC_ID_IMAGE_LEVEL || !count || out[count - 1].id != change->id)
            out[count++] = *change;
    return count;
}

size_t changes_went(const struct changes *changes, wc_change *out)
{
    size_t count = 0;
    VECTOR_EACH (change, &changes->went)
        if (change->kind != WC_ID_IMAGE_LEVEL)
            out[count++] = *change;
    return count;
}

size_t changes_growth(const struct changes *changes, const wc_draw *draws, size_t draw_count, wc_growth *growth)
{
    struct map before = {0};
    VECTOR_EACH (portion, &changes->portions)
        map_put(&before, portion->mesh_id, portion);
    size_t count = 0;
    for (const wc_draw *draw = draws; draw < draws + draw_count && before.count; draw++) {
        const struct mesh_portion *had = map_get(&before, draw->mesh_id);
        if (!had || (draw->vertex_count <= had->vertex_count && draw->index_count <= had->index_count))
            continue;
        growth[count++] = (wc_growth){draw->mesh_id, had->vertex_count, draw->vertex_count - had->vertex_count,
                                      had->index_count, draw->index_count - had->index_count};
        map_remove(&before, draw->mesh_id);
    }
    map_free(&before);
    return count;
}

void changes_free(struct changes *changes)
{
    VECTOR_FREE(&changes->came);
    VECTOR_FREE(&changes->went);
    VECTOR_FREE(&changes->portions);
}
