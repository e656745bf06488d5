#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static void compose(struct error *error, const char *tail, const char *format, va_list arguments) PRINTF_LIKE(3, 0);

static void compose(struct error *error, const char *tail, const char *format, va_list arguments)
{
    char whole[2 * sizeof error->text + 8];
    vsnprintf(whole, sizeof error->text + 4, format, arguments);
    size_t length = strlen(whole);
    if (tail)
        snprintf(whole + length, sizeof whole - length, ": %s", tail);
    text_to_utf8(error->text, sizeof error->text, whole, strlen(whole));
}

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, NULL, format, arguments);
    va_end(arguments);
    error->is_transient = false;
}

void error_set_transient(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, NULL, format, arguments);
    va_end(arguments);
    error->is_transient = true;
}

void error_set_errno(struct error *error, const char *format, ...)
{
    char buffer[128];
    const char *meaning = strerror_r(errno, buffer, sizeof buffer);
    va_list arguments;
    va_start(arguments, format);
    compose(error, meaning, format, arguments);
    va_end(arguments);
    error->is_transient = true;
}

void error_prefix(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    compose(error, error->text, format, arguments);
    va_end(arguments);
}
