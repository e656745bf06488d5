#include "stream/outbox.h"

#include "base/hash.h"
#include "stream/frame_writer.h"

static void part_drop(struct outbox *outbox, struct frame_part *part)
{
    if (!part || --part->references)
        return;
    arena_release(outbox->blocks->arena, part->run);
    free(part);
}

static void frame_drop(struct outbox *outbox, struct published *frame)
{
    if (!frame || --frame->references)
        return;
    VECTOR_EACH (block, &frame->blocks)
        (*block)->references--;
    part_drop(outbox, frame->scene);
    part_drop(outbox, frame->images);
    arena_release(outbox->blocks->arena, frame->run);
    VECTOR_FREE(&frame->blocks);
    free(frame);
}

static void slot_drop(struct outbox *outbox, int slot)
{
    frame_drop(outbox, outbox->slots[slot]);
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

void outbox_free(struct outbox *outbox)
{
    for (int slot = 0; slot < FRAME_SLOTS; slot++)
        slot_drop(outbox, slot);
    frame_drop(outbox, outbox->latest);
    map_free(&outbox->ids);
    map_free(&outbox->uses);
    VECTOR_FREE(&outbox->portions);
    changes_free(&outbox->unseen);
}

/* `last` again if it has the signature, or else a new part to be written. NULL when there is no room. */
static struct frame_part *part_hold(struct outbox *outbox, struct frame_part *last, uint64_t signature, uint64_t bytes)
{
    if (last && last->signature == signature) {
        last->references++;
        return last;
    }
    struct arena_run run = blocks_allot_for_frame(outbox->blocks, bytes);
    if (!run.bytes)
        return NULL;
    struct frame_part *part = NEW(struct frame_part);
    *part = (struct frame_part){run, signature, 1};
    return part;
}

static bool hold_parts(struct outbox *outbox, const struct frame_draft *draft, bool has_scene, struct published *frame)
{
    const struct arena *arena = outbox->blocks->arena;
    struct published last = outbox->latest ? *outbox->latest : (struct published){0};
    uint64_t cell_bvh_bytes = has_scene ? scene_bytes(draft->scene.count) : 0;
    uint64_t list_bytes = draft->image_count * sizeof(wc_image);
    outbox->shared_bytes = arena_round(arena, cell_bvh_bytes) + arena_round(arena, list_bytes);
    if (cell_bvh_bytes && !(frame->scene = part_hold(outbox, last.scene, draft->scene_signature, cell_bvh_bytes)))
        return false;
    if (list_bytes && !(frame->images = part_hold(outbox, last.images, draft->images_signature, list_bytes)))
        return false;
    if (frame->scene && frame->scene != last.scene)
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

typedef VECTOR(const struct block *) block_list;

/* The blocks that `frame` has and `other` has not. */
static block_list blocks_beyond(struct blocks *blocks, const struct published *frame, const struct published *other)
{
    block_list list = {0};
    uint64_t stamp = ++blocks->last_stamp;
    for (size_t i = 0; other && i < other->blocks.count; i++)
        other->blocks.items[i]->stamp = stamp;
    for (size_t i = 0; frame && i < frame->blocks.count; i++)
        if (frame->blocks.items[i]->stamp != stamp)
            VECTOR_PUSH(&list, frame->blocks.items[i]);
    return list;
}

static size_t changes_in(const block_list *list)
{
    size_t count = 0;
    VECTOR_EACH (block, list)
        count += changes_at_most(*block);
    return count;
}

/* Finds the frame's memory and, only if there is some, moves the view's ids on to it. */
static bool take_step(struct outbox *outbox, const struct frame_draft *draft, struct published *frame,
                      struct changes *step)
{
    block_list came = blocks_beyond(outbox->blocks, frame, outbox->latest);
    block_list went = blocks_beyond(outbox->blocks, outbox->latest, frame);
    const struct changes *unseen = &outbox->unseen;
    size_t most_changes = outbox->latest ? changes_in(&came) + changes_in(&went) : 0;
    most_changes += outbox->mailbox.offered ? unseen->came.count + unseen->went.count : 0;
    size_t most_growth = max_u64(unseen->portions.count, outbox->portions.count);
    outbox->frame_bytes = arena_round(outbox->blocks->arena, frame_bytes(draft, most_changes, most_growth));
    frame->run = blocks_allot_for_frame(outbox->blocks, outbox->frame_bytes);
    if (frame->run.bytes) {
        VECTOR_EACH (block, &came) {
            changes_add_block(step, &outbox->ids, *block);
            count_use(outbox, *block, true);
        }
        VECTOR_EACH (block, &went) {
            changes_remove_block(step, &outbox->ids, *block);
            count_use(outbox, *block, false);
        }
        step->is_reset = !outbox->latest || outbox->resets;
        outbox->resets = false;
        if (step->is_reset)
            step->came.count = step->went.count = outbox->portions.count = 0;
        VECTOR_EACH (portion, &outbox->portions)
            VECTOR_PUSH(&step->portions, *portion);
    }
    VECTOR_FREE(&came);
    VECTOR_FREE(&went);
    return frame->run.bytes != 0;
}

static void note_portions(struct outbox *outbox, const struct frame_draft *draft)
{
    outbox->portions.count = 0;
    VECTOR_EACH (shown, &draft->shown)
        if (shown->block->presence == BLOCK_GROWING)
            VECTOR_EACH (draw, &shown->block->contents.draws)
                VECTOR_PUSH(&outbox->portions,
                            (struct mesh_portion){draw->mesh_id, draw->vertex_count, draw->index_count});
}

/* The changes count from the frame that the client last took, which is known only once the swap has been tried. */
static void hand_over(struct outbox *outbox, struct frame_writer *writer, int slot, struct changes *step)
{
    int replaced = -1;
    if (outbox->mailbox.offered) {
        changes_append(&outbox->unseen, step);
        frame_write_changes(writer, &outbox->unseen);
        replaced = mailbox_replace(&outbox->mailbox, writer->ref, slot);
    }
    if (replaced >= 0) {
        slot_drop(outbox, replaced);
        changes_free(step);
        return;
    }
    frame_write_changes(writer, step);
    mailbox_post(&outbox->mailbox, writer->ref, slot);
    changes_free(&outbox->unseen);
    outbox->unseen = *step;
}

bool outbox_publish(struct outbox *outbox, const struct frame_draft *draft, struct frame_record head, bool has_scene,
                    uint64_t now_ns)
{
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
    VECTOR_EACH (shown, &draft->shown) {
        shown->block->references++;
        VECTOR_PUSH(&frame->blocks, shown->block);
    }
    struct changes step = {0};
    if (!hold_parts(outbox, draft, has_scene, frame) || !take_step(outbox, draft, frame, &step)) {
        frame_drop(outbox, frame);
        return false;
    }
    head.scene = frame->scene ? frame->scene->run.offset : 0;
    struct frame_writer writer = frame_write(outbox->blocks->arena->bytes, frame->run.offset, &head, draft,
                                             frame->images ? frame->images->run.offset : 0);
    hand_over(outbox, &writer, slot, &step);
    note_portions(outbox, draft);

    outbox->slots[slot] = frame;
    frame->references++;
    if (outbox->latest)
        outbox->latest->superseded_ns = now_ns;
    frame_drop(outbox, outbox->latest);
    outbox->latest = frame;
    return true;
}
