#include "providers/land/provider.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "providers/land/load.h"
#include "providers/land/source.h"
#include "providers/tiles/source.h"

#define RETRY_NS (2 * NS_PER_S)

struct watcher {
    struct origin_listener listener;
    struct land_keeper *keeper;
};

struct question {
    struct job job;
    struct land_asking *asking;
    struct realm *realm;     /* NULL where the land has none to give */
    struct edition *edition; /* or NULL */
    void *request;
    size_t length;
    wc_result result;
    struct answer answer;
    struct error error;
};

typedef VECTOR(struct version *) version_list;

struct land_keeper {
    struct provider provider;
    struct loop *loop;
    struct pool *pool;
    struct fetcher *fetcher;
    struct timer review;

    struct land_settings *settings;
    struct origin **origins; /* as the settings' files */
    struct watcher *watchers;
    bool is_manual;
    bool may_update; /* once, whatever `is_manual` says */

    struct land_load *load;
    struct load_listener load_listener;
    version_list tried, served; /* held: of the latest load, and of the realm */
    bool has_tried;             /* those versions with these settings */
    bool has_fault;
    struct error fault;

    struct editor *editor; /* or NULL */
    struct editor_listener editor_listener;
    struct config_editing editing;
    struct realm *candidate; /* loaded, and waiting for the save to agree */
    bool is_superseded;      /* the settings have changed since that was loaded */

    struct realm *realm;
    bool is_current; /* it was made from these settings */
    VECTOR(struct source *) sources;
    VECTOR(struct question *) waiting;
};

static struct land_keeper *keeper_of(const struct provider *provider)
{
    return CONTAINER_OF(provider, struct land_keeper, provider);
}

static struct provider_status status_of(const struct provider *provider);

/* ---- Questions ---- */

static void answer_question(struct job *job)
{
    struct question *question = CONTAINER_OF(job, struct question, job);
    const struct realm *realm = question->realm;
    if (!realm)
        return;
    struct land land = edition_land(question->edition, &realm->land);
    if (!land_answer(&land, realm->library, question->request, question->length, &question->answer, &question->error))
        question->result = WC_ERROR_INVALID;
}

static void finish_question(struct job *job)
{
    struct question *question = CONTAINER_OF(job, struct question, job);
    question->asking->done(question->asking, question->result, &question->answer, &question->error);
    realm_release(question->realm);
    edition_release(question->edition);
    free(question->answer.bytes);
    free(question->request);
    free(question);
}

/* Sends off every question that waits, to be answered or, without a realm, refused. */
static void submit_questions(struct land_keeper *keeper, const char *refusal)
{
    VECTOR_EACH (waiting, &keeper->waiting) {
        struct question *question = *waiting;
        question->realm = keeper->realm ? realm_hold(keeper->realm) : NULL;
        question->edition = keeper->editor ? edition_hold(keeper->editor->edition) : NULL;
        question->result = keeper->realm ? WC_OK : WC_ERROR_FAILED;
        if (!keeper->realm)
            error_set(&question->error, "%s", refusal);
        pool_submit(keeper->pool, &question->job);
    }
    keeper->waiting.count = 0;
}

static void serve_questions(struct land_keeper *keeper)
{
    struct provider_status status = status_of(&keeper->provider);
    if (status.state != WC_WORLD_OPENING)
        submit_questions(keeper, status.error);
    if (keeper->editor)
        editor_pause(keeper->editor, status.state == WC_WORLD_OPENING);
    if (status.state == WC_WORLD_FAILED && keeper->editor && !keeper->candidate)
        editor_give_up(keeper->editor, status.error);
}

void land_provider_ask(struct provider *provider, const void *request, size_t length, struct land_asking *asking)
{
    struct land_keeper *keeper = keeper_of(provider);
    struct question *question = NEW(struct question);
    *question = (struct question){.job = {.run = answer_question, .done = finish_question},
                                  .asking = asking,
                                  .request = memory_copy(request, length),
                                  .length = length};
    VECTOR_PUSH(&keeper->waiting, question);
    serve_questions(keeper);
}

/* ---- Loading ---- */

static void release_versions(version_list *versions)
{
    VECTOR_EACH (version, versions)
        version_release(*version);
    VECTOR_FREE(versions);
}

/* A source that is the same as one in service gives way to it, so its blocks stay. */
static struct source *known_or(const struct land_keeper *keeper, struct source *source)
{
    VECTOR_EACH (known, &keeper->sources) {
        if ((*known)->ops == source->ops && (*known)->identity == source->identity) {
            source->ops->destroy(source);
            return *known;
        }
    }
    return source;
}

static struct source *unless_known(const struct land_keeper *keeper, struct source *source)
{
    land_source_take_editor(land_source_of(source), keeper->editor);
    return known_or(keeper, source);
}

