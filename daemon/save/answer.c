/* Answers to MESSAGE_SAVED. */
#include <stdio.h>

#include "base/hash.h"
#include "save/save.h"
#include "save/tiles.h"

struct reply {
    void *bytes;
    size_t length;
};

static struct reply reply_of(const void *items, size_t count, size_t stride)
{
    struct saved_answer *head = memory_new(1, sizeof *head + count * stride);
    *head = (struct saved_answer){(uint32_t)count, (uint32_t)stride};
    if (count)
        memcpy(head + 1, items, count * stride);
    return (struct reply){head, sizeof *head + count * stride};
}

static struct reply summary(const struct save *save)
{
    const struct tally *tally = &save->edition->tally;
    struct rect bounds = land_bounds(save->terms.backdrop.land);
    wc_save summary = {
        .fingerprint = basis_fingerprint(&save->basis),
        .edits_hash = hash_number(hash_number(tally->objects_hash, edition_records_hash(save->edition)), tally->day),
        .revision = tally->revision,
        .day = tally->day,
        .object_count = tally->object_count,
        .bounds = {bounds.min[0], -EDIT_MAX_HEIGHT_M, bounds.min[1], bounds.max[0], EDIT_MAX_HEIGHT_M, bounds.max[1]},
        .kind_count = (uint32_t)save->terms.backdrop.land->settings->kinds.count,
        .editable = save->terms.is_editable,
    };
    return reply_of(&summary, 1, sizeof summary);
}

static struct reply kinds(const struct backdrop *backdrop, size_t most)
{
    size_t count = min_u64(most, backdrop->land->settings->kinds.count);
    wc_object_kind *list = memory_new(count, sizeof *list);
    for (size_t i = 0; i < count; i++) {
        const struct object_kind *kind = &backdrop->land->settings->kinds.items[i];
        struct box box = library_model_box(backdrop->library, &backdrop->library->kinds[i]);
        snprintf(list[i].name, sizeof list[i].name, "%s", kind->name);
        for (int k = 0; k < 3; k++) {
            list[i].bounds[k] = (float)box.min[k];
            list[i].bounds[k + 3] = (float)box.max[k];
        }
        list[i].obstacle = kind->obstacle;
        list[i].flags = (kind->is_transient ? WC_OBJECT_TRANSIENT : 0) | (kind->is_shelter ? WC_OBJECT_SHELTER : 0);
    }
    struct reply reply = reply_of(list, count, sizeof *list);
    free(list);
    return reply;
}

static struct reply objects(struct save *save, const struct saved_question *question, struct error *error)
{
    const double *numbers = question->numbers;
    size_t most = min_u64(question->count, WC_MAX_OBJECTS_ASKED);
    object_list list = {0};
    if (!isfinite(numbers[0] + numbers[1] + numbers[2]) || !(numbers[3] >= 0)) {
        error_set(error, "the point must be finite, and the radius 0 or more");
        return (struct reply){0};
    }
    if (question->topic == SAVED_NEAR)
        objects_near(&save->database, numbers, numbers[3], most, &list);
    else
        objects_after(&save->database, question->id, most, &list);
    struct reply reply = reply_of(list.items, list.count, sizeof *list.items);
    VECTOR_FREE(&list);
    return reply;
}

static struct reply tiles(const struct save *save, const struct saved_question *question, struct error *error)
{
    size_t count, stride;
    void *items =
        tiles_answer(save->edition, save->terms.backdrop.land->settings->tile_style, question, &count, &stride, error);
    struct reply reply = items ? reply_of(items, count, stride) : (struct reply){0};
    free(items);
    return reply;
}

static struct reply answer(struct save *save, const struct saved_question *question, struct error *error)
{
    switch (question->topic) {
    case SAVED_SUMMARY:
        return summary(save);
    case SAVED_KINDS:
        return kinds(&save->terms.backdrop, question->count);
    case SAVED_OBJECTS:
    case SAVED_NEAR:
        return objects(save, question, error);
    case SAVED_TILES:
    case SAVED_TILE_CHUNKS:
    case SAVED_COMPOSITE:
    case SAVED_TILE_MATERIALS:
        return tiles(save, question, error);
    default:
        error_set(error, "this daemon does not know question %u about saves; it may be older than the library",
                  question->topic);
        return (struct reply){0};
    }
}

wc_result save_answer(struct save *save, const struct saved_question *question, void **bytes, size_t *length,
                      struct error *error)
{
    struct reply reply = answer(save, question, error);
    *bytes = reply.bytes;
    *length = reply.length;
    return !save_settle(save, error) ? WC_ERROR_FAILED : reply.bytes ? WC_OK : WC_ERROR_INVALID;
}
