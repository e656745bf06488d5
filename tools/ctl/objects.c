/* The `object` commands. */
#include <inttypes.h>

#include "base/text.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/edit.h"
#include "ctl/output.h"
#include "ctl/session.h"
#include "private/land.h"

/* clang-format off */
#define AT_OPTION {"at", "X,Y,Z", "where the centre of its bottom goes", 0}
#define POSE_OPTIONS                                                     \
    {"yaw", "RADIANS", "how it is turned about y, standing upright", 0}, \
    {"rotation", "X,Y,Z,W", "any rotation, as a quaternion, in place of a yaw", 0}, \
    {"scale", "X,Y,Z", "along its own axes; or one number for all", 0}
#define STATE_OPTIONS                                               \
    {"data", "TEXT", "the game's own, up to 256 bytes", 0},         \
    {"data-hex", "DIGITS", "the same, for bytes that are no text", 0}, \
    {"owner", "N", "the game's number for its owner; 0 for none", 0}
/* clang-format on */

struct data {
    const void *bytes; /* NULL where none is given */
    uint32_t count;
    uint8_t decoded[WC_OBJECT_DATA_BYTES];
};

static bool option_data(struct ctl *ctl, struct data *data)
{
    const char *text = option_text(ctl, "data"), *hex = option_text(ctl, "data-hex");
    size_t count = text ? strlen(text) : hex ? strlen(hex) / 2 : 0;
    *data = (struct data){.bytes = hex ? (const void *)data->decoded : text, .count = (uint32_t)count};
    if (text && hex)
        return FAIL_USAGE(ctl, "give --data or --data-hex, not both");
    if (hex && (strlen(hex) % 2 || hex[strspn(hex, "0123456789abcdefABCDEF")]))
        return FAIL_USAGE(ctl, "--data-hex needs two hexadecimal digits for each byte");
    if (count > WC_OBJECT_DATA_BYTES)
        return FAIL(&ctl->error, "an object carries at most %d bytes of data, and this is %zu", WC_OBJECT_DATA_BYTES,
                    count);
    for (size_t i = 0; hex && i < count; i++)
        data->decoded[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    return true;
}

static bool option_floats(struct ctl *ctl, const char *name, size_t count, float *floats)
{
    double numbers[4];
    if (!option_coordinates(ctl, name, count, numbers))
        return false;
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)numbers[i];
    return true;
}

/* Sets those of the yaw, rotation and scale that are given. */
static bool option_pose(struct ctl *ctl, wc_object_options *object)
{
    const char *yaw = option_text(ctl, "yaw"), *rotation = option_text(ctl, "rotation"),
               *scale = option_text(ctl, "scale");
    bool is_uniform = scale && !strchr(scale, ',');
    double yaw_rad = 0;
    if (yaw && rotation)
        return FAIL_USAGE(ctl, "give --yaw or --rotation, not both");
    if ((yaw && !option_number(ctl, "yaw", -WC_MAX_YAW_RAD, WC_MAX_YAW_RAD, &yaw_rad)) ||
        (rotation && !option_floats(ctl, "rotation", 4, object->rotation)) ||
        (scale && !option_floats(ctl, "scale", is_uniform ? 1 : 3, object->scale)))
        return false;
    object->yaw_rad = (float)yaw_rad;
    if (is_uniform)
        object->scale[1] = object->scale[2] = object->scale[0];
    const float *q = object->rotation;
    return !rotation || q[0] != 0 || q[1] != 0 || q[2] != 0 || q[3] != 0 ||
           FAIL_USAGE(ctl, "--rotation is all 0; for none, give 0,0,0,1");
}

static bool add(struct ctl *ctl, wc_batch *batch)
{
    wc_object_options object;
    struct data data;
    wc_object_defaults(&object, sizeof object);
    if (!option_required(ctl, "kind", &object.kind) || !option_coordinates(ctl, "at", 3, object.position) ||
        !option_pose(ctl, &object) || !option_data(ctl, &data) ||
        (option_text(ctl, "owner") && !option_owner(ctl, &object.owner)))
        return false;
    object.data = data.bytes;
    object.data_bytes = data.count;
    object.flags = option_text(ctl, "transient") ? WC_OBJECT_TRANSIENT : 0;
    wc_batch_add_object(batch, &object);
    return true;
}

