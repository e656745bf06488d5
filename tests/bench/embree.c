/* Rays, singly and in batches, in millions a second, and BVH building on one core, beside Embree on the same triangles
 * and rays.
 *
 *     embree WORLD X Y Z REACH_M
 *
 * It takes one frame from the daemon at $WORLDCACHE_SOCKET, and gives Embree the shapes that the frame lists. */
#include <stdio.h>
#include <time.h>

#if EMBREE_VERSION == 3
#include <embree3/rtcore.h>
#else
#include <embree4/rtcore.h>
#endif

#include "base/hash.h"
#include "base/vector.h"
#include "collision/cell_bvh.h"
#include "collision/scene.h"
#include "query/search.h"

enum {
    CAMERA_SIDE = 128,
    RAY_COUNT = 12 * CAMERA_SIDE * CAMERA_SIDE,
    BATCH = 256,
    RAY_ROUNDS = 11,
    BUILD_ROUNDS = 3,
};

/* In floats, relative to the first shape's origin. */
struct soup {
    double origin[3];
    VECTOR(float) points;
    VECTOR(uint32_t) indices;
    struct box box;
};

struct peer {
    RTCDevice device;
    RTCScene scene;
    _Atomic int64_t bytes;
};

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void gather(struct soup *soup, const wc_frame *frame)
{
    memcpy(soup->origin, ((const wc_shape *)frame->shapes.items)->origin, sizeof soup->origin);
    soup->box = box_empty();
    for (uint32_t i = 0; i < frame->shapes.count; i++) {
        const wc_shape *shape = wc_list_at(&frame->shapes, i);
        wc_shape_data data;
        wc_frame_shape(frame, shape, &data, sizeof data);
        for (uint32_t k = 0; k < data.index_count; k++)
            VECTOR_PUSH(&soup->indices, (uint32_t)(soup->points.count / 3) + data.indices[k]);
        for (uint32_t k = 0; k < 3 * data.point_count; k++)
            VECTOR_PUSH(&soup->points, (float)(shape->origin[k % 3] - soup->origin[k % 3] + data.points[k]));
        struct box box = box_from_bounds(shape->bounds, shape->origin);
        box_add(&soup->box, &box);
    }
    VECTOR_RESERVE(&soup->points, soup->points.count + 1); /* Embree reads the last point as four floats */
}

static bool count_bytes(void *peer, ssize_t bytes, UNUSED bool afterward)
{
    ((struct peer *)peer)->bytes += bytes;
    return true;
}

/* Returns the seconds that the build took. */
static double build_theirs(struct peer *peer, const struct soup *soup)
{
    if (peer->scene)
        rtcReleaseScene(peer->scene);
    peer->scene = rtcNewScene(peer->device);
    rtcSetSceneFlags(peer->scene, RTC_SCENE_FLAG_ROBUST);
    rtcSetSceneBuildQuality(peer->scene, RTC_BUILD_QUALITY_MEDIUM);
    RTCGeometry mesh = rtcNewGeometry(peer->device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, soup->points.items, 0,
                               sizeof(float[3]), soup->points.count / 3);
    rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, soup->indices.items, 0,
                               sizeof(uint32_t[3]), soup->indices.count / 3);
    rtcCommitGeometry(mesh);
    rtcAttachGeometry(peer->scene, mesh);
    rtcReleaseGeometry(mesh);
    double start = cpu_seconds();
    rtcCommitScene(peer->scene);
    return cpu_seconds() - start;
}

static struct cell_bvh *build_again(const struct cell_bvh_record *record)
{
    struct shape_input *inputs = memory_new(record->shape_count, sizeof *inputs);
    for (uint32_t i = 0; i < record->shape_count; i++) {
        const struct shape_record *shape = &cell_bvh_shapes(record)[i];
        inputs[i] = (struct shape_input){.id = shape->id,
                                         .type = shape->type,
                                         .kind = shape->kind,
                                         .points = shape_array(shape),
                                         .point_count = shape->item_count,
                                         .indices = shape_indices(shape),
                                         .index_count = shape->index_count};
    }
    struct error error;
    struct cell_bvh *bvh = cell_bvh_build(record->origin, inputs, record->shape_count, &error);
    free(inputs);
    if (!bvh) {
        fprintf(stderr, "%s\n", error.text);
        exit(1);
    }
    return bvh;
}

