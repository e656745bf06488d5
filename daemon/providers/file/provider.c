#include "providers/file/provider.h"

#include "base/log.h"
#include "base/text.h"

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

static void announce(struct world_file *file)
{
    struct origin_status status = origin_status(file->origin);
    const char *trouble = status.error ? status.error : file->refusal ? file->refusal : file->stall;
    if (trouble && !text_equal(trouble, file->trouble))
        log_warning("world %s: %s", file->world_config->name, trouble);
    set_text(&file->trouble, trouble);
    bool has_failed = status.state == ORIGIN_FAILED || (file->refusal && !file->opener);
    file->failure = !file->serving && has_failed ? file->trouble : NULL;
    file->listener->changed(file->listener, file);
}

static void stop_opening(struct world_file *file)
{
    drft_opener_free(file->opener);
    if (file->next && file->next == file->serving)
        file->serving = NULL;
    else if (file->next)
        file->next->source.ops->destroy(&file->next->source);
    file->opener = NULL;
    file->next = NULL;
    set_text(&file->stall, NULL);
}

static void opener_told(struct opener_listener *listener, enum opening opening, const struct error *error)
{
    struct world_file *file = CONTAINER_OF(listener, struct world_file, opener_listener);
    struct drft_file *next = file->next;
    if (opening == OPENING_PARTLY && file->serving && file->serving != next)
        return;
    if (opening == OPENING_PARTLY) {
        file->serving = next;
    } else if (opening == OPENING_STALLED) {
        set_text(&file->stall, error->text);
    } else if (opening == OPENING_FAILED) {
        file->refused_identity = version_identity(next->reader.version);
        set_text(&file->refusal, error->text);
        stop_opening(file);
    } else {
        log_info("world %s: %s %s", file->world_config->name,
                 file->serving && file->serving != next ? "serving a new version of" : "opened", next->name);
        file->next = NULL;
        stop_opening(file);
        file->serving = next;
        version_adopt(next->reader.version);
    }
    announce(file);
}

bool world_file_update_waits(const struct world_file *file)
{
    const struct version *newest = origin_status(file->origin).version;
    return newest && !is_of(file->serving, newest) && !is_of(file->next, newest) &&
           !(file->refusal && version_identity(newest) == file->refused_identity);
}

static void follow_origin(struct world_file *file)
{
    struct origin_status status = origin_status(file->origin);
    bool may_swap = !file->world_config->manual_update || !file->serving || file->serving == file->next ||
                    (status.version && version_identity(status.version) == file->allowed_identity);
    if (is_of(file->serving, status.version) && file->serving != file->next) {
        stop_opening(file);
        set_text(&file->refusal, NULL);
    } else if (may_swap && world_file_update_waits(file)) {
        stop_opening(file);
        set_text(&file->refusal, NULL);
        struct drft_placing placing = {.name = status.name, .visible_collision = file->world_config->visible_collision};
        memcpy(placing.origin, file->config->at, sizeof placing.origin);
        file->next = drft_file_new(&file->context->inputs, status.version, &placing);
        file->opener = drft_opener_new(file->context->loop, file->next, &file->opener_listener);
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
    follow_origin(CONTAINER_OF(listener, struct world_file, origin_listener));
}

void world_file_update(struct world_file *file)
{
    const struct version *newest = origin_status(file->origin).version;
    file->allowed_identity = newest ? version_identity(newest) : 0;
    /* A version that was refused for a passing cause deserves another try. */
    file->refused_identity = 0;
    follow_origin(file);
}

struct world_file *world_file_open(struct context *context, const struct config_world *world,
                                   const struct config_file *config, struct file_listener *listener)
{
    struct world_file *file = NEW(struct world_file);
    *file = (struct world_file){
        .context = context,
        .listener = listener,
        .world_config = world,
        .config = config,
        .origin_listener.changed = origin_changed,
        .opener_listener.tell = opener_told,
    };
    struct origin_options options = {
        .location = config->url,
        .headers = (const char *const *)config->headers.items,
        .header_count = config->headers.count,
        .ca_file = config->ca_file,
        .proxy = config->proxy,
        .check_interval_ms = world->check_interval_ms,
    };
    file->origin = origin_open(context->fetcher, &options, &file->origin_listener);
    return file;
}

void world_file_close(struct world_file *file)
{
    stop_opening(file);
    origin_close(file->origin, &file->origin_listener);
    free(file->trouble);
    free(file->refusal);
    free(file);
}

bool world_file_matches(const struct world_file *file, const struct config_world *world,
                        const struct config_file *config)
{
    const struct config_file *old = file->config;
    bool same = text_equal(old->url, config->url) && text_equal(old->ca_file, config->ca_file) &&
                text_equal(old->proxy, config->proxy) && old->headers.count == config->headers.count &&
                file->world_config->check_interval_ms == world->check_interval_ms &&
                file->world_config->visible_collision == world->visible_collision;
    for (size_t i = 0; same && i < old->headers.count; i++)
        same = text_equal(old->headers.items[i], config->headers.items[i]);
    for (int k = 0; k < 3; k++)
        same &= old->at[k] == config->at[k];
    return same;
}

uint32_t world_file_state(const struct world_file *file)
{
    if (file->failure)
        return WC_WORLD_FAILED;
    if (!file->serving || file->serving->source.is_partial)
        return WC_WORLD_OPENING;
    return origin_status(file->origin).state == ORIGIN_READY ? WC_WORLD_READY : WC_WORLD_OFFLINE;
}
