#include "scenario/tools/trials.h"

#include <pthread.h>
#include <stdatomic.h>

#include "support/brute.h"
#include "support/chance.h"

#define ROAM_REACH_M 30.0
#define RADIUS_M 0.3
#define HEIGHT_M 1.8
#define TICK_S (1.0 / 30)

enum {
    THREADS = 8,
    CROWD_ROUNDS = 150,
    CROWD_MOVES = 10,
};

/* Most of a world lies near its ground. */
static dvec3 random_place(uint64_t *seed, dvec3 centre, double spread_m)
{
    dvec3 offset = random_vec(seed, spread_m);
    return dvec3_add(centre, (dvec3){offset.x, random_between(seed, -3, 6), offset.z});
}

json_t *trial_agree(const wc_frame *frame, dvec3 centre, double spread_m, int rounds)
{
    struct brute *brute = brute_new(frame, WC_KIND_ALL);
    uint64_t seed = 1;
    const char *error = NULL;
    int rays = 0;
    int sweeps = 0;
    int overlaps = 0;
    int round = 0;
    for (; round < rounds && !error; round++) {
        wc_hit hit;
        uint32_t count = 0;
        dvec3 from = random_place(&seed, centre, spread_m);
        wc_capsule capsule = random_capsule(&seed, from);
        dvec3 direction = random_direction(&seed);
        error = brute_check_ray(brute, from, direction, 35, &hit);
        rays += hit.shape_id != 0;
        error = error ? error : brute_check_sweep(brute, &capsule, direction, 6, &hit);
        sweeps += hit.distance_m > 0;
        error = error ? error : brute_check_overlap(brute, &capsule, &count);
        overlaps += count > 0;
    }
    brute_free(brute);
    return json_pack("{ss? si si si si}", "error", error, "rounds", round, "rays", rays, "sweeps", sweeps, "overlaps",
                     overlaps);
}

struct roamer {
    wc_view *view;
    const wc_frame *frame;
    struct brute *brute; /* over what lies near `anchor` */
    dvec3 anchor;
    dvec3 feet, velocity;
    uint32_t flags;
    uint64_t seed;
};

/* Waits for the collision around its feet. Nothing else moves the view, so brute force knows the same shapes. */
static bool follow(struct roamer *roamer)
{
    brute_free(roamer->brute);
    roamer->brute = NULL;
    wc_frame_release(roamer->frame);
    roamer->frame = NULL;
    roamer->anchor = roamer->feet;
    if (wc_view_move(roamer->view, XYZ(roamer->feet), NULL, ROAM_REACH_M) != WC_OK ||
        wc_view_wait(roamer->view, WC_STATE_PLAYABLE, PATIENCE_MS, NULL) != WC_OK ||
        wc_view_take(roamer->view, &roamer->frame) != WC_OK)
        return false;
    roamer->brute = brute_new(roamer->frame, WC_KIND_ALL);
    brute_keep_near(roamer->brute, roamer->anchor, ROAM_REACH_M / 2);
    return true;
}

static void steer(struct roamer *roamer, double half_m)
{
    dvec3 *velocity = &roamer->velocity;
    if (random_below(&roamer->seed, 60) == 0) {
        double angle = random_between(&roamer->seed, 0, 2 * M_PI);
        double speed = random_between(&roamer->seed, 0.2, 8.5);
        *velocity = (dvec3){speed * cos(angle), velocity->y, speed * sin(angle)};
    }
    if (fabs(roamer->feet.x) > half_m)
        velocity->x = copysign(velocity->x, -roamer->feet.x);
    if (fabs(roamer->feet.z) > half_m)
        velocity->z = copysign(velocity->z, -roamer->feet.z);
    if (roamer->flags & (WC_WALK_GROUNDED | WC_WALK_HIT_CEILING))
        velocity->y = (roamer->flags & WC_WALK_GROUNDED) && random_below(&roamer->seed, 100) == 0 ? 6 : 0;
    velocity->y -= 9.8 * TICK_S;
}

static const char *check_step(const struct roamer *roamer, dvec3 before)
{
    dvec3 feet = roamer->feet;
    wc_capsule body = {{feet.x, feet.y + RADIUS_M, feet.z}, {feet.x, feet.y + HEIGHT_M - RADIUS_M, feet.z}, RADIUS_M};
    if (brute_clearance(roamer->brute, &body, (dvec3){0}) < -1e-6)
        return "it ended in a wall";
    /* Touching nothing is not enough: it could be wholly within a building. */
    dvec3 waist = {feet.x, feet.y + HEIGHT_M / 2, feet.z};
    dvec3 back = dvec3_sub(before, feet);
    if (dvec3_length(back) > 0 && brute_ray(roamer->brute, waist, dvec3_unit_or(back, back)) <= dvec3_length(back))
        return "it went through a wall";
    if (brute_ray(roamer->brute, waist, (dvec3){0, -1, 0}) == INFINITY)
        return "it ended under the ground";
    return NULL;
}

