/* Questions about land, and what `worldcachectl map` draws over it. */
#include "commands/asker.h"
#include "commands/commands.h"
#include "providers/file/provider.h"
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

/* ---- Files' regions ---- */

struct region_search {
    struct visitor visitor;
    struct box column;
    double pixel_m;
    json_t *boxes;
};

static void add_region_box(struct region_search *search, const struct box *box)
{
    if (box_meets(box, &search->column) && json_array_size(search->boxes) < MOST_RESIDENTS)
        json_array_append_new(search->boxes, json_pack("[fffff]", box->min[0], box->min[2], box->max[0], box->max[2],
                                                       box->max[1] - box->min[1]));
}

/* Regions that together take only a few pixels are given as one. */
static bool enter_regions(struct visitor *visitor, const struct box *box)
{
    struct region_search *search = CONTAINER_OF(visitor, struct region_search, visitor);
    bool is_small = fmax(box->max[0] - box->min[0], box->max[2] - box->min[2]) < 8 * search->pixel_m;
    if (is_small)
        add_region_box(search, box);
    return !is_small && box_meets(box, &search->column);
}

static void visit_region(struct visitor *visitor, const struct cell *cell)
{
    add_region_box(CONTAINER_OF(visitor, struct region_search, visitor), &cell->box);
}

/* Each is a rectangle and then its height. A file that is not open shows as its box, if that is known. */
void command_regions(const struct command_call *call)
{
    double rect[4];
    if (!json_place(json_object_get(call->body, "rect"), rect, 4)) {
        request_refuse(call->request, WC_ERROR_INVALID, "regions needs a rect");
        return;
    }
    struct region_search search = {{.enter = enter_regions, .visit = visit_region, .wants_finest = true},
                                   column_of((struct rect){{rect[0], rect[1]}, {rect[2], rect[3]}}),
                                   json_number_value(json_object_get(call->body, "pixel")),
                                   json_array()};
    member_list members = {0};
    VECTOR_EACH (part, &call->world->parts)
        if (part->provider->ops == file_provider_kind.ops)
            part->provider->ops->sources(part->provider, &members);
    VECTOR_EACH (member, &members) {
        if (member->source)
            member->source->ops->walk(member->source, LAYER_DRAWING, &search.visitor);
        else if (member->has_box)
            add_region_box(&search, &member->box);
    }
    VECTOR_FREE(&members);
    reply_json(call->request, json_pack("{so}", "regions", search.boxes));
}

/* ---- Views and cells ---- */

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
