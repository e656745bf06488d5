#include "start.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "player.h"

/* What is both wider and flatter than this is a place to be in, rather than a thing to look at. */
#define PLACE_RADIUS_M 400.0
#define PLACE_HEIGHT_SHARE 0.15
#define OVER_LAND_M 60.0
#define CLEAR_OF_FOG 20 /* the reach, in distances to a model */

enum {
    POLL_MS = 20,
    REPLY_MS = 1000, /* so that a timeout can still learn what the daemon was waiting for */
};

int32_t start_timeout_ms(const struct start *start)
{
    return (int32_t)(fmax(0, start->deadline_s - now_s()) * 1000);
}

int give_up(wc_result result, const wc_error *error)
{
    complain("%s", error->message);
    return result == WC_ERROR_TIMED_OUT ? EXIT_TIMED_OUT : EXIT_FAILURE;
}

static const wc_world *find_world(const wc_catalog *catalog, const char *name)
{
    char others[WC_MESSAGE_BYTES] = "";
    for (uint32_t i = 0; i < catalog->worlds.count; i++) {
        const wc_world *world = wc_list_at(&catalog->worlds, i);
        if (strcmp(world->name, name) == 0)
            return world;
        size_t length = strlen(others);
        snprintf(others + length, sizeof others - length, "%s%s", i ? ", " : "", world->name);
    }
    complain("the daemon has no world called \"%s\"; it has %s", name, others[0] ? others : "none");
    return NULL;
}

/* The first, when `name` is NULL. */
static const wc_spawn_point *find_spawn_point(const wc_catalog *catalog, const wc_world *world, const char *name)
{
    for (uint32_t i = 0; i < catalog->spawn_points.count; i++) {
        const wc_spawn_point *point = wc_list_at(&catalog->spawn_points, i);
        if (wc_list_at(&catalog->worlds, point->world) == world && (!name || strcmp(point->name, name) == 0))
            return point;
    }
    return NULL;
}

/* Moves the eye straight down, to stand this far above whatever is there. With nothing there it stays. */
static int settle(wc_client *client, const char *world, struct start *start, double above_m)
{
    wc_view *view;
    wc_error error;
    wc_result result = wc_view_open(client, world, NULL, &view, &error);
    if (result != WC_OK)
        return give_up(result, &error);
    wc_hit ground;
    double *eye = start->camera.position;
    wc_answer answer = wc_view_ground(view, eye, INFINITY, WC_KIND_ALL, &ground, start_timeout_ms(start), &error);
    wc_view_close(view);
    if (answer == WC_HIT)
        eye[1] = ground.point[1] + above_m;
    if (answer == WC_HIT || answer == WC_MISS)
        return EXIT_SUCCESS;
    return give_up(start_timeout_ms(start) ? WC_ERROR_FAILED : WC_ERROR_TIMED_OUT, &error);
}

static int survey(wc_client *client, const wc_world *world, const struct options *options, struct start *start)
{
    const double *box = world->box;
    struct camera *camera = &start->camera;
    camera->position[1] = PLAYER_EYE_M;
    if (box[0] > box[3])
        return EXIT_SUCCESS;
    double half[3];
    for (int k = 0; k < 3; k++) {
        half[k] = (box[k + 3] - box[k]) / 2;
        camera->position[k] = box[k] + half[k];
    }
    double radius_m = fmax(sqrt(dot(half, half)), 2 * CAMERA_NEAR_M);
    if (radius_m > PLACE_RADIUS_M && half[1] < PLACE_HEIGHT_SHARE * radius_m) {
        camera->heading.pitch_rad = -0.05;
        camera->position[1] = box[4] + 1;
        return settle(client, world->name, start, OVER_LAND_M);
    }
    camera->heading = (struct orientation){-0.5, -0.45};
    struct axes axes = heading_axes(camera->heading);
    double distance_m = radius_m / sin(camera->fov_y_rad / 2);
    for (int k = 0; k < 3; k++)
        camera->position[k] -= axes.forward[k] * distance_m;
    start->fly_m_per_s = radius_m / 2;
    if (!options->has_reach)
        start->settings.reach_m = fmax(start->settings.reach_m, fmin(CLEAR_OF_FOG * distance_m, CAMERA_LIMIT_M));
    return EXIT_SUCCESS;
}

enum {
    NOT_YET = -1
};

static int choose_place(wc_client *client, const wc_catalog *catalog, const struct options *options,
                        struct start *start)
{
    const wc_world *world = find_world(catalog, options->world);
    if (!world)
        return EXIT_FAILURE;
    const wc_spawn_point *point = find_spawn_point(catalog, world, options->spawn);
    /* One that lies at a marker is listed once its file has opened. */
    if (options->spawn && !point && world->state != WC_WORLD_OPENING) {
        complain("%s has no spawn point called \"%s\"", world->name, options->spawn);
        return EXIT_FAILURE;
    }
    if (options->has_at || point) {
        memcpy(start->camera.position, options->has_at ? options->at : point->position, sizeof options->at);
        return EXIT_SUCCESS;
    }
    if (world->state == WC_WORLD_FAILED) {
        complain("%s", world->error);
        return EXIT_FAILURE;
    }
    if (world->state != WC_WORLD_OPENING)
        return survey(client, world, options, start);
    if (start_timeout_ms(start))
        return NOT_YET;
    complain("timed out while %s was opening%s%s", world->name, world->error[0] ? ": " : "", world->error);
    return EXIT_TIMED_OUT;
}

int start_find(wc_client *client, const struct options *options, struct start *start)
{
    *start = (struct start){.camera.fov_y_rad = options->fov_y_rad,
                            .settings = options->settings,
                            .fly_m_per_s = 30,
                            .deadline_s = now_s() + options->timeout_s};
    int code;
    do {
        const wc_catalog *catalog;
        wc_error error;
        wc_result result = wc_catalog_get(client, &catalog, start_timeout_ms(start) + REPLY_MS, &error);
        if (result != WC_OK)
            return give_up(result, &error);
        code = choose_place(client, catalog, options, start);
        wc_catalog_free(catalog);
    } while (code == NOT_YET && poll(NULL, 0, POLL_MS) == 0);

    /* In a window the walker falls by itself. */
    if (code == EXIT_SUCCESS && options->walk && options->screenshot)
        code = settle(client, options->world, start, PLAYER_EYE_M);
    if (options->has_look)
        start->camera.heading = heading_between(start->camera.position, options->look);
    return code;
}
