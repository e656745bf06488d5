#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void memory_tune_heap(void)
{
#ifdef __GLIBC__
    /* Workers allocate what the loop frees, so a heap each would only hold on to more. */
    mallopt(M_ARENA_MAX, 2);
    /* Otherwise each task gives its scratch memory back, and the next spends a third of its time on page faults. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 16 << 20);
    /* Growing the heap has to wait for every worker that is populating the arena. */
    mallopt(M_TOP_PAD, 2 << 20);
#endif
}

void memory_trim_heap(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

static void *or_die(void *memory)
{
    if (!memory) {
        fputs("out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *memory_new(size_t count, size_t item_bytes)
{
    return or_die(calloc(count ? count : 1, item_bytes));
}

void *memory_new_aligned(size_t alignment, size_t bytes)
{
    return memset(or_die(aligned_alloc(alignment, round_up(bytes, alignment))), 0, bytes);
}

void *memory_resize(void *memory, size_t count, size_t item_bytes)
{
    return or_die(reallocarray(memory, count ? count : 1, item_bytes));
}

void *memory_copy(const void *bytes, size_t length)
{
    void *copy = or_die(malloc(length ? length : 1));
    return length ? memcpy(copy, bytes, length) : copy;
}

char *text_copy(const char *text)
{
    return or_die(strdup(text));
}

char *text_format(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_die(length < 0 ? NULL : text);
}
