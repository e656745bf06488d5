/* A batch as bytes and back, and looking inside one. */
#include <stdlib.h>

#include "changes/changes.h"
#include "edit/batch.h"

static void show_add(const struct edit_add *add, wc_edit *edit)
{
    *edit = (wc_edit){WC_EDIT_ADD,       add->flags, .owner = add->owner, .kind = add->kind, .yaw_rad = add->yaw_rad,
                      .scale = {1, 1, 1}};
    memcpy(edit->position, add->position, sizeof edit->position);
}

static void show_pose(const struct edit_pose *pose, wc_edit *edit)
{
    *edit = (wc_edit){WC_EDIT_POSE, .id = pose->id};
    edit->flags = (pose->fields & POSE_POSITION ? WC_EDIT_HAS_POSITION : 0) |
                  (pose->fields & POSE_ROTATION ? WC_EDIT_HAS_ROTATION : 0) |
                  (pose->fields & POSE_SCALE ? WC_EDIT_HAS_SCALE : 0);
    memcpy(edit->position, pose->position, sizeof edit->position);
    memcpy(edit->rotation, pose->rotation, sizeof edit->rotation);
    memcpy(edit->scale, pose->scale, sizeof edit->scale);
}

/* Of each edit that the public calls can make: the size of its struct, and what may follow that. */
static const struct edit_shape {
    size_t bytes;
    enum {
        THEN_NOTHING,
        THEN_DATA,
        THEN_TILES
    } then;
} shapes[] = {
    [EDIT_ADD] = {sizeof(struct edit_add), THEN_DATA},
    [EDIT_MOVE] = {sizeof(struct edit_move)},
    [EDIT_DATA] = {sizeof(wc_id), THEN_DATA},
    [EDIT_REMOVE] = {sizeof(wc_id)},
    [EDIT_CLAIM] = {sizeof(struct edit_claim)},
    [EDIT_SQUARE] = {sizeof(wc_square_change)},
    [EDIT_STROKE] = {sizeof(wc_stroke)},
    [EDIT_DAYS] = {sizeof(uint32_t)},
    [EDIT_TILES] = {sizeof(struct edit_tiles), THEN_TILES},
    [EDIT_COMPOSITE] = {sizeof(struct edit_composite), THEN_TILES},
    [EDIT_ADD_POSED] = {sizeof(struct edit_add_posed), THEN_DATA},
    [EDIT_POSE] = {sizeof(struct edit_pose)},
};

/* `body` is aligned, and has the size of its struct. */
static void show_body(uint32_t type, const void *body, wc_edit *edit)
{
    const struct edit_add_posed *posed = body;
    const struct edit_move *move = body;
    const struct edit_claim *claim = body;
    switch (type) {
    case EDIT_ADD:
        show_add(body, edit);
        break;
    case EDIT_ADD_POSED:
        show_add(&posed->add, edit);
        memcpy(edit->rotation, posed->rotation, sizeof edit->rotation);
        memcpy(edit->scale, posed->scale, sizeof edit->scale);
        break;
    case EDIT_MOVE:
        *edit = (wc_edit){WC_EDIT_MOVE, move->keeps_yaw ? 0 : WC_EDIT_HAS_YAW, move->id, .yaw_rad = move->yaw_rad};
        memcpy(edit->position, move->position, sizeof edit->position);
        break;
    case EDIT_POSE:
        show_pose(body, edit);
        break;
    case EDIT_DATA:
    case EDIT_REMOVE:
        *edit = (wc_edit){type == EDIT_DATA ? WC_EDIT_DATA : WC_EDIT_REMOVE, .id = *(const wc_id *)body};
        break;
    case EDIT_CLAIM:
        *edit = (wc_edit){WC_EDIT_CLAIM, .id = claim->id, .owner = claim->owner};
        break;
    case EDIT_SQUARE:
        *edit = (wc_edit){WC_EDIT_SQUARE, .square = body};
        break;
    case EDIT_STROKE:
        *edit = (wc_edit){WC_EDIT_STROKE, .stroke = body};
        break;
    case EDIT_DAYS:
        *edit = (wc_edit){WC_EDIT_DAYS, .days = *(const uint32_t *)body};
        break;
    case EDIT_TILES:
        *edit = (wc_edit){WC_EDIT_TILES};
        memcpy(edit->box, body, sizeof edit->box);
        break;
    default:
        *edit = (wc_edit){WC_EDIT_COMPOSITE, .id = ((const struct edit_composite *)body)->shape};
    }
}

