/* Each cell shows the finest LOD that is granted and whole. The LOD on show stands in until its successor is whole, and
 * children replace their parent all at once, so a frame has neither a gap nor an overlap where detail changes. */
#include "stream/draft.h"

#include "base/hash.h"
#include "base/sort.h"

struct composer {
    struct frame_draft *draft;
    struct selection *selection;
    struct draft_options options;
    uint64_t stamp;
    VECTOR(uint64_t) drawn; /* entries in the low half, by distance */
};

static const struct claim *claim_at(const struct composer *composer, uint32_t index)
{
    return &composer->selection->claims.items[index];
}

static bool is_whole(const struct block *block)
{
    return block && block->presence == BLOCK_WHOLE;
}

static bool is_ready(const struct claim *claim)
{
    return is_whole(claim->block) && !claim->has_unclaimed_images && !claim->awaits_images;
}

/* The entry's claims from the coarsest, which is number 0. */
static const struct claim *step_of(const struct composer *composer, const struct entry *entry, unsigned number)
{
    return claim_at(composer, number ? entry->first_step + number - 1 : entry->first_claim);
}

/* The finest granted level that the view needs now; NULL when none is granted. */
static const struct claim *aim_of(const struct composer *composer, const struct entry *entry)
{
    const struct claim *aim = NULL;
    for (unsigned i = 0; i <= entry->step_count && !entry_is_passed_over(entry); i++) {
        const struct claim *claim = step_of(composer, entry, i);
        if (claim->verdict == GRANTED && (!aim || claim->level >= entry->level))
            aim = claim;
    }
    return aim;
}

/* The block is NULL where no level is whole. */
static struct choice choose(const struct composer *composer, uint32_t index)
{
    const struct entry *entry = &composer->selection->entries.items[index];
    if (entry_is_passed_over(entry) && composer->options.keeps_stand_ins && is_whole(entry->shown_block))
        return (struct choice){entry->shown_block, index, entry->shown_level};
    const struct claim *aim = aim_of(composer, entry);
    if (!aim || is_ready(aim))
        return (struct choice){aim ? aim->block : NULL, index, aim ? aim->level : 0};
    struct choice choice = {NULL, index, NO_LEVEL};
    for (unsigned i = 0; i <= entry->step_count; i++) {
        const struct claim *claim = step_of(composer, entry, i);
        if (claim->verdict == GRANTED && is_ready(claim))
            choice = (struct choice){claim->block, index, claim->level};
    }
    if (composer->options.keeps_stand_ins && is_whole(entry->shown_block) && entry->shown_level < choice.level)
        choice = (struct choice){entry->shown_block, index, entry->shown_level};
    return choice;
}

static bool children_cover(const struct composer *composer, const struct entry *entry)
{
    for (uint32_t i = 0; i < entry->child_count; i++) {
        const struct entry *child = &composer->selection->entries.items[entry->first_child + i];
        if (!child->is_covered && (child->is_shown || !entry_is_passed_over(entry)))
            return false;
    }
    return entry->child_count > 0 || entry_is_passed_over(entry);
}

static void show(struct composer *composer, struct block *block, uint32_t cell, uint32_t source)
{
    if (block->stamp == composer->stamp || block->error >= BLOCK_ERROR_PERMANENT)
        return;
    block->stamp = composer->stamp;
    bool has_grown = block->presence == BLOCK_GROWING && block->contents.draws.count;
    if (block->presence != BLOCK_WHOLE && !has_grown) {
        VECTOR_EACH (need, &block->needs)
            if (need->shown)
                show(composer, need->block, cell, source);
        return;
    }
    struct frame_draft *draft = composer->draft;
    uint64_t mark = (uintptr_t)block ^ (uint64_t)block->generation << 48;
    VECTOR_PUSH(&draft->shown, (struct shown){block, cell, source});
    draft->signature = hash_number(draft->signature, mark);
    draft->has_growing |= has_grown;
    draft->item_counts[FRAME_DRAWS] += block->contents.draws.count;
    draft->item_counts[FRAME_OCCLUDERS] += block->contents.occluders.count;
    draft->item_counts[FRAME_LIGHTS] += block->contents.lights.count;
    draft->item_counts[FRAME_SHAPES] += block->contents.shapes.count;
    draft->item_counts[FRAME_CHUNKS] += block->contents.chunks.count;
    draft->item_counts[FRAME_OBSTACLE_MAPS] += block->contents.obstacle_maps.count;
    if (block->contents.images.count) {
        draft->image_count += block->contents.images.count;
        draft->images_signature = hash_number(draft->images_signature + source, mark);
    }
}

static void note_gap(struct composer *composer, const struct entry *entry, uint32_t *count)
{
    if (!entry->is_within || (composer->options.overlooks_restless && entry_is_restless(entry)))
        return;
    ++*count;
    if (entry->distance_m < composer->draft->whole_reach_m)
        composer->draft->whole_reach_m = entry->distance_m;
}

