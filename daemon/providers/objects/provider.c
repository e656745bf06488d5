#include "providers/objects/provider.h"

#include "providers/loader.h"
#include "providers/objects/source.h"

struct objects_provider {
    struct provider provider;
    struct loader *loader;         /* of the kinds */
    struct objects_source *source; /* NULL until the save has opened */
};

static struct objects_provider *objects_of(const struct provider *provider)
{
    return CONTAINER_OF(provider, struct objects_provider, provider);
}

static bool reconfigure(struct provider *provider, const struct config_world *config, UNUSED size_t index)
{
    return loader_configure(objects_of(provider)->loader, config);
}

static void close_objects(struct provider *provider)
{
    loader_close(objects_of(provider)->loader);
    free(objects_of(provider));
}

static struct provider_status status(const struct provider *provider)
{
    return loader_status(objects_of(provider)->loader);
}

static void sources(struct provider *provider, member_list *members)
{
    struct objects_provider *objects = objects_of(provider);
    VECTOR_PUSH(members, objects->source ? (struct member){.source = &objects->source->generated.source}
                                         : (struct member){.error = loader_error(objects->loader)});
}

static struct origin *origin(const struct provider *provider, size_t index)
{
    return loader_origin(objects_of(provider)->loader, index);
}

static void update(struct provider *provider)
{
    loader_update(objects_of(provider)->loader);
}

static void edited(struct provider *provider, const struct world_change *change)
{
    struct objects_provider *objects = objects_of(provider);
    struct kinds *kinds = editor_rules(provider->host->editor)->kinds;
    loader_edited(objects->loader);
    if (!objects->source || !generated_source_serves(&objects->source->generated, objects_identity(kinds)))
        objects->source = objects_source_new(provider->host->editor, kinds);
    objects_source_follow(objects->source, change);
}

static const struct provider_ops ops = {.reconfigure = reconfigure,
                                        .close = close_objects,
                                        .status = status,
                                        .sources = sources,
                                        .origin = origin,
                                        .update = update,
                                        .edited = edited};

static struct provider *open_objects(struct provider_host *host, const struct config_world *config, UNUSED size_t index)
{
    struct objects_provider *objects = NEW(struct objects_provider);
    objects->provider = (struct provider){&ops, host};
    objects->loader = loader_open(&objects->provider, RULES_KINDS, config, NULL);
    return &objects->provider;
}

static size_t count(const struct config_world *config)
{
    return config->editing.has_save;
}

const struct provider_kind objects_provider_kind = {count, open_objects, &ops};