static bool move(struct ctl *ctl, wc_batch *batch)
{
    wc_id id;
    wc_object_options pose = {0};
    bool has_yaw = option_text(ctl, "yaw"), has_rotation = option_text(ctl, "rotation"),
         has_scale = option_text(ctl, "scale");
    bool has_place = option_text(ctl, "at") || !(has_yaw || has_rotation || has_scale);
    if (!operand_id(ctl, &id) || (has_place && !option_coordinates(ctl, "at", 3, pose.position)) ||
        !option_pose(ctl, &pose))
        return false;
    if (has_place)
        wc_batch_move_object(batch, id, pose.position, has_yaw ? &pose.yaw_rad : NULL);
    else if (has_yaw)
        return FAIL_USAGE(ctl, "--yaw needs --at; to turn an object where it stands, give --rotation");
    if (has_rotation || has_scale)
        wc_batch_pose_object(batch, id, NULL, has_rotation ? pose.rotation : NULL, has_scale ? pose.scale : NULL);
    return true;
}

static bool set(struct ctl *ctl, wc_batch *batch)
{
    wc_id id;
    struct data data;
    uint64_t owner = 0;
    bool has_owner = option_text(ctl, "owner") != NULL;
    if (!operand_id(ctl, &id) || !option_data(ctl, &data) || (has_owner && !option_owner(ctl, &owner)))
        return false;
    if (data.bytes)
        wc_batch_set_data(batch, id, data.bytes, data.count);
    if (has_owner)
        wc_batch_claim(batch, id, owner);
    return data.bytes || has_owner || FAIL_USAGE(ctl, "object set needs --data, --data-hex or --owner");
}

/* ---- Lists ---- */

/* Bytes that are not valid UTF-8 give no string. */
static json_t *object_json(const wc_object *object, bool has_distance)
{
    char hex[2 * WC_OBJECT_DATA_BYTES + 1] = "", kind[3 * WC_OBJECT_KIND_BYTES];
    size_t count = min_u64(object->data_bytes, sizeof object->data);
    for (size_t i = 0; i < count; i++)
        snprintf(hex + 2 * i, 3, "%02x", object->data[i]);
    text_to_utf8(kind, sizeof kind, object->kind, strnlen(object->kind, sizeof object->kind));
    const double *at = object->position;
    const float *q = object->rotation, *scale = object->scale;
    return json_pack("{sI ss s[fff] sf s[ffff] s[fff] so sb so? ss so*}", "id", (json_int_t)object->id, "kind", kind,
                     "at", at[0], at[1], at[2], "yaw", object->yaw_rad, "rotation", q[0], q[1], q[2], q[3], "scale",
                     scale[0], scale[1], scale[2], "owner", json_owner(object->owner), "transient",
                     (int)(object->flags & WC_OBJECT_TRANSIENT), "data",
                     json_stringn((const char *)object->data, count), "data_hex", hex, "distance",
                     has_distance ? json_real(object->distance_m) : NULL);
}

static void print_object(const struct ctl *ctl, const wc_object *object, bool has_distance)
{
    if (ctl->json) {
        output_json(object_json(object, has_distance));
        return;
    }
    char owner[32] = "", distance[48] = "", tilt[96] = "", scale[64] = "", data[3 * WC_OBJECT_DATA_BYTES + 1];
    if (object->owner)
        snprintf(owner, sizeof owner, ", owner %" PRIu64, object->owner);
    const float *q = object->rotation, *by = object->scale;
    if (q[0] != 0 || q[2] != 0)
        snprintf(tilt, sizeof tilt, ", rotation %.4g,%.4g,%.4g,%.4g", q[0], q[1], q[2], q[3]);
    if (by[0] != 1 || by[1] != 1 || by[2] != 1)
        snprintf(scale, sizeof scale, ", scale %.4g,%.4g,%.4g", by[0], by[1], by[2]);
    if (has_distance)
        snprintf(distance, sizeof distance, ", %.1f m away", object->distance_m);
    text_to_utf8(data, sizeof data, object->data, min_u64(object->data_bytes, sizeof object->data));
    output_line(stdout, "%" PRIu64 " %.63s at %.10g,%.10g,%.10g%s%s%s%s%s%s%s", object->id, object->kind,
                object->position[0], object->position[1], object->position[2], distance, tilt, scale, owner,
                object->flags & WC_OBJECT_TRANSIENT ? ", transient" : "", *data ? ", data " : "", data);
}

static bool run_list(struct ctl *ctl)
{
    enum {
        PAGE = 4096
    };
    wc_object *objects = memory_new(PAGE, sizeof *objects);
    bool ok = ctl_connect(ctl);
    wc_id after = 0;
    for (uint32_t count = PAGE; ok && count == PAGE; after = objects[PAGE - 1].id) {
        wc_error error;
        wc_result result = wc_objects_list(ctl->client, ctl_operand(ctl, 0), after, objects, sizeof *objects, PAGE,
                                           &count, ctl_time_left_ms(ctl), &error);
        for (uint32_t i = 0; i < count; i++)
            print_object(ctl, &objects[i], false);
        ok = ctl_check(ctl, result, &error) && output_flush(ctl);
    }
    free(objects);
    return ok;
}

