#include "providers/tiles/provider.h"

#include "providers/tiles/source.h"

struct tiles_provider {
    struct provider provider;
    struct editor *editor;
    struct tiles_source *source; /* NULL until the save has opened */
};

static struct tiles_provider *tiles_of(const struct provider *provider)
{
    return CONTAINER_OF(provider, struct tiles_provider, provider);
}

/* A new style comes by way of the editor, once the save has agreed to it. */
static bool reconfigure(struct provider *provider, UNUSED const struct config_world *config, UNUSED size_t index)
{
    return tiles_of(provider)->editor == provider->host->editor;
}

static void close_tiles(struct provider *provider)
{
    free(tiles_of(provider));
}

/* All that can go wrong is the editor's to report. */
static struct provider_status status(const struct provider *provider)
{
    const struct tiles_source *source = tiles_of(provider)->source;
    return (struct provider_status){
        .state = WC_WORLD_READY, .version = source ? source->generated.source.identity : 0, .is_stored = true};
}

static void sources(struct provider *provider, member_list *members)
{
    struct tiles_provider *tiles = tiles_of(provider);
    VECTOR_PUSH(members, tiles->source ? (struct member){.source = &tiles->source->generated.source}
                                       : (struct member){.error = editor_open_error(tiles->editor)});
}

static void edited(struct provider *provider, UNUSED const struct world_change *change)
{
    struct tiles_provider *tiles = tiles_of(provider);
    struct tile_style *style = editor_rules(tiles->editor)->tile_style;
    if (!tiles->source || !generated_source_serves(&tiles->source->generated, tiles_identity(style)))
        tiles->source = tiles_source_new(tiles->editor, style);
    tiles_source_follow(tiles->source);
}

static const struct provider_ops ops = {
    .reconfigure = reconfigure, .close = close_tiles, .status = status, .sources = sources, .edited = edited};

static struct provider *open_tiles(struct provider_host *host, UNUSED const struct config_world *config,
                                   UNUSED size_t index)
{
    struct tiles_provider *tiles = NEW(struct tiles_provider);
    *tiles = (struct tiles_provider){.provider = {&ops, host}, .editor = host->editor};
    return &tiles->provider;
}

static size_t count(const struct config_world *config)
{
    return config->editing.has_save;
}

const struct provider_kind tiles_provider_kind = {count, open_tiles, &ops};
