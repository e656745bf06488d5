#include "stream/frame_writer.h"

#include "private/land.h"

enum {
    LIST_ALIGNMENT = 64
};

static const uint32_t strides[FRAME_LIST_SLOTS] = {
    [FRAME_DRAWS] = sizeof(wc_draw),
    [FRAME_CELLS] = sizeof(wc_cell),
    [FRAME_IMAGES] = sizeof(wc_image),
    [FRAME_OCCLUDERS] = sizeof(wc_occluder),
    [FRAME_LIGHTS] = sizeof(wc_light),
    [FRAME_SHAPES] = sizeof(wc_shape),
    [FRAME_CHUNKS] = sizeof(wc_chunk),
    [FRAME_CAME] = sizeof(wc_change),
    [FRAME_WENT] = sizeof(wc_change),
    [FRAME_GROWN] = sizeof(wc_growth),
    [FRAME_OBSTACLE_MAPS] = sizeof(wc_obstacle_map),
    [FRAME_OBSTACLE_INDEX] = sizeof(uint32_t),
    [FRAME_COVERAGE] = sizeof(struct coverage),
};

static void count_items(const struct frame_draft *draft, uint64_t counts[FRAME_LIST_SLOTS])
{
    memcpy(counts, draft->item_counts, sizeof draft->item_counts);
    counts[FRAME_CELLS] = draft->cells.count;
    counts[FRAME_COVERAGE] = draft->coverage.count;
    if (counts[FRAME_OBSTACLE_MAPS])
        counts[FRAME_OBSTACLE_INDEX] = (uint64_t)1 << (65 - __builtin_clzll(counts[FRAME_OBSTACLE_MAPS]));
}

uint64_t frame_bytes(const struct frame_draft *draft, size_t change_count, size_t growth_count)
{
    uint64_t counts[FRAME_LIST_SLOTS];
    count_items(draft, counts);
    counts[FRAME_CAME] = change_count;
    counts[FRAME_GROWN] = growth_count;
    uint64_t bytes = sizeof(struct frame_record);
    for (int list = 0; list < FRAME_LIST_SLOTS; list++)
        bytes += counts[list] * strides[list] + LIST_ALIGNMENT;
    /* A few sizes only, so that a frame fits the run that an earlier one has left. */
    return round_up(bytes, (uint64_t)1 << (60 - __builtin_clzll(bytes)));
}

static struct frame_record *record_of(const struct frame_writer *writer)
{
    return (void *)(writer->arena + writer->ref);
}

static void *open_list(struct frame_writer *writer, int which, uint64_t most_items)
{
    wc_ref items = round_up(writer->end, LIST_ALIGNMENT);
    record_of(writer)->lists[which] = (struct list_record){items, 0, strides[which]};
    writer->end = items + most_items * strides[which];
    return writer->arena + items;
}

/* Returns where the items now lie. */
static void *append(const struct frame_writer *writer, int which, const void *items, size_t count)
{
    struct list_record *list = &record_of(writer)->lists[which];
    void *at = writer->arena + list->items + (uint64_t)list->count * strides[which];
    if (count)
        memcpy(at, items, count * strides[which]);
    list->count += (uint32_t)count;
    return at;
}

size_t frame_write_block(const struct frame_writer *writer, const struct shown *shown)
{
    const struct contents *contents = &shown->block->contents;
    wc_draw *draws = append(writer, FRAME_DRAWS, contents->draws.items, contents->draws.count);
    for (size_t i = 0; i < contents->draws.count; i++) {
        draws[i].cell = shown->cell;
        draws[i].source = shown->source;
        draws[i].reserved = 0;
    }
    append(writer, FRAME_OCCLUDERS, contents->occluders.items, contents->occluders.count);
    append(writer, FRAME_LIGHTS, contents->lights.items, contents->lights.count);
    append(writer, FRAME_SHAPES, contents->shapes.items, contents->shapes.count);
    append(writer, FRAME_CHUNKS, contents->chunks.items, contents->chunks.count);
    append(writer, FRAME_OBSTACLE_MAPS, contents->obstacle_maps.items, contents->obstacle_maps.count);
    return contents->draws.count + contents->occluders.count + contents->lights.count + contents->shapes.count;
}

