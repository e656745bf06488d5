/* What others may ask about the stream: its totals, where a world's views are, which of them are late, and which of its
 * cells are in memory. */
#include "base/clock.h"
#include "stream/state.h"

enum {
    RESTS_PER_COUNT = 20
};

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

/* It takes a look at every block that is in use. Where that is slow, clients that keep asking get the last answer. */
static uint64_t held_bytes(struct stream *stream)
{
    struct blocks *blocks = &stream->blocks;
    uint64_t now_ns = clock_now_ns();
    if (now_ns < stream->next_held_ns)
        return min_u64(stream->held_bytes, blocks->arena->used_bytes);
    ledger_start(&stream->ledger, blocks, COST_KNOWN);
    LIST_EACH (block, &blocks->wanted, struct block, link)
        ledger_charge(&stream->ledger, block, false);
    VECTOR_EACH (view, &stream->views)
        for (int slot = 0; slot < FRAME_SLOTS; slot++)
            if ((*view)->outbox.slots[slot])
                VECTOR_EACH (block, &(*view)->outbox.slots[slot]->blocks)
                    ledger_charge(&stream->ledger, *block, false);
    if (stream->ledger.touched.count > LARGE_ENTRIES)
        stream->next_held_ns = now_ns + RESTS_PER_COUNT * (clock_now_ns() - now_ns);
    return stream->held_bytes = stream->ledger.all_bytes + blocks->arena->used_bytes - blocks->all_bytes;
}

/* A client that has moved has cleared `daemon_sleeps`, though its wake-up may not have been heard yet. */
static bool is_loading(const struct stream *stream)
{
    VECTOR_EACH (each, &stream->views) {
        const struct view *view = *each;
        bool is_due = view->interest_sequence && (view->has_new_interest || view->has_moved || !view_is_current(view));
        if (is_due || !atomic_load(&view->page->daemon_sleeps) || view->prospects.pending || view->outbox.delivery)
            return true;
    }
    return stream->scheduler.running || stream->scheduler.running_slow;
}

struct stream_status stream_status(struct stream *stream)
{
    struct blocks *blocks = &stream->blocks;
    bool has_releases = false;
    VECTOR_EACH (view, &stream->views)
        has_releases |= outbox_collect(&(*view)->outbox);
    /* The memory may be what a claim was denied for. */
    bool regrants = has_releases && stream->stuck_frames_cost;
    if (regrants)
        stream_pass_within(stream, 0);
    return (struct stream_status){
        .used_bytes = blocks->arena->used_bytes,
        .held_bytes = held_bytes(stream),
        .resident_bytes = arena_resident_bytes(blocks->arena),
        .blocks_built = blocks->built,
        .blocks_evicted = blocks->evicted,
        .block_hits = blocks->hits,
        .frames_published = stream->frames_published,
        .is_loading = regrants || is_loading(stream),
    };
}

size_t stream_world_late_views(const struct stream_world *world, struct late_view *late, size_t capacity)
{
    size_t count = 0;
    VECTOR_EACH (each, &world->stream->views) {
        const struct view *view = *each;
        const struct report *report = &view->report;
        if (view->world != world || view->owner->rank || !(report->until_playable.cause || report->until_settled.cause))
            continue;
        if (count < capacity)
            late[count] = (struct late_view){view->owner->process,
                                             view->foci.count ? view->foci.items[0].position : NULL, report};
        count++;
    }
    return count;
}
