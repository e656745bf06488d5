#include "base/vector.h"

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes)
{
    if (items && needed <= *capacity)
        return items;
    *capacity = max_u64(needed, *capacity + *capacity / 2 + 1);
    return memory_resize(items, *capacity, item_bytes);
}
