// A small game on OpenSceneGraph and Bullet, which drops balls on a world. docs/engines.md says how to build it.
//
//     game WORLD X Y Z              flies about in a window, from there
//     game WORLD X Y Z FILE.png     needs no display: prints where the balls come to rest, and draws one picture
#include <cstdio>
#include <cstdlib>

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <osg/ShapeDrawable>
#include <osgDB/WriteFile>
#include <osgGA/FirstPersonManipulator>
#include <osgViewer/Viewer>

#include "bullet_world.hpp"
#include "osg_world.hpp"

constexpr int WIDTH = 640, HEIGHT = 360;
constexpr double REACH_M = 1000, BALL_M = 0.1;

// Matt surfaces under the sun and the sky.
const char *const FRAGMENT_SHADER = R"(#version 330 compatibility
    uniform sampler2D base_color_map, emissive_map;
    uniform vec4 base_color;
    uniform vec3 emissive;
    uniform float alpha_cutoff;
    in vec3 normal;
    in vec2 uv;
    in vec4 color;
    void main()
    {
        vec4 surface = base_color * color * texture(base_color_map, uv);
        if (surface.a < alpha_cutoff)
            discard;
        vec3 n = normalize(gl_FrontFacing ? normal : -normal);
        vec3 light = vec3(2.9, 2.7, 2.2) * max(dot(n, vec3(0, 0.707, 0.707)), 0.0) +
                     mix(vec3(0.3, 0.26, 0.18), vec3(0.29, 0.38, 0.55), 0.5 + 0.5 * n.y);
        vec3 seen = surface.rgb * light + emissive * texture(emissive_map, uv).rgb;
        gl_FragColor = vec4(pow(1.0 - exp(-1.3 * pow(seen, vec3(1.15))), vec3(1.0 / 2.2)), surface.a);
    })";

static void require(bool holds, const char *otherwise)
{
    if (!holds) {
        std::fprintf(stderr, "%s\n", otherwise);
        std::exit(EXIT_FAILURE);
    }
}

static void draw_without_a_display(osgViewer::Viewer &viewer)
{
    const EGLint wanted[] = {
        EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_RED_SIZE, 8, EGL_DEPTH_SIZE, 24,
        EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, WIDTH, EGL_HEIGHT, HEIGHT, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    EGLConfig config;
    EGLint count;
    require(eglInitialize(display, nullptr, nullptr) && eglBindAPI(EGL_OPENGL_API) &&
                eglChooseConfig(display, wanted, &config, 1, &count) && count,
            "EGL has no OpenGL without a display");
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    require(eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, nullptr, nullptr)),
            "EGL gave no context");
    viewer.setUpViewerAsEmbeddedInWindow(0, 0, WIDTH, HEIGHT);
}

struct Game {
    wc_client *client = nullptr;
    wc_view *view = nullptr;
    wc_error error;

    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btDbvtBroadphase broadphase;
    btSphereShape ball_shape{BALL_M};
    std::vector<std::pair<std::unique_ptr<btRigidBody>, osg::ref_ptr<osg::MatrixTransform>>> balls;
    btDiscreteDynamicsWorld physics{&dispatcher, &broadphase, nullptr, &configuration};

    osg::Vec3d start;
    BulletWorld collision{physics, {start.x(), start.y(), start.z()}};
    osg::ref_ptr<OsgWorld> scenery = new OsgWorld(FRAGMENT_SHADER);
    osg::ref_ptr<osg::Group> scene = new osg::Group;

    Game(const char *world, osg::Vec3d eye) : start(eye)
    {
        wc_view_options options;
        wc_view_gpu_defaults(&options, sizeof options);
        options.height_px = HEIGHT;
        require(wc_connect(nullptr, &client, &error) == WC_OK &&
                    wc_view_open(client, world, &options, &view, &error) == WC_OK,
                error.message);
        scene->addChild(scenery);
        for (int i = 0; i < 25; i++)
            drop_ball(btVector3(i % 5 * 3.3 - 6.4, 0, i / 5 * -3.3 - 5.3));
    }

