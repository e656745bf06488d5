#include "land/ask.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"
#include "private/protocol.h"

wc_result land_ask(wc_client *client, const char *world, struct land_question question, const double *places,
                   int32_t timeout_ms, struct land_reply *reply, wc_error *error)
{
    *reply = (struct land_reply){0};
    if (!client || !world)
        return fail(error, WC_ERROR_INVALID, "a question about land needs a client and a world");
    if (strlen(world) >= sizeof question.world)
        return fail(error, WC_ERROR_NOT_FOUND, "there is no world '%.40s...'", world);
    memcpy(question.world, world, strlen(world) + 1);
    size_t places_bytes = places ? 2 * sizeof *places * question.count : 0;
    struct land_question *request = malloc(sizeof question + places_bytes);
    if (!request)
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot make a request", ENOMEM);
    *request = question;
    if (places)
        memcpy(request + 1, places, places_bytes);
    wc_result result = call_make(client, MESSAGE_LAND, request, sizeof question + places_bytes, timeout_ms, error);
    *reply = (struct land_reply){client->call.reply, client->call.reply_bytes};
    free(request);
    return result;
}

static wc_result malformed(wc_error *error)
{
    return fail(error, WC_ERROR_FAILED, "the daemon's answer has the wrong length");
}

wc_result land_ask_places(wc_client *client, const char *world, enum land_topic topic, const double *places,
                          uint32_t count, double *answers, int32_t timeout_ms, wc_error *error)
{
    if (count && (!places || !answers))
        return fail(error, WC_ERROR_INVALID, "it needs places, and somewhere to put the answer for each");
    uint64_t deadline_ms = deadline_after(timeout_ms);
    wc_result result = WC_OK;
    for (size_t done = 0; done < count && result == WC_OK; done += LAND_MAX_HEIGHTS) {
        uint32_t step = (uint32_t)(count - done < LAND_MAX_HEIGHTS ? count - done : LAND_MAX_HEIGHTS);
        struct land_reply reply;
        result = land_ask(client, world, (struct land_question){.topic = topic, .count = step}, places + 2 * done,
                          deadline_left_ms(deadline_ms), &reply, error);
        if (result == WC_OK && reply.length != step * sizeof *answers)
            result = malformed(error);
        else if (result == WC_OK && reply.bytes)
            memcpy(answers + done, reply.bytes, reply.length);
        free(reply.bytes);
    }
    return result;
}

wc_result wc_land_heights(wc_client *client, const char *world, const double *places, uint32_t count, double *heights,
                          int32_t timeout_ms, wc_error *error)
{
    return land_ask_places(client, world, LAND_HEIGHTS, places, count, heights, timeout_ms, error);
}

wc_result wc_land_water_depths(wc_client *client, const char *world, const double *places, uint32_t count,
                               double *depths_m, int32_t timeout_ms, wc_error *error)
{
    return land_ask_places(client, world, LAND_DEPTHS, places, count, depths_m, timeout_ms, error);
}

wc_result wc_land_shelters(wc_client *client, const char *world, double x, double z, double radius_m, uint32_t kinds,
                           wc_shelter *shelters, uint32_t capacity, uint32_t *count, int32_t timeout_ms,
                           wc_error *error)
{
    if (!count || (capacity && !shelters))
        return fail(error, WC_ERROR_INVALID, "wc_land_shelters needs somewhere to put the shelters and their count");
    *count = 0;
    struct land_question question = {
        .topic = LAND_SHELTERS, .which = kinds, .count = capacity, .numbers = {x, z, radius_m}};
    struct land_reply reply;
    wc_result result = land_ask(client, world, question, NULL, timeout_ms, &reply, error);
    if (result == WC_OK && (reply.length % sizeof *shelters || reply.length / sizeof *shelters > capacity)) {
        result = malformed(error);
    } else if (result == WC_OK && reply.length) {
        memcpy(shelters, reply.bytes, reply.length);
        *count = (uint32_t)(reply.length / sizeof *shelters);
    }
    free(reply.bytes);
    return result;
}

wc_result wc_land_square(wc_client *client, const char *world, double x, double z, wc_square *square, size_t size,
                         int32_t timeout_ms, wc_error *error)
{
    if (!square)
        return fail(error, WC_ERROR_INVALID, "wc_land_square needs somewhere to put the square");
    struct land_reply reply;
    wc_result result = land_ask(client, world, (struct land_question){.topic = LAND_SQUARE, .numbers = {x, z}}, NULL,
                                timeout_ms, &reply, error);
    if (result == WC_OK)
        copy_out(square, size, reply.bytes, reply.length);
    free(reply.bytes);
    return result;
}
