/* Questions about land, and what `worldcachectl map` draws over it. */
#include "commands/asker.h"
#include "commands/commands.h"
#include "providers/land/provider.h"

enum {
    /* A client asks one at a time, but may have given up on earlier ones that are still being worked on. */
    MOST_QUESTIONS_A_CLIENT = 8,
    MOST_RESIDENTS = 200000,
};

struct land_inquiry {
    struct land_asking asking;
    struct promise promise;
};

static void answered(struct land_asking *asking, wc_result result, const struct land_answer *answer,
                     const struct error *error)
{
    struct land_inquiry *inquiry = CONTAINER_OF(asking, struct land_inquiry, asking);
    promise_keep(inquiry->promise, result, answer->bytes, answer->length, error);
    free(inquiry);
}

void ask_land(struct service *service, struct request request, const void *body, size_t length)
{
    const char *name = body;
    if (length < sizeof(struct land_question) || !memchr(name, '\0', WC_NAME_BYTES)) {
        request_refuse(request, WC_ERROR_INVALID, "the question about land is malformed");
        return;
    }
    struct error error;
    struct world *world = worlds_find(CONTAINER_OF(service, struct commands, service)->worlds, name, &error);
    if (!world) {
        request_refuse(request, WC_ERROR_NOT_FOUND, "%s", error.text);
    } else if (!world->config->land) {
        request_refuse(request, WC_ERROR_NOT_FOUND, "%s has no terrain; for a file's ground, cast a ray down", name);
    } else if (promises_owed(request.peer, ASKER_OF_LAND) == MOST_QUESTIONS_A_CLIENT) {
        request_refuse(request, WC_ERROR_LIMIT,
                       "%d earlier questions about land are still unanswered; allow them longer",
                       MOST_QUESTIONS_A_CLIENT);
    } else {
        struct land_inquiry *inquiry = NEW(struct land_inquiry);
        *inquiry = (struct land_inquiry){{answered}, promise_make(request, ASKER_OF_LAND)};
        land_provider_ask(world_provider_of(world, &land_provider_kind), body, length, &inquiry->asking);
    }
}

void command_residents(const struct command_call *call)
{
    struct residents residents = stream_world_residents(call->world->host.streamed);
    json_t *foci = json_array(), *cells = json_array();
    residents.foci.count = min_u64(residents.foci.count, MOST_RESIDENTS);
    residents.boxes.count = min_u64(residents.boxes.count, MOST_RESIDENTS);
    VECTOR_EACH (focus, &residents.foci)
        json_array_append_new(foci, json_pack("[fff]", focus->position[0], focus->position[2], focus->reach_m));
    VECTOR_EACH (box, &residents.boxes)
        json_array_append_new(cells, json_pack("[ffff]", box->min[0], box->min[2], box->max[0], box->max[2]));
    VECTOR_FREE(&residents.foci);
    VECTOR_FREE(&residents.boxes);
    reply_json(call->request, json_pack("{so so}", "foci", foci, "cells", cells));
}
