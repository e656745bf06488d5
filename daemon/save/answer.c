#include "save/answer.h"

#include <stdio.h>

#include "save/fingerprint.h"
#include "save/objects.h"

static struct save_answer list_of(const void *items, size_t count, size_t stride)
{
    struct saved_answer *head = memory_new(1, sizeof *head + count * stride);
    *head = (struct saved_answer){(uint32_t)count, (uint32_t)stride};
    if (items && count)
        memcpy(head + 1, items, count * stride);
    return (struct save_answer){.bytes = head, .length = sizeof *head + count * stride};
}

static struct save_answer summary(const struct answer_inputs *inputs)
{
    const struct save_totals *totals = &inputs->state->totals;
    struct rect bounds = rules_bounds(inputs->rules);
    wc_save summary = {
        .fingerprint = fingerprint_hash_rules(inputs->rules),
        .edits_hash = totals_shown_hash(totals),
        .revision = totals->sequence,
        .day = totals->day,
        .object_count = totals->object_count,
        .bounds = {bounds.min[0], -EDIT_MAX_HEIGHT_M, bounds.min[1], bounds.max[0], EDIT_MAX_HEIGHT_M, bounds.max[1]},
        .kind_count = (uint32_t)inputs->rules->kinds->settings->list.count,
        .editable = inputs->rules->is_editable,
        .log_hash = totals->log_hash,
        .follower = inputs->rules->is_follower,
        .resident_bytes = save_state_bytes(inputs->state),
    };
    return list_of(&summary, 1, sizeof summary);
}

static struct save_answer list_kinds(const struct kinds *kinds, size_t most)
{
    size_t count = min_u64(most, kinds->settings->list.count);
    wc_object_kind *list = memory_new(count, sizeof *list);
    for (size_t i = 0; i < count; i++) {
        const struct object_kind *kind = &kinds->settings->list.items[i];
        snprintf(list[i].name, sizeof list[i].name, "%s", kind->name);
        for (int k = 0; k < 3; k++) {
            list[i].bounds[k] = (float)kinds->boxes[i].min[k];
            list[i].bounds[k + 3] = (float)kinds->boxes[i].max[k];
        }
        list[i].obstacle = kind->obstacle;
        list[i].flags = (kind->is_transient ? WC_OBJECT_TRANSIENT : 0) | (kind->is_shelter ? WC_OBJECT_SHELTER : 0);
    }
    struct save_answer answer = list_of(list, count, sizeof *list);
    free(list);
    return answer;
}

static struct save_answer list_objects(struct database *database, const struct saved_question *question)
{
    const double *numbers = question->numbers;
    size_t most = min_u64(question->count, WC_MAX_OBJECTS_ASKED);
    object_list list = {0};
    if (!isfinite(numbers[0] + numbers[1] + numbers[2]) || !(numbers[3] >= 0))
        return (struct save_answer){.error = {"the point must be finite, and the radius 0 or more"}};
    if (database && question->topic == SAVED_NEAR)
        objects_near(database, numbers, numbers[3], most, &list);
    else if (database)
        objects_after(database, question->id, most, &list);
    struct save_answer answer = list_of(list.items, list.count, sizeof *list.items);
    VECTOR_FREE(&list);
    return answer;
}

static struct save_answer list_objects_over(struct database *database, const struct answer_inputs *inputs)
{
    const struct saved_question *question = inputs->question;
    const double *numbers = question->numbers;
    if (!(fabs(numbers[4]) <= LAND_REACH_M && fabs(numbers[5]) <= LAND_REACH_M))
        return (struct save_answer){.error = {"no object can be there"}};
    struct box column = column_of((struct rect){{numbers[0], numbers[1]}, {numbers[2], numbers[3]}});
    uint64_t first = question->id ? group_of_object(&(wc_object){.position = {numbers[4], 0, numbers[5]}}) + 1 : 0;
    object_list list = {0};
    if (database)
        objects_reaching(database, inputs->rules->kinds, &column, first, min_u64(question->count, WC_MAX_OBJECTS_ASKED),
                         &list);
    struct save_answer answer = list_of(list.items, list.count, sizeof *list.items);
    VECTOR_FREE(&list);
    return answer;
}

