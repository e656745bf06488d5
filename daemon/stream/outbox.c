/* Publishing a frame finds its memory, counts which ids came and went, copies its blocks' lists, builds its scene and
 * hands it over. For most frames all that is done at once. A large one has its scene built on a worker, and is counted
 * and copied a part in each turn of the loop, so that other clients need not wait for it. */
#include "stream/outbox.h"

#include "base/clock.h"
#include "base/hash.h"
#include "stream/frame_writer.h"

/* Workers yield to the loop, so it must not be busy all the time. */
#define STEP_GAP_NS (NS_PER_MS / 2)

enum {
    /* A step takes a few milliseconds. Its effort is counted in items copied. */
    STEP_EFFORT = 1 << 16,
    EFFORT_PER_BLOCK = 2,
    EFFORT_PER_CHANGE = 6,
};

typedef VECTOR(const struct block *) block_list;

/* A frame on its way to the client. */
struct delivery {
    struct outbox *outbox; /* NULL once that is freed */
    struct blocks *blocks;
    struct deliveries *deliveries;
    struct published *frame, *last; /* with a reference each. The second holds the blocks that went */
    int slot;
    struct frame_writer writer;
    struct changes step;

    /* Gone through in this order. */
    block_list came, went;
    VECTOR(struct shown) shown;
    size_t done;
    struct timer timer;

    /* Of a large scene. */
    struct job job;
    struct allotment scene;
    struct scene_entry *entries;
    size_t entry_count;
    bool is_on_worker, lacks_pages;
};

/* For going through them in order. */
static struct block *frame_block(const struct published *frame, size_t i)
{
    if (i + PREFETCH_AHEAD < frame->blocks.count)
        __builtin_prefetch(&frame->blocks.items[i + PREFETCH_AHEAD]->stamp);
    return frame->blocks.items[i];
}

static void part_drop(struct arena *arena, struct frame_part *part)
{
    if (!part || --part->references)
        return;
    arena_release(arena, part->run);
    free(part);
}

static void frame_drop(struct arena *arena, struct published *frame)
{
    if (!frame || --frame->references)
        return;
    for (size_t i = 0; i < frame->blocks.count; i++)
        frame_block(frame, i)->references--;
    part_drop(arena, frame->scene);
    part_drop(arena, frame->images);
    arena_release(arena, frame->run);
    VECTOR_FREE(&frame->blocks);
    free(frame);
}

static void slot_drop(struct outbox *outbox, int slot)
{
    frame_drop(outbox->blocks->arena, outbox->slots[slot]);
    outbox->slots[slot] = NULL;
}

bool outbox_collect(struct outbox *outbox)
{
    uint32_t released = mailbox_collect(&outbox->mailbox);
    for (int slot = 0; released >> slot; slot++)
        if (released >> slot & 1)
            slot_drop(outbox, slot);
    return released != 0;
}

static void delivery_free(struct delivery *delivery)
{
    delivery->deliveries->count--;
    if (delivery->outbox)
        delivery->outbox->delivery = NULL;
    timer_stop(&delivery->timer);
    frame_drop(delivery->blocks->arena, delivery->frame);
    frame_drop(delivery->blocks->arena, delivery->last);
    changes_free(&delivery->step);
    VECTOR_FREE(&delivery->came);
    VECTOR_FREE(&delivery->went);
    VECTOR_FREE(&delivery->shown);
    free(delivery->entries);
    free(delivery);
}

void outbox_free(struct outbox *outbox)
{
    if (outbox->delivery && outbox->delivery->is_on_worker)
        outbox->delivery->outbox = NULL;
    else if (outbox->delivery)
        delivery_free(outbox->delivery);
    for (int slot = 0; slot < FRAME_SLOTS; slot++)
        slot_drop(outbox, slot);
    frame_drop(outbox->blocks->arena, outbox->latest);
    map_free(&outbox->ids);
    map_free(&outbox->uses);
    VECTOR_FREE(&outbox->portions);
    changes_free(&outbox->unseen);
}

/* `last` again if it has the signature, or else a new part to be written. NULL when there is no room. With
 * `unprepared`, a new part's pages are left for the caller to prepare and settle. */