/* Does what the daemon did for this frame: builds each cell's BVH, copies it to its place, and builds the scene.
 * Returns the seconds that it took, and sets `bytes`. `room` is large enough. */
static double build_ours(const wc_frame *frame, unsigned char *room, uint64_t *bytes)
{
    const struct scene_record *scene = wc_frame_at(frame, frame_of(frame)->scene);
    struct scene_entry *entries = memory_new(scene->bvh_count, sizeof *entries);
    wc_shape *shapes = memory_new(frame->shapes.count, sizeof *shapes);
    double start = cpu_seconds();
    *bytes = scene_bytes(scene->bvh_count);
    for (uint32_t i = 0; i < scene->bvh_count; i++) {
        struct cell_bvh *bvh = build_again(wc_frame_at(frame, scene->bvhs[i] & ~(wc_ref)CELL_BVH_HAS_OWN_ORIGIN));
        entries[i].bvh = cell_bvh_write(bvh, room + *bytes, *bytes, shapes);
        *bytes += cell_bvh_bytes(bvh);
        cell_bvh_free(bvh);
    }
    scene_build(room, entries, scene->bvh_count, room);
    double seconds = cpu_seconds() - start;
    free(entries);
    free(shapes);
    return seconds;
}

static void compare_builds(const wc_frame *frame, uint64_t frame_bytes, struct peer *peer, const struct soup *soup)
{
    unsigned char *room = aligned_alloc(64, round_up(frame_bytes + MIB, 64));
    double ours_s = INFINITY;
    double theirs_s = INFINITY;
    uint64_t bytes = 0;
    for (int round = 0; round < BUILD_ROUNDS; round++) {
        ours_s = fmin(ours_s, build_ours(frame, room, &bytes));
        theirs_s = fmin(theirs_s, build_theirs(peer, soup));
    }
    free(room);
    double triangles = (double)soup->indices.count / 3;
    double raw = (double)(soup->points.count + soup->indices.count) * 4 / triangles;
    printf("  %-28s %10.2f %10.2f %7.2f   1.0: %s\n", "build, M triangles/s", triangles / ours_s / 1e6,
           triangles / theirs_s / 1e6, theirs_s / ours_s, ours_s <= theirs_s ? "met" : "MISSED");
    printf("  %-28s %10.1f %10.1f   (each with %.1f of points and indices)\n", "bytes a triangle",
           (double)bytes / triangles, (double)peer->bytes / triangles + raw, raw);
}

/* The same rays for both, and what each has found: a distance, 0 for a hit of line of sight, or -1 for no hit. */
static struct {
    const wc_frame *frame;
    RTCScene scene;
    wc_ray ours[RAY_COUNT];
    struct RTCRay theirs[RAY_COUNT];
    bool any, is_coherent;
    float found[RAY_COUNT];
} trial;

static void set_ray(size_t index, const double origin[3], dvec3 from, dvec3 direction)
{
    from = dvec3_sub(from, dvec3_of(origin));
    struct RTCRay ray = {(float)from.x,
                         (float)from.y,
                         (float)from.z,
                         0,
                         (float)direction.x,
                         (float)direction.y,
                         (float)direction.z,
                         0,
                         INFINITY,
                         UINT32_MAX,
                         0,
                         0};
    trial.theirs[index] = ray;
    trial.ours[index] = (wc_ray){{origin[0] + ray.org_x, origin[1] + ray.org_y, origin[2] + ray.org_z},
                                 {ray.dir_x, ray.dir_y, ray.dir_z},
                                 INFINITY};
}

static double share(uint64_t seed, uint64_t which)
{
    return (double)(hash_number(seed, which) >> 11) * 0x1p-53;
}

