#include "stream/reach.h"

/* A frame is read a moment after the move that it answers, so it reaches a little farther than it was asked to. */
#define MARGIN_M 2.0
#define MARGIN_OF_REACH 0.01
#define MARGIN_S 0.25

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

static struct focus_path path_of(const wc_focus *focus, const struct reach_options *options)
{
    struct focus_path path = {.reach_m =
                                  smaller(smaller(focus->reach_m, options->most_m), options->cut_m) * options->scale};
    const double *velocity = focus->velocity;
    double speed = sqrt(velocity[0] * velocity[0] + velocity[1] * velocity[1] + velocity[2] * velocity[2]);
    double longest_m = smaller(4 * path.reach_m + 1000, options->cut_m);
    double seconds = speed * options->lookahead_s > longest_m ? longest_m / speed : options->lookahead_s;
    for (int k = 0; k < 3; k++) {
        path.position[k] = focus->position[k];
        path.way[k] = velocity[k] * seconds;
        path.way_squared += path.way[k] * path.way[k];
        path.swept.min[k] = focus->position[k] + smaller(path.way[k], 0);
        path.swept.max[k] = focus->position[k] - smaller(-path.way[k], 0);
    }
    if (options->has_margin)
        path.margin_m = MARGIN_M + options->extra_margin_m + smaller(speed * MARGIN_S, path.reach_m / 4);
    if (options->has_margin && options->has_head_start)
        path.margin_m += head_start_m(path.reach_m);
    return path;
}

void reach_start(struct reach *reach, const wc_focus *foci, size_t count, const struct reach_options *options)
{
    reach->paths.count = reach->stack.count = reach->indices.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        VECTOR_PUSH(&reach->paths, path_of(&foci[i], options));
        VECTOR_PUSH(&reach->indices, i);
    }
    VECTOR_PUSH(&reach->stack, (struct narrowing){box_everywhere(), count});
}

void reach_free(struct reach *reach)
{
    VECTOR_FREE(&reach->paths);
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

/* Leaves the paths of the last box that holds this one at the end of `indices`, and returns where they start. */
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

static double reach_of(const struct focus_path *path, float most_m)
{
    return most_m > 0 ? smaller(path->reach_m, most_m) : path->reach_m;
}

static double with_margin(const struct focus_path *path, double reach_m)
{
    return path->margin_m > 0 ? reach_m * (1 + MARGIN_OF_REACH) + path->margin_m : reach_m;
}

double reach_with_margin_m(double reach_m)
{
    return with_margin(&(struct focus_path){.margin_m = MARGIN_M}, reach_m);
}

bool reach_enter(struct reach *reach, const struct box *box, float most_m)
{
    size_t first = narrow_to(reach, box);
    size_t end = reach->indices.count;
    bool enters = false;
    for (size_t i = first; i < end; i++) {
        uint32_t index = reach->indices.items[i];
        const struct focus_path *path = &reach->paths.items[index];
        double gap = gap_squared(box, &path->swept);
        /* Narrowed by the whole reach, since a box inside this one may come with another limit. */
        double whole_m = with_margin(path, path->reach_m);
        double limited_m = with_margin(path, reach_of(path, most_m));
        if (gap <= whole_m * whole_m)
            VECTOR_PUSH(&reach->indices, index);
        enters |= gap <= limited_m * limited_m;
    }
    if (enters)
        VECTOR_PUSH(&reach->stack, (struct narrowing){*box, reach->indices.count});
    return enters;
}

/* From the place on the way that is nearest to the box's nearest point, twice over: close, and never too short. */
static double way_distance_squared(const struct focus_path *path, const struct box *box)
{
    double place[3];
    for (int k = 0; k < 3; k++)
        place[k] = path->position[k] + path->way[k] / 2;
    for (int round = 0; round < 2; round++) {
        double along = 0;
        for (int k = 0; k < 3; k++) {
            double nearest = smaller(-smaller(-place[k], -box->min[k]), box->max[k]);
            along += (nearest - path->position[k]) * path->way[k];
        }
        along = along > 0 ? smaller(along / path->way_squared, 1) : 0;
        for (int k = 0; k < 3; k++)
            place[k] = path->position[k] + path->way[k] * along;
    }
    return box_distance_squared(box, place);
}

struct nearness reach_measure(struct reach *reach, const struct box *box, float most_m)
{
    struct nearness nearness = {0};
    double nearest = INFINITY;
    double nearest_ahead = INFINITY;
    for (size_t i = narrow_to(reach, box); i < reach->indices.count; i++) {
        const struct focus_path *path = &reach->paths.items[reach->indices.items[i]];
        double now = box_distance_squared(box, path->position);
        double ahead = path->way_squared > 0 && now > 0 ? smaller(now, way_distance_squared(path, box)) : now;
        double reach_m = reach_of(path, most_m);
        double near_m = with_margin(path, reach_m);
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
