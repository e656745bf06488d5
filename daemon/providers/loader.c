#include "providers/loader.h"

#include <assert.h>

#include "base/backoff.h"
#include "base/log.h"
#include "base/text.h"
#include "providers/generated.h"

#define LARGEST_FILE_BYTES (2 * GIB)
/* How long the ground waits for a file whose server has not answered. */
#define FIRST_ANSWER_TIMEOUT_NS NS_PER_S

typedef VECTOR(struct version *) version_list;

/* One of the two is NULL. */
struct load_settings {
    struct land_settings *land;
    struct kind_settings *kinds;
};

/* What was built from one. It holds all three. */
struct product {
    struct terrain *terrain;
    struct kinds *kinds;
    version_list versions;
};

struct load_file {
    struct fetch_read read;
    struct load_attempt *load;
    struct error error;
};

/* One attempt: it reads a version of each file, and then builds. */
struct load_attempt {
    struct job job;
    struct loader *loader; /* NULL once cancelled */
    struct load_settings settings;
    size_t file_count, reads_left;
    struct land_file *files;
    struct load_file *reads;
    bool has_other_versions; /* a file's adopted version is not its newest */
    bool is_second;          /* the attempt before it took those others */
    bool takes_adopted, must_be_whole, was_unavailable;
    struct product product;
    struct error error;
};

struct watched_file {
    struct origin_listener listener;
    struct loader *loader;
    struct origin *origin;
};

struct loader {
    struct provider *provider;
    struct editor *editor; /* or NULL */
    enum rules_part part;
    void (*changed)(struct provider *provider);

    struct load_settings settings;
    struct watched_file *files;
    size_t file_count;
    bool is_manual;

    struct load_attempt *load;
    uint64_t tried_hash; /* origins_hash() when the latest load started */
    bool is_due;         /* a load is, whatever that says */
    bool is_opening, is_updating;
    bool is_missed; /* the editor has been told to do without it */
    struct timer retry, timeout;
    struct backoff backoff;
    struct error error; /* of the latest load; empty for none */

    struct product built, served;
};

/* ---- Terrain and kinds alike ---- */

static struct load_settings settings_hold(struct load_settings settings)
{
    return settings.land ? (struct load_settings){.land = land_settings_hold(settings.land)}
                         : (struct load_settings){.kinds = kind_settings_hold(settings.kinds)};
}

static void settings_release(struct load_settings settings)
{
    land_settings_release(settings.land);
    kind_settings_release(settings.kinds);
}

static uint64_t settings_hash(struct load_settings settings)
{
    return settings.land ? land_settings_hash(settings.land) : settings.kinds ? kind_settings_hash(settings.kinds) : 0;
}

static void product_free(struct product *product)
{
    terrain_release(product->terrain);
    kinds_release(product->kinds);
    VECTOR_EACH (version, &product->versions)
        version_release(*version);
    VECTOR_FREE(&product->versions);
    *product = (struct product){0};
}

static uint64_t product_hash(const struct product *product)
{
    return product->terrain ? product->terrain->hash : product->kinds ? product->kinds->hash : 0;
}

/* NULL where nothing was built. */
static const struct library *library_of(const struct product *product)
{
    return product->terrain ? product->terrain->library : product->kinds ? product->kinds->library : NULL;
}

static bool is_whole(const struct product *product)
{
    return library_of(product) && !library_of(product)->absences.count;
}

/* ---- One load ---- */

static void load_free(struct load_attempt *load)
{
    for (size_t i = 0; i < load->file_count; i++) {
        fetch_cancel(&load->reads[i].read);
        free((void *)load->files[i].name);
        free((void *)load->files[i].bytes);
    }
    settings_release(load->settings);
    product_free(&load->product);
    free(load->files);
    free(load->reads);
    free(load);
}

/* The first error is the one that is told, and any that is transient makes the load worth repeating. */
static void note_error(struct load_attempt *load, const struct error *error)
{
    bool is_transient = load->error.is_transient || error->is_transient;
    if (absence_is_pending(&load->error))
        load->error = *error;
    load->error.is_transient = is_transient;
}

static void build(struct job *job)
{
    struct load_attempt *load = CONTAINER_OF(job, struct load_attempt, job);
    for (size_t i = 0; i < load->file_count; i++)
        if (load->files[i].absence)
            note_error(load, load->files[i].absence);
    if (load->must_be_whole && load->error.text[0])
        return;
    struct error error = {0};
    if (load->settings.land)
        load->product.terrain = terrain_new(load->settings.land, load->files, &error);
    else
        load->product.kinds = kinds_new(load->settings.kinds, load->files);
    if (!library_of(&load->product))
        note_error(load, &error);
    else
        VECTOR_EACH (absence, &library_of(&load->product)->absences)
            note_error(load, *absence);
}

