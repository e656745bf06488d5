/* Keeps a world's terrain, or its kinds of object, loaded. Both are made from settings and from files that are read
 * whole. The loader watches the files, builds on a worker, builds again when a file or the settings change, and retries
 * after transient errors. In a world with a save, what it has built goes into service only once the editor accepts it.
 *
 * What is in service stays until its successor is whole. But with nothing whole in service, one dead, silent or damaged
 * file must not take the ground away, so what can be built without it is served meanwhile: see land/library.h.
 *
 * Only the loop's thread may call it. It calls provider_changed() for its provider, which owns it. */
#ifndef PROVIDERS_LOADER_H
#define PROVIDERS_LOADER_H

#include "editing/editor.h"
#include "providers/provider.h"

struct loader;

/* `changed` is called before the provider's listener is, and may be NULL. */
struct loader *loader_open(struct provider *provider, enum rules_part part, const struct config_world *config,
                           void (*changed)(struct provider *provider));
/* False where the world has another editor now, and then nothing has changed. */
bool loader_configure(struct loader *loader, const struct config_world *config);
void loader_close(struct loader *loader);

/* Call it when the editor has told of a change. */
void loader_edited(struct loader *loader);

/* The terrain in service, or NULL. It lasts until the loop turns. */
struct terrain *loader_terrain(const struct loader *loader);
/* Whether the latest settings have yet to give a result or an error. */
bool loader_is_opening(const struct loader *loader);
/* Why nothing is in service, or NULL while something is on its way. */
const char *loader_error(const struct loader *loader);

/* As in struct provider_ops. */
struct provider_status loader_status(const struct loader *loader);
struct origin *loader_origin(const struct loader *loader, size_t index);
void loader_update(struct loader *loader);

#endif
