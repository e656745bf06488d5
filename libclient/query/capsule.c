/* Sweeps and overlaps of capsules and spheres. */
#include "query/element.h"
#include "query/gap.h"
#include "query/hit.h"

enum {
    MAX_ADVANCES = 64,
};

struct capsule_search {
    struct volume volume;
    double centre[3];
    dvec3 to_b; /* from the centre */
    double radius_m;
    dvec3 direction;
    dvec3 found_point; /* in world space */
    wc_hit *contacts;  /* these three are an overlap's */
    uint32_t capacity, count;
};

/* For a search that does not move. */
static const double any_heading[] = {1, 1, 1};

static void set_radius(struct capsule_search *self, double radius_m)
{
    self->radius_m = radius_m;
    dvec3_store(dvec3_add(dvec3_abs(self->to_b), (dvec3){radius_m, radius_m, radius_m}), self->volume.half);
}

static bool capsule_start(struct capsule_search *self, const wc_capsule *capsule, const double direction[3],
                          double max_m, uint32_t kinds, void (*meet)(struct query_search *, const struct element *))
{
    struct query_search *search = &self->volume.search;
    if (!capsule || !place_is_valid(capsule->a) || !place_is_valid(capsule->b) ||
        !(capsule->radius_m >= 0 && capsule->radius_m <= MAX_PLACE_M))
        return false;
    self->to_b = dvec3_scale(dvec3_sub(dvec3_of(capsule->b), dvec3_of(capsule->a)), 0.5);
    dvec3_store(dvec3_add(dvec3_of(capsule->a), self->to_b), self->centre);
    if (!search_start(search, self->centre, direction, max_m, kinds, meet))
        return false;
    self->volume.takes_any = false;
    self->direction = search_direction(search);
    /* With no thickness at all, nothing could be overlapped by more than a touch. */
    set_radius(self, greater(capsule->radius_m, 4 * search->touch_m));
    return true;
}

static wc_answer run(struct capsule_search *self, const wc_frame *shown)
{
    const struct frame *frame = frame_of(shown);
    if (!has_scene(frame))
        return WC_NOT_RESIDENT;
    frame->traversal.search(frame, &self->volume);
    return self->volume.search.answer;
}

static struct segment axis_after(const struct capsule_search *self, double distance_m)
{
    dvec3 centre = dvec3_along(search_local(&self->volume.search), self->direction, distance_m);
    return (struct segment){dvec3_sub(centre, self->to_b), dvec3_add(centre, self->to_b)};
}

/* From the capsule's surface, and with its point in world space. */
static struct gap gap_after(const struct capsule_search *self, const struct element *element, double distance_m)
{
    const struct query_search *search = &self->volume.search;
    struct gap gap = gap_between(axis_after(self, distance_m), element, search->touch_m);
    gap.width_m -= self->radius_m;
    if (search->bvh)
        gap.point = dvec3_add(dvec3_of(search->bvh->origin), gap.point);
    return gap;
}

static bool is_out_of_reach(const struct capsule_search *self, const struct element *element)
{
    const struct query_search *search = &self->volume.search;
    return element->type == ELEMENT_TRIANGLE &&
           triangle_is_clear(element->corners, axis_after(self, 0), dvec3_scale(self->direction, search->limit_m),
                             self->radius_m + 2 * search->touch_m);
}

static void offer(struct capsule_search *self, struct gap gap, double distance_m)
{
    struct query_search *search = &self->volume.search;
    double depth_m = gap.width_m < -search->touch_m && search->bvh && distance_m == 0 ? -gap.width_m : 0;
    if (search_takes(search, distance_m, depth_m, gap.number)) {
        search->found.normal = gap.normal;
        self->found_point = gap.point;
    }
}

/* The gap is a convex function of the distance moved, so Newton's method comes to the first touch from below and never
 * passes it. It then goes a little farther: a touch is a hit only if it turns into an overlap, or else a capsule that
 * slides on a floor would catch on every seam. */
