#include "providers/file/provider.h"

#include "base/backoff.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/text.h"
#include "providers/file/opener.h"
#include "providers/record.h"

/* An origin that has said nothing for this long may never, so the file is taken to lie where it last did. */
#define SILENT_AFTER_NS (500 * NS_PER_MS)
#define QUICK_RETRIES 2

struct file_provider {
    struct provider provider;
    const struct config_world *world_config;
    const struct config_file *config;
    uint64_t record_key;

    struct origin *origin;
    struct origin_listener origin_listener;
    bool is_unopened, is_silent;
    bool allows_next;    /* `refresh` came while it was unopened, and so lets in whatever it finds */
    bool has_old_origin; /* what is in service came from an origin that a reload has closed */
    struct timer silence, news;
    struct drft_file *serving; /* the stream's, or NULL */
    char *error;               /* with the origin or the newest version, whether or not one is served; or NULL */

    struct drft_file *next; /* being opened */
    struct drft_opener *opener;
    struct opener_listener opener_listener;
    char *stall;                /* why the opener is waiting for the origin, or NULL */
    uint64_t allowed_identity;  /* of the version that `refresh` has let in under `update: manual` */
    uint64_t rejected_identity; /* of the version that failed to open */
    char *rejection;            /* and why; NULL if none has */
    bool has_given_up_last;     /* the version that an earlier run served is no longer all there */
    struct timer retry;         /* runs while that was for a transient cause */
    struct backoff backoff;
};

static struct file_provider *file_of(const struct provider *provider)
{
    return CONTAINER_OF(provider, struct file_provider, provider);
}

static void set_text(char **text, const char *value)
{
    char *copy = value ? text_copy(value) : NULL;
    free(*text);
    *text = copy;
}

static bool is_of(const struct drft_file *file, const struct version *version)
{
    return file && file->reader.version == version;
}

static bool has_failed(const struct file_provider *file)
{
    return !file->serving && file->error &&
           (origin_status(file->origin).state == ORIGIN_FAILED || (file->rejection && !file->opener));
}

/* Why the version in service has holes that will not fill, or NULL. */
static const char *lost_bytes(const struct file_provider *file)
{
    return file->serving && !file->next ? version_status(file->serving->reader.version).error : NULL;
}

/* The stream may keep a version for longer than the provider lasts. */
static void disown(struct drft_file *version)
{
    if (version)
        version->markers.arrived = NULL;
}

static void announce(struct file_provider *file)
{
    struct origin_status status = origin_status(file->origin);
    const char *error = status.error ? status.error : file->rejection ? file->rejection : file->stall;
    error = error ? error : lost_bytes(file);
    if (!error && file->serving)
        error = version_status(file->serving->reader.version).damage;
    if (error && !text_equal(error, file->error))
        log_warning("world %s: %s", file->world_config->name, error);
    set_text(&file->error, error);
    provider_changed(&file->provider);
}

/* ---- Versions ---- */

static void stop_opening(struct file_provider *file)
{
    drft_opener_free(file->opener);
    disown(file->next);
    if (file->next && file->next == file->serving)
        file->serving = NULL;
    else if (file->next)
        file->next->source.ops->destroy(&file->next->source);
    file->opener = NULL;
    file->next = NULL;
    set_text(&file->stall, NULL);
}

static struct box configured_box(const struct config_file *config)
{
    struct box box = config->box;
    for (int k = 0; k < 3; k++) {
        box.min[k] += config->at[k];
        box.max[k] += config->at[k];
    }
    return box;
}

/* The file's own bounds count once it is open, but until then a player outside the config's box finds no floor. */
static void check_box(const struct file_provider *file)
{
    const double slack_m = 1, *at = file->config->at;
    const struct box *real = &file->serving->source.box;
    struct box given = configured_box(file->config);
    for (int k = 0; k < 3 && file->config->has_box; k++) {
        if (real->min[k] < given.min[k] - slack_m || real->max[k] > given.max[k] + slack_m) {
            log_warning("world %s: %s reaches outside its box; give it box: [%.0f, %.0f, %.0f, %.0f, %.0f, %.0f]",
                        file->world_config->name, file->serving->name, floor(real->min[0] - at[0]),
                        floor(real->min[1] - at[1]), floor(real->min[2] - at[2]), ceil(real->max[0] - at[0]),
                        ceil(real->max[1] - at[1]), ceil(real->max[2] - at[2]));
            return;
        }
    }
}

static void keep_openings(const struct drft_file *file)
{
    struct byte_ranges stored = {0};
    VECTOR_EACH (range, &file->openings) {
        stored.count = 0;
        plain_stored_ranges(file->reader.indexed, range->offset, range->length, &stored);
        VECTOR_EACH (run, &stored)
            version_keep(file->reader.version, run->start, range_length(*run));
    }
    VECTOR_FREE(&stored);
}