static struct frame_part *part_hold(struct outbox *outbox, struct frame_part *last, uint64_t signature, uint64_t bytes,
                                    struct allotment *unprepared)
{
    if (last && last->signature == signature) {
        last->references++;
        return last;
    }
    struct arena_run run = unprepared ? blocks_allot_unprepared(outbox->blocks, bytes, unprepared)
                                      : blocks_allot_for_frame(outbox->blocks, bytes);
    if (!run.bytes)
        return NULL;
    struct frame_part *part = NEW(struct frame_part);
    *part = (struct frame_part){run, signature, 1};
    return part;
}

/* A large scene is only allotted, in `scene`. */
static bool hold_parts(struct outbox *outbox, const struct frame_draft *draft, bool has_scene, struct published *frame,
                       struct allotment *scene)
{
    const struct arena *arena = outbox->blocks->arena;
    struct published last = outbox->latest ? *outbox->latest : (struct published){0};
    uint64_t cell_bvh_bytes = has_scene ? scene_bytes(draft->scene.count) : 0;
    uint64_t list_bytes = draft->image_count * sizeof(wc_image);
    struct allotment *unprepared = draft->scene.count > LARGE_ENTRIES ? scene : NULL;
    if (list_bytes && !(frame->images = part_hold(outbox, last.images, draft->images_signature, list_bytes, NULL)))
        return false;
    if (cell_bvh_bytes &&
        !(frame->scene = part_hold(outbox, last.scene, draft->scene_signature, cell_bvh_bytes, unprepared)))
        return false;
    if (frame->scene && frame->scene != last.scene && !unprepared)
        scene_build(arena->bytes + frame->scene->run.offset, draft->scene.items, draft->scene.count, arena->bytes);
    if (frame->images && frame->images != last.images)
        frame_write_images((void *)(arena->bytes + frame->images->run.offset), draft);
    return true;
}

static void count_use(struct outbox *outbox, const struct block *block, bool comes)
{
    uintptr_t before = map_get_number(&outbox->uses, (uintptr_t)block);
    uintptr_t after = comes ? before + 1 : before - 1;
    if (after)
        map_put_number(&outbox->uses, (uintptr_t)block, after);
    else
        map_remove(&outbox->uses, (uintptr_t)block);
    if (before && after)
        return;
    outbox->used_bytes += comes ? block->run.bytes : -block->run.bytes;
    VECTOR_EACH (need, &block->needs)
        count_use(outbox, need->block, comes);
}

/* The blocks that `frame` has and `other` has not. */
static block_list blocks_beyond(struct blocks *blocks, const struct published *frame, const struct published *other)
{
    block_list list = {0};
    uint64_t stamp = ++blocks->last_stamp;
    for (size_t i = 0; other && i < other->blocks.count; i++)
        frame_block(other, i)->stamp = stamp;
    for (size_t i = 0; frame && i < frame->blocks.count; i++)
        if (frame_block(frame, i)->stamp != stamp)
            VECTOR_PUSH(&list, frame->blocks.items[i]);
    return list;
}

static size_t changes_in(const block_list *list)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (i + PREFETCH_AHEAD < list->count)
            contents_prefetch(list->items[i + PREFETCH_AHEAD]);
        count += changes_at_most(list->items[i]);
    }
    return count;
}

static bool find_run(struct outbox *outbox, const struct frame_draft *draft, size_t change_count,
                     struct published *frame)
{
    const struct changes *unseen = &outbox->unseen;
    change_count += outbox->mailbox.offered ? unseen->came.count + unseen->went.count : 0;
    size_t most_growth = max_u64(unseen->portions.count, outbox->portions.count);
    outbox->frame_bytes = arena_round(outbox->blocks->arena, frame_bytes(draft, change_count, most_growth));
    frame->run = blocks_allot_for_frame(outbox->blocks, outbox->frame_bytes);
    return frame->run.bytes != 0;
}

/* Frames that a client keeps take memory too. Where they are large, they must leave a newcomer some of the reserve. */
static bool may_keep_another(const struct outbox *outbox)
{
    uint64_t bytes = outbox->frame_bytes + outbox->shared_bytes, spare_bytes = outbox->blocks->last_reserve_bytes / 2;
    unsigned count = 1 + (unsigned)__builtin_popcount(outbox->mailbox.busy);
    return count * bytes < spare_bytes / 2 || blocks_have_room(outbox->blocks, bytes + spare_bytes);
}

