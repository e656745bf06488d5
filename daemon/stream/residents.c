/* Where a world's views are, and which of its cells are in memory. */
#include "stream/state.h"

static void add_cells_of_view(const struct view *view, struct residents *residents)
{
    VECTOR_EACH (entry, &view->selection.entries) {
        if (entry_is_passed_over(entry) || entry->layer == LAYER_IMAGES)
            continue;
        const struct block *block = view->selection.claims.items[entry->first_claim].block;
        if (block->presence == BLOCK_WHOLE && !block->table->source->ops->locate)
            VECTOR_PUSH(&residents->boxes, entry->cell.box);
    }
}

static void add_located(const struct stream_world *world, const struct list *blocks, struct residents *residents)
{
    LIST_EACH (block, blocks, struct block, link) {
        struct source *source = block->table->source;
        struct box box;
        if (block->table->world == world && source->ops->locate && source->ops->locate(source, block->key, &box))
            VECTOR_PUSH(&residents->boxes, box);
    }
}

struct residents stream_world_residents(struct stream_world *world)
{
    struct residents residents = {0};
    VECTOR_EACH (view, &world->stream->views) {
        if ((*view)->world != world || (*view)->request.asset_kind)
            continue;
        VECTOR_EACH (focus, &(*view)->foci)
            VECTOR_PUSH(&residents.foci, *focus);
        if (view_is_current(*view))
            add_cells_of_view(*view, &residents);
    }
    add_located(world, &world->stream->blocks.wanted, &residents);
    add_located(world, &world->stream->blocks.unwanted[false], &residents);
    add_located(world, &world->stream->blocks.unwanted[true], &residents);
    return residents;
}

struct residents stream_world_clients(struct stream_world *world)
{
    struct residents residents = {0};
    VECTOR_EACH (view, &world->stream->views)
        if ((*view)->world == world && (*view)->owner->rank == 0)
            VECTOR_EACH (focus, &(*view)->foci)
                VECTOR_PUSH(&residents.foci, *focus);
    return residents;
}
