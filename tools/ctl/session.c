#include "ctl/session.h"

#include <poll.h>

#include "admin.h"
#include "base/clock.h"
#include "base/text.h"
#include "ctl/arguments.h"
#include "ctl/output.h"

enum {
    SHORTEST_WAIT_MS = 250,
    LONGEST_PAUSE_MS = 50,
    /* How often a wait looks for progress, and for a flag other than the one that it sleeps on. */
    WAIT_SLICE_MS = 20,
    OUTRUN_SLICES = 5,
    LEAST_RETRIES = 4,
};

bool ctl_connect(struct ctl *ctl)
{
    wc_client_options options;
    wc_client_defaults(&options, sizeof options);
    options.socket_path = option_text(ctl, "socket");
    if (ctl_time_left_ms(ctl) < options.timeout_ms)
        options.timeout_ms = ctl_time_left_ms(ctl);
    wc_error error;
    return ctl_check(ctl, client_connect_tool(&options, &ctl->client, &error), &error);
}

bool ctl_check(struct ctl *ctl, wc_result result, const wc_error *error)
{
    ctl->result = result;
    if (result == WC_OK)
        return true;
    return FAIL_WITH(ctl, result == WC_ERROR_TIMED_OUT ? EXIT_TIMED_OUT : EXIT_FAILED, "%s",
                     error ? error->message : wc_result_text(result));
}

int32_t ctl_time_left_ms(const struct ctl *ctl)
{
    return (int32_t)fmin(fmax((ctl->timeout_s - ctl->waited_s) * 1000, SHORTEST_WAIT_MS), INT32_MAX);
}

void ctl_made_progress(struct ctl *ctl)
{
    if (!ctl->timeout_given)
        ctl->waited_s = 0;
}

static bool has_time(struct ctl *ctl, const char *waiting_for)
{
    if (ctl->waited_s < fmax(ctl->timeout_s, SHORTEST_WAIT_MS / 1000.0))
        return true;
    return FAIL_WITH(ctl, EXIT_TIMED_OUT, "timed out after %g s%s, waiting for %s", ctl->timeout_s,
                     ctl->timeout_given ? "" : " with no progress", waiting_for);
}

bool ctl_pause(struct ctl *ctl, const char *waiting_for)
{
    if (!has_time(ctl, waiting_for))
        return false;
    /* A tenth of the wait so far: what is nearly ready is seen soon, and a long wait costs the daemon little. */
    uint64_t start_ns = clock_now_ns();
    poll(NULL, 0, (int)fmin(2 + ctl->waited_s * 100, LONGEST_PAUSE_MS));
    ctl->waited_s += clock_seconds_since(start_ns);
    return true;
}

json_t *ctl_request(struct ctl *ctl, const char *world, json_t *request)
{
    /* Only a name that is not UTF-8 is refused here, and no world has one. */
    bool named = !world || json_object_set_new(request, "world", json_string(world)) == 0;
    char *question = named ? json_dumps(request, JSON_COMPACT) : NULL;
    json_decref(request);
    if (!question) {
        error_set(&ctl->error, "there is no world '%s'", world ? world : "");
        return NULL;
    }

    char *answer = NULL;
    wc_error error;
    uint64_t start_ns = clock_now_ns();
    wc_result result = client_command(ctl->client, question, ctl_time_left_ms(ctl), &answer, &error);
    ctl->waited_s += clock_seconds_since(start_ns);
    json_t *reply = NULL;
    json_error_t syntax;
    if (ctl_check(ctl, result, &error) && !(reply = json_loads(answer, 0, &syntax)))
        error_set(&ctl->error, "the daemon's reply is not JSON: %s", syntax.text);
    free(question);
    free(answer);
    return reply;
}

