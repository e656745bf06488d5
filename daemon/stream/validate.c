/* The stream's invariants, as they stand at the end of a pass:
 *
 * - The runs of blocks, frames and their shared parts are all that the arena has handed out, and never overlap.
 * - The sums that the budget is checked against are those of the resident blocks.
 * - Each reference count equals the number of its holders, and each want comes from the grant or a wanted parent.
 * - Every block that a frame names is in the arena, with its contents, and so are the blocks that it needs.
 * - A slot is busy exactly while it has a frame.
 * - The scheduler's queue holds only what was granted or is being probed, and what that needs. */
#include "stream/state.h"

typedef VECTOR(struct arena_run) run_list;
typedef VECTOR(struct block *) record_list;

static void add_run(run_list *runs, struct arena_run run)
{
    if (run.bytes)
        VECTOR_PUSH(runs, run);
}

/* Those in the slots, and then the latest if the client has released it. Returns their number. */
static size_t frames_of(const struct outbox *outbox, const struct published *frames[FRAME_SLOTS + 1])
{
    size_t count = 0;
    bool has_latest = !outbox->latest;
    for (int slot = 0; slot < FRAME_SLOTS; slot++) {
        const struct published *frame = outbox->slots[slot];
        assert((frame != NULL) == (outbox->mailbox.busy >> slot & 1));
        if (!frame)
            continue;
        assert(frame->references == 1u + (frame == outbox->latest));
        has_latest |= frame == outbox->latest;
        frames[count++] = frame;
    }
    if (!has_latest) {
        assert(outbox->latest->references == 1);
        frames[count++] = outbox->latest;
    }
    return count;
}

/* Of frame `at`. Its run is listed for the first frame that shares it. */
static void validate_part(const struct frame_part *part, const struct published **frames, size_t count, size_t at,
                          run_list *runs)
{
    unsigned before = 0, all = 0;
    for (size_t i = 0; part && i < count; i++) {
        bool shares = frames[i]->scene == part || frames[i]->images == part;
        all += shares;
        before += shares && i < at;
    }
    assert(!part || part->references == all);
    if (part && !before)
        add_run(runs, part->run);
}

static void validate_outbox(const struct outbox *outbox, run_list *runs)
{
    const struct published *frames[FRAME_SLOTS + 1];
    size_t count = frames_of(outbox, frames);
    uint64_t offered = outbox->mailbox.offered;
    assert(!offered || outbox->resets ||
           (outbox->slots[offered % FRAME_SLOTS] == outbox->latest &&
            outbox->latest->run.offset == offered - offered % FRAME_SLOTS));
    for (size_t i = 0; i < count; i++) {
        add_run(runs, frames[i]->run);
        validate_part(frames[i]->scene, frames, count, i, runs);
        validate_part(frames[i]->images, frames, count, i, runs);
        VECTOR_EACH (block, &frames[i]->blocks)
            assert((*block)->presence != BLOCK_ABSENT);
    }
}

static record_list all_records(const struct blocks *blocks)
{
    record_list records = {0};
    LIST_EACH (table, &blocks->tables, struct block_table, link)
        MAP_EACH (slot, &table->records)
            for (struct block *block = slot->pointer; block; block = block->same_hash)
                VECTOR_PUSH(&records, block);
    assert(records.count == blocks->count);
    return records;
}

static void validate_charges(const struct blocks *blocks, const record_list *records, run_list *runs)
{
    uint64_t all_bytes = 0, detail_bytes = 0, wanted_bytes = 0;
    size_t resident = 0;
    VECTOR_EACH (each, records) {
        const struct block *block = *each;
        if (!block_is_resident(block)) {
            assert(block->presence == BLOCK_ABSENT && !block->run.bytes && !block->references);
            continue;
        }
        assert(block->planned && block->run.bytes == block->bytes);
        VECTOR_EACH (need, &block->needs)
            assert(need->block->presence == BLOCK_WHOLE);
        resident++;
        add_run(runs, block->run);
        all_bytes += block->run.bytes;
        detail_bytes += block->is_detail ? block->run.bytes : 0;
        wanted_bytes += block_is_wanted(block) ? block->run.bytes : 0;
    }
    assert(all_bytes == blocks->all_bytes && detail_bytes == blocks->detail_bytes &&
           wanted_bytes == blocks->wanted_bytes);
    LIST_EACH (block, &blocks->wanted, struct block, link) {
        assert(block_is_wanted(block));
        resident--;
    }
    for (size_t is_detail = 0; is_detail < COUNT_OF(blocks->unwanted); is_detail++) {
        LIST_EACH (block, &blocks->unwanted[is_detail], struct block, link) {
            assert(!block_is_wanted(block) && block->is_detail == is_detail);
            resident--;
        }
    }
    assert(resident == 0);
}

/* Adds `step` to each count for each of its holders. */
static void count_holders(struct stream *stream, const record_list *records, uint32_t step)
{
    VECTOR_EACH (view, &stream->views) {
        const struct published *frames[FRAME_SLOTS + 1];
        for (size_t i = frames_of(&(*view)->outbox, frames); i-- > 0;)
            VECTOR_EACH (block, &frames[i]->blocks)
                (*block)->references += step;
    }
    VECTOR_EACH (block, &stream->ledger.committed)
        (*block)->wants += step;
    LIST_EACH (block, &stream->blocks.wanted, struct block, link)
        VECTOR_EACH (need, &block->needs)
            need->block->wants += step;
    VECTOR_EACH (block, records) {
        VECTOR_EACH (need, &(*block)->needs) {
            need->block->parents += step;
            need->block->references += block_is_resident(*block) ? step : 0;
        }
    }
}

/* Takes every holder off, which must leave nothing, and puts them back. */
static void validate_counts(struct stream *stream, const record_list *records)
{
    count_holders(stream, records, UINT32_MAX);
    VECTOR_EACH (block, records)
        assert(!(*block)->references && !(*block)->wants && !(*block)->parents);
    count_holders(stream, records, 1);
}

static void mark_with_needs(struct block *block, uint64_t stamp)
{
    if (block->stamp == stamp)
        return;
    block->stamp = stamp;
    VECTOR_EACH (need, &block->needs)
        mark_with_needs(need->block, stamp);
}

static void validate_queue(struct stream *stream)
{
    uint64_t stamp = ++stream->blocks.last_stamp;
    VECTOR_EACH (view, &stream->views) {
        VECTOR_EACH (claim, &(*view)->selection.claims) {
            assert(claim->block->table->world == (*view)->world);
            if (claim->verdict == GRANTED)
                mark_with_needs(claim->block, stamp);
        }
        VECTOR_EACH (probe, &(*view)->probes)
            mark_with_needs((*probe)->block, stamp);
    }
    if (stream->is_pass_partial)
        VECTOR_EACH (block, &stream->ledger.committed)
            mark_with_needs(*block, stamp);
    scheduler_validate(&stream->scheduler, stamp);
}

void stream_validate(struct stream *stream)
{
    /* Such a frame is in no slot yet, and may have outlived its view. */
    if (stream->deliveries.count)
        return;
    run_list runs = {0};
    record_list records = all_records(&stream->blocks);
    VECTOR_EACH (view, &stream->views)
        validate_outbox(&(*view)->outbox, &runs);
    validate_charges(&stream->blocks, &records, &runs);
    validate_counts(stream, &records);
    validate_queue(stream);
    arena_validate(stream->blocks.arena, runs.items, runs.count);
    VECTOR_FREE(&records);
    VECTOR_FREE(&runs);
}
