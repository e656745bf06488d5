/* Move and slide, on top of sweeps. The capsule only ever moves along a path that a sweep has found clear, so it
 * cannot end inside anything. A move is cut into strides, and each goes across, then up or down.
 *
 * What it can climb must not depend on the length of a stride, which is the game's speed over its tick rate. So a step
 * is judged from where the walker meets it, and by the shape of the step alone. Every place on the way up a step that
 * it can climb counts as ground, so that a walker may take any number of calls over it. */
#include "basics.h"
#include "query/walker.h"

/* A slide leans this far away from its surface, which outweighs the rounding of a normal to floats. */
#define LEAN 1e-6
/* How far above a contact to look for more of the surface. */
#define LIP_M 5e-3
#define MAX_MOTION_M 1e6

enum {
    MAX_STRIDES = 64,
    MAX_SLIDES = 8,
    RISER_SAMPLES = 16,
};

/* A value, so that a move can be tried and thrown away. */
struct pose {
    dvec3 feet;
    uint32_t flags;
    bool touched, met_missing;
    wc_hit ground; /* when grounded */
};

/* Moves by as much of `motion` as is clear, and leaves the rest in it. */
static wc_answer advance(const struct walker *walker, dvec3 *feet, dvec3 *motion, wc_hit *hit)
{
    double length_m = dvec3_length(*motion);
    if (length_m < 1e-9)
        return WC_MISS;
    dvec3 direction = dvec3_scale(*motion, 1 / length_m);
    wc_capsule capsule = walker_capsule(walker, *feet);
    wc_answer answer = wc_sweep(walker->frame, &capsule, (double[]){direction.x, direction.y, direction.z},
                                length_m + SKIN_M, walker->kinds, hit);
    if (answer == WC_BAD_QUERY)
        return WC_NOT_RESIDENT; /* it has come to the end of all valid places */
    double clear_m = length_m;
    if (answer != WC_MISS) {
        double closing = greater(-dvec3_dot(dvec3_of_floats(hit->normal), direction), LEAN);
        clear_m = clamped(hit->distance_m - SKIN_M / closing, 0, length_m);
    }
    *feet = dvec3_along(*feet, direction, clear_m);
    *motion = dvec3_scale(direction, length_m - clear_m);
    return answer;
}

static dvec3 level_normal(const wc_hit *hit)
{
    return dvec3_unit_or((dvec3){hit->normal[0], 0, hit->normal[2]}, (dvec3){0});
}

/* Follows a steep face up from `point` by `rise_m`. False where it has ended, or leans back as far as ground does. */
static bool goes_on_up(const struct walker *walker, dvec3 *point, dvec3 inward, double rise_m)
{
    double run_m = rise_m * walker->least_up / sqrt(1 - walker->least_up * walker->least_up);
    dvec3 from = dvec3_along(*point, inward, -SKIN_M);
    wc_hit hit;
    if (wc_raycast(walker->frame, (double[]){from.x, from.y + rise_m, from.z}, (double[]){inward.x, 0, inward.z},
                   SKIN_M + lesser(run_m, walker->radius_m), walker->kinds, &hit) == WC_MISS)
        return false;
    *point = dvec3_of(hit.point);
    return true;
}

/* Whether a contact on a steep face is on the riser of a step, such as a bevelled kerb: the face must end within a
 * step of its own foot, and no higher than `highest_m`. */
static bool is_on_riser(const struct walker *walker, const wc_hit *hit, double highest_m)
{
    dvec3 point = dvec3_of(hit->point), normal = dvec3_of_floats(hit->normal), outward = level_normal(hit);
    dvec3 from = dvec3_along(point, normal, SKIN_M);
    double sine = dvec3_dot(normal, outward);
    wc_hit foot;
    if (wc_raycast(walker->frame, (double[]){from.x, from.y, from.z},
                   (double[]){outward.x * normal.y, -sine, outward.z * normal.y}, walker->step_m / sine, walker->kinds,
                   &foot) != WC_HIT)
        return false;
    double rise_m = (lesser(highest_m, foot.point[1] + walker->step_m + SKIN_M) - point.y) / RISER_SAMPLES;
    for (int i = 0; rise_m > 0 && i < RISER_SAMPLES; i++)
        if (!goes_on_up(walker, &point, dvec3_scale(outward, -1), rise_m))
            return true;
    return false;
}

