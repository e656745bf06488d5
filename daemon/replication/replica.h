/* replication: keeps a world's save the same on many daemons, through a NATS JetStream stream. docs/multiplayer.md
 * describes it for users.
 *
 * A replica takes its editor's batches before they are decided, and stores them in the stream. It hands the editor all
 * that the stream has, its own batches among them, in the stream's order. The save is a pure function of that, so every
 * daemon comes to the same result. messages.h has the rules of the log, and join.h how a save gets into step.
 *
 * A world owns its replica. Only the loop's thread may call it, and it never waits: all that does runs on the pool. */
#ifndef REPLICATION_REPLICA_H
#define REPLICATION_REPLICA_H

#include <jansson.h>

#include "editing/editor.h"

struct replica;

#ifdef HAVE_NATS

/* Opens, changes or closes a world's replica to suit its config, and returns the one that it now has. Call it just
 * after the editor has been given that config, or with NULL before the editor is closed. `pool` is the editor's, and
 * `listener` tells where this daemon's players are. Nothing of `config` is kept. */
struct replica *replica_configure(struct replica *replica, struct loop *loop, struct pool *pool, struct editor *editor,
                                  struct editor_listener *listener, const struct config_world *config);
/* These two take NULL, and hold no secret. The first is NULL while all is well, and lasts until the loop turns. */
const char *replica_error(const struct replica *replica);
/* For `status`: a new reference. */
json_t *replica_json(const struct replica *replica);

#else /* the config then has no `replicate` */

static inline struct replica *replica_configure(struct replica *replica, UNUSED struct loop *loop,
                                                UNUSED struct pool *pool, UNUSED struct editor *editor,
                                                UNUSED struct editor_listener *listener,
                                                UNUSED const struct config_world *config)
{
    return replica;
}

static inline const char *replica_error(UNUSED const struct replica *replica)
{
    return NULL;
}

static inline json_t *replica_json(UNUSED const struct replica *replica)
{
    return json_null();
}

#endif

#endif
