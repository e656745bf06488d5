/* Keeps a world's land open: fetches the files that its settings name, makes its sources, makes them again when a file
 * or the settings change, and answers clients' questions. Only the loop's thread may call it. Callbacks come from the
 * loop, never from inside one of these calls. */
#ifndef PROVIDERS_LAND_PROVIDER_H
#define PROVIDERS_LAND_PROVIDER_H

#include "base/pool.h"
#include "config/config.h"
#include "editing/editor.h"
#include "fetch/fetch.h"
#include "land/answer.h"

struct land_keeper;

struct land_listener {
    /* The status has changed. New sources are the listener's to hand to the stream, which destroys them. */
    void (*changed)(struct land_listener *listener);
};

struct land_status {
    struct source *const *sources; /* none while it opens, or after it has failed to */
    size_t source_count;
    uint32_t state;    /* WC_WORLD_*. It is opening again until new settings are in service */
    const char *error; /* the latest fault, or NULL */
    uint64_t version;  /* a hash of its sources */
    bool is_loading;
    bool is_stored; /* every byte of its files is on this machine */
};

/* `config` has land, and is copied. With an editor, which outlasts the keeper, no realm is served until the save has
 * agreed to it, and there is a source of objects too. */
struct land_keeper *land_keeper_open(struct context *context, const struct config_world *config, struct editor *editor,
                                     struct land_listener *listener);
/* Sources that the new settings leave as they were stay in place. */
void land_keeper_configure(struct land_keeper *keeper, const struct config_world *config);
/* Takes NULL. Questions that are under way are still answered. */
void land_keeper_close(struct land_keeper *keeper);

/* It lasts until the loop turns. */
struct land_status land_keeper_status(const struct land_keeper *keeper);

/* The origin of one of its files, or NULL past the last. */
struct origin *land_keeper_origin(const struct land_keeper *keeper, size_t index);
/* Takes on its files' newest versions, even under `update: manual`. */
void land_keeper_update(struct land_keeper *keeper);

/* The caller fills in `done`, and keeps it until that has run. */
struct land_asking {
    /* It may free the asking. The answer's bytes are freed after it. */
    void (*done)(struct land_asking *asking, wc_result result, const struct answer *answer, const struct error *error);
};

/* `request` is as for land_answer(), and is copied. A question waits while the land opens. */
void land_keeper_ask(struct land_keeper *keeper, const void *request, size_t length, struct land_asking *asking);

#endif
