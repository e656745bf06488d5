#include "stream/outbox.h"

#include "base/hash.h"
#include "stream/frame_writer.h"

/* A frame that is written, but for its changes and perhaps its scene. */
struct delivery {
    struct published *frame; /* with a reference, which goes to its slot */
    struct frame_writer writer;
    int slot;
    struct changes step;
};

struct scene_job {
    struct job job;
    struct scene_builder *builder;
    struct outbox *outbox; /* NULL once that is freed */
    struct blocks *blocks;
    struct allotment allotment;
    struct scene_entry *entries;
    size_t count;
    bool has_pages;
    struct delivery delivery;
};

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
    VECTOR_EACH (block, &frame->blocks)
        (*block)->references--;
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

void outbox_free(struct outbox *outbox)
{
    if (outbox->building)
        outbox->building->outbox = NULL;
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

/* Moves the view's ids on to the next frame. */
static void take_step(struct outbox *outbox, const block_list *came, const block_list *went, struct changes *step)
{
    VECTOR_EACH (block, came) {
        changes_add_block(step, &outbox->ids, *block);
        count_use(outbox, *block, true);
    }
    VECTOR_EACH (block, went) {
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

/* Frames that a client keeps take memory too. Where they are large, they must leave a newcomer some of the reserve. */
static bool may_keep_another(const struct outbox *outbox)
{
    uint64_t bytes = outbox->frame_bytes + outbox->shared_bytes, spare_bytes = outbox->blocks->last_reserve_bytes / 2;
    unsigned count = 1 + (unsigned)__builtin_popcount(outbox->mailbox.busy);
    return count * bytes < spare_bytes / 2 || blocks_have_room(outbox->blocks, bytes + spare_bytes);
}

/* Finds all of the frame's memory and, only if there is some, takes the step. */
static bool make_way(struct outbox *outbox, const struct frame_draft *draft, bool has_scene, struct delivery *delivery,
                     struct allotment *scene)
{
    const struct arena *arena = outbox->blocks->arena;
    struct published *frame = delivery->frame;
    outbox->shared_bytes = arena_round(arena, has_scene ? scene_bytes(draft->scene.count) : 0) +
                           arena_round(arena, draft->image_count * sizeof(wc_image));
    block_list came = blocks_beyond(outbox->blocks, frame, outbox->latest);
    block_list went = blocks_beyond(outbox->blocks, outbox->latest, frame);
    bool fits = may_keep_another(outbox) &&
                find_run(outbox, draft, outbox->latest ? changes_in(&came) + changes_in(&went) : 0, frame) &&
                hold_parts(outbox, draft, has_scene, frame, scene);
    if (fits)
        take_step(outbox, &came, &went, &delivery->step);
    VECTOR_FREE(&came);
    VECTOR_FREE(&went);
    return fits;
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
static void hand_over(struct outbox *outbox, struct delivery *delivery)
{
    struct frame_writer *writer = &delivery->writer;
    struct changes *step = &delivery->step;
    int slot = delivery->slot, replaced = -1;
    outbox->slots[slot] = delivery->frame;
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

/* The frame holds the blocks that the scene is built over. */
static void build_scene(struct job *job)
{
    struct scene_job *scene = CONTAINER_OF(job, struct scene_job, job);
    unsigned char *arena = scene->blocks->arena->bytes;
    scene->has_pages = arena_prepare(scene->blocks->arena, &scene->allotment);
    if (scene->has_pages)
        scene_build(arena + scene->allotment.run.offset, scene->entries, scene->count, arena);
}

static void scene_built(struct job *job)
{
    struct scene_job *scene = CONTAINER_OF(job, struct scene_job, job);
    struct outbox *outbox = scene->outbox;
    struct published *frame = scene->delivery.frame;
    bool is_good = outbox && scene->has_pages;
    arena_settle(scene->blocks->arena, &scene->allotment);
    scene->builder->running--;
    if (outbox)
        outbox->building = NULL;
    if (is_good) {
        hand_over(outbox, &scene->delivery);
    } else {
        /* The next frame's changes would count from this one, which the client will never see. */
        if (outbox) {
            outbox->resets = true;
            frame->signature = 0;
            part_drop(scene->blocks->arena, frame->scene);
            frame->scene = NULL;
        }
        frame_drop(scene->blocks->arena, frame);
        changes_free(&scene->delivery.step);
    }
    if (!scene->has_pages)
        blocks_back_off(scene->blocks);
    if (outbox)
        scene->builder->built(outbox, is_good);
    free(scene->entries);
    free(scene);
}

static void start_scene(struct outbox *outbox, const struct frame_draft *draft, struct allotment allotment,
                        struct delivery delivery)
{
    struct scene_job *scene = outbox->building = NEW(struct scene_job);
    *scene = (struct scene_job){
        .job = {.run = build_scene, .done = scene_built},
        .builder = outbox->scenes,
        .outbox = outbox,
        .blocks = outbox->blocks,
        .allotment = allotment,
        .entries = memory_copy(draft->scene.items, draft->scene.count * sizeof *scene->entries),
        .count = draft->scene.count,
        .delivery = delivery,
    };
    outbox->scenes->running++;
    pool_submit(outbox->scenes->pool, &scene->job);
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
    struct delivery delivery = {.frame = frame, .slot = slot};
    struct allotment scene = {0};
    if (!make_way(outbox, draft, has_scene, &delivery, &scene)) {
        frame_drop(outbox->blocks->arena, frame);
        return false;
    }
    head.scene = frame->scene ? frame->scene->run.offset : 0;
    delivery.writer = frame_write(outbox->blocks->arena->bytes, frame->run.offset, &head, draft,
                                  frame->images ? frame->images->run.offset : 0);
    frame->references++;
    if (scene.run.bytes)
        start_scene(outbox, draft, scene, delivery);
    else
        hand_over(outbox, &delivery);
    note_portions(outbox, draft);

    if (outbox->latest)
        outbox->latest->superseded_ns = now_ns;
    frame_drop(outbox->blocks->arena, outbox->latest);
    outbox->latest = frame;
    return true;
}