/* Whether the claim is for a cell that edits may have changed, and will be met. */
static bool is_awaited(const struct composer *composer, const struct claim *claim)
{
    return composer->options.edited && claim && claim->verdict == GRANTED && !block_has_failed(claim->block) &&
           claim->block->table->source->takes_edits &&
           box_meets(&composer->selection->entries.items[claim->entry].cell.box, composer->options.edited);
}

static void note_edited(struct composer *composer, const struct entry *entry, const struct claim *aim,
                        const struct block *drawn)
{
    if (!is_awaited(composer, aim))
        return;
    const struct entry *child = entry->divides ? &composer->selection->entries.items[entry->first_child] : NULL;
    if (!drawn && entry->is_within)
        composer->draft->edited_gaps++;
    else if (drawn != aim->block || (child && claim_at(composer, child->first_claim)->verdict == GRANTED))
        composer->draft->edited_stand_ins++;
}

static void list_drawn(struct composer *composer, uint32_t index)
{
    const struct entry *entry = &composer->selection->entries.items[index];
    bool is_covered = children_cover(composer, entry);
    /* Children that only look-ahead wants still beat a hole, and so do some of a group's without the rest. */
    bool has_children = is_covered || (entry->divides && entry->cell.flags & CELL_GROUP);
    if ((is_covered && entry->divides) || (has_children && !choose(composer, index).block)) {
        for (uint32_t i = entry->first_child; i < entry->first_child + entry->child_count; i++)
            if (composer->selection->entries.items[i].is_shown || (is_covered && !entry_is_passed_over(entry)))
                list_drawn(composer, i);
        return;
    }
    uint32_t bits;
    memcpy(&bits, &entry->distance_m, sizeof bits);
    VECTOR_PUSH(&composer->drawn, (uint64_t)bits << 32 | index);
}

/* Asking the source would be a fifth of the cost of a move, so a cell keeps its id while it shows the same block. */
static wc_id id_of(const struct entry *entry, const struct block *drawn)
{
    if (drawn == entry->shown_block && entry->shown_id)
        return entry->shown_id;
    struct source *source = drawn->table->source;
    wc_id identity = source->ops->cell_identity ? source->ops->cell_identity(source, &entry->cell) : source->identity;
    return cell_id(identity, entry->source, LAYER_DRAWING, &entry->cell);
}

static void draw(struct composer *composer, uint32_t index)
{
    struct frame_draft *draft = composer->draft;
    const struct entry *entry = &composer->selection->entries.items[index];
    const struct cell *cell = &entry->cell;
    struct choice choice = choose(composer, index);
    uint32_t cell_index = (uint32_t)draft->cells.count;
    size_t shown_before = draft->shown.count;
    if (choice.block) {
        show(composer, choice.block, cell_index, entry->source);
        VECTOR_PUSH(&draft->choices, choice);
    } else if (!(cell->flags & CELL_OPTIONAL)) {
        note_gap(composer, entry, &draft->holes);
    }
    const struct claim *aim = aim_of(composer, entry);
    note_edited(composer, entry, aim, choice.block);
    if (composer->options.is_progressive && aim && (!choice.block || (cell->flags & CELL_OUTLINED)))
        show(composer, aim->block, cell_index, entry->source);
    if (!choice.block && draft->shown.count == shown_before)
        return;
    wc_id id = id_of(entry, choice.block ? choice.block : aim->block);
    if (choice.block)
        draft->choices.items[draft->choices.count - 1].id = id;
    wc_cell drawn = {
        .id = id,
        .number = cell->number,
        .kind = cell->kind,
        .source = entry->source,
        .level = choice.block || !aim ? choice.level : aim->level,
        .level_count = cell->level_count,
        .finest = choice.block && choice.level == 0 && !(cell->flags & CELL_DIVIDES),
        .distance_m = entry->distance_m,
    };
    memcpy(drawn.box, &cell->box, sizeof drawn.box);
    VECTOR_PUSH(&draft->cells, drawn);
    draft->signature = hash_number(draft->signature, drawn.id + drawn.level);
}

static void compose_drawing(struct composer *composer)
{
    struct selection *selection = composer->selection;
    for (uint32_t i = (uint32_t)selection->entries.count; i-- > 0;) {
        struct entry *entry = &selection->entries.items[i];
        if (entry->layer != LAYER_DRAWING)
            continue;
        entry->is_covered = choose(composer, i).block || children_cover(composer, entry);
        if (!entry->is_child && entry->is_shown)
            list_drawn(composer, i);
    }
    sort_by_high_half(composer->drawn.items, composer->drawn.count);
    VECTOR_EACH (word, &composer->drawn)
        draw(composer, (uint32_t)*word);
}

static void add_missing(struct frame_draft *draft, const struct box *box)
{
    VECTOR_PUSH(&draft->scene, (struct scene_entry){.box = *box});
    draft->scene_signature = hash_bytes(draft->scene_signature, box, sizeof *box);
}