static void take_realm(struct land_keeper *keeper, struct realm *realm)
{
    __typeof__(keeper->sources) sources = {0};
    if (!realm->settings->groundless) {
        VECTOR_PUSH(&sources, unless_known(keeper, land_chunks_new(realm)));
        VECTOR_PUSH(&sources, unless_known(keeper, land_solids_new(realm)));
    }
    VECTOR_PUSH(&sources, unless_known(keeper, land_images_new(realm)));
    for (size_t pack = 0; pack < realm->settings->packs.count; pack++)
        VECTOR_PUSH(&sources, unless_known(keeper, land_pack_new(realm, pack)));
    if (keeper->editor) {
        VECTOR_PUSH(&sources, unless_known(keeper, land_objects_new(realm)));
        VECTOR_PUSH(&sources, known_or(keeper, tiles_source_new(keeper->editor, realm->settings->tile_style)));
    }
    VECTOR_FREE(&keeper->sources);
    keeper->sources = sources;
    realm_release(keeper->realm);
    keeper->realm = realm;
    keeper->is_current = !keeper->is_superseded;

    release_versions(&keeper->served);
    VECTOR_EACH (version, &keeper->tried) {
        version_adopt(*version);
        VECTOR_PUSH(&keeper->served, version_hold(*version));
    }
}

static void conclude(struct land_keeper *keeper, struct realm *realm, const struct error *error, bool may_pass)
{
    if (!realm && !(keeper->has_fault && strcmp(keeper->fault.text, error->text) == 0))
        log_error("%s", error->text);
    keeper->has_fault = !realm && !keeper->is_superseded;
    keeper->has_tried = !may_pass && !keeper->is_superseded;
    if (realm)
        take_realm(keeper, realm);
    else
        keeper->fault = *error;
    timer_start(keeper->loop, &keeper->review, may_pass ? RETRY_NS : 0);
    serve_questions(keeper);
    provider_changed(&keeper->provider);
}

static void loaded(struct load_listener *listener, struct realm *realm, const struct error *error, bool may_pass)
{
    struct land_keeper *keeper = CONTAINER_OF(listener, struct land_keeper, load_listener);
    keeper->load = NULL;
    keeper->is_superseded = false;
    if (realm && keeper->editor)
        editor_open(keeper->editor, keeper->candidate = realm);
    else
        conclude(keeper, realm, error, may_pass);
}

static void save_opened(struct editor_listener *listener, const struct error *refusal)
{
    struct land_keeper *keeper = CONTAINER_OF(listener, struct land_keeper, editor_listener);
    struct realm *realm = keeper->candidate;
    keeper->candidate = NULL;
    if (refusal)
        realm_release(realm);
    conclude(keeper, refusal ? NULL : realm, refusal ? refusal : &keeper->fault, false);
}

static void save_restored(struct editor_listener *listener)
{
    struct land_keeper *keeper = CONTAINER_OF(listener, struct land_keeper, editor_listener);
    if (!keeper->has_fault)
        return;
    keeper->has_tried = keeper->has_fault = false;
    timer_start(keeper->loop, &keeper->review, 0);
    serve_questions(keeper);
    provider_changed(&keeper->provider);
}

static bool should_load(const struct land_keeper *keeper)
{
    bool is_newer = false;
    for (size_t i = 0; i < keeper->settings->files.count; i++) {
        const struct version *version = origin_status(keeper->origins[i]).version;
        if (!version)
            return false;
        is_newer |= keeper->has_tried && version != keeper->tried.items[i];
    }
    return !keeper->has_tried || (is_newer && (!keeper->is_manual || keeper->may_update || !keeper->realm));
}

static void load_if_due(struct land_keeper *keeper)
{
    if (keeper->load || keeper->candidate)
        return;
    if (should_load(keeper)) {
        release_versions(&keeper->tried);
        for (size_t i = 0; i < keeper->settings->files.count; i++)
            VECTOR_PUSH(&keeper->tried, version_hold(origin_status(keeper->origins[i]).version));
        keeper->load = land_load_start(keeper->pool, keeper->settings, keeper->origins, &keeper->load_listener);
    }
    keeper->may_update = false;
}

static void review(struct timer *timer)
{
    load_if_due(CONTAINER_OF(timer, struct land_keeper, review));
}

static void origin_changed(struct origin_listener *listener)
{
    struct land_keeper *keeper = CONTAINER_OF(listener, struct watcher, listener)->keeper;
    load_if_due(keeper);
    serve_questions(keeper);
    provider_changed(&keeper->provider);
}

/* ---- The keeper ---- */

static void close_origins(struct land_keeper *keeper)
{
    for (size_t i = 0; keeper->settings && i < keeper->settings->files.count; i++)
        origin_close(keeper->origins[i], &keeper->watchers[i].listener);
    land_settings_free(keeper->settings);
    free(keeper->origins);
    free(keeper->watchers);
}