/* The round foot meets the edge of a ledge at any angle. That is ground too, unless the surface goes on up steeply. */
static bool is_ground(const struct walker *walker, const wc_hit *hit, double highest_m)
{
    if (hit->normal[1] >= walker->least_up)
        return true;
    dvec3 point = dvec3_of(hit->point);
    return hit->normal[1] > 0 && (!goes_on_up(walker, &point, dvec3_scale(level_normal(hit), -1), LIP_M) ||
                                  is_on_riser(walker, hit, highest_m));
}

static void stand_on(const struct walker *walker, struct pose *pose, const wc_hit *ground)
{
    pose->flags |= WC_WALK_GROUNDED;
    pose->touched = true;
    pose->ground = *ground;
    pose->ground.distance_m = 0;
    if (ground->normal[1] < walker->least_up) {
        pose->ground.normal[0] = pose->ground.normal[2] = 0;
        pose->ground.normal[1] = 1;
    }
}

/* Lowers it by up to `lift_m` and a step, onto ground that it would touch within a step of the height `level_m`. */
static bool settle(const struct walker *walker, struct pose *pose, double lift_m, double level_m)
{
    double reach_m = walker->step_m + SKIN_M;
    wc_capsule capsule = walker_capsule(walker, pose->feet);
    wc_hit hit;
    double drop_m = lift_m + reach_m + 2 * SKIN_M;
    if (wc_sweep(walker->frame, &capsule, (double[]){0, -1, 0}, drop_m, walker->kinds, &hit) != WC_HIT ||
        fabs(hit.point[1] - level_m) > reach_m || !is_ground(walker, &hit, level_m + reach_m))
        return false;
    /* Where it only grazes an edge, the foot's own curve opens the gap. */
    double back_m = lesser(SKIN_M / greater(hit.normal[1], LEAN), sqrt(2 * walker->radius_m * SKIN_M));
    pose->feet.y -= greater(hit.distance_m - back_m, 0);
    stand_on(walker, pose, &hit);
    return true;
}

/* Notes what stopped a move. Returns whether it can slide on. */
static bool note_stop(struct pose *pose, wc_answer answer)
{
    pose->met_missing |= answer == WC_NOT_RESIDENT;
    pose->touched |= answer == WC_HIT;
    return answer == WC_HIT;
}

static dvec3 along_surface(dvec3 motion, dvec3 normal)
{
    return dvec3_along(motion, normal, LEAN * dvec3_length(motion) - lesser(dvec3_dot(motion, normal), 0));
}

/* Where a slide first met a wall, and how much of its way was left. */
struct obstruction {
    struct pose pose;
    dvec3 rest;
};

/* Follows ground uphill without turning, and takes anything steeper for an upright wall. Returns whether it met one. */
static bool slide_across(const struct walker *walker, struct pose *pose, dvec3 wish, struct obstruction *first)
{
    dvec3 motion = wish;
    dvec3 last_wall = {0};
    bool blocked = false;
    wc_hit hit;
    for (int slide = 0; slide < MAX_SLIDES && note_stop(pose, advance(walker, &pose->feet, &motion, &hit)); slide++) {
        dvec3 normal = dvec3_of_floats(hit.normal);
        motion.y = 0;
        if (normal.y >= walker->least_up) {
            motion.y = (LEAN * dvec3_length(motion) - dvec3_dot(motion, normal)) / normal.y;
            stand_on(walker, pose, &hit);
            continue;
        }
        if (!blocked && first)
            *first = (struct obstruction){*pose, motion};
        blocked = true;
        pose->flags |= normal.y <= -walker->least_up ? WC_WALK_HIT_CEILING : WC_WALK_HIT_WALL;
        dvec3 wall = level_normal(&hit);
        motion = along_surface(motion, wall);
        if (dvec3_dot(wall, wall) == 0 || dvec3_dot(motion, last_wall) < 0 || dvec3_dot(motion, wish) <= 0)
            break;
        last_wall = wall;
    }
    return blocked;
}