/* Gives the catalog, and the index of the world in it. */
static const wc_catalog *catalog_with(struct ctl *ctl, const char *name, uint32_t *index)
{
    const wc_catalog *catalog;
    wc_error error;
    if (!ctl_check(ctl, wc_catalog_get(ctl->client, &catalog, ctl_time_left_ms(ctl), &error), &error))
        return NULL;
    char others[256] = "";
    for (*index = 0; *index < catalog->worlds.count; ++*index) {
        const wc_world *world = wc_list_at(&catalog->worlds, *index);
        if (strcmp(world->name, name) == 0)
            return catalog;
        size_t used = strlen(others);
        snprintf(others + used, sizeof others - used, "%s%s", used ? ", " : "", world->name);
    }
    wc_catalog_free(catalog);
    error_set(&ctl->error, "there is no world '%s'; the daemon has %s", name, *others ? others : "none");
    return NULL;
}

bool world_find(struct ctl *ctl, const char *name, struct world_info *world)
{
    uint32_t index;
    const wc_catalog *catalog = catalog_with(ctl, name, &index);
    if (!catalog)
        return false;
    world->name = name;
    world->entry = *(const wc_world *)wc_list_at(&catalog->worlds, index);
    world->files.count = 0;
    for (uint32_t i = 0; i < catalog->files.count; i++) {
        const wc_file *file = wc_list_at(&catalog->files, i);
        if (file->world == index)
            VECTOR_PUSH(&world->files, *file);
    }
    wc_catalog_free(catalog);
    return true;
}

bool world_pause(struct ctl *ctl, const wc_world *entry)
{
    char waiting_for[2 * WC_MESSAGE_BYTES];
    snprintf(waiting_for, sizeof waiting_for, "%s to open%s%s", entry->name, *entry->error ? ": " : "", entry->error);
    return ctl_pause(ctl, waiting_for);
}

void world_free(struct world_info *world)
{
    VECTOR_FREE(&world->files);
}

bool place_read(struct ctl *ctl, struct place *place)
{
    *place = (struct place){.spawn = option_text(ctl, "spawn")};
    bool at_given = option_text(ctl, "at"), radius_given = option_text(ctl, "radius");
    if (place->spawn)
        return (!at_given && !radius_given) || FAIL_USAGE(ctl, "--spawn replaces --at and --radius: give one or other");
    if (!at_given || !radius_given)
        return FAIL_USAGE(ctl, "%s needs both --at and --radius, or else --spawn", ctl->command->name);
    return option_coordinates(ctl, "at", 3, place->position) &&
           option_number(ctl, "radius", 0, FARTHEST_M, &place->radius_m);
}

bool place_find(struct ctl *ctl, const char *world, struct place *place)
{
    for (;;) {
        uint32_t index;
        const wc_catalog *catalog = catalog_with(ctl, world, &index);
        if (!catalog)
            return false;
        const wc_world entry = *(const wc_world *)wc_list_at(&catalog->worlds, index);
        bool found = !place->spawn;
        for (uint32_t i = 0; !found && i < catalog->spawn_points.count; i++) {
            const wc_spawn_point *point = wc_list_at(&catalog->spawn_points, i);
            found = point->world == index && strcmp(point->name, place->spawn) == 0;
            memcpy(place->position, point->position, sizeof place->position);
            place->radius_m = point->radius_m;
            place->is_for_gpu = point->geometry_format == WC_GEOMETRY_COMPACT;
        }
        wc_catalog_free(catalog);
        /* One that lies at a marker is listed once its file has opened. */
        if (found || entry.state != WC_WORLD_OPENING)
            return found || FAIL(&ctl->error, "%s has no spawn point '%s'%s%s", world, place->spawn,
                                 *entry.error ? ": " : "", entry.error);
        if (!world_pause(ctl, &entry))
            return false;
    }
}

bool view_open(struct ctl *ctl, const char *world, const wc_view_options *options, wc_view **view)
{
    wc_error error;
    return ctl_check(ctl, wc_view_open(ctl->client, world, options, view, &error), &error);
}

