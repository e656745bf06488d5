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
#include "providers/provider.h"

extern const struct provider_kind land_provider_kind;

/* The caller fills in `done`, and keeps it until that has run. */
struct land_asking {
    /* It may free the asking. The answer's bytes are freed after it. */
    void (*done)(struct land_asking *asking, wc_result result, const struct answer *answer, const struct error *error);
};

/* `request` is as for land_answer(), and is copied. A question waits while the land opens. */
void land_provider_ask(struct provider *provider, const void *request, size_t length, struct land_asking *asking);

#endif
