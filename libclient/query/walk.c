/* Move and slide, on top of sweeps. The capsule only ever moves along a path that a sweep has found clear, so it
 * cannot end inside anything. A move is cut into strides, and each goes across, then up or down. */
#include "client.h"
#include "query/search.h"

/* The gap that it keeps from everything. */
#define SKIN_M 1e-3
/* A slide leans this far away from its surface, which outweighs the rounding of a normal to floats. */
#define LEAN 1e-6
/* How far above a contact to look for more of the surface. */
#define LIP_M 5e-3
#define MAX_MOTION_M 1e6

enum {
    MAX_STRIDES = 64,
    MAX_SLIDES = 8,
    MAX_PUSHES = 16,
};

/* What does not change during a call. */
struct body {
    const wc_frame *frame;
    uint32_t kinds;
    double radius_m, height_m, step_m;
    double least_up;  /* the y of the steepest ground's normal */
    double lip_run_m; /* over which such ground rises by LIP_M */
};

/* A value, so that a move can be tried and thrown away. */
struct pose {
    dvec3 feet;
    uint32_t flags;
    bool touched, met_missing;
    wc_hit ground; /* when grounded */
};

static wc_capsule capsule_at(const struct body *body, dvec3 feet)
{
    return (wc_capsule){{feet.x, feet.y + body->radius_m, feet.z},
                        {feet.x, feet.y + body->height_m - body->radius_m, feet.z},
                        body->radius_m};
}

