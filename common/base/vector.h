/* A growing array of any type. All zeroes is an empty one. Growing moves the items, and waits for memory as
 * memory_new() does. The macros evaluate `vector` more than once. One thread at a time. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include <string.h>

#include "base/memory.h"

#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

NEVER_NULL void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes);

/* Makes room for `needed` items in all. */
#define VECTOR_RESERVE(vector, needed) \
    ((vector)->items =                 \
         vector_grow((vector)->items, &(vector)->capacity, (needed), sizeof(__typeof__(*(vector)->items))))

#define VECTOR_PUSH(vector, ...)                          \
    do {                                                  \
        if ((vector)->count == (vector)->capacity)        \
            VECTOR_RESERVE(vector, (vector)->count + 1);  \
        (vector)->items[(vector)->count] = (__VA_ARGS__); \
        (vector)->count++;                                \
    } while (0)

/* Removes one item and keeps the order of the rest. */
#define VECTOR_REMOVE(vector, index)                                                      \
    ((vector)->count--, memmove((vector)->items + (index), (vector)->items + (index) + 1, \
                                ((vector)->count - (index)) * sizeof(__typeof__(*(vector)->items))))

#define VECTOR_SORT(vector, compare)                                                                              \
    ((vector)->count > 1 ? qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), compare) \
                         : (void)0)

#define VECTOR_FREE(vector) (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

/* `item` points to each in turn. The vector must not grow meanwhile. */
#define VECTOR_EACH(item, vector)                                                                                  \
    for (__typeof__((vector)->items + 0) item = (vector)->items; item && item < (vector)->items + (vector)->count; \
         item++)

#endif
