/* Putting each kind of edit into a batch. The daemon checks their values. */
#include <string.h>

#include "edit/batch.h"

void wc_object_defaults(wc_object_options *options, size_t size)
{
    wc_object_options defaults = {.kind = "crate", .scale = {1, 1, 1}};
    copy_defaults(options, size, &defaults, sizeof defaults);
}

void wc_stroke_defaults(wc_stroke *stroke, size_t size)
{
    wc_stroke defaults = {.type = WC_STROKE_RAISE, .radius_m = 5, .amount = 1};
    copy_defaults(stroke, size, &defaults, sizeof defaults);
}

void wc_square_change_defaults(wc_square_change *change, size_t size)
{
    wc_square_change defaults = {0};
    copy_defaults(change, size, &defaults, sizeof defaults);
}

static wc_result take_options(wc_batch *batch, void *ours, size_t our_size, const void *theirs)
{
    wc_error error;
    wc_result result = theirs ? copy_options(ours, our_size, theirs, &error)
                              : fail(&error, WC_ERROR_INVALID, "an edit's options are missing");
    return result == WC_OK ? WC_OK : batch_spoil(batch, result, error.message);
}

static wc_result append_with_data(wc_batch *batch, enum edit_type type, const void *head, size_t head_bytes,
                                  const void *data, uint32_t data_bytes)
{
    if (data_bytes && !data)
        return batch_spoil(batch, WC_ERROR_INVALID, "an object's data is missing");
    return batch_append(batch, type, head, head_bytes, data, data_bytes);
}

wc_result wc_batch_add_object(wc_batch *batch, const wc_object_options *options)
{
    wc_object_options chosen;
    wc_object_defaults(&chosen, sizeof chosen);
    wc_result result = take_options(batch, &chosen, sizeof chosen, options);
    if (result != WC_OK)
        return result;
    struct edit_add add = {.owner = chosen.owner, .yaw_rad = chosen.yaw_rad, .flags = chosen.flags};
    if (!chosen.kind || strlen(chosen.kind) >= sizeof add.kind)
        return batch_spoil(batch, WC_ERROR_INVALID, "an object needs a kind, whose name has at most 63 bytes");
    memcpy(add.kind, chosen.kind, strlen(chosen.kind) + 1);
    memcpy(add.position, chosen.position, sizeof add.position);
    struct edit_add_posed posed = {.add = add};
    memcpy(posed.rotation, chosen.rotation, sizeof posed.rotation);
    memcpy(posed.scale, chosen.scale, sizeof posed.scale);
    bool is_posed = chosen.rotation[3] != 0;
    for (int k = 0; k < 3; k++)
        is_posed |= chosen.rotation[k] != 0 || chosen.scale[k] != 1;
    return append_with_data(batch, is_posed ? EDIT_ADD_POSED : EDIT_ADD, &posed, is_posed ? sizeof posed : sizeof add,
                            chosen.data, chosen.data_bytes);
}

wc_result wc_batch_move_object(wc_batch *batch, wc_id id, const double position[3], const float *yaw_rad)
{
    struct edit_move move = {.id = id, .yaw_rad = yaw_rad ? *yaw_rad : 0, .keeps_yaw = !yaw_rad};
    if (!position)
        return batch_spoil(batch, WC_ERROR_INVALID, "a move needs a position");
    memcpy(move.position, position, sizeof move.position);
    return batch_append(batch, EDIT_MOVE, &move, sizeof move, NULL, 0);
}

wc_result wc_batch_pose_object(wc_batch *batch, wc_id id, const double position[3], const float rotation[4],
                               const float scale[3])
{
    struct edit_pose pose = {
        .id = id, .fields = (position ? POSE_POSITION : 0) | (rotation ? POSE_ROTATION : 0) | (scale ? POSE_SCALE : 0)};
    if (position)
        memcpy(pose.position, position, sizeof pose.position);
    if (rotation)
        memcpy(pose.rotation, rotation, sizeof pose.rotation);
    if (scale)
        memcpy(pose.scale, scale, sizeof pose.scale);
    return batch_append(batch, EDIT_POSE, &pose, sizeof pose, NULL, 0);
}

wc_result wc_batch_set_data(wc_batch *batch, wc_id id, const void *data, uint32_t data_bytes)
{
    return append_with_data(batch, EDIT_DATA, &id, sizeof id, data, data_bytes);
}

wc_result wc_batch_remove(wc_batch *batch, wc_id id)
{
    return batch_append(batch, EDIT_REMOVE, &id, sizeof id, NULL, 0);
}

wc_result wc_batch_claim(wc_batch *batch, wc_id id, uint64_t owner)
{
    return batch_append(batch, EDIT_CLAIM, &(struct edit_claim){id, owner}, sizeof(struct edit_claim), NULL, 0);
}

wc_result wc_batch_change_square(wc_batch *batch, const wc_square_change *change)
{
    wc_square_change chosen;
    wc_square_change_defaults(&chosen, sizeof chosen);
    wc_result result = take_options(batch, &chosen, sizeof chosen, change);
    return result == WC_OK ? batch_append(batch, EDIT_SQUARE, &chosen, sizeof chosen, NULL, 0) : result;
}

wc_result wc_batch_stroke(wc_batch *batch, const wc_stroke *stroke)
{
    wc_stroke chosen;
    wc_stroke_defaults(&chosen, sizeof chosen);
    wc_result result = take_options(batch, &chosen, sizeof chosen, stroke);
    return result == WC_OK ? batch_append(batch, EDIT_STROKE, &chosen, sizeof chosen, NULL, 0) : result;
}

wc_result wc_batch_advance_days(wc_batch *batch, uint32_t days)
{
    return batch_append(batch, EDIT_DAYS, &days, sizeof days, NULL, 0);
}