static void count_read(struct load_attempt *load)
{
    if (--load->reads_left == 0)
        pool_submit(load->loader->provider->host->context->background, &load->job);
}

static void read_done(struct fetch_read *read, enum fetch_result result, const struct error *error)
{
    struct load_file *file = CONTAINER_OF(read, struct load_file, read);
    struct load_attempt *load = file->load;
    if (result != FETCH_DONE) {
        file->error = *error;
        file->error.is_transient |= result == FETCH_UNAVAILABLE;
        load->was_unavailable |= result == FETCH_UNAVAILABLE;
        load->files[file - load->reads].absence = &file->error;
    }
    count_read(load);
}

static bool start_reading(struct load_attempt *load, size_t index, struct origin *origin)
{
    struct origin_status status = origin_status(origin);
    struct version *version = load->takes_adopted && status.adopted ? status.adopted : status.version;
    struct land_file *file = &load->files[index];
    struct error *error = &load->reads[index].error;
    file->name = text_copy(status.name);
    if (!version)
        return FAIL(error, "%s", status.state == ORIGIN_FAILED ? status.error : "");
    load->has_other_versions |= status.adopted && status.adopted != status.version;
    VECTOR_PUSH(&load->product.versions, version_hold(version));

    char size[TEXT_SIZE_BYTES];
    file->length = version_size(version);
    text_size(size, file->length);
    if (file->length == 0)
        return FAIL(error, "%s: the file is empty", status.name);
    if (file->length > LARGEST_FILE_BYTES)
        return FAIL(error, "%s: a land's files are read whole, up to 2 GiB, and this has %s", status.name, size);
    void *bytes = malloc(file->length);
    if (!(file->bytes = bytes))
        return FAIL_TRANSIENT(error, "%s: there is no room in memory for its %s", status.name, size);
    load->reads[index].read =
        (struct fetch_read){.length = file->length, .buffer = bytes, .keep = true, .done = read_done};
    load->reads[index].load = load;
    load->reads_left++;
    fetch_start(version, &load->reads[index].read);
    return true;
}

static void load_done(struct job *job);

/* Changes with each new version of a file, and when one that has none starts or stops failing. */
static uint64_t origins_hash(const struct loader *loader)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < loader->file_count; i++) {
        struct origin_status status = origin_status(loader->files[i].origin);
        hash = status.version ? hash_number(hash, version_identity(status.version))
                              : hash_optional_text(hash, status.state == ORIGIN_FAILED ? status.error : NULL);
    }
    return hash;
}

static void start_load(struct loader *loader, bool is_second)
{
    struct load_attempt *load = loader->load = NEW(struct load_attempt);
    *load = (struct load_attempt){
        .job = {.run = build, .done = load_done},
        .loader = loader,
        .settings = settings_hold(loader->settings),
        .file_count = loader->file_count,
        .reads_left = 1,
        .files = memory_new(loader->file_count, sizeof *load->files),
        .reads = memory_new(loader->file_count, sizeof *load->reads),
        .is_second = is_second,
        .takes_adopted = (loader->is_manual && !loader->is_updating) != is_second,
        .must_be_whole = is_whole(&loader->served),
    };
    for (size_t i = 0; i < load->file_count; i++)
        if (!start_reading(load, i, loader->files[i].origin))
            load->files[i].absence = &load->reads[i].error;
    count_read(load);
}

static void cancel_load(struct loader *loader)
{
    if (loader->load && loader->load->reads_left)
        load_free(loader->load);
    else if (loader->load)
        loader->load->loader = NULL;
    loader->load = NULL;
}

/* ---- When to load ---- */

static void review(struct loader *loader)
{
    bool is_served = is_whole(&loader->served);
    for (size_t i = 0; i < loader->file_count; i++)
        if (origin_status(loader->files[i].origin).state == ORIGIN_OPENING &&
            (is_served || timer_is_running(&loader->timeout)))
            return;
    bool follows_files = !loader->is_manual || !is_served || loader->error.text[0];
    if (loader->load || !(loader->is_due || (follows_files && origins_hash(loader) != loader->tried_hash)))
        return;
    timer_stop(&loader->retry);
    loader->is_due = false;
    loader->tried_hash = origins_hash(loader);
    start_load(loader, false);
}

static void tell(struct loader *loader)
{
    if (loader->changed)
        loader->changed(loader->provider);
    provider_changed(loader->provider);
}

static void origin_changed(struct origin_listener *listener)
{
    struct loader *loader = CONTAINER_OF(listener, struct watched_file, listener)->loader;
    review(loader);
    tell(loader);
}