/* Of a whole, aligned edit. False for one that has more or less in it than can be shown. */
static bool show(const struct edit_head *head, wc_edit *edit)
{
    const struct edit_shape *shape = head->type < COUNT_OF(shapes) ? &shapes[head->type] : NULL;
    if (!shape || !shape->bytes || head->body_bytes < shape->bytes)
        return false;
    const void *tail = (const char *)(head + 1) + shape->bytes;
    uint32_t tail_bytes = head->body_bytes - (uint32_t)shape->bytes;
    show_body(head->type, head + 1, edit);
    if (shape->then == THEN_DATA) {
        edit->data = tail;
        edit->data_bytes = tail_bytes;
    } else if (shape->then == THEN_TILES) {
        edit->tiles = tail;
        edit->tile_count = tail_bytes / sizeof(wc_tile);
    }
    return edit->data_bytes + edit->tile_count * sizeof(wc_tile) == tail_bytes &&
           (!edit->kind || memchr(edit->kind, '\0', WC_OBJECT_KIND_BYTES));
}

static size_t padded_bytes(const struct edit_head *head)
{
    return sizeof *head + round_up(head->body_bytes, EDIT_ALIGNMENT);
}

int wc_batch_next_edit(const wc_batch *batch, size_t *cursor, wc_edit *edit, size_t size)
{
    size_t length = 0;
    const char *edits = batch ? batch_edits(batch, &length) : NULL;
    if (!cursor || *cursor >= length || *cursor % EDIT_ALIGNMENT)
        return 0;
    const struct edit_head *head = (const void *)(edits + *cursor);
    wc_edit shown;
    if (padded_bytes(head) > length - *cursor || !show(head, &shown))
        return 0;
    *cursor += padded_bytes(head);
    copy_out(edit, size, &shown, sizeof shown);
    return 1;
}

wc_result wc_batch_to_bytes(const wc_batch *batch, void *bytes, size_t capacity, size_t *byte_count, wc_error *error)
{
    if (!batch || !byte_count)
        return fail(error, WC_ERROR_INVALID, "wc_batch_to_bytes needs a batch, and somewhere to put the size");
    *byte_count = 0;
    wc_result result = batch_check_sound(batch, error);
    if (result != WC_OK)
        return result;
    size_t length;
    const char *edits = batch_edits(batch, &length);
    *byte_count = sizeof(struct envelope) + WC_KEY_BYTES + length;
    if (!bytes || capacity < *byte_count)
        return fail(error, WC_ERROR_LIMIT, "the batch needs room for %zu bytes", *byte_count);
    char *body = (char *)bytes + sizeof(struct envelope);
    memcpy(body, wc_batch_key(batch), WC_KEY_BYTES);
    memcpy(body + WC_KEY_BYTES, edits, length);
    envelope_close(BATCH_FORMAT, bytes, WC_KEY_BYTES + length);
    return WC_OK;
}

/* Each edit is looked at once it is in the batch, where it is aligned. */
static bool fill(wc_batch *batch, const char *body, size_t length)
{
    if (length < WC_KEY_BYTES || !memchr(body, '\0', WC_KEY_BYTES) || wc_batch_set_key(batch, body) != WC_OK)
        return false;
    for (size_t at = WC_KEY_BYTES, cursor = 0; at < length; at = WC_KEY_BYTES + cursor) {
        struct edit_head head;
        if (length - at < sizeof head)
            return false;
        memcpy(&head, body + at, sizeof head);
        if (padded_bytes(&head) > length - at ||
            batch_append(batch, (enum edit_type)head.type, body + at + sizeof head, head.body_bytes, NULL, 0) !=
                WC_OK ||
            !wc_batch_next_edit(batch, &cursor, NULL, 0))
            return false;
    }
    return true;
}

wc_result wc_batch_from_bytes(wc_client *client, const char *world, const void *bytes, size_t byte_count,
                              wc_batch **batch, wc_error *error)
{
    wc_result result = wc_batch_new(client, world, batch, error);
    if (result != WC_OK)
        return result;
    size_t length;
    enum envelope_state state = bytes ? envelope_open(BATCH_FORMAT, bytes, byte_count, &length) : ENVELOPE_CUT_SHORT;
    if (state == ENVELOPE_SOUND && sizeof(struct envelope) + length == byte_count &&
        fill(*batch, (const char *)bytes + sizeof(struct envelope), length))
        return WC_OK;
    result = batch_check_sound(*batch, error);
    wc_batch_free(*batch);
    *batch = NULL;
    return result != WC_OK ? result : refuse_envelope(state, "the batch is", error);
}
