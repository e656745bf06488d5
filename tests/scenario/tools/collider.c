/* A game server for the tests: `collider WORLD [placed]` opens one collision-only view, and answers each line of its
 * input, a word and then numbers, with a line of JSON. The table at the end lists the words. */
#include <jansson.h>
#include <stdio.h>

#include "base/vector.h"
#include "scenario/tools/trials.h"

enum {
    MAX_CONTACTS = 16,
};

static wc_view *view;
static const wc_frame *frame;
static int32_t timeout_ms = -1; /* from 0 up, queries are those that wait */
static uint32_t kinds = WC_KIND_ALL;
static wc_error error;

static json_t *json_of_id(wc_id id)
{
    return json_integer((json_int_t)id);
}

static json_t *json_of_hit(wc_answer answer, const wc_hit *hit)
{
    static const char *const answers[] = {"miss", "hit", "not resident", "bad"};
    return json_pack("{ss sf s[fff] s[fff] sf so so si si ss ss}", "answer", answers[answer], "distance",
                     hit->distance_m, "point", hit->point[0], hit->point[1], hit->point[2], "normal", hit->normal[0],
                     hit->normal[1], hit->normal[2], "depth", hit->depth_m, "shape", json_of_id(hit->shape_id), "owner",
                     json_of_id(hit->owner_id), "kind", hit->kind, "triangle", hit->triangle, "material",
                     timeout_ms < 0 ? wc_hit_material(frame, hit) : wc_view_hit_material(view, hit), "error",
                     error.message);
}

static json_t *json_of_changes(const wc_list *changes)
{
    json_t *ids = json_array();
    for (uint32_t i = 0; i < changes->count; i++) {
        const wc_change *change = wc_list_at(changes, i);
        if (change->kind == WC_ID_SHAPE)
            json_array_append_new(ids, json_of_id(change->id));
    }
    return ids;
}

static json_t *take(UNUSED const double *numbers, UNUSED size_t count)
{
    wc_frame_release(frame);
    if (wc_view_take(view, &frame) != WC_OK)
        return NULL;
    json_t *shapes = json_array();
    for (uint32_t i = 0; i < frame->shapes.count; i++) {
        const wc_shape *shape = wc_list_at(&frame->shapes, i);
        wc_shape_data data;
        wc_frame_shape(frame, shape, &data, sizeof data);
        json_array_append_new(shapes, json_pack("{so so si si si ss so sf}", "id", json_of_id(shape->id), "owner",
                                                json_of_id(shape->owner_id), "type", shape->type, "kind", shape->kind,
                                                "triangles", data.index_count / 3, "material",
                                                wc_shape_material(frame, shape, 0), "geometry",
                                                json_of_id(data.geometry_id), "x", data.matrix ? data.matrix[9] : 0.0));
    }
    return json_pack("{so so so si si si}", "shapes", shapes, "came", json_of_changes(&frame->came), "went",
                     json_of_changes(&frame->went), "flags", frame->flags, "draws", frame->draws.count, "images",
                     frame->images.count);
}

static json_t *set_foci(const double *numbers, size_t count)
{
    static wc_focus foci[WC_MAX_FOCI];
    for (size_t i = 0; i < count / 4 && i < WC_MAX_FOCI; i++, numbers += 4)
        foci[i] = (wc_focus){{numbers[0], numbers[1], numbers[2]}, {0}, numbers[3]};
    if (wc_view_set_foci(view, foci, (uint32_t)(count / 4)) != WC_OK ||
        wc_view_wait(view, WC_STATE_COMPLETE, PATIENCE_MS, &error) != WC_OK)
        return NULL;
    return take(NULL, 0);
}

static json_t *set_timeout(const double *numbers, UNUSED size_t count)
{
    timeout_ms = (int32_t)numbers[0];
    return json_true();
}

static json_t *set_kinds(const double *numbers, UNUSED size_t count)
{
    kinds = (uint32_t)numbers[0];
    return json_true();
}

static json_t *ray(const double *n, UNUSED size_t count)
{
    wc_hit hit = {0};
    return json_of_hit(timeout_ms < 0 ? wc_raycast(frame, n, n + 3, n[6], kinds, &hit)
                                      : wc_view_raycast(view, n, n + 3, n[6], kinds, &hit, timeout_ms, &error),
                       &hit);
}

