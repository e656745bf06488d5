/* Capsule sweeps and walkers on one core, beside Bullet on the same triangles.
 *
 *     bullet WORLD X Y Z REACH_M
 *
 * It takes one frame from the daemon at $WORLDCACHE_SOCKET. Bullet gets all its shapes as one mesh with one BVH. */
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <memory>
#include <random>
#include <vector>

#include <BulletCollision/CollisionDispatch/btGhostObject.h>
#include <BulletDynamics/Character/btKinematicCharacterController.h>
#include <btBulletDynamicsCommon.h>

#include "worldcache.h"

constexpr int ROUNDS = 9, SWEEPS = 20000, WALKERS = 200, TICKS = 60;
constexpr double RADIUS_M = 0.3, HEIGHT_M = 1.8, STEP_M = 0.4, TICK_S = 1.0 / 60, SPEED = 5, TARGET = 3;

template <class Work> static double cpu_seconds(Work work)
{
    std::clock_t start = std::clock();
    work();
    return double(std::clock() - start) / CLOCKS_PER_SEC;
}

template <class Ours, class Theirs> static void compare(const char *name, int count, Ours ours, Theirs theirs)
{
    std::vector<double> columns[3];
    for (int round = 0; round < ROUNDS; round++) {
        columns[0].push_back(count / cpu_seconds(ours) / 1e6);
        columns[1].push_back(count / cpu_seconds(theirs) / 1e6);
        columns[2].push_back(columns[0].back() / columns[1].back());
    }
    for (auto &column : columns)
        std::sort(column.begin(), column.end());
    std::printf("  %-28s %10.2f %10.2f %7.2f   %.2f: %-6s", name, columns[0][ROUNDS / 2], columns[1][ROUNDS / 2],
                columns[2][ROUNDS / 2], TARGET, columns[2][ROUNDS / 2] >= TARGET ? "met" : "MISSED");
}

struct Trial {
    const wc_frame *frame;
    btTriangleMesh triangles;
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btGhostPairCallback ghost_pairs;
    btDbvtBroadphase broadphase;
    std::unique_ptr<btBvhTriangleMeshShape> mesh;
    btCollisionObject scenery;
    btCollisionWorld world{&dispatcher, &broadphase, &configuration};
    btCapsuleShape capsule{RADIUS_M, HEIGHT_M - 2 * RADIUS_M};
    std::mt19937 chance;

    explicit Trial(const wc_frame *held) : frame(held)
    {
        for (uint32_t i = 0; i < frame->shapes.count; i++) {
            auto *shape = static_cast<const wc_shape *>(wc_list_at(&frame->shapes, i));
            wc_shape_data data;
            wc_frame_shape(frame, shape, &data, sizeof data);
            auto corner = [&](uint32_t k) {
                const float *point = data.points + 3 * data.indices[k];
                return btVector3(shape->origin[0] + point[0], shape->origin[1] + point[1], shape->origin[2] + point[2]);
            };
            for (uint32_t k = 0; k < data.index_count; k += 3)
                triangles.addTriangle(corner(k), corner(k + 1), corner(k + 2));
        }
        mesh = std::make_unique<btBvhTriangleMeshShape>(&triangles, true);
        scenery.setCollisionShape(mesh.get());
        broadphase.getOverlappingPairCache()->setInternalGhostPairCallback(&ghost_pairs);
        world.addCollisionObject(&scenery, btBroadphaseProxy::StaticFilter);
    }

    float between(float low, float high)
    {
        return std::uniform_real_distribution<float>(low, high)(chance);
    }

    static wc_capsule upright(btVector3 at)
    {
        const double half_m = HEIGHT_M / 2 - RADIUS_M;
        return {{at.x(), at.y() - half_m, at.z()}, {at.x(), at.y() + half_m, at.z()}, RADIUS_M};
    }

    /* The centre of a capsule that stands clear and outside all solids, just above the ground that lies below `eye_m`.
     */
    btVector3 standing_place(double eye_m)
    {
        for (btVector3 low = mesh->getLocalAabbMin(), high = mesh->getLocalAabbMax();;) {
            const double eye[] = {between(low.x(), high.x()), eye_m, between(low.z(), high.z())};
            wc_hit hit;
            if (!wc_frame_has_collision(frame, eye, 10) || wc_ground(frame, eye, 10, WC_KIND_ALL, &hit) != WC_HIT)
                continue;
            btVector3 at(eye[0], hit.point[1] + HEIGHT_M / 2 + 0.05, eye[2]);
            const double feet[] = {at.x(), at.y() - HEIGHT_M / 2, at.z()}, still[] = {0, 0, 0};
            wc_walk_result moved;
            if (wc_walk(frame, nullptr, feet, still, &moved) == WC_MISS)
                return at;
        }
    }