json_t *trial_roam(wc_view *view, dvec3 feet, double half_m, int steps)
{
    struct roamer roamer = {.view = view, .feet = feet, .seed = 1};
    const char *error = NULL;
    int walls = 0;
    int climbs = 0;
    int grounded = 0;
    double walked_m = 0;
    int step = 0;
    for (; step < steps && !error; step++) {
        if ((step == 0 || dvec3_length(dvec3_sub(roamer.feet, roamer.anchor)) > ROAM_REACH_M / 3) && !follow(&roamer)) {
            error = "its collision did not come";
            break;
        }
        steer(&roamer, half_m);
        dvec3 before = roamer.feet;
        dvec3 motion = dvec3_scale(roamer.velocity, TICK_S);
        wc_walk_result result;
        wc_answer answer = wc_walk(roamer.frame, NULL, XYZ(before), XYZ(motion), &result);
        roamer.feet = dvec3_of(result.feet);
        roamer.flags = result.flags;
        error = answer == WC_HIT || answer == WC_MISS ? check_step(&roamer, before) : "it was stopped by missing space";
        walls += (result.flags & WC_WALK_HIT_WALL) != 0;
        climbs += (result.flags & WC_WALK_STEPPED) != 0;
        grounded += (result.flags & WC_WALK_GROUNDED) != 0;
        walked_m += dvec3_length(dvec3_sub(roamer.feet, before));
    }
    brute_free(roamer.brute);
    wc_frame_release(roamer.frame);
    return json_pack("{ss? si si si si sf s[fff]}", "error", error, "steps", step, "walls", walls, "climbs", climbs,
                     "grounded", grounded, "walked", walked_m, "feet", roamer.feet.x, roamer.feet.y, roamer.feet.z);
}

struct crowd {
    const wc_frame *frame;
    dvec3 centre;
    double spread_m;
    uint64_t expected;
    atomic_int passes, errors;
    atomic_bool over;
};

/* A hash of the answers to one of each kind of query, many times over. */
static uint64_t ask_everything(const struct crowd *crowd, int *hits)
{
    uint64_t seed = 1;
    uint64_t hash = 0;
    for (int i = 0; i < CROWD_ROUNDS; i++) {
        dvec3 from = random_place(&seed, crowd->centre, crowd->spread_m);
        dvec3 way = random_direction(&seed);
        wc_capsule capsule = random_capsule(&seed, from);
        wc_hit found[3] = {0};
        wc_walk_result walked;
        *hits += wc_raycast(crowd->frame, XYZ(from), XYZ(way), 50, WC_KIND_ALL, &found[0]) == WC_HIT;
        *hits += wc_raycast_any(crowd->frame, XYZ(from), XYZ(way), 50, WC_KIND_ALL, NULL) == WC_HIT;
        wc_sweep(crowd->frame, &capsule, XYZ(way), 10, WC_KIND_ALL, &found[1]);
        wc_overlap(crowd->frame, &capsule, WC_KIND_ALL, &found[2], 1, NULL);
        wc_walk(crowd->frame, NULL, XYZ(from), XYZ(way), &walked);
        hash = hash_bytes(hash_bytes(hash_number(hash, (uint64_t)*hits), found, sizeof found), &walked, sizeof walked);
    }
    return hash;
}

static void *keep_asking(void *argument)
{
    struct crowd *crowd = argument;
    do {
        crowd->errors += ask_everything(crowd, &(int){0}) != crowd->expected;
        crowd->passes++;
    } while (!crowd->over);
    return NULL;
}

json_t *trial_crowd(wc_view *view, const wc_frame *frame, dvec3 centre, double spread_m)
{
    struct crowd crowd = {.frame = frame, .centre = centre, .spread_m = spread_m};
    int hits = 0;
    crowd.expected = ask_everything(&crowd, &hits);
    pthread_t threads[THREADS];
    int started = 0;
    while (started < THREADS && pthread_create(&threads[started], NULL, keep_asking, &crowd) == 0)
        started++;
    int moves = 0;
    for (uint64_t seed = 2; moves < CROWD_MOVES; moves++) {
        dvec3 place = random_place(&seed, centre, 4 * spread_m);
        const wc_frame *other;
        if (wc_view_move(view, XYZ(place), NULL, 20) != WC_OK ||
            wc_view_wait(view, WC_STATE_PLAYABLE, PATIENCE_MS, NULL) != WC_OK || wc_view_take(view, &other) != WC_OK)
            break;
        wc_frame_release(other);
    }
    crowd.over = true;
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return json_pack("{ss? si si si}", "error", crowd.errors ? "a thread had other answers" : NULL, "passes",
                     (int)crowd.passes, "hits", hits, "moves", moves);
}