/* Moves by as much of `motion` as is clear, and leaves the rest in it. */
static wc_answer advance(const struct body *body, dvec3 *feet, dvec3 *motion, wc_hit *hit)
{
    double length_m = dvec3_length(*motion);
    if (length_m < 1e-9)
        return WC_MISS;
    dvec3 direction = dvec3_scale(*motion, 1 / length_m);
    wc_capsule capsule = capsule_at(body, *feet);
    wc_answer answer = wc_sweep(body->frame, &capsule, (double[]){direction.x, direction.y, direction.z},
                                length_m + SKIN_M, body->kinds, hit);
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

/* The round foot meets the edge of a ledge at any angle. That is ground too, unless the surface goes on up steeply. */
static bool is_ground(const struct body *body, const wc_hit *hit)
{
    if (hit->normal[1] >= body->least_up)
        return true;
    if (hit->normal[1] < 0.01)
        return false;
    double from[3] = {hit->point[0], hit->point[1] + LIP_M, hit->point[2]};
    double inward[3] = {-hit->normal[0], 0, -hit->normal[2]};
    return wc_raycast_any(body->frame, from, inward, body->lip_run_m, body->kinds, NULL) == WC_MISS;
}

static void stand_on(const struct body *body, struct pose *pose, const wc_hit *ground)
{
    pose->flags |= WC_WALK_GROUNDED;
    pose->touched = true;
    pose->ground = *ground;
    pose->ground.distance_m = 0;
    if (ground->normal[1] < body->least_up) {
        pose->ground.normal[0] = pose->ground.normal[2] = 0;
        pose->ground.normal[1] = 1;
    }
}

/* Lowers it onto ground that lies within `drop_m`, if it would touch that within a step of `level_m`. */
static bool settle(const struct body *body, struct pose *pose, double drop_m, double level_m)
{
    dvec3 feet = pose->feet;
    wc_hit hit;
    if (advance(body, &feet, &(dvec3){0, -drop_m - 2 * SKIN_M, 0}, &hit) != WC_HIT ||
        fabs(hit.point[1] - level_m) > body->step_m + SKIN_M || !is_ground(body, &hit))
        return false;
    pose->feet = feet;
    stand_on(body, pose, &hit);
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

/* Follows ground uphill without turning, and takes anything steeper for an upright wall. Returns whether it met one. */
static bool slide_across(const struct body *body, struct pose *pose, dvec3 wish)
{
    dvec3 motion = wish;
    dvec3 last_wall = {0};
    bool blocked = false;
    wc_hit hit;
    for (int slide = 0; slide < MAX_SLIDES && note_stop(pose, advance(body, &pose->feet, &motion, &hit)); slide++) {
        dvec3 normal = dvec3_of_floats(hit.normal);
        motion.y = 0;
        if (normal.y >= body->least_up) {
            motion.y = (LEAN * dvec3_length(motion) - dvec3_dot(motion, normal)) / normal.y;
            stand_on(body, pose, &hit);
            continue;
        }
        blocked = true;
        pose->flags |= normal.y <= -body->least_up ? WC_WALK_HIT_CEILING : WC_WALK_HIT_WALL;
        dvec3 wall = level_normal(&hit);
        motion = along_surface(motion, wall);
        if (dvec3_dot(wall, wall) == 0 || dvec3_dot(motion, last_wall) < 0 || dvec3_dot(motion, wish) <= 0)
            break;
        last_wall = wall;
    }
    return blocked;
}

/* Where a wall is in the way, it tries the same move a step higher and comes down again. */
static void move_across(const struct body *body, struct pose *pose, dvec3 wish, bool may_step)
{
    const struct pose start = *pose;
    if (!slide_across(body, pose, wish) || !may_step)
        return;
    struct pose stepped = start;
    wc_hit hit;
    advance(body, &stepped.feet, &(dvec3){0, body->step_m + SKIN_M, 0}, &hit);
    bool blocked = slide_across(body, &stepped, wish);
    bool gains = dvec3_dot(dvec3_sub(stepped.feet, pose->feet), wish) > 1e-3 * dvec3_dot(wish, wish);
    if ((gains || !blocked) && settle(body, &stepped, stepped.feet.y - start.feet.y, start.ground.point[1])) {
        *pose = stepped;
        if (stepped.feet.y > start.feet.y + 2 * SKIN_M)
            pose->flags |= WC_WALK_STEPPED;
    }
}

/* Stops on ground or under a ceiling, and slides along anything steeper. */
static void move_upright(const struct body *body, struct pose *pose, double rise_m)
{
    dvec3 motion = {0, rise_m, 0};
    dvec3 last = {0};
    wc_hit hit;
    for (int slide = 0; note_stop(pose, advance(body, &pose->feet, &motion, &hit)); slide++) {
        dvec3 normal = dvec3_of_floats(hit.normal);
        if (rise_m > 0 ? normal.y <= -body->least_up : is_ground(body, &hit)) {
            if (rise_m > 0)
                pose->flags |= WC_WALK_HIT_CEILING;
            else
                stand_on(body, pose, &hit);
            return;
        }
        pose->flags |= WC_WALK_HIT_WALL;
        dvec3 onward = along_surface(motion, normal);
        bool is_wedged = slide == MAX_SLIDES;
        if (dvec3_dot(onward, last) < 0) {
            dvec3 crease = dvec3_unit_or(dvec3_cross(normal, last), (dvec3){0});
            onward = dvec3_along(dvec3_scale(crease, dvec3_dot(motion, crease)), dvec3_add(normal, last),
                                 LEAN * dvec3_length(motion));
            is_wedged |= crease.y * crease.y <= 1 - body->least_up * body->least_up;
        }
        if (is_wedged) {
            /* Steep sides that hold it up are ground, or it could never jump out. */
            if (rise_m < 0)
                stand_on(body, pose, &hit);
            return;
        }
        motion = onward;
        last = normal;
    }
}

static void stride(const struct body *body, struct pose *pose, dvec3 motion)
{
    move_across(body, pose, (dvec3){motion.x, 0, motion.z}, (pose->flags & WC_WALK_GROUNDED) && motion.y <= 0);
    bool was_grounded = pose->flags & WC_WALK_GROUNDED;
    pose->flags &= ~(uint32_t)WC_WALK_GROUNDED;
    if (!was_grounded || motion.y > 0 || !settle(body, pose, body->step_m, pose->ground.point[1]))
        move_upright(body, pose, motion.y);
}

/* Pushes it out of whatever it starts in. If that cannot be done, it stays where it is. */
static bool work_free(const struct body *body, struct pose *pose)
{
    dvec3 feet = pose->feet;
    for (int push = 0; push < MAX_PUSHES; push++) {
        wc_capsule capsule = capsule_at(body, feet);
        wc_hit deepest;
        wc_answer answer = wc_overlap(body->frame, &capsule, body->kinds, &deepest, 1, NULL);
        if (answer == WC_MISS) {
            pose->feet = feet;
            return true;
        }
        if (!note_stop(pose, answer))
            return false;
        feet = dvec3_along(feet, dvec3_of_floats(deepest.normal), deepest.depth_m + SKIN_M);
    }
    pose->flags |= WC_WALK_HIT_WALL;
    return false;
}

/* It is on the ground already if the gap to that is about a skin. On an edge, the way straight down is longer. */
static void find_footing(const struct body *body, struct pose *pose)
{
    wc_capsule capsule = capsule_at(body, pose->feet);
    wc_hit hit;
    if (wc_sweep(body->frame, &capsule, (double[]){0, -1, 0}, body->radius_m, body->kinds, &hit) == WC_HIT &&
        hit.distance_m * hit.normal[1] <= 4 * SKIN_M && is_ground(body, &hit))
        stand_on(body, pose, &hit);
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

static bool body_start(struct body *body, const wc_frame *frame, const wc_walker_options *theirs)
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
    *body = (struct body){frame,
                          options.kinds,
                          options.radius_m,
                          options.height_m,
                          options.step_m,
                          cos(slope_rad),
                          lesser(LIP_M / tan(slope_rad), options.radius_m)};
    return true;
}

wc_answer wc_walk(const wc_frame *frame, const wc_walker_options *options, const double feet[3], const double motion[3],
                  wc_walk_result *result)
{
    if (!result)
        return WC_BAD_QUERY;
    /* `feet` may well be the result's own. */
    struct pose pose = {.feet = feet ? dvec3_of(feet) : (dvec3){0}};
    struct body body;
    bool is_valid = place_is_valid(feet) && place_is_valid(motion) && dvec3_length(dvec3_of(motion)) <= MAX_MOTION_M &&
                    body_start(&body, frame, options);
    if (is_valid && work_free(&body, &pose)) {
        find_footing(&body, &pose);
        dvec3 whole = dvec3_of(motion);
        int count = (int)clamped(ceil(hypot(whole.x, whole.z) * 2 / body.radius_m), 1, MAX_STRIDES);
        for (int i = 0; i < count; i++)
            stride(&body, &pose, dvec3_scale(whole, 1.0 / count));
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
