#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"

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

/* Bookkeeping cannot be left half done, so its caller waits for memory. A shortage is usually another thread's scratch
 * space or another process's, and passes in a moment. After a minute the process is better off restarted. */
static void wait_for_memory(unsigned *waits)
{
    enum {
        WAIT_MS = 2,
        MOST_WAITS = 60000 / WAIT_MS
    };
    if (++*waits > MOST_WAITS) {
        fputs("out of memory\n", stderr);
        abort();
    }
    memory_trim_heap();
    nanosleep(&(struct timespec){.tv_nsec = WAIT_MS * NS_PER_MS}, NULL);
}

/* A size that overflows is our own mistake, and no wait would help. */
static size_t bytes_of(size_t count, size_t item_bytes)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > PTRDIFF_MAX)
        abort();
    return bytes ? bytes : 1;
}

void *memory_new(size_t count, size_t item_bytes)
{
    void *memory;
    for (unsigned waits = 0; !(memory = calloc(1, bytes_of(count, item_bytes)));)
        wait_for_memory(&waits);
    return memory;
}

void *memory_new_aligned(size_t alignment, size_t bytes)
{
    void *memory;
    for (unsigned waits = 0; !(memory = aligned_alloc(alignment, round_up(bytes, alignment)));)
        wait_for_memory(&waits);
    return memset(memory, 0, bytes);
}

void *memory_resize(void *memory, size_t count, size_t item_bytes)
{
    void *resized;
    for (unsigned waits = 0; !(resized = realloc(memory, bytes_of(count, item_bytes)));)
        wait_for_memory(&waits);
    return resized;
}

void *memory_allocate(size_t bytes)
{
    return memory_resize(NULL, 1, bytes);
}

void *memory_copy(const void *bytes, size_t length)
{
    void *copy = memory_allocate(length);
    return length ? memcpy(copy, bytes, length) : copy;
}

char *text_copy(const char *text)
{
    return memory_copy(text, strlen(text) + 1);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    assert(length >= 0);
    char *text = memory_allocate((size_t)length + 1);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}
