/* Questions about land, and what `worldcachectl map` draws over it. */
#include "commands/commands.h"

enum {
    /* A client asks one at a time, but may have given up on earlier ones that are still being worked on. */
    MOST_QUESTIONS_A_CLIENT = 8,
    MOST_RESIDENTS = 200000,
};

/* One client's unanswered questions. It outlives the client while there are any. */
struct asker {
    struct attachment attachment;
    struct peer *peer; /* NULL once it has gone */
    unsigned unanswered;
};

struct inquiry {
    struct land_asking asking;
    struct asker *asker;
    uint32_t ticket;
};

static void drop_asker(struct attachment *attachment)
{
    struct asker *asker = CONTAINER_OF(attachment, struct asker, attachment);
    list_remove(&attachment->link);
    asker->peer = NULL;
    if (!asker->unanswered)
        free(asker);
}

static struct asker *asker_of(struct peer *peer)
{
    struct attachment *attachment = peer_attachment(peer, drop_asker);
    if (attachment)
        return CONTAINER_OF(attachment, struct asker, attachment);
    struct asker *asker = NEW(struct asker);
    *asker = (struct asker){.attachment.drop = drop_asker, .peer = peer};
    peer_attach(peer, &asker->attachment);
    return asker;
}

static void answered(struct land_asking *asking, wc_result result, const struct answer *answer,
                     const struct error *error)
{
    struct inquiry *inquiry = CONTAINER_OF(asking, struct inquiry, asking);
    struct asker *asker = inquiry->asker;
    struct request request = {asker->peer, inquiry->ticket};
    if (asker->peer && result == WC_OK)
        request_reply(request, answer->bytes, answer->length);
    else if (asker->peer)
        request_refuse(request, result, "%s", error->text);
    if (--asker->unanswered == 0 && !asker->peer)
        free(asker);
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
    struct asker *asker = asker_of(request.peer);
    if (!world) {
        request_refuse(request, WC_ERROR_NOT_FOUND, "%s", error.text);
    } else if (!world->land) {
        request_refuse(request, WC_ERROR_NOT_FOUND, "%s has no terrain; for a file's ground, cast a ray down", name);
    } else if (asker->unanswered == MOST_QUESTIONS_A_CLIENT) {
        request_refuse(request, WC_ERROR_LIMIT,
                       "%d earlier questions about land are still unanswered; allow them longer",
                       MOST_QUESTIONS_A_CLIENT);
    } else {
        struct inquiry *inquiry = NEW(struct inquiry);
        *inquiry = (struct inquiry){{answered}, asker, request.ticket};
        asker->unanswered++;
        land_keeper_ask(world->land, body, length, &inquiry->asking);
    }
}

void command_residents(const struct call *call)
{
    struct residents residents = stream_world_residents(call->world->streamed);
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
