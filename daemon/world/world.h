/* world: the config's worlds and their spawn points. A world is a list of providers (providers/provider.h), an editor
 * if it has a save, and a revision. It hands its providers' sources to the stream, and knows no kind of content by
 * name.
 *
 * `struct worlds` owns the worlds, and each owns its providers, its editor and its replica. Only the loop's thread may
 * call them. */
#ifndef WORLD_WORLD_H
#define WORLD_WORLD_H

#include "editing/editor.h"
#include "providers/provider.h"
#include "providers/record.h"
#include "replication/replica.h"

struct spawn;
struct world_prefetch;

typedef VECTOR(struct origin *) origin_list;

/* A provider, and its place among the world's sources. */
struct world_part {
    struct provider *provider;
    size_t first_member, member_count;
    /* A reload added it to a world that was in play. Until it has opened, nothing is missing for its sake but
     * `vacated`: the space that the same reload took from other providers. */
    bool is_joining;
    struct box vacated;
};

struct world {
    struct provider_host host;
    const struct config_world *config;
    VECTOR(struct world_part) parts;
    VECTOR(struct spawn *) spawns; /* these two are spawn.h's */
    struct world_prefetch *keep_all;
    struct replica *replica; /* NULL without `replicate` */
    struct list watchers;
    char *block_error; /* of the block that failed last, or NULL */

    origin_list fetching; /* each origin in use, once; made when it is needed */
    bool knows_fetching;
    uint64_t sequence; /* of its save. The revision is this plus the record's offset */
    bool has_sequence; /* the save has opened */
    struct world_listener stream_listener;
    struct editor_listener editor_listener;
    struct record_listener record_listener;
};

struct world_watcher {
    /* That provider has changed. With NULL, the world is about to be closed or configured again, and the watcher must
     * leave. */
    void (*changed)(struct world_watcher *watcher, struct provider *provider);
    struct list link;
};

/* The config lasts until the world is configured again or closed. */
struct world *world_open(struct context *context, const struct config_world *config);
/* Keeps the providers that can take on the new config, and all that was built from them. */
void world_configure(struct world *world, const struct config_world *config);
void world_close(struct world *world);

/* Its providers' together: the worst state, the gravest error, and a version that changes when any of theirs does. */
struct provider_status world_status(const struct world *world);
uint64_t world_fetched_bytes(struct world *world);
/* Of the sources that are open, and of where the others are known to lie. */
struct box world_box(const struct world *world);
size_t world_source_count(const struct world *world);
/* Its first provider of that kind, or NULL. */
struct provider *world_provider_of(const struct world *world, const struct provider_kind *kind);

/* Of all its files, each once. For the caller to free. */
origin_list world_origins(const struct world *world);
/* Whether any of a provider's content may lie within that distance of a place. */
bool provider_may_reach(struct provider *provider, const double at[3], double radius_m);
/* Opens what has been left unopened within that distance of a place, or everywhere for NULL. */
void world_wake(struct world *world, const double at[3], double radius_m);

#endif
