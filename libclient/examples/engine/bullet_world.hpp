// Keeps a view's collision in a Bullet world. Give it each frame before you step the simulation. It copies what it
// needs, so you can release the frame at once.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include <BulletCollision/CollisionShapes/btHeightfieldTerrainShape.h>
#include <btBulletDynamicsCommon.h>
#include <worldcache.h>

// One wc_shape, as a static body. Bullet only refers to its arrays and parts, so they live here.
class StaticShape : public btCollisionObject
{
  public:
    StaticShape(btCollisionWorld &bullet, const wc_frame *frame, const wc_shape *shape, btVector3 origin)
        : world(bullet)
    {
        wc_shape_data data;
        wc_frame_shape(frame, shape, &data, sizeof data);
        if (shape->type == WC_SHAPE_HEIGHTS)
            origin += make_grid(data);
        else if (shape->type == WC_SHAPE_CYLINDERS)
            make_cylinders(data);
        else if (shape->type == WC_SHAPE_HULL)
            make_hull(data);
        else
            make_triangles(data);
        setCollisionShape(parts.back().get());
        setWorldTransform(btTransform(btQuaternion::getIdentity(), origin));
        world.addCollisionObject(this, btBroadphaseProxy::StaticFilter, ~btBroadphaseProxy::StaticFilter);
    }

    ~StaticShape() override
    {
        world.removeCollisionObject(this);
    }

  private:
    btCollisionWorld &world;
    std::vector<btScalar> numbers;
    std::vector<int> indices;
    std::unique_ptr<btTriangleIndexVertexArray> triangles;
    std::vector<std::unique_ptr<btCollisionShape>> parts; // the last is the whole

    void make_triangles(const wc_shape_data &data)
    {
        numbers.assign(data.points, data.points + 3 * data.point_count);
        indices.assign(data.indices, data.indices + data.index_count);
        triangles =
            std::make_unique<btTriangleIndexVertexArray>(data.index_count / 3, indices.data(), 3 * sizeof(int),
                                                         data.point_count, numbers.data(), 3 * sizeof(btScalar));
        // A quantised tree takes only 2^21 triangles.
        parts.emplace_back(new btBvhTriangleMeshShape(triangles.get(), data.index_count / 3 < 1 << 21));
    }

    void make_hull(const wc_shape_data &data)
    {
        numbers.assign(data.points, data.points + 3 * data.point_count);
        parts.emplace_back(new btConvexHullShape(numbers.data(), data.point_count, 3 * sizeof(btScalar)));
        parts.back()->setMargin(0.001); // Bullet adds it to a hull's outside
    }

    void make_cylinders(const wc_shape_data &data)
    {
        auto *all = new btCompoundShape;
        for (uint32_t i = 0; i < data.cylinders.count; i++) {
            auto *solid = static_cast<const wc_cylinder *>(wc_list_at(&data.cylinders, i));
            bool is_endless = std::isinf(solid->height_m);
            btScalar half_m = is_endless ? 100 : solid->height_m / 2;
            btVector3 centre(solid->base[0], solid->base[1] + (is_endless ? 0 : half_m), solid->base[2]);
            parts.emplace_back(new btCylinderShape({solid->radius_m, half_m, solid->radius_m}));
            all->addChildShape(btTransform(btQuaternion::getIdentity(), centre), parts.back().get());
        }
        parts.emplace_back(all);
    }

    // Returns the grid's centre, about which Bullet places it.
    btVector3 make_grid(const wc_shape_data &data)
    {
        numbers.assign(data.heights, data.heights + data.rows * data.columns);
        auto [low, high] = std::minmax_element(numbers.begin(), numbers.end());
        const bool flip_quad_edges = true; // else Bullet cuts each square along its other diagonal
        parts.emplace_back(
            new btHeightfieldTerrainShape(data.columns, data.rows, numbers.data(), *low, *high, 1, flip_quad_edges));
        parts.back()->setLocalScaling({data.spacing_m, 1, data.spacing_m});
        return btVector3((data.columns - 1) * data.spacing_m, *low + *high, (data.rows - 1) * data.spacing_m) / 2;
    }
};

class BulletWorld
{
  public:
    // Bullet counts in floats, so put its origin within a few kilometres of the action.
    BulletWorld(btDiscreteDynamicsWorld &bullet, std::array<double, 3> bullets_origin)
        : world(bullet), origin(bullets_origin)
    {
        world.setForceUpdateAllAabbs(false);
    }

    void follow(const wc_frame *frame)
    {
        bool is_revised = std::exchange(revision, frame->revision) != frame->revision;
        if (frame->flags & WC_FRAME_NEW)
            replace_shapes(frame);
        // A body waits where its floor has yet to arrive, and wakes when an edit may have taken that away.
        for (int i = 0; i < world.getNonStaticRigidBodies().size(); i++) {
            btRigidBody *body = world.getNonStaticRigidBodies()[i];
            btVector3 at = body->getCenterOfMassPosition();
            const double place[] = {origin[0] + at.x(), origin[1] + at.y(), origin[2] + at.z()};
            double reach_m =
                body->getCollisionShape()->getAngularMotionDisc() + body->getLinearVelocity().length() / 4 + 1;
            if (!wc_frame_has_collision(frame, place, reach_m)) {
                body->forceActivationState(DISABLE_SIMULATION);
            } else if (is_revised || body->getActivationState() == DISABLE_SIMULATION) {
                body->forceActivationState(ACTIVE_TAG);
                body->setDeactivationTime(0);
            }
        }
    }

    btVector3 local(const double place[3]) const
    {
        return btVector3(place[0] - origin[0], place[1] - origin[1], place[2] - origin[2]);
    }

  private:
    btDiscreteDynamicsWorld &world;
    std::array<double, 3> origin;
    uint64_t revision = 0;
    std::map<wc_id, std::unique_ptr<StaticShape>> shapes;

    void replace_shapes(const wc_frame *frame)
    {
        auto old = std::exchange(shapes, {});
        for (uint32_t i = 0; i < frame->shapes.count; i++) {
            auto *shape = static_cast<const wc_shape *>(wc_list_at(&frame->shapes, i));
            if (old.contains(shape->id))
                shapes.insert(old.extract(shape->id));
            else
                shapes[shape->id] = std::make_unique<StaticShape>(world, frame, shape, local(shape->origin));
        }
    }
};