/* Anywhere in `box` that is resident. */
static dvec3 random_place(const struct box *box, uint64_t *seed)
{
    double place[3];
    do {
        ++*seed;
        for (size_t k = 0; k < 3; k++)
            place[k] = box->min[k] + share(*seed, k) * (box->max[k] - box->min[k]);
    } while (!wc_frame_has_collision(trial.frame, place, 0));
    return dvec3_of(place);
}

static dvec3 heading_of(double bearing_rad, double up)
{
    return (dvec3){sqrt(1 - up * up) * cos(bearing_rad), up, sqrt(1 - up * up) * sin(bearing_rad)};
}

static void scatter_rays(const struct box *box, const double origin[3])
{
    uint64_t seed = 0;
    for (size_t i = 0; i < RAY_COUNT; i++) {
        dvec3 from = random_place(box, &seed);
        set_ray(i, origin, from, heading_of(2 * M_PI * share(seed, 4), 2 * share(seed, 3) - 1));
    }
    trial.is_coherent = false;
}

/* Depth cameras of 60 degrees, in tiles of 4 x 4 pixels. */
static void aim_cameras(const struct box *box, const double origin[3])
{
    uint64_t seed = 0;
    dvec3 eye = {0};
    for (size_t i = 0; i < RAY_COUNT; i++) {
        size_t pixel = i % (CAMERA_SIDE * CAMERA_SIDE), tile = pixel / 16;
        eye = pixel ? eye : random_place(box, &seed);
        size_t column = tile % (CAMERA_SIDE / 4) * 4 + pixel % 4, row = tile / (CAMERA_SIDE / 4) * 4 + pixel / 4 % 4;
        double bearing_rad = 2 * M_PI * share(seed, 4) + M_PI / 3 * (double)column / CAMERA_SIDE;
        set_ray(i, origin, eye, heading_of(bearing_rad, 0.499 - (double)row / CAMERA_SIDE));
    }
    trial.is_coherent = true;
}

static void ours_singly(void)
{
    for (size_t i = 0; i < RAY_COUNT; i++) {
        const wc_ray *ray = &trial.ours[i];
        wc_hit hit;
        if (trial.any)
            trial.found[i] =
                wc_raycast_any(trial.frame, ray->from, ray->direction, INFINITY, WC_KIND_ALL, NULL) == WC_HIT ? 0 : -1;
        else
            trial.found[i] = wc_raycast(trial.frame, ray->from, ray->direction, INFINITY, WC_KIND_ALL, &hit) == WC_HIT
                                 ? (float)hit.distance_m
                                 : -1;
    }
}

static void ours_in_batches(void)
{
    for (size_t first = 0; first < RAY_COUNT; first += BATCH) {
        wc_answer answers[BATCH];
        static wc_hit hits[BATCH];
        if (trial.any)
            wc_raycast_any_batch(trial.frame, trial.ours + first, BATCH, WC_KIND_ALL, answers, NULL);
        else
            wc_raycast_batch(trial.frame, trial.ours + first, BATCH, WC_KIND_ALL, answers, hits);
        for (size_t i = 0; i < BATCH; i++)
            trial.found[first + i] = answers[i] != WC_HIT ? -1 : trial.any ? 0 : (float)hits[i].distance_m;
    }
}

#if EMBREE_VERSION == 3
#define CONTEXT                         \
    struct RTCIntersectContext context; \
    rtcInitIntersectContext(&context);  \
    context.flags = trial.is_coherent ? RTC_INTERSECT_CONTEXT_FLAG_COHERENT : RTC_INTERSECT_CONTEXT_FLAG_INCOHERENT
#define CAST(ray) trial.scene, &context, ray
#else
#define CONTEXT
#define CAST(ray) trial.scene, ray, NULL
#endif

static float their_find(float far_m, unsigned geometry)
{
    return trial.any ? (far_m < 0 ? 0 : -1) : geometry != RTC_INVALID_GEOMETRY_ID ? far_m : -1;
}

static void theirs_singly(void)
{
    CONTEXT;
    for (size_t i = 0; i < RAY_COUNT; i++) {
        struct RTCRayHit query;
        query.ray = trial.theirs[i];
        query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
        if (trial.any)
            rtcOccluded1(CAST(&query.ray));
        else
            rtcIntersect1(CAST(&query));
        trial.found[i] = their_find(query.ray.tfar, query.hit.geomID);
    }
}

