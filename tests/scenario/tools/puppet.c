/* A client that a test works by strings: each line of input is a JSON request, and each line of output its reply.
 * It uses the public header only, and pumps only when a request does. harness/client.py is the other end. */
#include <pthread.h>
#include <stdio.h>

#include "base/vector.h"
#include "scenario/tools/describe.h"

struct puppet {
    wc_client *client;
    VECTOR(wc_view *) views;
    VECTOR(const wc_frame *) frames;
    json_t *request;
    wc_error error;
};

static double number(const struct puppet *puppet, const char *key, double otherwise)
{
    const json_t *value = json_object_get(puppet->request, key);
    return value ? json_number_value(value) : otherwise;
}

static const char *text(const struct puppet *puppet, const char *key)
{
    return json_string_value(json_object_get(puppet->request, key));
}

static wc_view *view_of(const struct puppet *puppet)
{
    return puppet->views.items[(size_t)number(puppet, "view", 0)];
}

static const wc_frame *frame_of(const struct puppet *puppet)
{
    return puppet->frames.items[(size_t)number(puppet, "frame", 0)];
}

static wc_focus focus_of(json_t *numbers)
{
    wc_focus focus = {0};
    double *at = focus.position, *velocity = focus.velocity;
    json_unpack(numbers, "[[FFF][FFF]F]", &at[0], &at[1], &at[2], &velocity[0], &velocity[1], &velocity[2],
                &focus.reach_m);
    return focus;
}

static json_t *outcome(const struct puppet *puppet, wc_result result, json_t *value)
{
    if (result == WC_OK)
        return json_pack("{so?}", "value", value);
    json_decref(value);
    return json_pack("{si ss}", "result", result, "message", puppet->error.message);
}

static json_t *opened(struct puppet *puppet, wc_result result, wc_view *view)
{
    VECTOR_PUSH(&puppet->views, view);
    return outcome(puppet, result, json_integer((json_int_t)puppet->views.count - 1));
}

#define READ_OPTION(field) (options.field = (__typeof__(options.field))number(puppet, #field, (double)options.field))

static wc_view_options options_of(const struct puppet *puppet)
{
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    READ_OPTION(wants);
    READ_OPTION(flags);
    READ_OPTION(detail);
    READ_OPTION(delivery);
    READ_OPTION(attributes);
    READ_OPTION(height_px);
    READ_OPTION(tolerance_px);
    READ_OPTION(finest_m);
    READ_OPTION(collision_m);
    READ_OPTION(lookahead_s);
    READ_OPTION(max_bytes);
    return options;
}

static json_t *do_open(struct puppet *puppet)
{
    wc_view_options options = options_of(puppet);
    wc_view *view;
    wc_result result = wc_view_open(puppet->client, text(puppet, "world"), &options, &view, &puppet->error);
    return opened(puppet, result, view);
}

static json_t *do_set_options(struct puppet *puppet)
{
    wc_view_options options = options_of(puppet);
    return outcome(puppet, wc_view_set_options(view_of(puppet), &options, &puppet->error), NULL);
}

static json_t *do_asset(struct puppet *puppet)
{
    wc_asset_options options;
    wc_asset_defaults(&options, sizeof options);
    READ_OPTION(kind);
    READ_OPTION(source);
    READ_OPTION(index);
    READ_OPTION(attributes);
    options.name = text(puppet, "name");
    wc_view *view;
    wc_result result = wc_view_open_asset(puppet->client, text(puppet, "world"), &options, &view, &puppet->error);
    return opened(puppet, result, view);
}

static json_t *do_prepare(struct puppet *puppet)
{
    wc_focus focus = focus_of(json_object_get(puppet->request, "focus"));
    wc_view *place;
    wc_result result = wc_view_prepare(view_of(puppet), focus.position, focus.reach_m, &place, &puppet->error);
    return opened(puppet, result, place);
}

static json_t *do_close(struct puppet *puppet)
{
    wc_view_close(view_of(puppet));
    return outcome(puppet, WC_OK, NULL);
}

static json_t *do_move(struct puppet *puppet)
{
    const json_t *list = json_object_get(puppet->request, "foci");
    wc_focus *foci = memory_new(json_array_size(list), sizeof *foci);
    for (size_t i = 0; i < json_array_size(list); i++)
        foci[i] = focus_of(json_array_get(list, i));
    wc_pump(puppet->client);
    wc_result result = wc_view_set_foci(view_of(puppet), foci, (uint32_t)json_array_size(list));
    free(foci);
    return outcome(puppet, result, NULL);
}

static json_t *do_wait(struct puppet *puppet)
{
    uint32_t until = (uint32_t)number(puppet, "until", 0);
    int32_t timeout_ms = (int32_t)number(puppet, "timeout_ms", 0);
    return outcome(puppet, wc_view_wait(view_of(puppet), until, timeout_ms, &puppet->error), NULL);
}

static json_t *do_progress(struct puppet *puppet)
{
    wc_progress progress;
    wc_pump(puppet->client);
    wc_view_progress(view_of(puppet), &progress, sizeof progress);
    return outcome(puppet, WC_OK, describe_progress(&progress));
}

