#include "world/kinds.h"

#include "providers/file/provider.h"
#include "providers/land/provider.h"

const struct provider_kind *const provider_kinds[] = {&file_provider_kind, &land_provider_kind, NULL};