static json_t *ground(const double *n, UNUSED size_t count)
{
    wc_hit hit = {0};
    return json_of_hit(timeout_ms < 0 ? wc_ground(frame, n, n[3], kinds, &hit)
                                      : wc_view_ground(view, n, n[3], kinds, &hit, timeout_ms, &error),
                       &hit);
}

static wc_capsule sphere_of(const double *n)
{
    return (wc_capsule){{n[0], n[1], n[2]}, {n[0], n[1], n[2]}, n[3]};
}

static json_t *sweep(const double *n, UNUSED size_t count)
{
    wc_capsule sphere = sphere_of(n);
    wc_hit hit = {0};
    return json_of_hit(timeout_ms < 0 ? wc_sweep(frame, &sphere, n + 4, n[7], kinds, &hit)
                                      : wc_view_sweep(view, &sphere, n + 4, n[7], kinds, &hit, timeout_ms, &error),
                       &hit);
}

static json_t *overlap(const double *n, UNUSED size_t count)
{
    wc_capsule sphere = sphere_of(n);
    wc_hit contacts[MAX_CONTACTS] = {0};
    return json_of_hit(timeout_ms < 0
                           ? wc_overlap(frame, &sphere, kinds, contacts, MAX_CONTACTS, NULL)
                           : wc_view_overlap(view, &sphere, kinds, contacts, MAX_CONTACTS, NULL, timeout_ms, &error),
                       contacts);
}

static json_t *walk(const double *n, UNUSED size_t count)
{
    wc_walk_result result;
    return json_of_hit(wc_walk(frame, NULL, n, n + 3, &result), &result.ground);
}

static json_t *agree(const double *n, UNUSED size_t count)
{
    return trial_agree(frame, dvec3_of(n), n[3], (int)n[4]);
}

static json_t *roam(const double *n, UNUSED size_t count)
{
    return trial_roam(view, dvec3_of(n), n[3], (int)n[4]);
}

static json_t *crowd(const double *n, UNUSED size_t count)
{
    return trial_crowd(view, frame, dvec3_of(n), n[3]);
}

static const struct {
    const char *word;
    size_t least_numbers;
    json_t *(*run)(const double *numbers, size_t count);
} commands[] = {
    {"foci", 0, set_foci},       /* x y z reach, for each: waits, then takes the frame that queries use */
    {"take", 0, take},           /* without waiting */
    {"timeout", 1, set_timeout}, /* milliseconds */
    {"kinds", 1, set_kinds},     /* a mask */
    {"ray", 7, ray},             /* x y z dx dy dz max */
    {"ground", 4, ground},       /* x y z max */
    {"sweep", 8, sweep},         /* x y z radius dx dy dz max */
    {"overlap", 4, overlap},     /* x y z radius: the deepest contact */
    {"walk", 6, walk},           /* x y z dx dy dz: the ground that it ends on */
    {"agree", 5, agree},         /* these three are as in trials.h */
    {"roam", 5, roam},
    {"crowd", 4, crowd},
};

static json_t *obey(char *line)
{
    VECTOR(double) numbers = {0};
    const char *word = strsep(&line, " \n");
    for (char *end; line; line = end) {
        double number = strtod(line, &end);
        if (end == line)
            break;
        VECTOR_PUSH(&numbers, number);
    }
    json_t *reply = NULL;
    error.message[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(word, commands[i].word) == 0 && numbers.count >= commands[i].least_numbers)
            reply = commands[i].run(numbers.items, numbers.count);
    }
    VECTOR_FREE(&numbers);
    return reply;
}

int main(int count, char **words)
{
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = WC_WANT_COLLISION;
    options.flags = count > 2 ? WC_VIEW_PLACED_SHAPES : 0;
    wc_client *client = NULL;
    bool ok = count >= 2 && wc_connect(NULL, &client, &error) == WC_OK &&
              wc_view_open(client, words[1], &options, &view, &error) == WC_OK && wc_view_take(view, &frame) == WC_OK;
    char *line = NULL;
    for (size_t room = 0; ok && getline(&line, &room, stdin) > 0;) {
        json_t *reply = obey(line);
        ok = reply && json_dumpf(reply, stdout, JSON_ENCODE_ANY) == 0 && puts("") >= 0 && fflush(stdout) == 0;
        json_decref(reply);
    }
    if (!ok)
        fprintf(stderr, "collider: %s failed: %s\n", line ? line : "starting", error.message);
    free(line);
    wc_disconnect(client);
    return !ok;
}