/* Embree's packets are made before the clock starts, so it pays only for a copy. */
#define THEIRS_IN_PACKETS(N)                                                                                       \
    static struct RTCRay##N packets_of_##N[RAY_COUNT / N];                                                         \
    static void pack_by_##N(void)                                                                                  \
    {                                                                                                              \
        for (size_t i = 0; i < RAY_COUNT; i++)                                                                     \
            for (size_t field = 0; field < sizeof(struct RTCRay) / 4; field++)                                     \
                memcpy((float *)&packets_of_##N[i / N] + field * N + i % N, (float *)&trial.theirs[i] + field, 4); \
    }                                                                                                              \
    static void theirs_by_##N(void)                                                                                \
    {                                                                                                              \
        CONTEXT;                                                                                                   \
        _Alignas(64) int valid[N];                                                                                 \
        memset(valid, -1, sizeof valid);                                                                           \
        for (size_t i = 0; i < RAY_COUNT; i += N) {                                                                \
            struct RTCRayHit##N query;                                                                             \
            query.ray = packets_of_##N[i / N];                                                                     \
            memset(query.hit.geomID, -1, sizeof query.hit.geomID);                                                 \
            if (trial.any)                                                                                         \
                rtcOccluded##N(valid, CAST(&query.ray));                                                           \
            else                                                                                                   \
                rtcIntersect##N(valid, CAST(&query));                                                              \
            for (size_t k = 0; k < N; k++)                                                                         \
                trial.found[i + k] = their_find(query.ray.tfar[k], query.hit.geomID[k]);                           \
        }                                                                                                          \
    }

THEIRS_IN_PACKETS(8)
THEIRS_IN_PACKETS(16)

#if EMBREE_VERSION == 3
static void theirs_in_streams(void)
{
    CONTEXT;
    for (size_t first = 0; first < RAY_COUNT; first += BATCH) {
        struct RTCRayHit queries[BATCH];
        for (size_t i = 0; i < BATCH; i++) {
            queries[i].ray = trial.theirs[first + i];
            queries[i].hit.geomID = RTC_INVALID_GEOMETRY_ID;
        }
        if (trial.any)
            rtcOccluded1M(CAST(&queries->ray), BATCH, sizeof *queries);
        else
            rtcIntersect1M(CAST(queries), BATCH, sizeof *queries);
        for (size_t i = 0; i < BATCH; i++)
            trial.found[first + i] = their_find(queries[i].ray.tfar, queries[i].hit.geomID);
    }
}
#endif

enum {
    OURS_SINGLY,
    OURS_IN_BATCHES,
    THEIRS_SINGLY,
};

static const struct {
    const char *name;
    void (*cast)(void);
} ways[] = {
    {"", ours_singly},
    {"", ours_in_batches},
    {"singly", theirs_singly},
    {"by 8", theirs_by_8},
    {"by 16", theirs_by_16},
#if EMBREE_VERSION == 3
    {"in streams", theirs_in_streams},
#endif
};

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static double median(double values[RAY_ROUNDS])
{
    qsort(values, RAY_ROUNDS, sizeof *values, by_value);
    return values[RAY_ROUNDS / 2];
}

/* The ratio is the median of each round's own, since the machine's speed drifts. */
static void report(const char *name, const double ours_s[RAY_ROUNDS], const double theirs_s[RAY_ROUNDS], double target,
                   const char *note)
{
    double rates[2][RAY_ROUNDS], ratios[RAY_ROUNDS];
    for (int round = 0; round < RAY_ROUNDS; round++) {
        rates[0][round] = RAY_COUNT / ours_s[round] / 1e6;
        rates[1][round] = RAY_COUNT / theirs_s[round] / 1e6;
        ratios[round] = theirs_s[round] / ours_s[round];
    }
    double ratio = median(ratios);
    printf("  %-8s%-20s %10.2f %10.2f %7.2f   %.2f: %-6s  %s\n", trial.any ? "any," : "nearest,", name,
           median(rates[0]), median(rates[1]), ratio, target, ratio >= target ? "met" : "MISSED", note);
}

static void compare_rays(const char *name)
{
    static float found[COUNT_OF(ways)][RAY_COUNT];
    pack_by_8();
    pack_by_16();
    for (int any = 0; any < 2; any++) {
        trial.any = any;
        double seconds[COUNT_OF(ways)][RAY_ROUNDS], totals_s[COUNT_OF(ways)] = {0};
        for (int round = 0; round < RAY_ROUNDS; round++) {
            for (size_t way = 0; way < COUNT_OF(ways); way++) {
                double start = cpu_seconds();
                ways[way].cast();
                totals_s[way] += seconds[way][round] = cpu_seconds() - start;
                memcpy(found[way], trial.found, sizeof trial.found);
            }
        }
        size_t best = THEIRS_SINGLY;
        for (size_t way = best; way < COUNT_OF(ways); way++)
            best = totals_s[way] < totals_s[best] ? way : best;
        int hits = 0, alike = 0;
        for (size_t i = 0; i < RAY_COUNT; i++) {
            hits += found[OURS_SINGLY][i] >= 0;
            alike += fabsf(found[OURS_SINGLY][i] - found[best][i]) < 0.01F &&
                     found[OURS_SINGLY][i] == found[OURS_IN_BATCHES][i];
        }
        char label[40], note[80];
        snprintf(note, sizeof note, "%.0f%% hit, %.3f%% alike", 100.0 * hits / RAY_COUNT, 100.0 * alike / RAY_COUNT);
        if (!trial.is_coherent)
            report(name, seconds[OURS_SINGLY], seconds[THEIRS_SINGLY], 1.15, note);
        snprintf(label, sizeof label, "%s, batch", name);
        snprintf(note + strlen(note), sizeof note - strlen(note), "; Embree %s", ways[best].name);
        report(label, seconds[OURS_IN_BATCHES], seconds[best], 1.2, note);
    }
}

static void compare(const wc_frame *frame, uint64_t frame_bytes, double eye_m)
{
    struct soup soup = {0};
    gather(&soup, frame);
    struct peer peer = {.device = rtcNewDevice("threads=1")};
    rtcSetDeviceMemoryMonitorFunction(peer.device, count_bytes, &peer);
    printf("  %-9zu%-19s %10s %10s %7s   target\n", soup.indices.count / 3, "triangles", "worldcache", "Embree",
           "ratio");
    compare_builds(frame, frame_bytes, &peer, &soup);
    trial.frame = frame;
    trial.scene = peer.scene;
    scatter_rays(&soup.box, soup.origin);
    compare_rays("anywhere");
    struct box street = soup.box;
    street.min[1] = street.max[1] = eye_m;
    scatter_rays(&street, soup.origin);
    compare_rays("eye level");
    aim_cameras(&street, soup.origin);
    compare_rays("cameras");
    rtcReleaseScene(peer.scene);
    rtcReleaseDevice(peer.device);
    VECTOR_FREE(&soup.points);
    VECTOR_FREE(&soup.indices);
}

int main(int count, char **words)
{
    if (count != 6) {
        fprintf(stderr, "usage: embree WORLD X Y Z REACH_M\n");
        return 2;
    }
    const double place[] = {strtod(words[2], NULL), strtod(words[3], NULL), strtod(words[4], NULL)};
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = WC_WANT_COLLISION;
    wc_client *client;
    wc_view *view;
    const wc_frame *frame;
    wc_error error = {"the place or the reach is out of range"};
    if (wc_connect(NULL, &client, &error) || wc_view_open(client, words[1], &options, &view, &error) ||
        wc_view_move(view, place, NULL, strtod(words[5], NULL)) ||
        wc_view_wait(view, WC_STATE_COMPLETE, 600000, &error) || wc_view_take(view, &frame)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    wc_progress progress;
    wc_view_progress(view, &progress, sizeof progress);
    if (frame->shapes.count == 0)
        printf("  there is none\n");
    else
        compare(frame, progress.used_bytes, place[1]);
    wc_disconnect(client);
    return 0;
}
