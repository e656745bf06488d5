/* The provider of a world's terrain and scatter. It also answers clients' questions about land. Only the loop's thread
 * may call it, and callbacks come from the loop, never from inside one of these calls. */
#ifndef PROVIDERS_LAND_PROVIDER_H
#define PROVIDERS_LAND_PROVIDER_H

#include "land/answer.h"
#include "providers/provider.h"

extern const struct provider_kind land_provider_kind;

/* The caller fills in `done`, and keeps it until that has run. */
struct land_asking {
    /* It may free the asking. The answer's bytes are freed after it. */
    void (*done)(struct land_asking *asking, wc_result result, const struct land_answer *answer,
                 const struct error *error);
};

/* `request` is as for land_answer(), and is copied. A question waits while the land opens, and is answered even if the
 * provider is closed meanwhile. */
void land_provider_ask(struct provider *provider, const void *request, size_t length, struct land_asking *asking);

#endif
