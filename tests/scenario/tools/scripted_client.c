/* A client that a test drives: each line of input is a JSON request, and each line of output its reply.
 * It uses the public header only, and pumps only when a request does. harness/client.py is the other end. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>

#include "base/vector.h"
#include "scenario/tools/describe.h"

struct scripted_client {
    wc_client *client;
    VECTOR(wc_view *) views;
    VECTOR(const wc_frame *) frames;
    json_t *request;
    wc_error error;
};

static double number(const struct scripted_client *self, const char *key, double otherwise)
{
    const json_t *value = json_object_get(self->request, key);
    return value ? json_number_value(value) : otherwise;
}

static const char *text(const struct scripted_client *self, const char *key)
{
    return json_string_value(json_object_get(self->request, key));
}

static wc_view *view_of(const struct scripted_client *self)
{
    return self->views.items[(size_t)number(self, "view", 0)];
}

static const wc_frame *frame_of(const struct scripted_client *self)
{
    return self->frames.items[(size_t)number(self, "frame", 0)];
}

static wc_focus focus_of(json_t *numbers)
{
    wc_focus focus = {0};
    double *at = focus.position, *velocity = focus.velocity;
    json_unpack(numbers, "[[FFF][FFF]F]", &at[0], &at[1], &at[2], &velocity[0], &velocity[1], &velocity[2],
                &focus.reach_m);
    return focus;
}

static json_t *outcome(const struct scripted_client *self, wc_result result, json_t *value)
{
    if (result == WC_OK)
        return json_pack("{so?}", "value", value);
    json_decref(value);
    return json_pack("{si ss}", "result", result, "message", self->error.message);
}

static json_t *opened(struct scripted_client *self, wc_result result, wc_view *view)
{
    VECTOR_PUSH(&self->views, view);
    return outcome(self, result, json_integer((json_int_t)self->views.count - 1));
}

#define READ_OPTION(field) (options.field = (__typeof__(options.field))number(self, #field, (double)options.field))

static wc_view_options options_of(const struct scripted_client *self)
{
    wc_view_options options;
    (number(self, "gpu", 0) ? wc_view_gpu_defaults : wc_view_defaults)(&options, sizeof options);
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
    READ_OPTION(geometry_format);
    READ_OPTION(image_format);
    return options;
}

static json_t *do_open(struct scripted_client *self)
{
    wc_view_options options = options_of(self);
    wc_view *view;
    wc_result result = wc_view_open(self->client, text(self, "world"), &options, &view, &self->error);
    return opened(self, result, view);
}

static json_t *do_set_options(struct scripted_client *self)
{
    wc_view_options options = options_of(self);
    return outcome(self, wc_view_set_options(view_of(self), &options, &self->error), NULL);
}

static json_t *do_asset(struct scripted_client *self)
{
    wc_asset_options options;
    wc_asset_defaults(&options, sizeof options);
    READ_OPTION(kind);
    READ_OPTION(source);
    READ_OPTION(index);
    READ_OPTION(attributes);
    READ_OPTION(geometry_format);
    READ_OPTION(image_format);
    options.name = text(self, "name");
    wc_view *view;
    wc_result result = wc_view_open_asset(self->client, text(self, "world"), &options, &view, &self->error);
    return opened(self, result, view);
}

static json_t *do_prepare(struct scripted_client *self)
{
    wc_focus focus = focus_of(json_object_get(self->request, "focus"));
    wc_view *place;
    wc_result result = wc_view_prepare(view_of(self), focus.position, focus.reach_m, &place, &self->error);
    return opened(self, result, place);
}

static json_t *do_close(struct scripted_client *self)
{
    wc_view_close(view_of(self));
    return outcome(self, WC_OK, NULL);
}

static json_t *do_move(struct scripted_client *self)
{
    const json_t *list = json_object_get(self->request, "foci");
    wc_focus *foci = memory_new(json_array_size(list), sizeof *foci);
    for (size_t i = 0; i < json_array_size(list); i++)
        foci[i] = focus_of(json_array_get(list, i));
    wc_pump(self->client);
    wc_result result = wc_view_set_foci(view_of(self), foci, (uint32_t)json_array_size(list));
    free(foci);
    return outcome(self, result, NULL);
}

static json_t *do_wait(struct scripted_client *self)
{
    uint32_t until = (uint32_t)number(self, "until", 0);
    int32_t timeout_ms = (int32_t)number(self, "timeout_ms", 0);
    return outcome(self, wc_view_wait(view_of(self), until, timeout_ms, &self->error), NULL);
}

static json_t *describe_delay(const wc_delay *delay)
{
    return json_pack("{si so sI sI sI}", "cause", (int)delay->cause, "time_s",
                     isinf(delay->time_s) ? json_null() : json_real(delay->time_s), "link_bytes",
                     (json_int_t)delay->link_bytes, "disk_bytes", (json_int_t)delay->disk_bytes, "memory_bytes",
                     (json_int_t)delay->memory_bytes);
}

static json_t *do_progress(struct scripted_client *self)
{
    wc_progress progress;
    wc_pump(self->client);
    wc_view_progress(view_of(self), &progress, sizeof progress);
    json_t *described = describe_progress(&progress);
    json_object_set_new(described, "until_playable", describe_delay(&progress.until_playable));
    json_object_set_new(described, "until_settled", describe_delay(&progress.until_settled));
    return outcome(self, WC_OK, described);
}

static json_t *do_take(struct scripted_client *self)
{
    const wc_frame *frame;
    wc_pump(self->client);
    wc_result result = wc_view_take(view_of(self), &frame);
    VECTOR_PUSH(&self->frames, frame);
    return outcome(self, result, json_integer((json_int_t)self->frames.count - 1));
}

static json_t *do_describe(struct scripted_client *self)
{
    return outcome(self, WC_OK, describe_frame(frame_of(self), (enum depth)number(self, "depth", 0)));
}

static json_t *do_checksum(struct scripted_client *self)
{
    return outcome(self, WC_OK, json_integer((json_int_t)checksum_frame(frame_of(self))));
}

static json_t *do_digest(struct scripted_client *self)
{
    return outcome(self, WC_OK, json_integer((json_int_t)digest_frame(frame_of(self))));
}

static json_t *do_survey(struct scripted_client *self)
{
    return outcome(self, WC_OK, survey(frame_of(self), text(self, "what"), json_object_get(self->request, "numbers")));
}

static json_t *do_release(struct scripted_client *self)
{
    wc_frame_release(frame_of(self));
    return outcome(self, WC_OK, NULL);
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
static json_t *do_upload(struct scripted_client *self)
{
    const json_t *list = json_object_get(self->request, "frames");
    size_t count = min_u64(json_array_size(list), WC_MAX_HELD_FRAMES);
    struct upload jobs[WC_MAX_HELD_FRAMES];
    for (size_t i = 0; i < count; i++) {
        jobs[i].frame = self->frames.items[json_integer_value(json_array_get(list, i))];
        if (pthread_create(&jobs[i].thread, NULL, upload, &jobs[i]) != 0)
            abort();
    }
    json_t *checksums = json_array();
    for (size_t i = 0; i < count; i++) {
        while (pthread_tryjoin_np(jobs[i].thread, NULL) != 0) {
            const wc_frame *frame;
            wc_pump(self->client);
            wc_view_take(view_of(self), &frame);
            wc_frame_release(frame);
            sched_yield();
        }
        json_array_append_new(checksums, json_integer((json_int_t)jobs[i].checksum));
    }
    return outcome(self, WC_OK, checksums);
}

static json_t *do_catalog(struct scripted_client *self)
{
    const wc_catalog *catalog;
    wc_result result = wc_catalog_get(self->client, &catalog, -1, &self->error);
    json_t *value = catalog ? describe_catalog(catalog) : NULL;
    wc_catalog_free(catalog);
    return outcome(self, result, value);
}

static json_t *do_pump(struct scripted_client *self)
{
    return outcome(self, wc_pump(self->client), NULL);
}

static json_t *do_reconnects(struct scripted_client *self)
{
    return outcome(self, WC_OK, json_integer(wc_client_reconnects(self->client)));
}

static json_t *answer(struct scripted_client *self)
{
    static const struct {
        const char *name;
        json_t *(*run)(struct scripted_client *self);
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
    self->error.message[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strcmp(calls[i].name, text(self, "call")) == 0)
            return calls[i].run(self);
    return json_pack("{si ss}", "result", WC_ERROR_INVALID, "message", "the scripted_client has no such call");
}

/* With two arguments, it starts that program and config as a private daemon. */
int main(int count, char **words)
{
    struct scripted_client self = {0};
    wc_client_options options;
    wc_client_defaults(&options, sizeof options);
    options.timeout_ms = 120 * 1000;
    options.daemon_path = count > 2 ? words[1] : NULL;
    options.config_path = count > 2 ? words[2] : NULL;
    if (wc_connect(&options, &self.client, &self.error) != WC_OK) {
        fprintf(stderr, "%s\n", self.error.message);
        return 1;
    }
    while ((self.request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL))) {
        json_t *reply = answer(&self);
        json_dumpf(reply, stdout, JSON_COMPACT);
        putchar('\n');
        fflush(stdout);
        json_decref(reply);
        json_decref(self.request);
    }
    wc_disconnect(self.client);
    VECTOR_FREE(&self.views);
    VECTOR_FREE(&self.frames);
    return 0;
}
