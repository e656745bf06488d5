/* providers: the interface between a world and its content. A world is a list of providers: one for each .drft file,
 * and one each for its land, its objects and its tiles. A provider opens its content, keeps it up to date, and offers
 * the stream sources (stream/source.h) that build it. Each subfolder is the adapter for one kind of content, and
 * world/kinds.c lists them.
 *
 * A world owns its providers, and the stream owns a source from the moment that it has been listed. Only the loop's
 * thread may call a provider. Its listener is called from the loop, never from inside one of these calls. */
#ifndef PROVIDERS_PROVIDER_H
#define PROVIDERS_PROVIDER_H

#include "config/config.h"
#include "providers/context.h"

struct editor;
struct provider;
struct record;
struct world_change;

typedef VECTOR(struct member) member_list;

struct provider_listener {
    /* Its status or its sources have changed. A source that it no longer lists is the stream's to destroy. */
    void (*changed)(struct provider_listener *listener, struct provider *provider);
};

/* What a world gives each of its providers. It outlasts them. */
struct provider_host {
    struct context *context;
    struct provider_listener listener;
    struct stream_world *streamed;
    struct record *record;
    struct editor *editor; /* NULL in a world without a save */
};

struct provider_status {
    uint32_t state;    /* WC_WORLD_* */
    const char *error; /* the latest, or NULL; it lasts until the loop turns */
    uint64_t version;  /* a hash of what it serves, edits aside; the same across restarts */
    bool is_loading;   /* a version is being opened, and is making progress */
    bool is_stored;    /* all that it serves is on this machine */
    bool is_unopened;  /* it is ready in that it opens when it is woken */
};

struct provider_ops {
    /* Takes on its part of a new config, and keeps what was built from the parts that are the same. False where that
     * part needs another provider, and then nothing has changed. */
    bool (*reconfigure)(struct provider *provider, const struct config_world *config, size_t index);
    void (*close)(struct provider *provider);
    struct provider_status (*status)(const struct provider *provider);
    /* Adds its sources to the list. One that is not there yet, or has failed, is a member without a source. */
    void (*sources)(struct provider *provider, member_list *members);

    /* The rest may be NULL. */

    /* Widens `box` to what its sources' own boxes leave out. */
    void (*box)(struct provider *provider, struct box *box);
    /* The origin of one of its files, or NULL past the last. */
    struct origin *(*origin)(const struct provider *provider, size_t index);
    /* Takes on its files' newest versions, even under `update: manual`. */
    void (*update)(struct provider *provider);
    /* Someone needs what it has left unopened. */
    void (*wake)(struct provider *provider);
    /* The editor has saved a change. */
    void (*edited)(struct provider *provider, const struct world_change *change);
};

/* The start of a provider's own struct. */
struct provider {
    const struct provider_ops *ops;
    struct provider_host *host;
};

/* One kind of content. `index` tells apart the providers of one kind in one world, and the config lasts until the
 * provider is reconfigured or closed. */
struct provider_kind {
    /* How many providers of this kind that config asks for. */
    size_t (*count)(const struct config_world *config);
    /* It cannot fail: what goes wrong shows in its status. */
    struct provider *(*open)(struct provider_host *host, const struct config_world *config, size_t index);
    const struct provider_ops *ops;
    bool is_ground; /* it is what players stand on, and not only what they have added to that */
};

/* How to fetch one of a world's files. */
static inline struct origin_options provider_origin_options(const struct config_world *world,
                                                            const struct config_file *file)
{
    return (struct origin_options){
        .location = file->url,
        .headers = (const char *const *)file->headers.items,
        .header_count = file->headers.count,
        .ca_file = file->ca_file,
        .proxy = file->proxy,
        .check_interval_ms = world->check_interval_ms,
        .world = world->name,
        .entry = file->entry,
        .has_own_proxy = file->has_own_proxy,
        .is_manual = world->manual_update,
        .must_store = world->must_store,
    };
}

static inline void provider_changed(struct provider *provider)
{
    provider->host->listener.changed(&provider->host->listener, provider);
}

#endif
