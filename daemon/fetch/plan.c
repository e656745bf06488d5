#include "fetch/plan.h"

enum {
    /* Gaps that are fetched to save requests come to at most this fraction of the bytes that were wanted. */
    WANTED_BYTES_PER_SPARE = 8
};

struct request_plan {
    struct version *version;
    const struct plan_limits *limits;
    unsigned tier;
    uint64_t room_bytes;
    struct byte_range run;
};

struct pending_read *plan_first(struct version *version)
{
    for (struct queue_place *place; (place = queue_first(&version->queue)); queue_remove(&version->queue, place)) {
        struct pending_read *pending = CONTAINER_OF(place, struct pending_read, queue_place);
        if (range_length(pending_first_absent(pending, pending->span.range)))
            return pending;
        /* Its bytes are most likely on their way, but another origin of the same file may have stored them. */
        pending_review_soon(pending);
    }
    return NULL;
}

static uint64_t widest_gap(const struct request_plan *planning)
{
    const struct plan_limits *limits = planning->limits;
    return max_u64(limits->free_gap_bytes, min_u64(limits->paid_gap_bytes, planning->version->spare_bytes));
}

/* Lengthens the run, at either end, as far as `wanted`, if all that it gains is absent. */
static bool reach(struct request_plan *planning, struct byte_range wanted)
{
    struct version *version = planning->version;
    struct byte_range run = planning->run;
    struct byte_range gain = wanted.start < run.start ? (struct byte_range){wanted.start, run.start}
                                                      : (struct byte_range){run.end, wanted.end};
    uint64_t gap_bytes = range_length(gain) - range_length(wanted);
    if (!range_length(wanted) || gap_bytes > widest_gap(planning) ||
        range_length(version_first_absent(version, gain)) != range_length(gain))
        return false;
    if (gap_bytes > planning->limits->free_gap_bytes)
        version->spare_bytes -= gap_bytes;
    version->spare_bytes += range_length(wanted) / WANTED_BYTES_PER_SPARE;
    planning->room_bytes -= range_length(gain);
    planning->run = (struct byte_range){min_u64(run.start, gain.start), max_u64(run.end, gain.end)};
    return true;
}

/* Takes in the nearest neighbour on one side that is as urgent. */
static bool grow(struct request_plan *planning, bool forward)
{
    struct byte_range run = planning->run;
    uint64_t near_bytes = widest_gap(planning) + 1;
    struct byte_range near = {less_or_zero(run.start, near_bytes), run.start};
    struct byte_range room = {less_or_zero(run.start, planning->room_bytes), run.start};
    if (forward) {
        near = (struct byte_range){run.end, run.end + near_bytes};
        room = (struct byte_range){run.end, run.end + planning->room_bytes};
    }
    struct byte_range nearest = {0, 0};
    spans_find(&planning->version->reads, near);
    VECTOR_EACH (span, &planning->version->reads.found) {
        const struct pending_read *pending = CONTAINER_OF(*span, struct pending_read, span);
        /* A read is fetched from its start, so one that begins beyond the room is left for its own turn. */
        if (pending_tier(pending) > planning->tier || !pending->queue_place.position ||
            (!forward && (*span)->range.start < room.start))
            continue;
        struct byte_range wanted = pending_first_absent(pending, room);
        if (range_length(wanted) &&
            (!range_length(nearest) || (forward ? wanted.start < nearest.start : wanted.end > nearest.end)))
            nearest = wanted;
    }
    return reach(planning, nearest);
}

void plan_request(struct version *version, const struct plan_limits *limits, struct byte_ranges *ranges)
{
    struct request_plan planning = {version, limits, pending_tier(plan_first(version)), limits->bytes, {0, 0}};
    struct pending_read *pending;
    while (ranges->count < limits->ranges && planning.room_bytes && (pending = plan_first(version)) &&
           pending_tier(pending) == planning.tier) {
        planning.run = pending_first_absent(pending, pending->span.range);
        planning.run.end = min_u64(planning.run.end, planning.run.start + planning.room_bytes);
        planning.room_bytes -= range_length(planning.run);
        version->spare_bytes += range_length(planning.run) / WANTED_BYTES_PER_SPARE;
        while (grow(&planning, true) || grow(&planning, false))
            continue;
        ranges_add(ranges, planning.run);
        ranges_add(&version->in_flight, planning.run);
    }
}
