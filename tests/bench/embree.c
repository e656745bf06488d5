/* Single rays and BVH building on one core, beside Embree on the same triangles and rays.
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
    RAY_COUNT = 200000,
    RAY_ROUNDS = 25,
    BUILD_ROUNDS = 3,
};

struct ray {
    double from[3], direction[3];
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

/* From anywhere in `box` that is resident, in any direction. Embree gets the very same numbers, as floats. */
static void make_rays(struct ray *rays, const wc_frame *frame, const struct box *box, const double origin[3])
{
    for (uint64_t i = 0, seed = 0; i < RAY_COUNT; seed++) {
        double shares[5];
        for (int k = 0; k < 5; k++)
            shares[k] = (double)(hash_number(seed, (uint64_t)k) >> 11) * 0x1p-53;
        for (int k = 0; k < 3; k++)
            rays[i].from[k] = origin[k] + (float)(box->min[k] + shares[k] * (box->max[k] - box->min[k]) - origin[k]);
        double up = 2 * shares[3] - 1;
        rays[i].direction[0] = (float)(sqrt(1 - up * up) * cos(2 * M_PI * shares[4]));
        rays[i].direction[1] = (float)up;
        rays[i].direction[2] = (float)(sqrt(1 - up * up) * sin(2 * M_PI * shares[4]));
        i += wc_frame_has_collision(frame, rays[i].from, 0);
    }
}

/* Both leave each ray's distance in `found`: 0 for a hit of line of sight, and -1 for no hit. */
static double cast_ours(const wc_frame *frame, const struct ray *rays, bool any, float *found)
{
    double start = cpu_seconds();
    for (size_t i = 0; i < RAY_COUNT; i++) {
        wc_hit hit;
        if (any)
            found[i] =
                wc_raycast_any(frame, rays[i].from, rays[i].direction, INFINITY, WC_KIND_ALL, NULL) == WC_HIT ? 0 : -1;
        else
            found[i] = wc_raycast(frame, rays[i].from, rays[i].direction, INFINITY, WC_KIND_ALL, &hit) == WC_HIT
                           ? (float)hit.distance_m
                           : -1;
    }
    return cpu_seconds() - start;
}

static double cast_theirs(RTCScene scene, const struct RTCRay *rays, bool any, float *found)
{
#if EMBREE_VERSION == 3
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
#define CAST(function, ray) function(scene, &context, ray)
#else
#define CAST(function, ray) function(scene, ray, NULL)
#endif
    double start = cpu_seconds();
    for (size_t i = 0; i < RAY_COUNT; i++) {
        struct RTCRayHit query;
        query.ray = rays[i];
        query.hit.geomID = RTC_INVALID_GEOMETRY_ID;
        if (any) {
            CAST(rtcOccluded1, &query.ray);
            found[i] = query.ray.tfar < 0 ? 0 : -1;
        } else {
            CAST(rtcIntersect1, &query);
            found[i] = query.hit.geomID != RTC_INVALID_GEOMETRY_ID ? query.ray.tfar : -1;
        }
    }
    return cpu_seconds() - start;
}

static void compare_rays(const char *name, const wc_frame *frame, RTCScene scene, const struct box *box,
                         const double origin[3])
{
    static struct ray rays[RAY_COUNT];
    static struct RTCRay their_rays[RAY_COUNT];
    static float ours[RAY_COUNT];
    static float theirs[RAY_COUNT];
    make_rays(rays, frame, box, origin);
    for (size_t i = 0; i < RAY_COUNT; i++) {
        dvec3 from = dvec3_sub(dvec3_of(rays[i].from), dvec3_of(origin));
        dvec3 way = dvec3_of(rays[i].direction);
        their_rays[i] = (struct RTCRay){(float)from.x,
                                        (float)from.y,
                                        (float)from.z,
                                        0,
                                        (float)way.x,
                                        (float)way.y,
                                        (float)way.z,
                                        0,
                                        INFINITY,
                                        UINT32_MAX,
                                        0,
                                        0};
    }
    for (int any = 0; any < 2; any++) {
        double ours_s = INFINITY;
        double theirs_s = INFINITY;
        for (int round = 0; round < RAY_ROUNDS; round++) {
            ours_s = fmin(ours_s, cast_ours(frame, rays, any, ours));
            theirs_s = fmin(theirs_s, cast_theirs(scene, their_rays, any, theirs));
        }
        int hits = 0;
        int alike = 0;
        for (size_t i = 0; i < RAY_COUNT; i++) {
            hits += ours[i] >= 0;
            alike += fabsf(ours[i] - theirs[i]) < 0.01F;
        }
        printf("  %-8s%-10s M rays/s  %10.2f %10.2f %7.2f   1.0: %-6s  %.0f%% hit, %.3f%% alike\n",
               any ? "any," : "nearest,", name, RAY_COUNT / ours_s / 1e6, RAY_COUNT / theirs_s / 1e6, theirs_s / ours_s,
               ours_s <= theirs_s ? "met" : "MISSED", 100.0 * hits / RAY_COUNT, 100.0 * alike / RAY_COUNT);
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
    compare_rays("anywhere", frame, peer.scene, &soup.box, soup.origin);
    struct box street = soup.box;
    street.min[1] = street.max[1] = eye_m;
    compare_rays("eye level", frame, peer.scene, &street, soup.origin);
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
