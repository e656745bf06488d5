/* The provider of a world's 3D tiles. Its world owns it, and calls it on the loop's thread: see providers/provider.h.
 */
#ifndef PROVIDERS_TILES_PROVIDER_H
#define PROVIDERS_TILES_PROVIDER_H

#include "providers/provider.h"

extern const struct provider_kind tiles_provider_kind;

#endif
