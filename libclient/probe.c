/* Collision queries that wait. A hidden view, the probe, follows the query from one piece of missing space to the
 * next, so a ray of any length needs only a few cells at a time. */
#include <math.h>
#include <string.h>

#include "view.h"

#define PROBE_REACH_M 48.0
/* A query starts again this far before the missing space, where it is known to have met nothing. */
#define STEP_BACK_M 1.0

struct query {
    enum {
        QUERY_RAY,
        QUERY_SWEEP,
        QUERY_OVERLAP
    } type;
    wc_capsule capsule; /* a ray starts at `a` */
    double direction[3];
    double max_m;
    uint32_t kinds;
    wc_hit *hits;
    uint32_t capacity, *count;
};

static double length_of(const double vector[3])
{
    return hypot(hypot(vector[0], vector[1]), vector[2]);
}

static wc_capsule capsule_after(const struct query *query, double distance_m)
{
    wc_capsule capsule = query->capsule;
    for (int k = 0; k < 3 && distance_m > 0; k++) {
        double step_m = query->direction[k] / length_of(query->direction) * distance_m;
        capsule.a[k] += step_m;
        capsule.b[k] += step_m;
    }
    return capsule;
}

static wc_answer ask(wc_view *probe, const struct query *query, double start_m)
{
    const wc_frame *frame;
    wc_view_take(probe, &frame);
    wc_capsule capsule = capsule_after(query, start_m);
    double left_m = query->max_m - start_m;
    wc_answer answer;
    if (query->type == QUERY_OVERLAP)
        answer = wc_overlap(frame, &capsule, query->kinds, query->hits, query->capacity, query->count);
    else if (query->type == QUERY_SWEEP)
        answer = wc_sweep(frame, &capsule, query->direction, left_m, query->kinds, query->hits);
    else
        answer = wc_raycast(frame, capsule.a, query->direction, left_m, query->kinds, query->hits);
    wc_frame_release(frame);
    if (query->type != QUERY_OVERLAP && (answer == WC_HIT || answer == WC_NOT_RESIDENT))
        query->hits->distance_m += start_m;
    return answer;
}

static wc_result fetch_around(wc_view *probe, const wc_capsule *capsule, uint64_t deadline_ms, wc_error *error)
{
    double centre[3];
    double half[3];
    for (int k = 0; k < 3; k++) {
        half[k] = (capsule->b[k] - capsule->a[k]) / 2;
        centre[k] = capsule->a[k] + half[k];
    }
    if (wc_view_move(probe, centre, NULL, length_of(half) + capsule->radius_m + PROBE_REACH_M) != WC_OK)
        return fail(error, WC_ERROR_INVALID, "the query lies too far from the origin");
    return wc_view_wait(probe, WC_STATE_PLAYABLE, deadline_left_ms(deadline_ms), error);
}

static wc_result open_probe(wc_view *view, wc_error *error)
{
    struct open_view request = {.flags = OPEN_URGENT};
    memcpy(request.world, view->request.world, sizeof request.world);
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = WC_WANT_COLLISION;
    options.flags = view->interest.options.flags & WC_VIEW_PLACED_SHAPES; /* so that a hit names one of its shapes */
    return view_create(view->client, &request, &options, &view->probe, error);
}

/* The probe keeps its frame between queries, and that may be older than what the program has already seen or done. */
static wc_result catch_up(wc_view *view, uint64_t deadline_ms, wc_error *error)
{
    wc_progress progress;
    wc_view_progress(view, &progress, sizeof progress);
    uint64_t revision = progress.revision > view->edited_revision ? progress.revision : view->edited_revision;
    const struct lease *newest = view->probe->newest;
    if (!newest || newest->record->revision >= revision)
        return WC_OK;
    return wc_view_wait_revision(view->probe, revision, deadline_left_ms(deadline_ms), error);
}

