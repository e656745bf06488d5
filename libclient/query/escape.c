/* Getting a walker out of what has been put where it stands: raised ground, tiles, an object or a new version of a
 * file. wc_walk() keeps no state, so all of it is judged from the frame.
 *
 * An overlap is not enough to go by. Terrain, tiles and meshes are only surfaces, and a walker deep inside them touches
 * nothing. So rays from its middle count the faces that they cross: a face met from behind is an exit from a solid, and
 * one met from the front is an entry. Under the open sky, the first ray settles it. */
#include "query/element.h"
#include "query/walker.h"

/* Farther than ground can be raised, or tiles piled. */
#define HIGHEST_RISE_M 65536.0

enum {
    MAX_PUSHES = 16,
    MAX_TRIAL_PUSHES = 4, /* at each of the many places that a search tries */
    NEAR_STEPS = 12,      /* a search looks this many radii to each side, */
    NEAR_SIDES = 8,       /* in this many directions */
    FEW_RAYS = 8,
    MANY_RAYS = 256, /* these find a gap that the default walker fits through, 24 m away */
    FILE_KINDS = WC_KIND_STATIC | WC_KIND_PROP | WC_KIND_HULL,
};

static const dvec3 up = {0, 1, 0}, down = {0, -1, 0};

/* ---- The faces along a ray ---- */

struct crossed_face {
    double distance_m; /* infinite for none */
    bool is_exit;
    dvec3 outward;
    uint32_t kind;
};

struct crossings {
    struct volume volume;
    double entry_m, exit_m, terrain_m; /* to the nearest of each */
    struct crossed_face built;         /* the nearest that is not terrain */
    struct crossed_face tile, mesh;
    int mesh_exits; /* less entries */
    bool met_missing;
    double known_m; /* to missing space, where the ray ends */
};

/* The ray passes through where it has all three edges on the same hand. That is not watertight, and need not be: see
 * middle_of(). */
static bool cross_triangle(const struct query_search *search, const dvec3 corners[3], struct crossed_face *face)
{
    dvec3 heading = dvec3_of(search->heading), from = search_local(search);
    dvec3 a = dvec3_sub(corners[0], from), b = dvec3_sub(corners[1], from), c = dvec3_sub(corners[2], from);
    dvec3 across = dvec3_cross(heading, a);
    double hand = dvec3_dot(across, b);
    if (hand * dvec3_dot(across, c) >= 0 || hand * dvec3_dot(dvec3_cross(heading, b), c) <= 0)
        return false;
    dvec3 outward = dvec3_unit_or(triangle_normal(corners), up);
    double distance_m = dvec3_dot(outward, a) / dvec3_dot(outward, search_direction(search));
    *face = (struct crossed_face){distance_m, hand > 0, outward, 0};
    return distance_m >= 0 && distance_m <= search->limit_m;
}

static void keep_nearer(struct crossed_face *kept, const struct crossed_face *face)
{
    if (face->distance_m < kept->distance_m)
        *kept = *face;
}

static void count_triangle(struct crossings *self, const struct element *triangle)
{
    const struct query_search *search = &self->volume.search;
    struct crossed_face face;
    if (!cross_triangle(search, triangle->corners, &face))
        return;
    uint32_t within;
    const struct shape_record *shape = shape_of_number(search->bvh, triangle->number, &within);
    face.kind = shape->kind;
    double *nearest_m = face.is_exit ? &self->exit_m : &self->entry_m;
    *nearest_m = lesser(*nearest_m, face.distance_m);
    if (shape->type == WC_SHAPE_HEIGHTS) {
        self->terrain_m = lesser(self->terrain_m, face.distance_m);
        return;
    }
    keep_nearer(&self->built, &face);
    if (shape->kind == WC_KIND_TILE) {
        keep_nearer(&self->tile, &face);
    } else if (shape->type == WC_SHAPE_TRIANGLES || shape->type == WC_SHAPE_PLACED) {
        keep_nearer(&self->mesh, &face);
        self->mesh_exits += face.is_exit ? 1 : -1;
    }
}

/* It takes no element, so that the search goes on to its limit. */
static void count_element(struct query_search *search, const struct element *element)
{
    struct crossings *self = (struct crossings *)search;
    self->met_missing |= element->type == ELEMENT_MISSING;
    if (element->type == ELEMENT_TRIANGLE)
        count_triangle(self, element);
    for (uint32_t i = 0; element->type == ELEMENT_HULL && i < hull_face_count(element); i++) {
        struct element face = hull_face(element, i);
        count_triangle(self, &face);
    }
}