static json_t *do_take(struct puppet *puppet)
{
    const wc_frame *frame;
    wc_pump(puppet->client);
    wc_result result = wc_view_take(view_of(puppet), &frame);
    VECTOR_PUSH(&puppet->frames, frame);
    return outcome(puppet, result, json_integer((json_int_t)puppet->frames.count - 1));
}

static json_t *do_describe(struct puppet *puppet)
{
    return outcome(puppet, WC_OK, describe_frame(frame_of(puppet), (enum depth)number(puppet, "depth", 0)));
}

static json_t *do_checksum(struct puppet *puppet)
{
    return outcome(puppet, WC_OK, json_integer((json_int_t)checksum_frame(frame_of(puppet))));
}

static json_t *do_digest(struct puppet *puppet)
{
    return outcome(puppet, WC_OK, json_integer((json_int_t)digest_frame(frame_of(puppet))));
}

static json_t *do_survey(struct puppet *puppet)
{
    return outcome(puppet, WC_OK,
                   survey(frame_of(puppet), text(puppet, "what"), json_object_get(puppet->request, "numbers")));
}

static json_t *do_release(struct puppet *puppet)
{
    wc_frame_release(frame_of(puppet));
    return outcome(puppet, WC_OK, NULL);
}

struct upload {
    pthread_t thread;
    const wc_frame *frame;
    uint64_t checksum;
};

static void *upload(void *context)
{
    struct upload *job = context;
    job->checksum = checksum_frame(job->frame);
    wc_frame_release(job->frame);
    return NULL;
}

/* Has a thread checksum and release each of the frames, while this one goes on pumping and taking. */
static json_t *do_upload(struct puppet *puppet)
{
    const json_t *list = json_object_get(puppet->request, "frames");
    size_t count = min_u64(json_array_size(list), WC_MAX_HELD_FRAMES);
    struct upload jobs[WC_MAX_HELD_FRAMES];
    for (size_t i = 0; i < count; i++) {
        jobs[i].frame = puppet->frames.items[json_integer_value(json_array_get(list, i))];
        if (pthread_create(&jobs[i].thread, NULL, upload, &jobs[i]) != 0)
            abort();
    }
    json_t *checksums = json_array();
    for (size_t i = 0; i < count; i++) {
        while (pthread_tryjoin_np(jobs[i].thread, NULL) != 0) {
            const wc_frame *frame;
            wc_pump(puppet->client);
            wc_view_take(view_of(puppet), &frame);
            wc_frame_release(frame);
            sched_yield();
        }
        json_array_append_new(checksums, json_integer((json_int_t)jobs[i].checksum));
    }
    return outcome(puppet, WC_OK, checksums);
}

static json_t *do_catalog(struct puppet *puppet)
{
    const wc_catalog *catalog;
    wc_result result = wc_catalog_get(puppet->client, &catalog, -1, &puppet->error);
    json_t *value = catalog ? describe_catalog(catalog) : NULL;
    wc_catalog_free(catalog);
    return outcome(puppet, result, value);
}

static json_t *do_pump(struct puppet *puppet)
{
    return outcome(puppet, wc_pump(puppet->client), NULL);
}

static json_t *do_reconnects(struct puppet *puppet)
{
    return outcome(puppet, WC_OK, json_integer(wc_client_reconnects(puppet->client)));
}

static json_t *answer(struct puppet *puppet)
{
    static const struct {
        const char *name;
        json_t *(*run)(struct puppet *puppet);
    } calls[] = {
        {"asset", do_asset},       {"catalog", do_catalog},
        {"checksum", do_checksum}, {"close", do_close},
        {"describe", do_describe}, {"digest", do_digest},
        {"move", do_move},         {"open", do_open},
        {"prepare", do_prepare},   {"progress", do_progress},
        {"pump", do_pump},         {"reconnects", do_reconnects},
        {"release", do_release},   {"set_options", do_set_options},
        {"survey", do_survey},     {"take", do_take},
        {"upload", do_upload},     {"wait", do_wait},
    };
    puppet->error.message[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(calls[i].name, text(puppet, "call")) == 0)
            return calls[i].run(puppet);
    return json_pack("{si ss}", "result", WC_ERROR_INVALID, "message", "the puppet has no such call");
}

/* With two arguments, it starts that program and config as a private daemon. */
int main(int count, char **words)
{
    struct puppet puppet = {0};
    wc_client_options options;
    wc_client_defaults(&options, sizeof options);
    options.timeout_ms = 120 * 1000;
    options.daemon_path = count > 2 ? words[1] : NULL;
    options.config_path = count > 2 ? words[2] : NULL;
    if (wc_connect(&options, &puppet.client, &puppet.error) != WC_OK) {
        fprintf(stderr, "%s\n", puppet.error.message);
        return 1;
    }
    while ((puppet.request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL))) {
        json_t *reply = answer(&puppet);
        json_dumpf(reply, stdout, JSON_COMPACT);
        putchar('\n');
        fflush(stdout);
        json_decref(reply);
        json_decref(puppet.request);
    }
    wc_disconnect(puppet.client);
    VECTOR_FREE(&puppet.views);
    VECTOR_FREE(&puppet.frames);
    return 0;
}
