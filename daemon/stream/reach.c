#include "stream/reach.h"

/* A frame is read a moment after the move that it answers. */
#define MARGIN_M 2.0
#define MARGIN_OF_REACH 0.01
#define MARGIN_S 0.25

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

static struct traveller traveller_of(const wc_focus *focus, const struct reach_options *options)
{
    struct traveller traveller = {.reach_m = smaller(focus->reach_m, options->most_m) * options->scale};
    const double *velocity = focus->velocity;
    double speed = sqrt(velocity[0] * velocity[0] + velocity[1] * velocity[1] + velocity[2] * velocity[2]);
    double longest_m = (4 * traveller.reach_m + 1000) * options->scale;
    double seconds = speed * options->lookahead_s > longest_m ? longest_m / speed : options->lookahead_s;
    for (int k = 0; k < 3; k++) {
        traveller.position[k] = focus->position[k];
        traveller.way[k] = velocity[k] * seconds;
        traveller.way_squared += traveller.way[k] * traveller.way[k];
        traveller.swept.min[k] = focus->position[k] + smaller(traveller.way[k], 0);
        traveller.swept.max[k] = focus->position[k] - smaller(-traveller.way[k], 0);
    }
    if (options->has_margin)
        traveller.margin_m = MARGIN_M + options->extra_margin_m + smaller(speed * MARGIN_S, traveller.reach_m / 4);
    return traveller;
}

void reach_start(struct reach *reach, const wc_focus *foci, size_t count, const struct reach_options *options)
{
    reach->travellers.count = reach->stack.count = reach->indices.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        VECTOR_PUSH(&reach->travellers, traveller_of(&foci[i], options));
        VECTOR_PUSH(&reach->indices, i);
    }
    VECTOR_PUSH(&reach->stack, (struct narrowing){box_everywhere(), count});
}

void reach_free(struct reach *reach)
{
    VECTOR_FREE(&reach->travellers);
    VECTOR_FREE(&reach->stack);
    VECTOR_FREE(&reach->indices);
}

static bool contains(const struct box *outer, const struct box *inner)
{
    for (int k = 0; k < 3; k++)
        if (inner->min[k] < outer->min[k] || inner->max[k] > outer->max[k])
            return false;
    return true;
}

/* Leaves the travellers of the last box that holds this one at the end of `indices`, and returns where they start. */
static size_t narrow_to(struct reach *reach, const struct box *box)
{
    const struct narrowing *stack = reach->stack.items;
    while (reach->stack.count > 1 && !contains(&stack[reach->stack.count - 1].box, box))
        reach->stack.count--;
    reach->indices.count = stack[reach->stack.count - 1].end;
    size_t first = reach->stack.count > 1 ? stack[reach->stack.count - 2].end : 0;
    reach->effort += reach->indices.count - first + 1;
    return first;
}

static double gap_squared(const struct box *a, const struct box *b)
{
    double sum = 0;
    for (int k = 0; k < 3; k++) {
        double gap = -smaller(b->max[k] - a->min[k], a->max[k] - b->min[k]);
        sum += gap > 0 ? gap * gap : 0;
    }
    return sum;
}

static double reach_of(const struct traveller *traveller, float most_m)
{
    return most_m > 0 ? smaller(traveller->reach_m, most_m) : traveller->reach_m;
}

static double with_margin(const struct traveller *traveller, double reach_m)
{
    return traveller->margin_m > 0 ? reach_m * (1 + MARGIN_OF_REACH) + traveller->margin_m : reach_m;
}

bool reach_enter(struct reach *reach, const struct box *box, float most_m)
{
    size_t first = narrow_to(reach, box);
    size_t end = reach->indices.count;
    bool enters = false;
    for (size_t i = first; i < end; i++) {
        uint32_t index = reach->indices.items[i];
        const struct traveller *traveller = &reach->travellers.items[index];
        double gap = gap_squared(box, &traveller->swept);
        /* Narrowed by the whole reach, since a box inside this one may come with another limit. */
        double whole_m = with_margin(traveller, traveller->reach_m);
        double limited_m = with_margin(traveller, reach_of(traveller, most_m));
        if (gap <= whole_m * whole_m)
            VECTOR_PUSH(&reach->indices, index);
        enters |= gap <= limited_m * limited_m;
    }
    if (enters)
        VECTOR_PUSH(&reach->stack, (struct narrowing){*box, reach->indices.count});
    return enters;
}

/* From the place on the way that is nearest to the box's nearest point, twice over: close, and never too short. */
static double way_distance_squared(const struct traveller *traveller, const struct box *box)
{
    double place[3];
    for (int k = 0; k < 3; k++)
        place[k] = traveller->position[k] + traveller->way[k] / 2;
    for (int round = 0; round < 2; round++) {
        double along = 0;
        for (int k = 0; k < 3; k++) {
            double nearest = smaller(-smaller(-place[k], -box->min[k]), box->max[k]);
            along += (nearest - traveller->position[k]) * traveller->way[k];
        }
        along = along > 0 ? smaller(along / traveller->way_squared, 1) : 0;
        for (int k = 0; k < 3; k++)
            place[k] = traveller->position[k] + traveller->way[k] * along;
    }
    return box_distance_squared(box, place);
}

struct nearness reach_measure(struct reach *reach, const struct box *box, float most_m)
{
    struct nearness nearness = {0};
    double nearest = INFINITY;
    double nearest_ahead = INFINITY;
    for (size_t i = narrow_to(reach, box); i < reach->indices.count; i++) {
        const struct traveller *traveller = &reach->travellers.items[reach->indices.items[i]];
        double now = box_distance_squared(box, traveller->position);
        double ahead = traveller->way_squared > 0 && now > 0 ? smaller(now, way_distance_squared(traveller, box)) : now;
        double reach_m = reach_of(traveller, most_m);
        double near_m = with_margin(traveller, reach_m);
        nearness.is_within |= now <= reach_m * reach_m;
        nearness.is_near |= now <= near_m * near_m;
        nearness.is_ahead |= ahead <= near_m * near_m;
        nearest = smaller(nearest, now);
        nearest_ahead = smaller(nearest_ahead, ahead);
    }
    nearness.distance_m = (float)smaller(sqrt(nearest), 1e30);
    nearness.ahead_m = (float)smaller(sqrt(nearest_ahead), 1e30);
    return nearness;
}