/* A little off the walker's axis, by amounts that no modeller would choose. A ray from there does not run exactly
 * through an edge, where it would count two faces or none. */
static dvec3 middle_of(const struct walker *walker, dvec3 feet)
{
    return dvec3_add(feet, (dvec3){0.000317, walker->height_m / 2 + 0.000071, 0.000173});
}

static wc_answer cast(const struct walker *walker, dvec3 from, dvec3 direction, double reach_m, wc_hit *hit)
{
    double start[3], heading[3];
    dvec3_store(from, start);
    dvec3_store(direction, heading);
    return (hit ? wc_raycast : wc_raycast_any)(walker->frame, start, heading, reach_m, walker->kinds, hit);
}

static struct crossings crossings_along(const struct walker *walker, dvec3 from, dvec3 direction, double reach_m)
{
    const struct frame *frame = frame_of(walker->frame);
    const struct crossed_face none = {.distance_m = INFINITY};
    const struct crossings nothing = {.entry_m = INFINITY,
                                      .exit_m = INFINITY,
                                      .terrain_m = INFINITY,
                                      .built = none,
                                      .tile = none,
                                      .mesh = none,
                                      .known_m = INFINITY};
    struct crossings found = nothing;
    double start[3], heading[3];
    dvec3_store(from, start);
    dvec3_store(direction, heading);
    if (!search_start(&found.volume.search, start, heading, reach_m, walker->kinds, count_element))
        return nothing;
    frame->traversal.search(frame, &found.volume);

    /* What lies beyond missing space is left out: there is no telling what the ray is in by then. */
    wc_hit missing;
    if (!found.met_missing || wc_raycast(walker->frame, start, heading, reach_m, 0, &missing) != WC_NOT_RESIDENT)
        return found;
    found = nothing;
    found.known_m = missing.distance_m;
    if (search_start(&found.volume.search, start, heading, missing.distance_m, walker->kinds, count_element))
        frame->traversal.search(frame, &found.volume);
    return found;
}

static dvec3 compass(int index, int count)
{
    return (dvec3){cos(2 * M_PI * index / count), 0, sin(2 * M_PI * index / count)};
}

/* ---- Is it buried? ---- */

/* From outside tiles, the first face is always an entry, so one exit is proof. An entry is not: glass has no face where
 * it lies against stone, which has one. So under an entry it looks `around_m` to each side, where a walker that is
 * caught in glass comes up against an exit. Under missing space, any side may be the only one of a large fill that is
 * in the frame. */
static bool is_in_tiles(const struct walker *walker, dvec3 middle, const struct crossings *above, double around_m)
{
    static const dvec3 others[] = {{1, 0, 0}, {-1, 0, 0}, {0, 0, 1}, {0, 0, -1}, {0, -1, 0}};
    bool has_cover = above->tile.distance_m < INFINITY;
    if (above->tile.is_exit || (!has_cover && above->known_m == INFINITY))
        return above->tile.is_exit;
    double reach_m = has_cover ? around_m : INFINITY;
    wc_capsule around = {{middle.x, middle.y, middle.z}, {middle.x, middle.y, middle.z}, reach_m};
    if (reach_m < INFINITY && wc_overlap(walker->frame, &around, WC_KIND_TILE, NULL, 0, NULL) == WC_MISS)
        return false;
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (cast(walker, middle, others[i], reach_m, NULL) == WC_HIT &&
            crossings_along(walker, middle, others[i], reach_m).tile.is_exit)
            return true;
    return false;
}

struct sighting {
    bool is_wall;
    dvec3 point, outward;
};

static bool lies_beyond(const struct walker *walker, const struct sighting *wall, const struct sighting *other)
{
    dvec3 way = dvec3_sub(other->point, wall->point);
    return dvec3_dot(way, wall->outward) > SKIN_M && dvec3_length(way) > 2 * walker->radius_m;
}

/* A mesh may be wound either way and need not be closed, so an exit overhead may as well be a bridge or a roof. The
 * walker is inside only where it faces the back of a wall all round. Where one ray goes well beyond the wall that its
 * neighbour met, there is a corner, behind which there may be a door: `minds_corners` takes that for a way out. */
