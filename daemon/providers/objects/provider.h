/* The provider of a world's placed objects. Its world owns it, and calls it on the loop's thread: see
 * providers/provider.h. */
#ifndef PROVIDERS_OBJECTS_PROVIDER_H
#define PROVIDERS_OBJECTS_PROVIDER_H

#include "providers/provider.h"

extern const struct provider_kind objects_provider_kind;

#endif