static wc_answer refuse(wc_error *error)
{
    fail(error, WC_ERROR_INVALID, "an argument of the query is missing, NaN or out of range");
    return WC_BAD_QUERY;
}

static wc_answer follow(wc_view *view, const struct query *query, int32_t timeout_ms, wc_error *error)
{
    uint64_t deadline_ms = deadline_after(timeout_ms);
    if ((view->probe ? catch_up(view, deadline_ms, error) : open_probe(view, error)) != WC_OK)
        return WC_NOT_RESIDENT;
    double missing_m = 0;
    wc_result waited = WC_OK;
    for (bool first = true;; first = false) {
        wc_answer answer = ask(view->probe, query, fmax(0, missing_m - STEP_BACK_M));
        if (answer != WC_NOT_RESIDENT)
            return answer == WC_BAD_QUERY ? refuse(error) : answer;
        double reached_m = query->type == QUERY_OVERLAP ? 0 : query->hits->distance_m;
        /* A wait can fail over a neighbouring cell that the query never touches, so only being stuck ends it. */
        if (waited != WC_OK && reached_m <= missing_m + STEP_BACK_M)
            return WC_NOT_RESIDENT;
        if (!first && deadline_left_ms(deadline_ms) == 0) {
            fail(error, WC_ERROR_TIMED_OUT, "timed out %.0f m along the query", reached_m);
            return WC_NOT_RESIDENT;
        }
        missing_m = reached_m;
        wc_capsule capsule = capsule_after(query, missing_m);
        waited = fetch_around(view->probe, &capsule, deadline_ms, error);
    }
}

static wc_answer follow_cast(wc_view *view, struct query query, const double direction[3], wc_hit *hit,
                             int32_t timeout_ms, wc_error *error)
{
    if (!view || !direction)
        return refuse(error);
    wc_hit found = {0};
    query.hits = &found;
    memcpy(query.direction, direction, sizeof query.direction);
    wc_answer answer = follow(view, &query, timeout_ms, error);
    if (hit)
        *hit = found;
    return answer;
}

wc_answer wc_view_raycast(wc_view *view, const double from[3], const double direction[3], double max_m, uint32_t kinds,
                          wc_hit *hit, int32_t timeout_ms, wc_error *error)
{
    if (!from)
        return refuse(error);
    struct query query = {.type = QUERY_RAY, .max_m = max_m, .kinds = kinds};
    memcpy(query.capsule.a, from, sizeof query.capsule.a);
    memcpy(query.capsule.b, from, sizeof query.capsule.b);
    return follow_cast(view, query, direction, hit, timeout_ms, error);
}

wc_answer wc_view_ground(wc_view *view, const double point[3], double max_m, uint32_t kinds, wc_hit *hit,
                         int32_t timeout_ms, wc_error *error)
{
    return wc_view_raycast(view, point, (const double[]){0, -1, 0}, max_m, kinds, hit, timeout_ms, error);
}

wc_answer wc_view_sweep(wc_view *view, const wc_capsule *capsule, const double direction[3], double max_m,
                        uint32_t kinds, wc_hit *hit, int32_t timeout_ms, wc_error *error)
{
    if (!capsule)
        return refuse(error);
    struct query query = {.type = QUERY_SWEEP, .capsule = *capsule, .max_m = max_m, .kinds = kinds};
    return follow_cast(view, query, direction, hit, timeout_ms, error);
}

wc_answer wc_view_overlap(wc_view *view, const wc_capsule *capsule, uint32_t kinds, wc_hit *contacts, uint32_t capacity,
                          uint32_t *count, int32_t timeout_ms, wc_error *error)
{
    if (count)
        *count = 0;
    if (!view || !capsule)
        return refuse(error);
    struct query query = {.type = QUERY_OVERLAP,
                          .capsule = *capsule,
                          .kinds = kinds,
                          .hits = contacts,
                          .capacity = capacity,
                          .count = count};
    return follow(view, &query, timeout_ms, error);
}
