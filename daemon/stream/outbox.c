#include "stream/outbox.h"

#include "base/hash.h"
#include "stream/frame_writer.h"

static void scene_drop(struct outbox *outbox, struct held_scene *scene)
{
    if (!scene || --scene->holds)
        return;
    arena_release(outbox->blocks->arena, scene->run);
    free(scene);
}

static void frame_drop(struct outbox *outbox, struct published *frame)
{
    if (!frame || --frame->holds)
        return;
    VECTOR_EACH (block, &frame->blocks)
        (*block)->holds--;
    scene_drop(outbox, frame->scene);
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
    VECTOR_FREE(&outbox->portions);
    changes_free(&outbox->unseen);
}

static struct held_scene *hold_scene(struct outbox *outbox, const struct draft *draft)
{
    struct held_scene *scene = outbox->latest ? outbox->latest->scene : NULL;
    if (scene && scene->signature == draft->scene_signature) {
        scene->holds++;
        return scene;
    }
    outbox->scene_bytes = arena_round(outbox->blocks->arena, scene_bytes(draft->scene.count));
    struct run run = blocks_allot_for_frame(outbox->blocks, outbox->scene_bytes);
    if (!run.bytes)
        return NULL;
    unsigned char *arena = outbox->blocks->arena->bytes;
    scene_build(arena + run.offset, draft->scene.items, draft->scene.count, arena);
    scene = NEW(struct held_scene);
    *scene = (struct held_scene){run, draft->scene_signature, 1};
    return scene;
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
static bool take_step(struct outbox *outbox, const struct draft *draft, struct published *frame, struct changes *step)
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
        VECTOR_EACH (block, &came)
            changes_add_block(step, &outbox->ids, *block);
        VECTOR_EACH (block, &went)
            changes_remove_block(step, &outbox->ids, *block);
        step->is_reset = !outbox->latest;
        if (step->is_reset)
            step->came.count = 0;
        VECTOR_EACH (portion, &outbox->portions)
            VECTOR_PUSH(&step->portions, *portion);
    }
    VECTOR_FREE(&came);
    VECTOR_FREE(&went);
    return frame->run.bytes != 0;
}

static void note_portions(struct outbox *outbox, const struct draft *draft)
{
    outbox->portions.count = 0;
    VECTOR_EACH (shown, &draft->shown)
        if (shown->block->presence == BLOCK_GROWING)
            VECTOR_EACH (draw, &shown->block->contents.draws)
                VECTOR_PUSH(&outbox->portions, (struct portion){draw->mesh_id, draw->vertex_count, draw->index_count});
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

bool outbox_publish(struct outbox *outbox, const struct draft *draft, struct frame_record head, bool has_scene,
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
    *frame = (struct published){.holds = 1, .signature = signature, .revision = head.revision};
    VECTOR_RESERVE(&frame->blocks, draft->shown.count);
    VECTOR_EACH (shown, &draft->shown) {
        shown->block->holds++;
        VECTOR_PUSH(&frame->blocks, shown->block);
    }
    frame->scene = has_scene ? hold_scene(outbox, draft) : NULL;
    struct changes step = {0};
    if ((has_scene && !frame->scene) || !take_step(outbox, draft, frame, &step)) {
        frame_drop(outbox, frame);
        return false;
    }
    head.scene = frame->scene ? frame->scene->run.offset : 0;
    struct frame_writer writer = frame_write(outbox->blocks->arena->bytes, frame->run.offset, &head, draft);
    hand_over(outbox, &writer, slot, &step);
    note_portions(outbox, draft);

    outbox->slots[slot] = frame;
    frame->holds++;
    if (outbox->latest)
        outbox->latest->superseded_ns = now_ns;
    frame_drop(outbox, outbox->latest);
    outbox->latest = frame;
    return true;
}