    ~Game()
    {
        wc_disconnect(client);
    }

    // It falls straight down, and does not roll.
    void drop_ball(btVector3 at)
    {
        auto &[body, node] =
            balls.emplace_back(std::make_unique<btRigidBody>(1, nullptr, &ball_shape), new osg::MatrixTransform);
        body->setWorldTransform(btTransform(btQuaternion::getIdentity(), at));
        body->setLinearFactor({0, 1, 0});
        body->setCcdMotionThreshold(BALL_M / 2);
        body->setCcdSweptSphereRadius(BALL_M / 2);
        physics.addRigidBody(body.get());
        node->addChild(new osg::ShapeDrawable(new osg::Sphere({}, BALL_M)));
        scene->addChild(node);
    }

    // Returns whether a ball is still moving.
    bool tick(const osg::Vec3d &eye, double seconds)
    {
        const wc_frame *frame;
        wc_pump(client);
        wc_view_move(view, eye.ptr(), nullptr, REACH_M);
        if (wc_view_take(view, &frame) == WC_OK) {
            scenery->show(frame);
            collision.follow(frame);
            wc_frame_release(frame);
        }
        physics.stepSimulation(seconds, 8);
        bool is_moving = false;
        for (auto &[body, node] : balls) {
            btVector3 at = body->getCenterOfMassPosition();
            node->setMatrix(osg::Matrixd::translate(start + osg::Vec3d(at.x(), at.y(), at.z())));
            is_moving |= body->isActive();
        }
        return is_moving;
    }
};

static void take_picture(Game &game, osgViewer::Viewer &viewer, const char *path)
{
    game.tick(game.start, 1); // there is no floor yet, so the balls wait
    require(wc_view_wait(game.view, WC_STATE_PLAYABLE | WC_STATE_SETTLED, -1, &game.error) == WC_OK,
            game.error.message);
    while (game.tick(game.start, 1.0 / 60)) {
    }
    for (auto &[body, node] : game.balls) {
        osg::Vec3d at = node->getMatrix().getTrans();
        std::printf("%.4f %.4f %.4f\n", at.x(), at.y(), at.z());
    }
    viewer.frame();
    osg::ref_ptr<osg::Image> picture = new osg::Image;
    picture->readPixels(0, 0, WIDTH, HEIGHT, GL_RGB, GL_UNSIGNED_BYTE);
    require(osgDB::writeImageFile(*picture, path), "cannot write the picture");
}

int main(int count, char **words)
{
    require(count == 5 || count == 6, "usage: game WORLD X Y Z [FILE.png]");
    Game game(words[1], {std::atof(words[2]), std::atof(words[3]), std::atof(words[4])});
    osgViewer::Viewer viewer;
    viewer.setThreadingModel(osgViewer::Viewer::SingleThreaded);
    if (count == 6)
        draw_without_a_display(viewer);
    else
        viewer.setUpViewInWindow(0, 0, WIDTH, HEIGHT);
    osg::Camera *camera = viewer.getCamera();
    camera->setClearColor({0.7, 0.8, 0.9, 1});
    camera->setProjectionMatrixAsPerspective(60, 1.0 * WIDTH / HEIGHT, 0.3, REACH_M);
    camera->setComputeNearFarMode(osg::Camera::DO_NOT_COMPUTE_NEAR_FAR);
    auto *controls = new osgGA::FirstPersonManipulator;
    controls->setVerticalAxisFixed(false); // it would take z to be up
    controls->setHomePosition(game.start, game.start + osg::Vec3d(0, -1, -1), {0, 1, 0});
    viewer.setCameraManipulator(controls);
    viewer.setSceneData(game.scene);
    if (count == 6)
        take_picture(game, viewer, words[5]);
    for (osg::ElapsedTime tick; count == 5 && !viewer.done(); viewer.frame()) {
        game.tick(controls->getMatrix().getTrans(), tick.elapsedTime());
        tick.reset();
    }
}
