/* A world of the config: its files, its land, its spawn points, and what is being brought to disk for it. */
#ifndef WORLD_WORLD_H
#define WORLD_WORLD_H

#include "providers/file/prefetch.h"
#include "providers/file/provider.h"
#include "providers/land/provider.h"

struct spawn;

struct world {
    struct context *context;
    const struct config_world *config;
    struct stream_world *streamed;
    struct world_listener world_listener;
    struct file_listener file_listener;
    VECTOR(struct world_file *) files;
    struct land_keeper *land; /* NULL with neither terrain nor a save */
    struct editor *editor;    /* NULL without a save */
    struct land_listener land_listener;
    VECTOR(struct spawn *) spawns;
    struct stocking *keeping; /* for `keep: all` */
    struct list stockings;
    struct list watchers;
    char *fault; /* of the cell that failed last */
};

/* Told of every change to a world's files. */
struct world_watcher {
    /* With `is_closing`, the world or some of its files are about to go, and the watcher must leave. */
    void (*changed)(struct world_watcher *watcher, bool is_closing);
    struct list link;
};

/* `whole` is the config that `config` is a part of. Both last until the world is configured again or closed. */
struct world *world_open(struct context *context, const struct config *whole, const struct config_world *config);
/* Keeps the files that are the same, and all that was built from them. */
void world_configure(struct world *world, const struct config *whole, const struct config_world *config);
void world_close(struct world *world);

/* WC_WORLD_* */
uint32_t world_state(const struct world *world);
/* The latest trouble, or NULL. */
const char *world_error(const struct world *world);
uint64_t world_fetched_bytes(const struct world *world);
/* Of the sources that are open. */
struct box world_box(const struct world *world);
size_t world_source_count(const struct world *world);
/* Ready, with no sources, where it has no terrain. */
struct land_status world_land_status(const struct world *world);
/* Of its files, and then of its land's. NULL past the last. */
struct origin *world_origin(const struct world *world, size_t index);
/* Every byte of every file is on this machine. */
bool world_is_offline_ready(const struct world *world);

#endif