static void serve_next(struct file_provider *file)
{
    struct provider_host *host = file->provider.host;
    struct drft_file *next = file->next;
    bool replaces = file->serving && file->serving != next;
    log_info("world %s: %s %s", file->world_config->name, replaces ? "serving a new version of" : "opened", next->name);
    file->next = NULL;
    stop_opening(file);
    if (file->rejected_identity == version_identity(next->reader.version))
        set_text(&file->rejection, NULL);
    file->backoff = (struct backoff){0};
    if (replaces)
        disown(file->serving);
    file->serving = next;
    file->has_old_origin = false;
    version_adopt(next->reader.version);
    keep_openings(next);
    check_box(file);

    struct recorded_file now = {file->record_key, version_identity(next->reader.version), next->source.box};
    const struct recorded_file *before = record_file(host->record, file->record_key);
    /* The stream raises the revision when one source replaces another, but cannot know of an earlier run's. */
    if (!replaces && before && before->version != now.version)
        stream_world_touch(host->streamed, true);
    record_set_file(host->record, &now);
}

static void follow_origin(struct file_provider *file);

static void opener_told(struct opener_listener *listener, enum opener_event opening, const struct error *error)
{
    struct file_provider *file = CONTAINER_OF(listener, struct file_provider, opener_listener);
    if (opening == OPENING_PARTLY && file->serving && file->serving != file->next)
        return;
    struct origin_status origin = origin_status(file->origin);
    bool is_last = is_of(file->next, origin.adopted) && origin.adopted != origin.version;
    if (is_last && (opening == OPENING_STALLED || (opening == OPENING_FAILED && !error->is_transient))) {
        file->has_given_up_last = true;
        stop_opening(file);
        follow_origin(file);
    } else if (opening == OPENING_PARTLY) {
        file->serving = file->next;
    } else if (opening == OPENING_STALLED) {
        set_text(&file->stall, error->text);
    } else if (opening == OPENING_FAILED) {
        file->rejected_identity = version_identity(file->next->reader.version);
        set_text(&file->rejection, error->text);
        stop_opening(file);
        if (error->is_transient)
            timer_start(file->provider.host->context->loop, &file->retry, backoff_next_ns(&file->backoff));
        /* While the newest version goes on failing, the last one stands in. */
        if (!error->is_transient || (!is_last && file->backoff.retries > QUICK_RETRIES))
            follow_origin(file);
    } else {
        serve_next(file);
    }
    announce(file);
}

static bool is_untried(const struct file_provider *file, const struct version *version)
{
    return version && !is_of(file->serving, version) && !is_of(file->next, version) &&
           !(file->rejection && version_identity(version) == file->rejected_identity);
}

/* The version to open next, or NULL. The newest comes first, and the one that was last in service is there to fall back
 * on. Under `update: manual` they come the other way round until `refresh`, and nothing replaces what is in service. */
static struct version *wanted_version(const struct file_provider *file)
{
    struct origin_status status = origin_status(file->origin);
    bool waits = file->world_config->manual_update &&
                 !(status.version && version_identity(status.version) == file->allowed_identity);
    /* A local file that has changed cannot be opened again as it was. */
    bool reopens = file->serving && file->has_old_origin &&
                   !(waits && status.is_local && status.version &&
                     version_identity(status.version) != version_identity(file->serving->reader.version));
    bool is_in_service = file->serving && file->serving != file->next && !reopens;
    struct version *last = is_in_service || file->has_given_up_last ? NULL : status.adopted;
    struct version *choices[] = {waits ? last : status.version, !waits ? last : is_in_service ? NULL : status.version};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (is_untried(file, choices[i]))
            return choices[i];
        if (choices[i] && (is_of(file->next, choices[i]) || (waits && timer_is_running(&file->retry))))
            return NULL;
    }
    return NULL;
}

static void markers_arrived(void *context)
{
    struct file_provider *file = context;
    timer_start(file->provider.host->context->loop, &file->news, 0);
}

static void tell_news(struct timer *timer)
{
    provider_changed(&CONTAINER_OF(timer, struct file_provider, news)->provider);
}

static void start_opening(struct file_provider *file, struct version *version)
{
    struct context *context = file->provider.host->context;
    struct drft_placing placing = {.name = origin_status(file->origin).name,
                                   .visible_collision = file->world_config->visible_collision};
    memcpy(placing.origin, file->config->at, sizeof placing.origin);
    stop_opening(file);
    if (version == origin_status(file->origin).version)
        set_text(&file->rejection, NULL);
    file->next = drft_file_new(&context->inputs, version, &placing);
    file->next->markers.arrived = markers_arrived;
    file->next->markers.context = file;
    file->opener = drft_opener_new(context, file->next, file->serving, file->config->digest, &file->opener_listener);
}

