/* Heap memory for our own bookkeeping, freed with free(). When the heap is exhausted these wait until it is not, so
 * a large size that came from a file or a peer goes through plain malloc() and becomes a transient error. Any thread.
 */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdlib.h>

#include "base/base.h"

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Suits the heap to workers that make and free a few megabytes for each task. Before any thread starts. */
void memory_tune_heap(void);
/* Gives the system what the heap holds unused. */
void memory_trim_heap(void);

/* Zeroed. A count of 0 is allowed. */
NEVER_NULL void *memory_new(size_t count, size_t item_bytes);
NEVER_NULL void *memory_new_aligned(size_t alignment, size_t bytes);
/* Not zeroed. It can stand in for malloc() in a library. */
NEVER_NULL void *memory_allocate(size_t bytes);
NEVER_NULL void *memory_resize(void *memory, size_t count, size_t item_bytes);
NEVER_NULL void *memory_copy(const void *bytes, size_t length);
NEVER_NULL char *text_copy(const char *text);
NEVER_NULL char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);

#define NEW(type) ((type *)memory_new(1, sizeof(type)))

#endif
