/* The kinds of content that a world can have. This is the one place that names them all. The list is constant, so any
 * thread may read it. */
#ifndef WORLD_KINDS_H
#define WORLD_KINDS_H

#include "providers/provider.h"

/* In the order in which frames number their sources. It ends with NULL. */
extern const struct provider_kind *const provider_kinds[];

#endif