static bool run_near(struct ctl *ctl)
{
    double at[3], radius_m = INFINITY, most = option_text(ctl, "radius") ? WC_MAX_OBJECTS_ASKED : 10;
    if (!option_coordinates(ctl, "at", 3, at) ||
        (option_text(ctl, "radius") && !option_number(ctl, "radius", 0, INFINITY, &radius_m)) ||
        (option_text(ctl, "count") && !option_number(ctl, "count", 1, WC_MAX_OBJECTS_ASKED, &most)) ||
        !ctl_connect(ctl))
        return false;
    wc_object *objects = memory_new((size_t)most, sizeof *objects);
    uint32_t count;
    wc_error error;
    wc_result result = wc_objects_near(ctl->client, ctl_operand(ctl, 0), at, radius_m, objects, sizeof *objects,
                                       (uint32_t)most, &count, ctl_time_left_ms(ctl), &error);
    for (uint32_t i = 0; i < count; i++)
        print_object(ctl, &objects[i], true);
    free(objects);
    return ctl_check(ctl, result, &error);
}

static void print_kind(const struct ctl *ctl, const wc_object_kind *kind)
{
    const float *bounds = kind->bounds;
    double size[3] = {bounds[3] - bounds[0], bounds[4] - bounds[1], bounds[5] - bounds[2]};
    if (ctl->json)
        output_json(json_pack("{ss s[fff] ss sb sb}", "kind", kind->name, "size", size[0], size[1], size[2], "obstacle",
                              kind->obstacle <= WC_OBSTACLE_OBJECT ? obstacle_names[kind->obstacle] : "unknown",
                              "shelter", (int)(kind->flags & WC_OBJECT_SHELTER), "transient",
                              (int)(kind->flags & WC_OBJECT_TRANSIENT)));
    else
        output_line(stdout, "%s: %.3g x %.3g x %.3g m", kind->name, size[0], size[1], size[2]);
}

static bool run_kinds(struct ctl *ctl)
{
    if (!ctl_connect(ctl))
        return false;
    wc_object_kind *kinds = memory_new(WC_MAX_OBJECTS_ASKED, sizeof *kinds);
    uint32_t count;
    wc_error error;
    wc_result result = wc_object_kinds(ctl->client, ctl_operand(ctl, 0), kinds, sizeof *kinds, WC_MAX_OBJECTS_ASKED,
                                       &count, ctl_time_left_ms(ctl), &error);
    for (uint32_t i = 0; i < count; i++)
        print_kind(ctl, &kinds[i]);
    free(kinds);
    return ctl_check(ctl, result, &error);
}

const struct command object_add_command = {
    .name = "object add",
    .usage = "WORLD --kind KIND --at X,Y,Z",
    .summary = "Places an object, and prints its id.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const struct command_option[]){
            {"kind", "KIND", "crate, hut, item, or one from the config", 0},
            AT_OPTION,
            POSE_OPTIONS,
            STATE_OPTIONS,
            {"transient", NULL, "it goes once no view is near, unless it is in a shelter that has an owner", 0},
            KEY_OPTION,
            {0},
        },
    .run = run_edit,
    .edit = add,
};

const struct command object_move_command = {
    .name = "object move",
    .usage = "WORLD ID [--at X,Y,Z] [--rotation X,Y,Z,W] [--scale X,Y,Z]",
    .summary = "Moves, turns or scales an object. What is not given stays as it is.",
    .least_operands = 2,
    .most_operands = 2,
    .options = (const struct command_option[]){AT_OPTION, POSE_OPTIONS, KEY_OPTION, {0}},
    .run = run_edit,
    .edit = move,
};

const struct command object_set_command = {
    .name = "object set",
    .usage = "WORLD ID [--data TEXT] [--owner N]",
    .summary = "Changes an object's data or owner.",
    .least_operands = 2,
    .most_operands = 2,
    .options = (const struct command_option[]){STATE_OPTIONS, KEY_OPTION, {0}},
    .run = run_edit,
    .edit = set,
};

const struct command object_list_command = {
    .name = "object list",
    .usage = "WORLD",
    .summary = "Lists the objects that players placed.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_list,
};

const struct command object_near_command = {
    .name = "object near",
    .usage = "WORLD --at X,Y,Z [--radius R]",
    .summary = "Lists the nearest objects, nearest first.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const struct command_option[]){
            {"at", "X,Y,Z", "the place", 0},
            {"radius", "R", "how far to look, in metres; else anywhere", 0},
            {"count", "N", "how many to list at most; 10, or 16384 with a radius", 0},
            {0},
        },
    .run = run_near,
};

const struct command object_kinds_command = {
    .name = "object kinds",
    .usage = "WORLD",
    .summary = "Lists the kinds of object that can be placed.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_kinds,
};