bool view_wait(struct ctl *ctl, wc_view *view, uint32_t any, const char *label)
{
    uint32_t until = any & WC_STATE_SETTLED ? WC_STATE_SETTLED : any & ~(VIEW_IS_OUTRUN | VIEW_SPARES_IMAGES);
    wc_progress before = {0}, now;
    unsigned revised_slices = 0;
    for (;;) {
        wc_error error;
        uint64_t start_ns = clock_now_ns();
        wc_result result = wc_view_wait(view, until, WAIT_SLICE_MS, &error);
        ctl->waited_s += clock_seconds_since(start_ns);
        uint32_t state = wc_view_progress(view, &now, sizeof now);
        if (state & WC_STATE_FAILED && !(any & VIEW_SPARES_IMAGES && view_fails_only_images(view))) {
            result = wc_view_wait(view, WC_STATE_COMPLETE, 0, &error);
            if (result != WC_OK && result != WC_ERROR_TIMED_OUT)
                return ctl_check(ctl, result, &error);
        }
        /* A view that waits for the network is not held up by edits. */
        revised_slices =
            now.fetched_bytes > before.fetched_bytes ? 0 : revised_slices + (now.revision > before.revision);
        if ((state | (revised_slices > OUTRUN_SLICES ? VIEW_IS_OUTRUN : 0)) & any) {
            ctl_made_progress(ctl);
            return true;
        }
        if (result != WC_ERROR_TIMED_OUT)
            return ctl_check(ctl, result, &error);
        if (now.pending < before.pending || (now.pending && now.fetched_bytes > before.fetched_bytes))
            ctl_made_progress(ctl);
        if (!has_time(ctl, "data"))
            return ctl_check(ctl, result, &error);
        char size[TEXT_SIZE_BYTES];
        if (label)
            progress_show(now.wanted - now.pending, now.wanted, "%s, %s fetched", label,
                          text_size(size, now.fetched_bytes));
        before = now;
    }
}

static void add_change(box_list *boxes, const struct box *box)
{
    VECTOR_EACH (other, boxes) {
        if (box_meets(other, box)) {
            box_add(other, box);
            return;
        }
    }
    VECTOR_PUSH(boxes, *box);
}

bool changes_ask(struct ctl *ctl, struct world_changes *changes, double pause_s)
{
    json_t *request = json_pack("{ss sf}", "command", "watch", "pause_ms", 1000 * pause_s);
    if (changes->only_file)
        json_object_set_new(request, "source", json_integer(changes->only_file - 1));
    json_t *reply = ctl_request(ctl, changes->world, request);
    const json_t *boxes = json_object_get(reply, "changed");
    changes->was_replaced |= json_is_true(json_object_get(reply, "replaced"));
    for (size_t i = 0; i < json_array_size(boxes); i++) {
        struct box box;
        if (json_unpack(json_array_get(boxes, i), "[FFFFFF]", box.min, box.min + 1, box.min + 2, box.max, box.max + 1,
                        box.max + 2) == 0)
            add_change(&changes->boxes, &box);
    }
    json_decref(reply);
    return reply != NULL;
}

bool changes_explain_error(struct ctl *ctl, struct world_changes *changes)
{
    const struct ctl before = *ctl;
    bool is_explained = ctl->exit_code != EXIT_TIMED_OUT && changes_ask(ctl, changes, 0) && changes->was_replaced;
    ctl->error = before.error;
    ctl->exit_code = before.exit_code;
    return is_explained;
}

bool changes_allow_retry(struct ctl *ctl, struct world_changes *changes)
{
    if (changes->retries++ == 0)
        changes->first_retry_ns = clock_now_ns();
    if (changes->retries <= LEAST_RETRIES || clock_seconds_since(changes->first_retry_ns) < ctl->timeout_s)
        return true;
    return FAIL_WITH(ctl, EXIT_TIMED_OUT, "a file of %s was replaced %u times in a row before it could be read",
                     changes->world, changes->retries);
}
