/* Results, errors, deadlines, and structs whose size differs between the caller and us. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "basics.h"

const char *wc_version(void)
{
    return PACKAGE_VERSION;
}

const char *wc_result_text(wc_result result)
{
    static const char *const texts[] = {
        [WC_OK] = "done",
        [WC_ERROR_INVALID] = "invalid argument",
        [WC_ERROR_TIMED_OUT] = "timed out",
        [WC_ERROR_NO_DAEMON] = "no daemon",
        [WC_ERROR_DENIED] = "permission denied",
        [WC_ERROR_VERSION] = "library and daemon are incompatible",
        [WC_ERROR_NOT_FOUND] = "not found",
        [WC_ERROR_LIMIT] = "limit reached",
        [WC_ERROR_TOO_LARGE] = "too large for the memory budget",
        [WC_ERROR_FAILED] = "failed",
        [WC_ERROR_SYSTEM] = "out of system resources",
        [WC_ERROR_GAP] = "changes are missing",
        [WC_ERROR_DIVERGED] = "of another world or history",
    };
    return result >= 0 && (size_t)result < sizeof texts / sizeof *texts ? texts[result] : "unknown result";
}

const void *wc_list_at(const wc_list *list, uint32_t index)
{
    return list && index < list->count ? (const char *)list->items + (size_t)index * list->stride : NULL;
}

/* Drops the last character if cutting the text short left only a part of it. */
static void end_between_characters(char *text)
{
    size_t end = strlen(text);
    size_t start = end;
    while (start > 0 && ((unsigned char)text[start - 1] & 0xC0) == 0x80)
        start--;
    unsigned char lead = start > 0 ? (unsigned char)text[start - 1] : 0;
    size_t following = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : lead >= 0xC0 ? 1 : 0;
    if (end - start < following)
        text[start - 1] = '\0';
}

wc_result fail(wc_error *error, wc_result result, const char *format, ...)
{
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
        end_between_characters(error->message);
    }
    return result;
}

wc_result fail_errno(wc_error *error, wc_result result, const char *what, int number)
{
    char buffer[128];
    return fail(error, result, "%s: %s", what, strerror_r(number, buffer, sizeof buffer));
}

void copy_out(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    if (!theirs)
        return;
    memset(theirs, 0, their_size);
    memcpy(theirs, ours, their_size < our_size ? their_size : our_size);
}

void copy_defaults(void *theirs, size_t their_size, const void *ours, size_t our_size)
{
    copy_out(theirs, their_size, ours, our_size);
    uint32_t size = (uint32_t)their_size;
    if (theirs && their_size >= sizeof size)
        memcpy(theirs, &size, sizeof size);
}

wc_result copy_options(void *ours, size_t our_size, const void *theirs, wc_error *error)
{
    if (!theirs)
        return WC_OK;
    uint32_t size;
    memcpy(&size, theirs, sizeof size);
    if (size <= sizeof size || size > 4096)
        return fail(error, WC_ERROR_INVALID, "the options' size is %u: start them from their defaults function", size);
    memcpy((char *)ours + sizeof size, (const char *)theirs + sizeof size,
           (size < our_size ? size : our_size) - sizeof size);
    return WC_OK;
}

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

uint64_t deadline_after(int32_t timeout_ms)
{
    return timeout_ms < 0 ? UINT64_MAX : now_ms() + (uint64_t)timeout_ms;
}

int32_t deadline_left_ms(uint64_t deadline_ms)
{
    if (deadline_ms == UINT64_MAX)
        return -1;
    uint64_t now = now_ms();
    return deadline_ms > now ? (int32_t)(deadline_ms - now) : 0;
}