/* All that is left is the index of the obstacle maps. */
void frame_write_end(const struct frame_writer *writer)
{
    struct list_record *lists = record_of(writer)->lists;
    uint32_t slot_count = lists[FRAME_OBSTACLE_INDEX].count;
    const wc_obstacle_map *maps = (const void *)(writer->arena + lists[FRAME_OBSTACLE_MAPS].items);
    uint32_t *slots = memset(writer->arena + lists[FRAME_OBSTACLE_INDEX].items, 0, slot_count * sizeof *slots);
    for (uint32_t i = 0; i < lists[FRAME_OBSTACLE_MAPS].count; i++) {
        uint32_t slot = obstacle_slot((int32_t)(maps[i].origin[0] / CHUNK_QUADS),
                                      (int32_t)(maps[i].origin[1] / CHUNK_QUADS), slot_count);
        while (slots[slot])
            slot = (slot + 1) & (slot_count - 1);
        slots[slot] = i + 1;
    }
}

static int by_id(const void *a, const void *b)
{
    const wc_image *x = a;
    const wc_image *y = b;
    return COMPARE(x->id, y->id);
}

void frame_write_images(wc_image *images, const struct frame_draft *draft)
{
    size_t count = 0;
    VECTOR_EACH (shown, &draft->shown) {
        VECTOR_EACH (image, &shown->block->contents.images) {
            images[count] = *image;
            images[count++].source = shown->source;
        }
    }
    qsort(images, count, sizeof *images, by_id);
}

struct frame_writer frame_write_start(unsigned char *arena, wc_ref ref, const struct frame_record *head,
                                      const struct frame_draft *draft, wc_ref images)
{
    struct frame_writer writer = {arena, ref, ref + sizeof *head};
    struct frame_record *record = memcpy(arena + ref, head, sizeof *head);
    uint64_t counts[FRAME_LIST_SLOTS];
    count_items(draft, counts);
    for (int list = 0; list < FRAME_LIST_SLOTS; list++)
        if (strides[list])
            open_list(&writer, list, counts[list]);
    append(&writer, FRAME_CELLS, draft->cells.items, draft->cells.count);
    append(&writer, FRAME_COVERAGE, draft->coverage.items, draft->coverage.count);
    if (images)
        record->lists[FRAME_IMAGES] = (struct list_record){images, (uint32_t)draft->image_count, sizeof(wc_image)};
    record->lists[FRAME_OBSTACLE_INDEX].count = (uint32_t)counts[FRAME_OBSTACLE_INDEX];
    return writer;
}

void frame_write_changes(const struct frame_writer *writer, const struct changes *changes)
{
    struct frame_writer tail = *writer;
    struct frame_record *record = record_of(writer);
    record->flags = (record->flags & FRAME_HAS_NO_FOCUS) | (changes->is_reset ? WC_FRAME_RESET : 0);
    wc_change *came = open_list(&tail, FRAME_CAME, changes->came.count);
    record->lists[FRAME_CAME].count = (uint32_t)changes_came(changes, came);
    wc_change *went = open_list(&tail, FRAME_WENT, changes->went.count);
    record->lists[FRAME_WENT].count = (uint32_t)changes_went(changes, went);
    wc_growth *growth = open_list(&tail, FRAME_GROWN, changes->portions.count);
    const struct list_record *draws = &record->lists[FRAME_DRAWS];
    record->lists[FRAME_GROWN].count =
        (uint32_t)changes_growth(changes, (const void *)(writer->arena + draws->items), draws->count, growth);
}
