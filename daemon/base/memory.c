#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
