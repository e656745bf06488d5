#include "world/kinds.h"

#include "providers/file/provider.h"
#include "providers/land/provider.h"
#include "providers/objects/provider.h"
#include "providers/tiles/provider.h"

const struct provider_kind *const provider_kinds[] = {&file_provider_kind, &land_provider_kind, &objects_provider_kind,
                                                      &tiles_provider_kind, NULL};
