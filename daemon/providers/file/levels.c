/* Builds a region's level, a group of regions and the file's model, which only list the blocks that they show. */
#include "providers/file/cell_ids.h"

/* Either adds up estimates, or fills a plan. */
struct need_list {
    const struct drft_file *file;
    struct drft_key key;
    struct plan *plan;
    uint64_t bytes;
};

static void list(struct need_list *listing, enum drft_block kind, uint64_t which, bool has_meshes)
{
    struct drft_key key = {.kind = kind, .attributes = has_meshes ? listing->key.attributes : 0, .which = which};
    if (listing->plan)
        drft_plan_need(listing->plan, key, true);
    else
        listing->bytes += drft_estimate(listing->file, key).bytes;
}

static void list_mesh(struct need_list *listing, uint32_t ordinal)
{
    bool is_placed = listing->key.delivery == WC_DELIVERY_PLACEMENTS &&
                     listing->file->table.meshes.items[ordinal]->code == DRFT_MSHC;
    list(listing, is_placed ? DRFT_BLOCK_COPIES : DRFT_BLOCK_MESH, ordinal, true);
}

static void list_level(struct need_list *listing)
{
    const struct drft_region_head *head = &listing->file->catalog.regions[listing->key.which];
    unsigned level = listing->key.level;
    for (uint32_t i = head->starts[level]; i < head->starts[level + 1]; i++)
        list_mesh(listing, head->meshes[i]);
    if (level == 0)
        list(listing, DRFT_BLOCK_PROPS, listing->key.which, true);
    list(listing, DRFT_BLOCK_OCCLUDERS, listing->key.which, false);
}

static void list_model(struct need_list *listing)
{
    VECTOR_EACH (ordinal, &listing->file->loose_meshes)
        list_mesh(listing, *ordinal);
    if (listing->file->catalog.instances.count)
        list(listing, DRFT_BLOCK_INSTANCES, 0, true);
    if (listing->file->table.lights)
        list(listing, DRFT_BLOCK_LIGHTS, 0, false);
}

static void list_group(struct need_list *listing)
{
    for (unsigned kind = 0; kind < DRFT_PROXY_KINDS; kind++)
        if (listing->file->groups.nodes[listing->key.which].proxies[kind] != DRFT_NO_PROXY)
            list(listing, DRFT_BLOCK_PROXY, listing->key.which * DRFT_PROXY_KINDS + kind, true);
}

static void list_needs(struct need_list *listing)
{
    uint8_t kind = listing->key.kind;
    (kind == DRFT_BLOCK_LEVEL ? list_level : kind == DRFT_BLOCK_GROUP ? list_group : list_model)(listing);
}

static struct estimate estimate(const struct drft_file *file, struct drft_key key)
{
    struct need_list listing = {.file = file, .key = key};
    list_needs(&listing);
    return (struct estimate){listing.bytes, 0};
}

static bool plan(struct drft_task *task, struct plan *plan, UNUSED struct error *error)
{
    struct need_list listing = {.file = task->file, .key = task->key, .plan = plan};
    list_needs(&listing);
    return true;
}

const struct drft_builder drft_level_builder = {.task_bytes = sizeof(struct drft_task),
                                                .is_quick = true,
                                                .estimate = estimate,
                                                .plan = plan,
                                                .fill = drft_note_shown};