static void advance(struct capsule_search *self, const struct element *element)
{
    struct query_search *search = &self->volume.search;
    double touch_m = search->touch_m;
    double distance_m = 0;
    bool touched = false;
    struct gap touch = {0};
    double touch_at_m = 0;
    for (int step = 0;; step++) {
        struct gap gap = gap_after(self, element, distance_m);
        bool is_last = step == MAX_ADVANCES;
        if (!touched && (gap.width_m <= touch_m / 8 || is_last)) {
            touched = true;
            touch = gap;
            touch_at_m = distance_m;
        }
        if (touched && (gap.width_m < -touch_m || is_last)) {
            offer(self, touch, touch_at_m);
            return;
        }
        double closing = -dvec3_dot(gap.normal, self->direction);
        if (closing <= 0)
            return;
        distance_m += (gap.width_m + (touched ? 2 * touch_m : 0)) / closing;
        if (distance_m > (touched ? MAX_PATH_M : search->limit_m + touch_m))
            return;
    }
}

static void meet_moving(struct query_search *search, const struct element *element)
{
    struct capsule_search *self = (struct capsule_search *)search;
    if (element->type != ELEMENT_HULL) {
        if (!is_out_of_reach(self, element))
            advance(self, element);
        return;
    }
    struct gap gap = gap_after(self, element, 0);
    if (gap.width_m < -search->touch_m) {
        offer(self, gap, 0);
        return;
    }
    for (uint32_t i = 0; i < hull_face_count(element) && gap.width_m <= search->limit_m + search->touch_m; i++) {
        struct element face = hull_face(element, i);
        if (!is_out_of_reach(self, &face))
            advance(self, &face);
    }
}

wc_answer wc_sweep(const wc_frame *frame, const wc_capsule *capsule, const double direction[3], double max_m,
                   uint32_t kinds, wc_hit *hit)
{
    struct capsule_search self;
    const struct query_search *search = &self.volume.search;
    if (!frame || !capsule_start(&self, capsule, direction, max_m, kinds, meet_moving))
        return hit_clear(hit, WC_BAD_QUERY);
    if (!has_scene(frame_of(frame)))
        return hit_all_missing(hit, search);
    if (run(&self, frame) == WC_MISS || !hit)
        return hit_clear(hit, search->answer);
    hit_place(hit, search->limit_m, self.found_point, search->found.normal, search->found.depth_m);
    if (search->found.bvh)
        hit_name(hit, search->found.bvh, search->found.number);
    return search->answer;
}

static bool contact_precedes(const wc_hit *a, const wc_hit *b)
{
    if (a->depth_m != b->depth_m)
        return a->depth_m > b->depth_m;
    return a->shape_id != b->shape_id ? a->shape_id < b->shape_id : a->triangle < b->triangle;
}

static void add_contact(struct capsule_search *self, struct gap gap)
{
    wc_hit contact;
    hit_place(&contact, 0, gap.point, gap.normal, -gap.width_m);
    hit_name(&contact, self->volume.search.bvh, gap.number);
    uint32_t at = self->count;
    while (at > 0 && contact_precedes(&contact, &self->contacts[at - 1]))
        at--;
    if (at == self->capacity)
        return;
    self->count += self->count < self->capacity;
    memmove(self->contacts + at + 1, self->contacts + at, (self->count - 1 - at) * sizeof contact);
    self->contacts[at] = contact;
}

static void meet_still(struct query_search *search, const struct element *element)
{
    struct capsule_search *self = (struct capsule_search *)search;
    if (is_out_of_reach(self, element))
        return;
    struct gap gap = gap_after(self, element, 0);
    if (gap.width_m >= -search->touch_m)
        return;
    if (search->answer != WC_NOT_RESIDENT)
        search->answer = search->bvh ? WC_HIT : WC_NOT_RESIDENT;
    if (search->bvh)
        add_contact(self, gap);
}

wc_answer wc_overlap(const wc_frame *frame, const wc_capsule *capsule, uint32_t kinds, wc_hit *contacts,
                     uint32_t capacity, uint32_t *count)
{
    struct capsule_search self = {.contacts = contacts, .capacity = capacity};
    if (count)
        *count = 0;
    if (!frame || (capacity > 0 && !contacts) || !capsule_start(&self, capsule, any_heading, 0, kinds, meet_still))
        return WC_BAD_QUERY;
    self.volume.takes_any = capacity == 0;
    wc_answer answer = run(&self, frame);
    if (count)
        *count = self.count;
    return answer;
}

int wc_frame_has_collision(const wc_frame *frame, const double point[3], double radius_m)
{
    struct capsule_search self = {0};
    if (!frame || !(radius_m >= 0) || !search_start(&self.volume.search, point, any_heading, 0, 0, meet_still))
        return 0;
    set_radius(&self, lesser(radius_m, MAX_PATH_M) + 2 * self.volume.search.touch_m);
    return run(&self, frame) == WC_MISS;
}