    void sweep(const char *name, double eye_m, float length_m)
    {
        std::vector<std::pair<btVector3, btVector3>> paths;
        for (int i = 0; i < SWEEPS; i++)
            paths.emplace_back(standing_place(eye_m),
                               btVector3(between(-1, 1), between(-1, 1), between(-1, 1)).normalized());
        std::vector<double> ours(SWEEPS), theirs(SWEEPS);
        compare(
            name, SWEEPS,
            [&] {
                for (int i = 0; i < SWEEPS; i++) {
                    auto [from, way] = paths[i];
                    wc_capsule moving = upright(from);
                    const double direction[] = {way.x(), way.y(), way.z()};
                    wc_hit hit;
                    ours[i] = wc_sweep(frame, &moving, direction, length_m, WC_KIND_ALL, &hit) == WC_HIT
                                  ? hit.distance_m
                                  : length_m;
                }
            },
            [&] {
                for (int i = 0; i < SWEEPS; i++) {
                    btVector3 from = paths[i].first, to = from + paths[i].second * length_m;
                    btCollisionWorld::ClosestConvexResultCallback result(from, to);
                    world.convexSweepTest(&capsule, btTransform(btQuaternion::getIdentity(), from),
                                          btTransform(btQuaternion::getIdentity(), to), result);
                    theirs[i] = result.m_closestHitFraction * length_m;
                }
            });
        int hits = 0, alike = 0;
        for (int i = 0; i < SWEEPS; i++) {
            hits += ours[i] < length_m;
            alike += std::abs(ours[i] - theirs[i]) < 0.05;
        }
        std::printf("  %.0f%% hit, %.1f%% within 5 cm\n", 100.0 * hits / SWEEPS, 100.0 * alike / SWEEPS);
    }

    btVector3 walk_ours(btVector3 from, btVector3 stride) const
    {
        wc_walk_result moved = {{from.x(), from.y() - HEIGHT_M / 2, from.z()}, 0, 0, {}};
        double motion[] = {stride.x(), 0, stride.z()};
        for (int tick = 0; tick < TICKS; tick++) {
            motion[1] = (moved.flags & WC_WALK_GROUNDED ? 0 : motion[1]) - 9.8 * TICK_S * TICK_S;
            wc_walk(frame, nullptr, moved.feet, motion, &moved);
        }
        return btVector3(moved.feet[0], moved.feet[1] + HEIGHT_M / 2, moved.feet[2]);
    }

    btVector3 walk_theirs(btVector3 from, btVector3 stride)
    {
        btPairCachingGhostObject ghost;
        ghost.setCollisionShape(&capsule);
        ghost.setCollisionFlags(btCollisionObject::CF_CHARACTER_OBJECT);
        btKinematicCharacterController walker(&ghost, &capsule, STEP_M, {0, 1, 0});
        ghost.setWorldTransform(btTransform(btQuaternion::getIdentity(), from));
        world.addCollisionObject(&ghost, btBroadphaseProxy::CharacterFilter, btBroadphaseProxy::StaticFilter);
        walker.setGravity({0, -9.8F, 0});
        walker.setMaxSlope(btRadians(50));
        walker.setWalkDirection(stride);
        for (int tick = 0; tick < TICKS; tick++)
            walker.updateAction(&world, TICK_S);
        world.removeCollisionObject(&ghost);
        return ghost.getWorldTransform().getOrigin();
    }

    void walk(double eye_m)
    {
        std::vector<std::pair<btVector3, btVector3>> paths;
        for (int i = 0; i < WALKERS; i++)
            paths.emplace_back(standing_place(eye_m),
                               btVector3(between(-1, 1), 0, between(-1, 1)).normalized() * SPEED * TICK_S);
        std::vector<btVector3> ours(WALKERS), theirs(WALKERS);
        compare(
            "walkers' ticks", WALKERS * TICKS,
            [&] {
                for (int i = 0; i < WALKERS; i++)
                    ours[i] = walk_ours(paths[i].first, paths[i].second);
            },
            [&] {
                for (int i = 0; i < WALKERS; i++)
                    theirs[i] = walk_theirs(paths[i].first, paths[i].second);
            });
        int alike = 0;
        for (int i = 0; i < WALKERS; i++)
            alike += ours[i].distance(theirs[i]) < 0.5;
        std::printf("  %.0f%% end within 0.5 m\n", 100.0 * alike / WALKERS);
    }
};

int main(int count, char **words)
{
    if (count != 6)
        return std::fprintf(stderr, "usage: bullet WORLD X Y Z REACH_M\n"), 2;
    const double place[] = {std::atof(words[2]), std::atof(words[3]), std::atof(words[4])};
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = WC_WANT_COLLISION;
    wc_client *client;
    wc_view *view;
    const wc_frame *frame;
    wc_error error = {"the place or the reach is out of range"};
    if (wc_connect(nullptr, &client, &error) || wc_view_open(client, words[1], &options, &view, &error) ||
        wc_view_move(view, place, nullptr, std::atof(words[5])) ||
        wc_view_wait(view, WC_STATE_COMPLETE, 600000, &error) || wc_view_take(view, &frame))
        return std::fprintf(stderr, "%s\n", error.message), 1;
    if (frame->shapes.count) {
        Trial trial(frame);
        std::printf("  %-28s %10s %10s %7s   target\n", "millions a second", "worldcache", "Bullet", "ratio");
        trial.sweep("sweeps of 0.2 m", place[1], 0.2F);
        trial.sweep("sweeps of 5 m", place[1], 5);
        trial.walk(place[1]);
    }
    wc_disconnect(client);
}