/* False when there is no room for all of it. */
static bool find_memory(struct delivery *delivery, const struct frame_draft *draft, bool has_scene)
{
    struct outbox *outbox = delivery->outbox;
    const struct arena *arena = outbox->blocks->arena;
    outbox->shared_bytes = arena_round(arena, has_scene ? scene_bytes(draft->scene.count) : 0) +
                           arena_round(arena, draft->image_count * sizeof(wc_image));
    size_t change_count = outbox->latest ? changes_in(&delivery->came) + changes_in(&delivery->went) : 0;
    return may_keep_another(outbox) && find_run(outbox, draft, change_count, delivery->frame) &&
           hold_parts(outbox, draft, has_scene, delivery->frame, &delivery->scene);
}

static void note_portions(struct outbox *outbox, const struct frame_draft *draft)
{
    outbox->portions.count = 0;
    if (!draft->has_growing)
        return;
    VECTOR_EACH (shown, &draft->shown)
        if (shown->block->presence == BLOCK_GROWING)
            VECTOR_EACH (draw, &shown->block->contents.draws)
                VECTOR_PUSH(&outbox->portions,
                            (struct mesh_portion){draw->mesh_id, draw->vertex_count, draw->index_count});
}

/* Moves the view's ids on to the frame, and copies its blocks' lists. True once that is finished. */
static bool fill_frame(struct delivery *delivery, uint64_t effort)
{
    struct outbox *outbox = delivery->outbox;
    size_t came_end = delivery->came.count, went_end = came_end + delivery->went.count;
    for (; delivery->done < went_end && effort; delivery->done++) {
        bool comes = delivery->done < came_end;
        const struct block *block =
            comes ? delivery->came.items[delivery->done] : delivery->went.items[delivery->done - came_end];
        (comes ? changes_add_block : changes_remove_block)(&delivery->step, &outbox->ids, block);
        count_use(outbox, block, comes);
        effort = less_or_zero(effort, EFFORT_PER_CHANGE * (1 + changes_at_most(block)));
    }
    for (; delivery->done < went_end + delivery->shown.count && effort; delivery->done++) {
        const struct shown *shown = &delivery->shown.items[delivery->done - went_end];
        effort = less_or_zero(effort, EFFORT_PER_BLOCK + frame_write_block(&delivery->writer, shown));
    }
    return delivery->done == went_end + delivery->shown.count;
}

/* The changes count from the frame that the client last took, which is known only once the swap has been tried. */
static void hand_over(struct delivery *delivery)
{
    struct outbox *outbox = delivery->outbox;
    struct frame_writer *writer = &delivery->writer;
    struct changes *step = &delivery->step;
    frame_write_end(writer);
    if (step->is_reset)
        step->came.count = step->went.count = step->portions.count = 0;
    if (delivery->last)
        delivery->last->superseded_ns = clock_now_ns();
    int slot = delivery->slot, replaced = -1;
    outbox->slots[slot] = delivery->frame;
    delivery->frame = NULL;
    if (outbox->mailbox.offered) {
        changes_append(&outbox->unseen, step);
        frame_write_changes(writer, &outbox->unseen);
        replaced = mailbox_replace(&outbox->mailbox, writer->ref, slot);
    }
    if (replaced >= 0) {
        slot_drop(outbox, replaced);
        return;
    }
    frame_write_changes(writer, step);
    mailbox_post(&outbox->mailbox, writer->ref, slot);
    changes_free(&outbox->unseen);
    outbox->unseen = *step;
    *step = (struct changes){0};
}

static void go_on(struct timer *timer)
{
    struct delivery *delivery = CONTAINER_OF(timer, struct delivery, timer);
    struct outbox *outbox = delivery->outbox;
    if (!fill_frame(delivery, STEP_EFFORT)) {
        timer_start(outbox->deliveries->loop, timer, STEP_GAP_NS);
        return;
    }
    bool is_handed_over = !delivery->lacks_pages;
    if (is_handed_over)
        hand_over(delivery);
    /* Otherwise the next frame's changes would count from one that the client has never seen. */
    outbox->resets |= !is_handed_over;
    delivery_free(delivery);
    outbox->deliveries->ended(outbox, is_handed_over);
}