static void retry(struct timer *timer)
{
    struct loader *loader = CONTAINER_OF(timer, struct loader, retry);
    loader->is_due = true;
    review(loader);
}

static void time_out(struct timer *timer)
{
    review(CONTAINER_OF(timer, struct loader, timeout));
}

/* ---- What comes of it ---- */

void loader_edited(struct loader *loader)
{
    const struct product *built = &loader->built;
    const struct edit_rules *rules = loader->editor ? editor_rules(loader->editor) : NULL;
    struct product now = {built->terrain, built->kinds};
    if (loader->editor && !rules)
        return;
    if (rules)
        now = loader->part == RULES_TERRAIN ? (struct product){.terrain = rules->terrain}
                                            : (struct product){.kinds = rules->kinds};
    bool is_latest = now.terrain == built->terrain && now.kinds == built->kinds;
    if (!is_latest && now.terrain == loader->served.terrain && now.kinds == loader->served.kinds)
        return;
    terrain_hold(now.terrain);
    kinds_hold(now.kinds);
    for (size_t i = 0; is_latest && i < built->versions.count; i++)
        VECTOR_PUSH(&now.versions, version_hold(built->versions.items[i]));
    bool is_new = now.versions.count != loader->served.versions.count;
    for (size_t i = 0; i < now.versions.count && is_whole(&now); i++)
        if (is_new || !is_whole(&loader->served) || now.versions.items[i] != loader->served.versions.items[i])
            version_adopt(now.versions.items[i]);
    product_free(&loader->served);
    loader->served = now;
}

/* A product that is like the last one gives way to it, so that the save is not opened again for nothing. */
static void take_product(struct loader *loader, struct product *product)
{
    struct product *built = &loader->built;
    bool is_new = product_hash(product) != product_hash(built);
    struct product old = *built;
    *built = is_new ? *product : (struct product){old.terrain, old.kinds, product->versions};
    *product = is_new ? old : (struct product){product->terrain, product->kinds, old.versions};
    bool supplies = loader->editor && (is_new || loader->is_opening || loader->is_missed);
    loader->is_missed = false;
    if (supplies && built->terrain)
        editor_supply_terrain(loader->editor, built->terrain);
    if (supplies && built->kinds)
        editor_supply_kinds(loader->editor, built->kinds);
    loader_edited(loader);
}

/* Under `update: manual` the adopted versions come first, and the newest only if those are gone. Otherwise the newest
 * come first, and at a start the adopted ones stand in for any that are bad. */
static bool has_second_choice(const struct load_attempt *load)
{
    if (load->is_second || !load->has_other_versions || !load->error.text[0])
        return false;
    return load->takes_adopted ? !load->error.is_transient || load->was_unavailable
                               : !load->error.is_transient && !load->must_be_whole;
}

static void set_error(struct loader *loader, const struct error *error)
{
    if (error->text[0] && strcmp(error->text, loader->error.text) != 0)
        log_error("%s", error->text);
    loader->error = *error;
}

static void conclude(struct loader *loader, struct load_attempt *load)
{
    /* What is wrong with the newest versions stays the error while older ones stand in. */
    if (!(load->is_second && load->takes_adopted))
        set_error(loader, &load->error);
    bool is_usable = load->must_be_whole ? is_whole(&load->product) : library_of(&load->product) != NULL;
    if (is_usable) {
        take_product(loader, &load->product);
    } else if (loader->editor && loader->error.text[0]) {
        loader->is_missed = true;
        editor_do_without(loader->editor, loader->part, &loader->error);
    }
    loader->is_opening &= !is_usable && !loader->error.text[0];
    loader->is_updating &= loader->is_due || load->error.is_transient;
    if (load->error.is_transient)
        timer_start(loader->provider->host->context->loop, &loader->retry, backoff_next_ns(&loader->backoff));
    else
        loader->backoff = (struct backoff){0};
}

static void load_done(struct job *job)
{
    struct load_attempt *load = CONTAINER_OF(job, struct load_attempt, job);
    struct loader *loader = load->loader;
    if (loader && has_second_choice(load)) {
        if (!load->takes_adopted)
            set_error(loader, &load->error);
        start_load(loader, true);
    } else if (loader) {
        assert(loader->load == load);
        loader->load = NULL;
        conclude(loader, load);
        review(loader);
        tell(loader);
    }
    load_free(load);
}

/* ---- Its life ---- */

static void close_files(struct loader *loader)
{
    for (size_t i = 0; i < loader->file_count; i++)
        origin_close(loader->files[i].origin, &loader->files[i].listener);
    free(loader->files);
    settings_release(loader->settings);
}