static bool is_walled_in(const struct walker *walker, dvec3 middle, int ray_count, bool minds_corners)
{
    struct sighting last = {0};
    for (int i = 0; i <= ray_count; i++) {
        dvec3 direction = compass(i, ray_count);
        wc_hit nearest;
        if (cast(walker, middle, direction, INFINITY, &nearest) == WC_MISS)
            return false;
        struct crossed_face wall = crossings_along(walker, middle, direction, nearest.distance_m + SKIN_M).mesh;
        if (!wall.is_exit) {
            /* Something else stands inside with it, or the wall is too far away to be in the frame. */
            struct crossings all = crossings_along(walker, middle, direction, INFINITY);
            if (all.mesh_exits < (all.known_m < INFINITY && ray_count == MANY_RAYS ? 0 : 1))
                return false;
        }
        struct sighting next = {wall.is_exit, dvec3_along(middle, direction, nearest.distance_m), wall.outward};
        if (minds_corners && last.is_wall && next.is_wall &&
            (lies_beyond(walker, &last, &next) || lies_beyond(walker, &next, &last)))
            return false;
        last = next;
    }
    return true;
}

static bool has_new_files(const struct walker *walker)
{
    return frame_of(walker->frame)->has_new_files;
}

static bool is_over_nothing(const struct walker *walker, dvec3 middle)
{
    return cast(walker, middle, down, INFINITY, NULL) == WC_MISS;
}

struct burial {
    enum {
        NOT_BURIED,
        UNDER_GROUND, /* the only way out is up */
        IN_TILES,
        IN_MESH, /* as far as FEW_RAYS tell */
    } type;
    double depth_m; /* from the walker's middle to the first place above that may be outside */
};

/* Terrain is solid all the way down, except between a floor and a roof that someone has built there. A generated
 * shelter is no such thing: it rises with the ground.
 *
 * A file's ground is no different from its other triangles. It is taken to have risen over a walker that has nothing
 * at all beneath it, if it is a sheet that faces up, or if a file has lately changed. Under any other slab the walker
 * is jumping between platforms, or has fallen off one. */
static struct burial burial_at(const struct walker *walker, dvec3 feet, double around_m)
{
    dvec3 middle = middle_of(walker, feet);
    if (cast(walker, middle, up, INFINITY, NULL) == WC_MISS)
        return (struct burial){NOT_BURIED, 0};
    struct crossings above = crossings_along(walker, middle, up, INFINITY);
    if (above.terrain_m < INFINITY && (above.terrain_m < above.built.distance_m ||
                                       above.built.kind == WC_KIND_SHELTER || is_over_nothing(walker, middle)))
        return (struct burial){UNDER_GROUND, above.terrain_m};

    struct burial burial = {NOT_BURIED, lesser(above.exit_m, above.known_m)};
    bool is_under_sheet = above.mesh_exits > 0, is_under_file = above.built.kind & FILE_KINDS;
    if (is_in_tiles(walker, middle, &above, around_m))
        burial.type = IN_TILES;
    else if ((is_under_sheet || (is_under_file && has_new_files(walker))) && is_over_nothing(walker, middle))
        burial.type = UNDER_GROUND;
    else if (is_under_sheet && is_walled_in(walker, middle, FEW_RAYS, false))
        burial.type = IN_MESH;
    return burial;
}

/* ---- The way out ---- */

struct stuck_walker {
    const struct walker *walker;
    dvec3 feet;
    struct burial burial;
};

/* Pushes the capsule out of its deepest overlap, again and again. True once it is clear of all. */
static bool push_clear(const struct walker *walker, dvec3 *feet, int most_pushes)
{
    for (int push = 0;; push++) {
        wc_capsule capsule = walker_capsule(walker, *feet);
        wc_hit deepest;
        wc_answer answer = wc_overlap(walker->frame, &capsule, walker->kinds, &deepest, 1, NULL);
        if (answer != WC_HIT || push == most_pushes)
            return answer == WC_MISS;
        *feet = dvec3_along(*feet, dvec3_of_floats(deepest.normal), deepest.depth_m + SKIN_M);
    }
}

/* FEW_RAYS take some rooms for solids, which matters only to a walker that is leaving a mesh. */
static bool is_outside(const struct stuck_walker *stuck, dvec3 feet)
{
    struct burial burial = burial_at(stuck->walker, feet, INFINITY);
    return burial.type == NOT_BURIED || (burial.type == IN_MESH && stuck->burial.type != IN_MESH);
}