static void follow_origin(struct file_provider *file)
{
    if (file->is_unopened)
        return;
    struct origin_status status = origin_status(file->origin);
    if (file->allows_next && status.state == ORIGIN_READY) {
        file->allowed_identity = version_identity(status.version);
        file->allows_next = false;
    }
    if (is_of(file->serving, status.version) && file->serving != file->next) {
        file->has_old_origin = false;
        stop_opening(file);
        set_text(&file->rejection, NULL);
    } else if (wanted_version(file)) {
        start_opening(file, wanted_version(file));
    }
    if (status.state == ORIGIN_READY && file->opener) {
        set_text(&file->stall, NULL);
        drft_opener_resume(file->opener);
    }
    if (status.state == ORIGIN_READY && file->serving)
        source_retry(&file->serving->source);
    announce(file);
}

static void origin_changed(struct origin_listener *listener)
{
    follow_origin(CONTAINER_OF(listener, struct file_provider, origin_listener));
}

static void retry_opening(struct timer *timer)
{
    struct file_provider *file = CONTAINER_OF(timer, struct file_provider, retry);
    file->rejected_identity = 0;
    follow_origin(file);
}

static void fall_silent(struct timer *timer)
{
    struct file_provider *file = CONTAINER_OF(timer, struct file_provider, silence);
    file->is_silent = true;
    if (!file->serving)
        provider_changed(&file->provider);
}

/* ---- As a provider ---- */

static void update(struct provider *provider)
{
    struct file_provider *file = file_of(provider);
    const struct version *newest = origin_status(file->origin).version;
    file->allowed_identity = newest ? version_identity(newest) : 0;
    file->allows_next = file->is_unopened;
    retry_opening(&file->retry);
}

static void wake(struct provider *provider)
{
    struct file_provider *file = file_of(provider);
    if (!file->is_unopened)
        return;
    file->is_unopened = false;
    origin_wake(file->origin);
    timer_start(provider->host->context->loop, &file->retry, 0);
    timer_start(provider->host->context->loop, &file->silence, SILENT_AFTER_NS);
}

/* Where a file lay when it last opened is only a guess at where another version lies, and a wrong guess would let a
 * player fall through a new floor. So it is used only for that same version, or when no better answer is on its way. */
static const struct box *last_box(const struct file_provider *file)
{
    const struct recorded_file *before = record_file(file->provider.host->record, file->record_key);
    const struct version *opening = file->next ? file->next->reader.version : NULL;
    if (!before)
        return NULL;
    bool holds = opening ? version_identity(opening) == before->version : file->is_silent || file->is_unopened;
    return holds || file->error ? &before->box : NULL;
}

static void sources(struct provider *provider, member_list *members)
{
    const struct file_provider *file = file_of(provider);
    const struct box *last = last_box(file);
    struct member member = {
        .source = file->serving ? &file->serving->source : NULL,
        .error = has_failed(file) ? file->error : NULL,
        .has_box = file->config->has_box || last,
        .box = file->config->has_box ? configured_box(file->config) : box_empty(),
        .is_deferred = file->is_unopened,
        .is_remote = !origin_status(file->origin).is_local,
    };
    if (last)
        box_add(&member.box, last);
    VECTOR_PUSH(members, member);
}

static struct version *served_version(const struct file_provider *file)
{
    if (file->is_unopened)
        return origin_status(file->origin).adopted;
    return file->serving ? file->serving->reader.version : NULL;
}

static uint32_t state_of(const struct file_provider *file)
{
    if (file->is_unopened)
        return WC_WORLD_READY;
    if (has_failed(file))
        return WC_WORLD_FAILED;
    if (!file->serving || file->serving->source.is_partial)
        return WC_WORLD_OPENING;
    return origin_status(file->origin).state == ORIGIN_READY && !lost_bytes(file) ? WC_WORLD_READY : WC_WORLD_OFFLINE;
}

static struct provider_status status(const struct provider *provider)
{
    const struct file_provider *file = file_of(provider);
    return (struct provider_status){
        .state = state_of(file),
        .error = file->error,
        .version = file->serving ? file->serving->source.identity : 0,
        .is_loading = file->opener && !file->stall,
        .is_stored = served_version(file) ? version_status(served_version(file)).whole
                                          : file->is_unopened && origin_status(file->origin).is_local,
        .is_unopened = file->is_unopened,
    };
}

static struct origin *origin(const struct provider *provider, size_t index)
{
    return index == 0 ? file_of(provider)->origin : NULL;
}

