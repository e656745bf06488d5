#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The length of the character at `at`, or of the longest start of one where it is not valid. */
static size_t measure_character(const uint8_t *at, size_t left, bool *valid)
{
    uint8_t lead = at[0];
    *valid = lead > 0 && lead < 0x80;
    if (lead < 0xC2 || lead > 0xF4)
        return 1;
    size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    uint8_t low = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    uint8_t high = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xBF)
        if (i >= left || at[i] < low || at[i] > high)
            return i;
    *valid = true;
    return length;
}

static bool append(char *out, size_t capacity, size_t *used, const void *bytes, size_t length)
{
    if (*used + length >= capacity)
        return false;
    memcpy(out + *used, bytes, length);
    *used += length;
    return true;
}

size_t text_to_utf8(char *out, size_t capacity, const void *bytes, size_t length)
{
    const uint8_t *in = bytes;
    size_t used = 0;
    for (size_t at = 0; at < length;) {
        bool valid;
        size_t step = measure_character(in + at, length - at, &valid);
        if (!(valid ? append(out, capacity, &used, in + at, step) : append(out, capacity, &used, "\xEF\xBF\xBD", 3)))
            break;
        at += step;
    }
    out[used] = '\0';
    return used;
}

char *text_printable(char *out, size_t capacity, const char *text)
{
    const uint8_t *in = (const uint8_t *)text;
    size_t used = 0;
    for (size_t at = 0, length = strlen(text); at < length;) {
        bool valid;
        size_t step = measure_character(in + at, length - at, &valid);
        bool plain = valid && in[at] >= 0x20 && in[at] != 0x7F && !(in[at] == 0xC2 && in[at + 1] < 0xA0);
        char escape[5];
        snprintf(escape, sizeof escape, "\\x%02x", in[at]);
        if (!(plain ? append(out, capacity, &used, in + at, step) : append(out, capacity, &used, escape, 4)))
            break;
        at += plain ? step : 1;
    }
    out[used] = '\0';
    return out;
}

char *text_size(char out[TEXT_SIZE_BYTES], uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    if (bytes < KIB) {
        snprintf(out, TEXT_SIZE_BYTES, "%" PRIu64 " B", bytes);
        return out;
    }
    double value = (double)bytes / 1024;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    snprintf(out, TEXT_SIZE_BYTES, "%.1f %s", value, units[unit]);
    return out;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}
