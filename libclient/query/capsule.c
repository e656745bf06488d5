/* Sweeps and overlaps of capsules and spheres. */
#include <string.h>

#include "query/element.h"
#include "query/gap.h"

enum {
    MAX_ADVANCES = 64,
};

struct capsule_search {
    struct search search;
    vec to_b; /* from the centre */
    double radius_m;
    wc_hit *contacts; /* these three are an overlap's */
    uint32_t capacity, count;
};

static bool capsule_start(struct capsule_search *self, const wc_capsule *capsule, uint32_t kinds,
                          void (*meet)(struct search *, const struct element *))
{
    if (!capsule || !place_is_valid(capsule->a) || !place_is_valid(capsule->b) ||
        !(capsule->radius_m >= 0 && capsule->radius_m <= MAX_PLACE_M))
        return false;
    self->to_b = vec_scale(vec_sub(vec_of(capsule->b), vec_of(capsule->a)), 0.5);
    search_start(&self->search, vec_add(vec_of(capsule->a), self->to_b), kinds, meet);
    /* With no thickness at all, nothing could be overlapped by more than a touch. */
    self->radius_m = greater(capsule->radius_m, 4 * self->search.touch_m);
    self->search.half = vec_add(vec_abs(self->to_b), (vec){self->radius_m, self->radius_m, self->radius_m});
    return true;
}

static struct segment axis_after(const struct capsule_search *self, double distance_m)
{
    vec centre = vec_along(self->search.local, self->search.direction, distance_m);
    return (struct segment){vec_sub(centre, self->to_b), vec_add(centre, self->to_b)};
}

/* From the capsule's surface. */
static struct gap gap_after(const struct capsule_search *self, const struct element *element, double distance_m)
{
    struct gap gap = gap_between(axis_after(self, distance_m), element, self->search.touch_m);
    gap.width_m -= self->radius_m;
    return gap;
}

static bool is_out_of_reach(const struct capsule_search *self, const struct element *element)
{
    const struct search *search = &self->search;
    return element->type == ELEMENT_TRIANGLE &&
           triangle_is_clear(element->corners, axis_after(self, 0), vec_scale(search->direction, search->limit_m),
                             self->radius_m + 2 * search->touch_m);
}

static struct find find_at(const struct search *search, struct gap gap, double distance_m)
{
    double depth_m = gap.width_m < -search->touch_m && search->tree ? -gap.width_m : 0;
    return (struct find){distance_m, depth_m, gap.point, gap.normal, search->tree, gap.number};
}

static void describe(wc_hit *hit, const struct find *find, double distance_m)
{
    hit_describe(hit, find, distance_m, find->tree ? vec_add(vec_of(find->tree->origin), find->point) : find->point);
}

/* The gap is a convex function of the distance moved, so Newton's method comes to the first touch from below and never
 * passes it. It then goes a little farther: a touch is a hit only if it turns into an overlap, or else a capsule that
 * slides on a floor would catch on every seam. */
static void advance(struct capsule_search *self, const struct element *element)
{
    struct search *search = &self->search;
    double touch_m = search->touch_m;
    double distance_m = 0;
    bool touched = false;
    struct find touch;
    for (int step = 0;; step++) {
        struct gap gap = gap_after(self, element, distance_m);
        bool is_last = step == MAX_ADVANCES;
        if (!touched && (gap.width_m <= touch_m / 8 || is_last)) {
            touched = true;
            touch = find_at(search, gap, distance_m);
        }
        if (touched && (gap.width_m < -touch_m || is_last)) {
            search_offer(search, &touch);
            return;
        }
        double closing = -vec_dot(gap.normal, search->direction);
        if (closing <= 0)
            return;
        distance_m += (gap.width_m + (touched ? 2 * touch_m : 0)) / closing;
        if (distance_m > (touched ? MAX_PATH_M : search->limit_m + touch_m))
            return;
    }
}

static void meet_moving(struct search *search, const struct element *element)
{
    struct capsule_search *self = (struct capsule_search *)search;
    if (element->type != ELEMENT_HULL) {
        if (!is_out_of_reach(self, element))
            advance(self, element);
        return;
    }
    struct gap gap = gap_after(self, element, 0);
    if (gap.width_m < -search->touch_m) {
        struct find find = find_at(search, gap, 0);
        search_offer(search, &find);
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
    if (!frame || !capsule_start(&self, capsule, kinds, meet_moving) || !search_aim(&self.search, direction, max_m))
        return hit_clear(hit, WC_BAD_QUERY);
    search_run(&self.search, frame);
    if (self.search.answer == WC_MISS)
        return hit_clear(hit, WC_MISS);
    if (hit)
        describe(hit, &self.search.found, self.search.limit_m);
    return self.search.answer;
}

static bool contact_precedes(const wc_hit *a, const wc_hit *b)
{
    if (a->depth_m != b->depth_m)
        return a->depth_m > b->depth_m;
    return a->shape_id != b->shape_id ? a->shape_id < b->shape_id : a->triangle < b->triangle;
}

static void add_contact(struct capsule_search *self, const struct find *find)
{
    wc_hit contact;
    describe(&contact, find, 0);
    uint32_t at = self->count;
    while (at > 0 && contact_precedes(&contact, &self->contacts[at - 1]))
        at--;
    if (at == self->capacity)
        return;
    self->count += self->count < self->capacity;
    memmove(self->contacts + at + 1, self->contacts + at, (self->count - 1 - at) * sizeof contact);
    self->contacts[at] = contact;
}

static void meet_still(struct search *search, const struct element *element)
{
    struct capsule_search *self = (struct capsule_search *)search;
    if (search->answer == WC_NOT_RESIDENT || is_out_of_reach(self, element))
        return;
    struct gap gap = gap_after(self, element, 0);
    if (gap.width_m >= -search->touch_m)
        return;
    search->answer = search->tree ? WC_HIT : WC_NOT_RESIDENT;
    if (search->tree) {
        struct find find = find_at(search, gap, 0);
        add_contact(self, &find);
    }
}

wc_answer wc_overlap(const wc_frame *frame, const wc_capsule *capsule, uint32_t kinds, wc_hit *contacts,
                     uint32_t capacity, uint32_t *count)
{
    struct capsule_search self = {.contacts = contacts, .capacity = capacity};
    if (count)
        *count = 0;
    if (!frame || (capacity > 0 && !contacts) || !capsule_start(&self, capsule, kinds, meet_still))
        return WC_BAD_QUERY;
    self.search.takes_any = capacity == 0;
    search_run(&self.search, frame);
    if (count)
        *count = self.count;
    return self.search.answer;
}

int wc_frame_has_collision(const wc_frame *frame, const double point[3], double radius_m)
{
    if (!frame || !place_is_valid(point) || !(radius_m >= 0))
        return 0;
    struct capsule_search self = {0};
    search_start(&self.search, vec_of(point), 0, meet_still);
    self.radius_m = lesser(radius_m, MAX_PATH_M) + 2 * self.search.touch_m;
    self.search.half = (vec){self.radius_m, self.radius_m, self.radius_m};
    search_run(&self.search, frame);
    return self.search.answer == WC_MISS;
}
