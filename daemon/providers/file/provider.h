/* One file of a world, through all its versions: it opens each new one, and serves the newest that is sound. */
#ifndef PROVIDERS_FILE_PROVIDER_H
#define PROVIDERS_FILE_PROVIDER_H

#include "config/config.h"
#include "providers/context.h"
#include "providers/file/opener.h"

struct world_file;

struct file_listener {
    /* `serving`, its cells, `failure` or `trouble` have changed. A file that was served before must be in the stream's
     * hands, and nothing else may point to it afterwards. */
    void (*changed)(struct file_listener *listener, struct world_file *file);
};

struct world_file {
    struct context *context;
    struct file_listener *listener;
    const struct config_world *world_config; /* the owner moves these two to a new config that is the same */
    const struct config_file *config;

    struct origin *origin;
    struct origin_listener origin_listener;
    struct drft_file *serving; /* the stream's, or NULL */
    const char *failure;       /* why nothing is served; NULL while it opens */
    char *trouble;             /* with the origin or the newest version, whether or not one is served; or NULL */

    struct drft_file *next; /* being opened */
    struct drft_opener *opener;
    struct opener_listener opener_listener;
    uint64_t refused_identity, allowed_identity;
    char *refusal, *stall;
};

struct world_file *world_file_open(struct context *context, const struct config_world *world,
                                   const struct config_file *config, struct file_listener *listener);
void world_file_close(struct world_file *file);
/* Whether it would be opened in just the same way under that config. */
bool world_file_matches(const struct world_file *file, const struct config_world *world,
                        const struct config_file *config);

/* Under `update: manual`: there is a newer version, and taking it on. */
bool world_file_update_waits(const struct world_file *file);
void world_file_update(struct world_file *file);

/* WC_WORLD_* */
uint32_t world_file_state(const struct world_file *file);

#endif