/* On a worker. The frame holds the blocks that the scene is built over. */
static void build_scene(struct job *job)
{
    struct delivery *delivery = CONTAINER_OF(job, struct delivery, job);
    const struct arena *arena = delivery->blocks->arena;
    delivery->lacks_pages = !arena_prepare(arena, &delivery->scene);
    if (!delivery->lacks_pages)
        scene_build(arena->bytes + delivery->scene.run.offset, delivery->entries, delivery->entry_count, arena->bytes);
}

static void scene_built(struct job *job)
{
    struct delivery *delivery = CONTAINER_OF(job, struct delivery, job);
    struct published *frame = delivery->frame;
    delivery->is_on_worker = false;
    arena_settle(delivery->blocks->arena, &delivery->scene);
    if (delivery->lacks_pages) {
        part_drop(delivery->blocks->arena, frame->scene);
        frame->scene = NULL;
        frame->signature = 0;
        blocks_back_off(delivery->blocks);
    }
    if (delivery->outbox)
        go_on(&delivery->timer);
    else
        delivery_free(delivery);
}

static void start_delivery(struct delivery *delivery, const struct frame_draft *draft)
{
    bool is_large = delivery->shown.count + delivery->went.count > LARGE_ENTRIES;
    /* A block that grows may have more to copy by the next turn than the frame has room for. */
    bool is_filled = fill_frame(delivery, is_large && !draft->has_growing ? 0 : UINT64_MAX);
    if (delivery->scene.run.bytes) {
        delivery->entries = memory_copy(draft->scene.items, draft->scene.count * sizeof *delivery->entries);
        delivery->entry_count = draft->scene.count;
        delivery->is_on_worker = true;
        pool_submit(delivery->deliveries->pool, &delivery->job);
    } else if (!is_filled) {
        timer_start(delivery->deliveries->loop, &delivery->timer, STEP_GAP_NS);
    } else {
        hand_over(delivery);
        delivery_free(delivery);
    }
}

bool outbox_publish(struct outbox *outbox, const struct frame_draft *draft, struct frame_record head, bool has_scene)
{
    assert(!outbox->delivery);
    uint64_t signature = hash_number(draft->signature, draft->scene_signature + has_scene);
    signature = hash_bytes(signature, &head, offsetof(struct frame_record, scene));
    if (outbox->latest && outbox->latest->signature == signature)
        return true;
    int slot = mailbox_free_slot(&outbox->mailbox);
    if (slot < 0)
        return false;

    /* Held first, since finding memory evicts. */
    struct published *frame = NEW(struct published);
    *frame = (struct published){.references = 1, .signature = signature, .revision = head.revision};
    VECTOR_RESERVE(&frame->blocks, draft->shown.count);
    VECTOR_EACH (shown, &draft->shown)
        VECTOR_PUSH(&frame->blocks, shown->block);
    for (size_t i = 0; i < frame->blocks.count; i++)
        frame_block(frame, i)->references++;
    struct delivery *delivery = outbox->delivery = NEW(struct delivery);
    *delivery = (struct delivery){
        .outbox = outbox,
        .blocks = outbox->blocks,
        .deliveries = outbox->deliveries,
        .frame = frame,
        .slot = slot,
        .step.is_reset = !outbox->latest || outbox->resets,
        .timer.fire = go_on,
        .job = {.run = build_scene, .done = scene_built},
    };
    outbox->deliveries->count++;
    delivery->came = blocks_beyond(outbox->blocks, frame, outbox->latest);
    delivery->went = blocks_beyond(outbox->blocks, outbox->latest, frame);
    if (!find_memory(delivery, draft, has_scene)) {
        delivery_free(delivery);
        return false;
    }
    head.scene = frame->scene ? frame->scene->run.offset : 0;
    delivery->writer = frame_write_start(outbox->blocks->arena->bytes, frame->run.offset, &head, draft,
                                         frame->images ? frame->images->run.offset : 0);
    delivery->shown.items = memory_copy(draft->shown.items, draft->shown.count * sizeof *draft->shown.items);
    delivery->shown.count = delivery->shown.capacity = draft->shown.count;
    VECTOR_EACH (portion, &outbox->portions)
        VECTOR_PUSH(&delivery->step.portions, *portion);
    note_portions(outbox, draft);
    delivery->last = outbox->latest;
    outbox->latest = frame;
    outbox->resets = false;
    frame->references++;
    start_delivery(delivery, draft);
    return true;
}