static bool reconfigure(struct provider *provider, const struct config_world *config, UNUSED size_t index)
{
    struct land_keeper *keeper = keeper_of(provider);
    if (keeper->editor != provider->host->editor)
        return false;
    /* The new ones open first, so that an origin which both use stays open. */
    size_t count = config->land->files.count;
    struct origin **origins = memory_new(count, sizeof(struct origin *));
    struct watcher *watchers = memory_new(count, sizeof *watchers);
    for (size_t i = 0; i < count; i++) {
        const struct config_file *route = &config->land_route;
        struct origin_options options = {
            .location = config->land->files.items[i],
            .headers = (const char *const *)route->headers.items,
            .header_count = route->headers.count,
            .ca_file = route->ca_file,
            .proxy = route->proxy,
            .check_interval_ms = config->check_interval_ms,
        };
        watchers[i] = (struct watcher){{.changed = origin_changed}, keeper};
        origins[i] = origin_open(keeper->fetcher, &options, &watchers[i].listener);
    }
    /* A save that was refused may have been moved away since. */
    bool reopens = keeper->editor && (keeper->has_fault || keeper->editing.is_editable != config->editing.is_editable ||
                                      keeper->editing.carry_over != config->editing.carry_over);
    keeper->editing = config->editing;
    if (!keeper->settings || reopens || land_settings_hash(keeper->settings) != land_settings_hash(config->land) ||
        memcmp(origins, keeper->origins, count * sizeof(struct origin *)) != 0) {
        land_load_cancel(keeper->load);
        keeper->load = NULL;
        keeper->has_tried = keeper->has_fault = keeper->is_current = false;
        keeper->is_superseded = true;
    }
    close_origins(keeper);
    keeper->settings = land_settings_copy(config->land);
    keeper->origins = origins;
    keeper->watchers = watchers;
    keeper->is_manual = config->manual_update;
    load_if_due(keeper);
    serve_questions(keeper);
    return true;
}

static void close_land(struct provider *provider)
{
    struct land_keeper *keeper = keeper_of(provider);
    submit_questions(keeper, "the world has been removed");
    timer_stop(&keeper->review);
    land_load_cancel(keeper->load);
    close_origins(keeper);
    release_versions(&keeper->tried);
    release_versions(&keeper->served);
    realm_release(keeper->realm);
    realm_release(keeper->candidate);
    VECTOR_FREE(&keeper->sources);
    VECTOR_FREE(&keeper->waiting);
    free(keeper);
}

static struct provider_status status_of(const struct provider *provider)
{
    const struct land_keeper *keeper = keeper_of(provider);
    struct provider_status status = {
        .error = keeper->has_fault ? keeper->fault.text : NULL,
        .is_loading = keeper->load || keeper->candidate,
        .is_stored = keeper->realm != NULL,
    };
    bool is_offline = false, is_stuck = keeper->has_fault;
    for (size_t i = 0; i < keeper->settings->files.count; i++) {
        struct origin_status origin = origin_status(keeper->origins[i]);
        status.error = status.error ? status.error : origin.error;
        is_offline |= origin.state == ORIGIN_OFFLINE;
        is_stuck |= origin.state == ORIGIN_FAILED;
    }
    if (!status.error && keeper->editor && keeper->realm && keeper->editor->has_trouble)
        status.error = keeper->editor->trouble.text;
    VECTOR_EACH (version, &keeper->served)
        status.is_stored &= version_status(*version).whole;
    VECTOR_EACH (source, &keeper->sources)
        status.version = hash_number(status.version, (*source)->identity);
    status.state = !keeper->is_current && !is_stuck ? WC_WORLD_OPENING
                   : !keeper->realm                 ? WC_WORLD_FAILED
                   : is_offline                     ? WC_WORLD_OFFLINE
                                                    : WC_WORLD_READY;
    return status;
}

static void sources(struct provider *provider, member_list *members)
{
    const struct land_keeper *keeper = keeper_of(provider);
    VECTOR_EACH (source, &keeper->sources)
        VECTOR_PUSH(members, (struct member){*source});
    if (!keeper->sources.count)
        VECTOR_PUSH(members, (struct member){NULL, status_of(provider).error});
}

static void widen(struct provider *provider, struct box *box)
{
    if (keeper_of(provider)->editor)
        editor_widen(keeper_of(provider)->editor, box);
}

static struct origin *origin(const struct provider *provider, size_t index)
{
    const struct land_keeper *keeper = keeper_of(provider);
    return index < keeper->settings->files.count ? keeper->origins[index] : NULL;
}

static void update(struct provider *provider)
{
    keeper_of(provider)->may_update = true;
    load_if_due(keeper_of(provider));
}

static const struct provider_ops ops = {.reconfigure = reconfigure,
                                        .close = close_land,
                                        .status = status_of,
                                        .sources = sources,
                                        .box = widen,
                                        .origin = origin,
                                        .update = update};

static struct provider *open_land(struct provider_host *host, const struct config_world *config, size_t index)
{
    struct land_keeper *keeper = NEW(struct land_keeper);
    *keeper = (struct land_keeper){.provider = {&ops, host},
                                   .loop = host->context->loop,
                                   .pool = host->context->chores,
                                   .fetcher = host->context->fetcher,
                                   .review = {.fire = review},
                                   .load_listener = {loaded},
                                   .editor = host->editor,
                                   .editor_listener = {save_opened, save_restored}};
    if (host->editor)
        host->editor->listener = &keeper->editor_listener;
    reconfigure(&keeper->provider, config, index);
    return &keeper->provider;
}

static size_t count(const struct config_world *config)
{
    return config->land != NULL;
}

const struct provider_kind land_provider_kind = {count, open_land, &ops};