static void add_bvhs(struct composer *composer, struct block *block, uint32_t source)
{
    struct frame_draft *draft = composer->draft;
    if (block->contents.bvh) {
        show(composer, block, NO_INDEX, source);
        VECTOR_PUSH(&draft->scene, (struct scene_entry){.bvh = block->contents.bvh});
        draft->scene_signature = hash_number(draft->scene_signature, block->contents.bvh);
    }
    VECTOR_EACH (need, &block->needs)
        if (need->shown)
            add_bvhs(composer, need->block, source);
}

static void compose_collision(struct composer *composer, const struct entry *entry)
{
    struct frame_draft *draft = composer->draft;
    const struct claim *claim = claim_at(composer, entry->first_claim);
    claim_prefetch(composer->selection, claim);
    if (entry->first_claim + PREFETCH_AHEAD < composer->selection->claims.count)
        contents_prefetch(claim[PREFETCH_AHEAD].block);
    if (claim->verdict != GRANTED || !is_whole(claim->block)) {
        add_missing(draft, &entry->cell.box);
        note_gap(composer, entry, &draft->missing_collision);
        draft->edited_gaps += entry->is_within && is_awaited(composer, claim);
        return;
    }
    size_t shown_before = draft->shown.count;
    show(composer, claim->block, NO_INDEX, entry->source);
    if (draft->shown.count > shown_before)
        add_bvhs(composer, claim->block, entry->source);
}

/* An image that cannot be had keeps nothing waiting. */
static void await_images(struct selection *selection)
{
    struct claim *claims = selection->claims.items;
    VECTOR_EACH (use, &selection->image_uses)
        if (use->waiting_claim != NO_INDEX)
            claims[use->waiting_claim].awaits_images = false;
    VECTOR_EACH (use, &selection->image_uses) {
        const struct claim *smallest = &claims[selection->entries.items[use->image].first_claim];
        if (use->waiting_claim != NO_INDEX && smallest->verdict == GRANTED && !is_whole(smallest->block) &&
            !block_has_failed(smallest->block))
            claims[use->waiting_claim].awaits_images = true;
    }
}

/* After the drawing, whose blocks then bear the stamp. */
static void compose_drawn_images(struct composer *composer)
{
    struct selection *selection = composer->selection;
    uint32_t first = (uint32_t)(selection->entries.count - selection->drawn_image_entries);
    for (uint32_t i = first; i < selection->entries.count; i++)
        selection->entries.items[i].is_covered = false;
    VECTOR_EACH (use, &selection->image_uses)
        selection->entries.items[use->image].is_covered |= use->block->stamp == composer->stamp;
    for (uint32_t i = first; i < selection->entries.count; i++) {
        struct choice choice = choose(composer, i);
        if (!selection->entries.items[i].is_covered || !choice.block)
            continue;
        show(composer, choice.block, NO_INDEX, selection->entries.items[i].source);
        VECTOR_PUSH(&composer->draft->choices, choice);
    }
}

void draft_compose(struct frame_draft *draft, struct selection *selection, struct blocks *blocks,
                   struct draft_options options)
{
    draft->cells.count = draft->shown.count = draft->scene.count = draft->choices.count = 0;
    draft->signature = draft->scene_signature = draft->holes = draft->missing_collision = 0;
    draft->images_signature = draft->image_count = 0;
    memset(draft->item_counts, 0, sizeof draft->item_counts);
    draft->has_growing = false;
    draft->edited_gaps = draft->edited_stand_ins = 0;
    draft->whole_reach_m = selection->whole_reach_m;
    struct composer composer = {draft, selection, options, ++blocks->last_stamp, {0}};
    await_images(selection);
    compose_drawing(&composer);
    compose_drawn_images(&composer);
    VECTOR_EACH (entry, &selection->entries) {
        if (entry->layer == LAYER_DRAWING)
            continue;
        const struct claim *claim = claim_at(&composer, entry->first_claim);
        if (entry->layer == LAYER_COLLISION)
            compose_collision(&composer, entry);
        else if (entry->layer == LAYER_IMAGES && entry->is_shown && claim->verdict == GRANTED &&
                 claim->block->presence != BLOCK_GROWING)
            show(&composer, claim->block, NO_INDEX, entry->source);
    }
    VECTOR_EACH (box, &selection->unknown)
        add_missing(draft, box);
    VECTOR_FREE(&composer.drawn);
}

void draft_commit(const struct frame_draft *draft, struct selection *selection)
{
    VECTOR_EACH (entry, &selection->entries)
        entry->shown_block = NULL;
    VECTOR_EACH (choice, &draft->choices) {
        selection->entries.items[choice->entry].shown_block = choice->block;
        selection->entries.items[choice->entry].shown_level = choice->level;
        selection->entries.items[choice->entry].shown_id = choice->id;
    }
}

void draft_free(struct frame_draft *draft)
{
    VECTOR_FREE(&draft->cells);
    VECTOR_FREE(&draft->shown);
    VECTOR_FREE(&draft->scene);
    VECTOR_FREE(&draft->choices);
    VECTOR_FREE(&draft->coverage);
}
