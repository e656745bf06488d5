#include "settings/encoding.h"

#include <iconv.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* By the YAML specification's rule: the first character is a byte-order mark, or else ASCII. */
static const char *wide_encoding(const uint8_t *bytes, size_t length)
{
    if (length < 2)
        return NULL;
    bool big = bytes[0] == 0 || (bytes[0] == 0xFE && bytes[1] == 0xFF);
    bool little = bytes[1] == 0 || (bytes[0] == 0xFF && bytes[1] == 0xFE);
    if (big && little)
        return "UTF-32BE";
    if (little && length >= 4 && bytes[2] == 0 && bytes[3] == 0)
        return "UTF-32LE";
    return big ? "UTF-16BE" : little ? "UTF-16LE" : NULL;
}

static bool convert(const char *encoding, const void *bytes, size_t length, char *out, size_t room, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL(error, "this system cannot read %s; save the file as UTF-8", encoding);
    char *in = (char *)bytes, *start = out;
    bool whole = iconv(converter, &in, &length, &out, &room) != (size_t)-1;
    iconv_close(converter);
    if (!whole || strlen(start) != (size_t)(out - start))
        return FAIL(error, "this is not text, or is damaged %s; save the file as UTF-8", encoding);
    return true;
}

/* libyaml refuses a tab at the start of any line outside brackets, even where indentation means nothing. */
static void blank_idle_tabs(char *text)
{
    for (char *line = text; *line; line += strspn(line, "\r\n")) {
        size_t indent = strspn(line, " \t");
        if (strchr("#{\r\n", line[indent]))
            memset(line, ' ', indent);
        line += strcspn(line, "\r\n");
    }
}

/* The value of a \uXXXX at `text`, or 0. */
static unsigned long escape_value(const char *text)
{
    char digits[5] = "";
    if (strncmp(text, "\\u", 2) != 0 || strspn(text + 2, "0123456789abcdefABCDEF") < 4)
        return 0;
    memcpy(digits, text + 2, 4);
    return strtoul(digits, NULL, 16);
}

/* JSON spells a character past U+FFFF as two escapes, and YAML as one. */
static void join_surrogates(char *text)
{
    char *out = text;
    for (const char *in = text; *in;) {
        unsigned long high = escape_value(in);
        unsigned long low = high >> 10 == 0x36 ? escape_value(in + 6) : 0;
        if (low >> 10 == 0x37) {
            out += snprintf(out, 12, "\\U%08lX", 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF)));
            in += 12;
            continue;
        }
        if (in[0] == '\\' && in[1] == '\\')
            *out++ = *in++;
        *out++ = *in++;
    }
    *out = '\0';
}

char *encoding_to_yaml(const void *bytes, size_t length, bool *lossy, struct error *error)
{
    size_t room = 3 * length;
    char *text = memory_new(room + 1, 1);
    const char *encoding = wide_encoding(bytes, length);
    if (encoding && !convert(encoding, bytes, length, text, room, error)) {
        free(text);
        return NULL;
    }
    *lossy = !encoding && (text_to_utf8(text, room + 1, bytes, length) != length || memcmp(text, bytes, length) != 0);

    const char *start = text;
    while (strncmp(start, BYTE_ORDER_MARK, 3) == 0)
        start += 3;
    memmove(text, start, strlen(start) + 1);
    blank_idle_tabs(text);
    if (text[strspn(text, " \r\n")] == '{')
        join_surrogates(text);
    return text;
}