/* Where a wall is in the way, it tries the rest of the move a step higher and comes down again. */
static void move_across(const struct walker *walker, struct pose *pose, dvec3 wish, bool may_step)
{
    const dvec3 start = pose->feet;
    struct obstruction wall;
    if (!slide_across(walker, pose, wish, &wall) || !may_step)
        return;
    /* The step counts from the ground at its foot, which may be lower or higher than where the stride began. */
    struct pose lifted = wall.pose;
    if (dvec3_length(dvec3_sub(lifted.feet, start)) > SKIN_M && !settle(walker, &lifted, 0, lifted.ground.point[1]))
        return;
    const double foot_m = lifted.feet.y, level_m = lifted.ground.point[1], rest_m = dvec3_length(wall.rest);
    wc_hit hit;
    advance(walker, &lifted.feet, &(dvec3){0, walker->step_m + SKIN_M, 0}, &hit);
    /* A long stride may overshoot a narrow tread, onto one that is too high. A short one then takes the first. */
    const double short_m = walker->radius_m / 16;
    for (int attempt = 0; attempt < (rest_m > 0) + (rest_m > short_m); attempt++) {
        double way_m = attempt ? short_m : rest_m;
        struct pose stepped = lifted;
        dvec3 way = dvec3_scale(wall.rest, way_m / rest_m);
        bool blocked = slide_across(walker, &stepped, way, NULL);
        if (blocked && dvec3_dot(dvec3_sub(stepped.feet, pose->feet), wish) <= 1e-3 * dvec3_dot(way, wish))
            return;
        if (settle(walker, &stepped, stepped.feet.y - foot_m, level_m)) {
            *pose = stepped;
            if (stepped.feet.y > foot_m + lesser(2 * SKIN_M, way_m))
                pose->flags |= WC_WALK_STEPPED;
            return;
        }
    }
}

/* Stops on ground or under a ceiling, and slides along anything steeper. */
static void move_upright(const struct walker *walker, struct pose *pose, double rise_m)
{
    dvec3 motion = {0, rise_m, 0};
    dvec3 last = {0};
    wc_hit hit;
    for (int slide = 0; note_stop(pose, advance(walker, &pose->feet, &motion, &hit)); slide++) {
        dvec3 normal = dvec3_of_floats(hit.normal);
        if (rise_m > 0 ? normal.y <= -walker->least_up : is_ground(walker, &hit, INFINITY)) {
            if (rise_m > 0)
                pose->flags |= WC_WALK_HIT_CEILING;
            else
                stand_on(walker, pose, &hit);
            return;
        }
        pose->flags |= WC_WALK_HIT_WALL;
        dvec3 onward = along_surface(motion, normal);
        bool is_wedged = slide == MAX_SLIDES;
        if (dvec3_dot(onward, last) < 0) {
            dvec3 crease = dvec3_unit_or(dvec3_cross(normal, last), (dvec3){0});
            onward = dvec3_along(dvec3_scale(crease, dvec3_dot(motion, crease)), dvec3_add(normal, last),
                                 LEAN * dvec3_length(motion));
            is_wedged |= crease.y * crease.y <= 1 - walker->least_up * walker->least_up;
        }
        if (is_wedged) {
            /* Steep sides that hold it up are ground, or it could never jump out. */
            if (rise_m < 0)
                stand_on(walker, pose, &hit);
            return;
        }
        motion = onward;
        last = normal;
    }
}

static void stride(const struct walker *walker, struct pose *pose, dvec3 motion)
{
    move_across(walker, pose, (dvec3){motion.x, 0, motion.z}, (pose->flags & WC_WALK_GROUNDED) && motion.y <= 0);
    bool was_grounded = pose->flags & WC_WALK_GROUNDED;
    pose->flags &= ~(uint32_t)WC_WALK_GROUNDED;
    if (!was_grounded || motion.y > 0 || !settle(walker, pose, 0, pose->ground.point[1]))
        move_upright(walker, pose, motion.y);
}

