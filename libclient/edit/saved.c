#include "edit/saved.h"

#include <stdlib.h>
#include <string.h>

#include "client.h"

static wc_result read_answer(const struct call *call, uint32_t capacity, struct saved_room room, wc_error *error)
{
    struct saved_answer head;
    copy_out(&head, sizeof head, call->reply, call->reply_bytes);
    if (head.count > capacity || call->reply_bytes != sizeof head + (uint64_t)head.count * head.stride)
        return fail(error, WC_ERROR_FAILED, "the daemon's answer has the wrong length");
    for (size_t i = 0; i < head.count; i++)
        copy_out((char *)room.items + i * room.size, room.size, call->reply + sizeof head + i * head.stride,
                 head.stride);
    *room.count = head.count;
    return WC_OK;
}

wc_result saved_ask(wc_client *client, const char *world, struct saved_question question, struct saved_room room,
                    int32_t timeout_ms, wc_error *error)
{
    if (room.count)
        *room.count = 0;
    if (!client || !world || !room.count || (question.count && !room.items))
        return fail(error, WC_ERROR_INVALID, "it needs a client, a world, and somewhere to put the answer");
    if (strlen(world) >= sizeof question.world)
        return fail(error, WC_ERROR_NOT_FOUND, "there is no world '%.40s...'", world);
    memcpy(question.world, world, strlen(world) + 1);
    wc_result result = call_make(client, MESSAGE_SAVED, &question, sizeof question, timeout_ms, error);
    if (result == WC_OK)
        result = read_answer(&client->call, question.count, room, error);
    free(client->call.reply);
    return result;
}

wc_result wc_save_get(wc_client *client, const char *world, wc_save *save, size_t size, int32_t timeout_ms,
                      wc_error *error)
{
    uint32_t count;
    return saved_ask(client, world, (struct saved_question){.topic = SAVED_SUMMARY, .count = 1},
                     (struct saved_room){save, size, &count}, timeout_ms, error);
}

wc_result wc_object_kinds(wc_client *client, const char *world, wc_object_kind *kinds, size_t size, uint32_t capacity,
                          uint32_t *count, int32_t timeout_ms, wc_error *error)
{
    return saved_ask(client, world, (struct saved_question){.topic = SAVED_KINDS, .count = capacity},
                     (struct saved_room){kinds, size, count}, timeout_ms, error);
}

wc_result wc_objects_list(wc_client *client, const char *world, wc_id after, wc_object *objects, size_t size,
                          uint32_t capacity, uint32_t *count, int32_t timeout_ms, wc_error *error)
{
    return saved_ask(client, world, (struct saved_question){.topic = SAVED_OBJECTS, .count = capacity, .id = after},
                     (struct saved_room){objects, size, count}, timeout_ms, error);
}

wc_result wc_objects_near(wc_client *client, const char *world, const double point[3], double radius_m,
                          wc_object *objects, size_t size, uint32_t capacity, uint32_t *count, int32_t timeout_ms,
                          wc_error *error)
{
    if (!point)
        return fail(error, WC_ERROR_INVALID, "wc_objects_near needs a point");
    struct saved_question question = {
        .topic = SAVED_NEAR, .count = capacity, .numbers = {point[0], point[1], point[2], radius_m}};
    return saved_ask(client, world, question, (struct saved_room){objects, size, count}, timeout_ms, error);
}