static struct watched_file *open_files(struct loader *loader, const struct config_world *config,
                                       const location_list *locations)
{
    struct watched_file *files = memory_new(locations->count, sizeof *files);
    for (size_t i = 0; i < locations->count; i++) {
        struct config_file file = config->land_route;
        size_t twins = 0;
        file.url = locations->items[i];
        for (size_t other = 0; other < i; other++)
            twins += origin_path_hash(locations->items[other]) == origin_path_hash(file.url);
        file.entry = text_format("%s\n%s %zu", config->name, loader->part == RULES_TERRAIN ? "land" : "kinds", twins);
        struct origin_options options = provider_origin_options(config, &file);
        files[i] = (struct watched_file){{.changed = origin_changed}, loader};
        files[i].origin = origin_open(loader->provider->host->context->fetcher, &options, &files[i].listener);
        free(file.entry);
    }
    return files;
}

bool loader_configure(struct loader *loader, const struct config_world *config)
{
    if (loader->editor != loader->provider->host->editor)
        return false;
    struct load_settings settings = loader->part == RULES_TERRAIN
                                        ? (struct load_settings){.land = config->land}
                                        : (struct load_settings){.kinds = config->editing.kinds};
    const location_list *locations =
        loader->part == RULES_TERRAIN ? &config->land->files : &config->editing.kinds->files;
    /* The new origins open first, so that one which both configs use stays open. */
    struct watched_file *files = open_files(loader, config, locations);
    bool is_same = settings_hash(settings) == settings_hash(loader->settings) && locations->count == loader->file_count;
    for (size_t i = 0; is_same && i < loader->file_count; i++)
        is_same = files[i].origin == loader->files[i].origin;
    close_files(loader);
    loader->settings = settings_hold(settings);
    loader->files = files;
    loader->file_count = locations->count;
    loader->is_manual = config->manual_update;
    if (!is_same) {
        cancel_load(loader);
        loader->is_due = loader->is_opening = true;
        loader->error = (struct error){0};
        timer_start(loader->provider->host->context->loop, &loader->timeout, FIRST_ANSWER_TIMEOUT_NS);
        if (loader->editor)
            editor_expect(loader->editor, loader->part);
    }
    review(loader);
    return true;
}

struct loader *loader_open(struct provider *provider, enum rules_part part, const struct config_world *config,
                           void (*changed)(struct provider *provider))
{
    struct loader *loader = NEW(struct loader);
    *loader = (struct loader){.provider = provider,
                              .editor = provider->host->editor,
                              .part = part,
                              .changed = changed,
                              .retry.fire = retry,
                              .timeout.fire = time_out};
    loader_configure(loader, config);
    return loader;
}

void loader_close(struct loader *loader)
{
    timer_stop(&loader->retry);
    timer_stop(&loader->timeout);
    cancel_load(loader);
    close_files(loader);
    product_free(&loader->built);
    product_free(&loader->served);
    free(loader);
}

void loader_update(struct loader *loader)
{
    for (size_t i = 0; loader->is_manual && i < loader->file_count; i++) {
        struct origin_status status = origin_status(loader->files[i].origin);
        if (status.version != status.adopted)
            loader->is_due = loader->is_updating = true;
    }
    review(loader);
}

struct terrain *loader_terrain(const struct loader *loader)
{
    return loader->served.terrain;
}

bool loader_is_opening(const struct loader *loader)
{
    return loader->is_opening;
}

const char *loader_error(const struct loader *loader)
{
    return loader->editor ? editor_open_error(loader->editor) : loader->error.text[0] ? loader->error.text : NULL;
}

struct provider_status loader_status(const struct loader *loader)
{
    struct provider_status status = {
        .error = loader->error.text[0] ? loader->error.text : NULL,
        .is_loading = loader->load || (loader->editor && editor_status(loader->editor).state == WC_WORLD_OPENING &&
                                       product_hash(&loader->built) != product_hash(&loader->served)),
        .version = product_hash(&loader->served),
        .is_stored = is_whole(&loader->served),
    };
    if (loader->is_opening || !(is_whole(&loader->served) || is_whole(&loader->built)))
        status.state = status.error && !loader->is_opening ? WC_WORLD_FAILED : WC_WORLD_OPENING;
    else
        status.state = WC_WORLD_READY;
    for (size_t i = 0; i < loader->file_count; i++) {
        struct origin_status origin = origin_status(loader->files[i].origin);
        status.error = status.error ? status.error : origin.error;
        if (origin.state == ORIGIN_OFFLINE && status.state == WC_WORLD_READY)
            status.state = WC_WORLD_OFFLINE;
    }
    VECTOR_EACH (version, &loader->served.versions)
        status.is_stored &= version_status(*version).whole;
    return status;
}

struct origin *loader_origin(const struct loader *loader, size_t index)
{
    return index < loader->file_count ? loader->files[index].origin : NULL;
}