/* Sweeps down for the ground that it is on already: that is, with a gap of about a skin. On an edge, the way straight
 * down is longer. Returns whether the capsule may overlap something, which spares an ordinary call that query. */
static bool find_footing(const struct walker *walker, struct pose *pose)
{
    wc_capsule capsule = walker_capsule(walker, pose->feet);
    wc_hit hit;
    wc_answer answer = wc_sweep(walker->frame, &capsule, (double[]){0, -1, 0}, walker->radius_m, walker->kinds, &hit);
    if (answer == WC_HIT && hit.depth_m == 0 && hit.distance_m * hit.normal[1] <= 4 * SKIN_M &&
        is_ground(walker, &hit, INFINITY))
        stand_on(walker, pose, &hit);
    return answer != WC_MISS && hit.distance_m == 0;
}

/* False where it cannot move at all. */
static bool get_free(const struct walker *walker, struct pose *pose)
{
    struct pose footed = *pose;
    bool may_overlap = find_footing(walker, &footed);
    switch (walker_escape(walker, &pose->feet, may_overlap)) {
    case ESCAPE_NOT_NEEDED:
        *pose = footed;
        return true;
    case ESCAPE_DONE:
        pose->touched = true;
        find_footing(walker, pose);
        return true;
    case ESCAPE_NO_ROOM:
        pose->touched = true;
        pose->flags |= WC_WALK_HIT_WALL;
        return false;
    default:
        pose->met_missing = true;
        return false;
    }
}

void wc_walker_defaults(wc_walker_options *options, size_t size)
{
    const wc_walker_options defaults = {
        .kinds = WC_KIND_ALL,
        .radius_m = 0.3F,
        .height_m = 1.8F,
        .step_m = 0.4F,
        .max_slope_rad = (float)(50 * M_PI / 180),
    };
    copy_defaults(options, size, &defaults, sizeof defaults);
}

static bool walker_start(struct walker *walker, const wc_frame *frame, const wc_walker_options *theirs)
{
    wc_walker_options options;
    wc_walker_defaults(&options, sizeof options);
    if (!frame || copy_options(&options, sizeof options, theirs, NULL) != WC_OK)
        return false;
    if (!(options.radius_m >= 0.01F && options.height_m >= 2 * options.radius_m && options.height_m <= 1000 &&
          options.step_m >= 0 && options.step_m <= 1000 && options.max_slope_rad >= 0 &&
          options.max_slope_rad <= (float)M_PI_2))
        return false;
    double slope_rad = clamped(options.max_slope_rad, 1e-3, M_PI_2 - 0.02) + 1e-5;
    *walker = (struct walker){frame, options.kinds, options.radius_m, options.height_m, options.step_m, cos(slope_rad)};
    return true;
}

wc_answer wc_walk(const wc_frame *frame, const wc_walker_options *options, const double feet[3], const double motion[3],
                  wc_walk_result *result)
{
    if (!result)
        return WC_BAD_QUERY;
    /* `feet` may well be the result's own. */
    struct pose pose = {.feet = feet ? dvec3_of(feet) : (dvec3){0}};
    struct walker walker;
    bool is_valid = place_is_valid(feet) && place_is_valid(motion) && dvec3_length(dvec3_of(motion)) <= MAX_MOTION_M &&
                    walker_start(&walker, frame, options);
    if (is_valid && get_free(&walker, &pose)) {
        dvec3 whole = dvec3_of(motion);
        int count = (int)clamped(ceil(hypot(whole.x, whole.z) * 2 / walker.radius_m), 1, MAX_STRIDES);
        for (int i = 0; i < count; i++)
            stride(&walker, &pose, dvec3_scale(whole, 1.0 / count));
    }
    *result = (wc_walk_result){.feet = {pose.feet.x, pose.feet.y, pose.feet.z}, .flags = pose.flags};
    if (pose.flags & WC_WALK_GROUNDED)
        result->ground = pose.ground;
    if (!is_valid)
        return WC_BAD_QUERY;
    if (pose.met_missing)
        return WC_NOT_RESIDENT;
    return pose.touched ? WC_HIT : WC_MISS;
}