static uint64_t hash_key_text(uint64_t seed, const char *text)
{
    return hash_bytes(seed, text, text ? strlen(text) + 1 : 0);
}

/* Of all that decides which bytes the file has, and where they lie. */
static uint64_t config_hash(const struct config_file *config)
{
    uint64_t key = hash_key_text(hash_bytes(0, config->at, sizeof config->at), config->url);
    VECTOR_EACH (header, &config->headers)
        key = hash_key_text(key, *header);
    return key;
}

static bool is_named_plain(const char *url)
{
    static const char ending[] = ".drft";
    size_t path_end = strcspn(url, "?#"), length = sizeof ending - 1;
    return path_end >= length && memcmp(url + path_end - length, ending, length) == 0;
}

static void open_origin(struct file_provider *file)
{
    struct origin_options options = provider_origin_options(file->world_config, file->config);
    /* Any other may be packed, and start with a root, which in most worlds is this long at most. To ask for more and
     * stop at the root's end would cost every small world its connection: HTTP/1.1 cannot stop a reply, and over
     * HTTP/2 the rest is already queued ahead of the next. */
    options.first_bytes = is_named_plain(file->config->url) ? 0 : FETCH_MOST_FIRST_BYTES;
    options.is_manual |= file->config->digest[0] != '\0';
    options.is_dormant = file->is_unopened && file->config->has_box;
    file->origin = origin_open(file->provider.host->context->fetcher, &options, &file->origin_listener);
}

/* The same file, reached in another way. What is in service stays until it has opened from the new origin. */
static void change_origin(struct file_provider *file)
{
    if (file->next != file->serving)
        stop_opening(file);
    origin_close(file->origin, &file->origin_listener);
    open_origin(file);
    file->has_old_origin = file->serving != NULL;
    file->rejected_identity = 0;
    file->has_given_up_last = false;
}

static bool reconfigure(struct provider *provider, const struct config_world *world, size_t index)
{
    struct file_provider *file = file_of(provider);
    const struct config_file *old = file->config, *config = &world->files.items[index];
    const struct config_world *old_world = file->world_config;
    if (!text_equal(old->url, config->url) || config_hash(old) != config_hash(config) ||
        !text_equal(old->digest, config->digest) || old_world->visible_collision != world->visible_collision)
        return false;
    bool has_same_origin =
        text_equal(old->ca_file, config->ca_file) && text_equal(old->proxy, config->proxy) &&
        old->has_own_proxy == config->has_own_proxy && old_world->check_interval_ms == world->check_interval_ms &&
        old_world->manual_update == world->manual_update && old_world->must_store == world->must_store;
    file->world_config = world;
    file->config = config;
    if (!has_same_origin)
        change_origin(file);
    if (!config->has_box)
        wake(provider);
    return true;
}

static void close_file(struct provider *provider)
{
    struct file_provider *file = file_of(provider);
    stop_opening(file);
    timer_stop(&file->retry);
    timer_stop(&file->silence);
    timer_stop(&file->news);
    disown(file->serving);
    origin_close(file->origin, &file->origin_listener);
    free(file->error);
    free(file->rejection);
    free(file);
}

static const struct provider_ops ops = {.reconfigure = reconfigure,
                                        .close = close_file,
                                        .status = status,
                                        .sources = sources,
                                        .origin = origin,
                                        .update = update,
                                        .wake = wake};

static struct provider *open_file(struct provider_host *host, const struct config_world *world, size_t index)
{
    const struct config_file *config = &world->files.items[index];
    struct file_provider *file = NEW(struct file_provider);
    *file = (struct file_provider){
        .provider = {&ops, host},
        .world_config = world,
        .config = config,
        .record_key = hash_key_text(hash_bytes(0, config->at, sizeof config->at), config->entry),
        .origin_listener.changed = origin_changed,
        .is_unopened = true,
        .silence.fire = fall_silent,
        .news.fire = tell_news,
        .opener_listener.tell = opener_told,
        .retry.fire = retry_opening,
    };
    open_origin(file);
    if (!config->has_box)
        wake(&file->provider);
    return &file->provider;
}

static size_t count_files(const struct config_world *config)
{
    return config->files.count;
}

const struct provider_kind file_provider_kind = {count_files, open_file, &ops, .is_ground = true};

bool file_provider_status(const struct provider *provider, struct file_status *status)
{
    if (provider->ops != &ops)
        return false;
    const struct file_provider *file = file_of(provider);
    *status = (struct file_status){
        .open = file->serving && !file->serving->source.is_partial ? file->serving : NULL,
        .version = served_version(file),
        .origin = file->origin,
        .update_waits = !file->is_unopened && is_untried(file, origin_status(file->origin).version),
    };
    return true;
}