/* ---- Tiles ---- */

static bool read_box(const struct saved_question *question, struct tile_box *box, struct error *error)
{
    for (int k = 0; k < 3; k++) {
        if (!(fabs(question->numbers[k]) <= WC_MAX_TILE_PLACE && fabs(question->numbers[k + 3]) <= WC_MAX_TILE_PLACE))
            return FAIL(error, "a box of tiles lies within %d m of the origin", WC_MAX_TILE_PLACE);
        box->low[k] = (int32_t)question->numbers[k];
        box->high[k] = (int32_t)question->numbers[k + 3];
    }
    return question->topic != SAVED_TILES || tile_box_volume(box) <= WC_MAX_TILES_READ ||
           FAIL(error, "at most %d tiles can be read at once", WC_MAX_TILES_READ);
}

static struct save_answer list_tiles(const struct octree *tree, const struct saved_question *question)
{
    struct save_answer answer = {0};
    struct tile_box box;
    if (!read_box(question, &box, &answer.error))
        return answer;
    if (question->topic == SAVED_TILES) {
        wc_tile *tiles = memory_new(tile_box_volume(&box), sizeof *tiles);
        octree_read(tree, &box, tiles);
        answer = list_of(tiles, min_u64(tile_box_volume(&box), question->count), sizeof *tiles);
        free(tiles);
    } else {
        chunk_numbers numbers = octree_list(tree, &box, question->id, min_u64(question->count, WC_MAX_TILES_READ));
        answer = list_of(numbers.items, numbers.count, sizeof *numbers.items);
        VECTOR_FREE(&numbers);
    }
    return answer;
}

/* None for one that is not defined. */
static struct save_answer list_composite(const struct answer_inputs *inputs)
{
    uint64_t shape = inputs->question->id;
    const struct index *record = index_get(inputs->state->layers[RECORDS_COMPOSITES], shape);
    const struct named_composite *named =
        shape <= UINT16_MAX ? tile_style_composite(inputs->rules->tile_style, (uint32_t)shape) : NULL;
    if (!record && !named)
        return list_of(NULL, 0, sizeof(wc_tile));
    size_t count = record ? record->length / sizeof(wc_tile) : composite_block_count(named->composite);
    const void *blocks = record ? (const void *)record->bytes : named->composite->blocks;
    return list_of(blocks, min_u64(count, inputs->question->count), sizeof(wc_tile));
}

bool answer_needs_file(const struct answer_inputs *inputs)
{
    uint32_t topic = inputs->question->topic;
    return (topic == SAVED_OBJECTS || topic == SAVED_NEAR || topic == SAVED_OBJECTS_OVER) &&
           inputs->state->totals.object_count;
}

struct save_answer answer_of(const struct answer_inputs *inputs, struct database *database)
{
    const struct saved_question *question = inputs->question;
    const struct tile_style *style = inputs->rules->tile_style;
    struct save_answer unknown = {0};
    switch (question->topic) {
    case SAVED_SUMMARY:
        return summary(inputs);
    case SAVED_KINDS:
        return list_kinds(inputs->rules->kinds, question->count);
    case SAVED_OBJECTS:
    case SAVED_NEAR:
        return list_objects(database, question);
    case SAVED_OBJECTS_OVER:
        return list_objects_over(database, inputs);
    case SAVED_TILES:
    case SAVED_TILE_CHUNKS:
        return list_tiles(&inputs->state->tiles, question);
    case SAVED_COMPOSITE:
        return list_composite(inputs);
    case SAVED_TILE_MATERIALS:
        return list_of(style->materials, min_u64(TILE_MATERIALS, question->count), sizeof *style->materials);
    default:
        error_set(&unknown.error, "this daemon does not know question %u about saves; it may be older than the library",
                  question->topic);
        return unknown;
    }
}