/* Whether a clear place nearby will do. It must not lie through a wall, nor under a floor that has risen through the
 * walker. One that it is moved down or aside to must have something beneath it. */
static bool will_do(const struct stuck_walker *stuck, dvec3 feet)
{
    const struct walker *walker = stuck->walker;
    dvec3 way = dvec3_sub(feet, stuck->feet);
    double way_m = dvec3_length(way);
    if (way.y < -walker->radius_m ||
        crossings_along(walker, middle_of(walker, stuck->feet), way, way_m).entry_m < INFINITY)
        return false;
    wc_capsule capsule = walker_capsule(walker, feet);
    bool is_far = way_m > 2 * walker->radius_m;
    if ((is_far || way.y < -SKIN_M) && wc_sweep(walker->frame, &capsule, (double[]){0, -1, 0},
                                                is_far ? walker->height_m : INFINITY, walker->kinds, NULL) == WC_MISS)
        return false;
    return is_outside(stuck, feet);
}

/* Comes back down by what a search overshot. */
static dvec3 lowered(const struct walker *walker, dvec3 feet, double most_m)
{
    wc_capsule capsule = walker_capsule(walker, feet);
    wc_hit hit;
    if (wc_sweep(walker->frame, &capsule, (double[]){0, -1, 0}, most_m, walker->kinds, &hit) != WC_MISS)
        feet.y -= greater(hit.distance_m - SKIN_M, 0);
    return feet;
}

/* The nearest place above or beside, in the same room. */
static bool find_near(const struct stuck_walker *stuck, dvec3 *feet)
{
    const struct walker *walker = stuck->walker;
    for (int step = 1; step <= NEAR_STEPS; step++) {
        for (int side = -1; side < NEAR_SIDES; side++) {
            *feet = dvec3_along(stuck->feet, side < 0 ? up : compass(side, NEAR_SIDES), step * walker->radius_m);
            if (push_clear(walker, feet, MAX_TRIAL_PUSHES) && will_do(stuck, *feet)) {
                *feet = lowered(walker, *feet, walker->radius_m);
                return true;
            }
        }
    }
    return false;
}

/* The first place above, through anything. The steps grow, so that any height takes about a hundred. */
static bool find_above(const struct stuck_walker *stuck, dvec3 *feet)
{
    const struct walker *walker = stuck->walker;
    double least_m = stuck->burial.type == NOT_BURIED ? 0 : walker->height_m / 2 + stuck->burial.depth_m;
    for (double rise_m = 0; rise_m < HIGHEST_RISE_M;) {
        double step_m = greater(walker->radius_m, rise_m / 8);
        rise_m += step_m;
        *feet = dvec3_along(stuck->feet, up, least_m + rise_m);
        if (push_clear(walker, feet, MAX_TRIAL_PUSHES) && feet->y > stuck->feet.y + least_m &&
            is_outside(stuck, *feet)) {
            *feet = lowered(walker, *feet, step_m + SKIN_M);
            return true;
        }
    }
    return false;
}

enum escape walker_escape(const struct walker *walker, dvec3 *feet, bool may_overlap)
{
    wc_capsule capsule = walker_capsule(walker, *feet);
    wc_answer overlap = may_overlap ? wc_overlap(walker->frame, &capsule, walker->kinds, NULL, 0, NULL) : WC_MISS;
    if (overlap != WC_HIT && overlap != WC_MISS)
        return ESCAPE_NOT_RESIDENT;
    struct stuck_walker stuck = {walker, *feet, burial_at(walker, *feet, 2 * walker->radius_m)};
    /* A walker that has plainly had something put on it did not come in by a door. */
    if (stuck.burial.type == IN_MESH &&
        !is_walled_in(walker, middle_of(walker, *feet), MANY_RAYS, overlap == WC_MISS && !has_new_files(walker)))
        stuck.burial.type = NOT_BURIED;
    if (stuck.burial.type == NOT_BURIED && overlap == WC_MISS)
        return ESCAPE_NOT_NEEDED;

    dvec3 place = *feet;
    bool is_out =
        (stuck.burial.type == NOT_BURIED && push_clear(walker, &place, MAX_PUSHES) && will_do(&stuck, place)) ||
        (stuck.burial.type != UNDER_GROUND && find_near(&stuck, &place)) || find_above(&stuck, &place);
    if (!is_out)
        return ESCAPE_NO_ROOM;
    *feet = place;
    return ESCAPE_DONE;
}
