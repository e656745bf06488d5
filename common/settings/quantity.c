#include "settings/quantity.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_QUANTITY = 80
};

/* Copies `text` without what only spaces it out: blanks before and after units, and underscores between digits. */
static bool compact(char out[LONGEST_QUANTITY + 1], const char *text)
{
    static const char *const blanks[] = {" ", "\t", "\n", "\u00A0", "\u2009", "\u202F"};
    size_t length = 0;
    bool gap = false;
    while (*text && length < LONGEST_QUANTITY) {
        size_t blank_bytes = 0;
        for (size_t i = 0; i < COUNT_OF(blanks); i++)
            if (strncmp(text, blanks[i], strlen(blanks[i])) == 0)
                blank_bytes = strlen(blanks[i]);
        bool after_digit = length > 0 && isdigit((unsigned char)out[length - 1]);
        if (blank_bytes > 0) {
            gap = true;
            text += blank_bytes;
        } else if (*text == '_' && after_digit && isdigit((unsigned char)text[1])) {
            text++;
        } else if (gap && length > 0 && !isalpha((unsigned char)*text) && !isalpha((unsigned char)out[length - 1])) {
            return false; /* "1 2" is not 12 */
        } else {
            gap = false;
            out[length++] = *text++;
        }
    }
    out[length] = '\0';
    return !*text;
}

/* Reads the number at `*at`, and steps past it. */
static bool take_number(const char **at, long double *number)
{
    char *end;
    *number = strtold(*at, &end);
    bool found = end != *at && isfinite(*number);
    *at = end;
    return found;
}

/* Before a unit, hexadecimal would swallow the B of bytes and the d of days. */
static bool take_amount(const char **at, long double *amount)
{
    return !strpbrk(*at, "xX") && take_number(at, amount) && *amount >= 0 && *amount < 1e30L;
}

/* Whether the `length` letters at `text` are among `words`, which has a space on each side of each. */
static bool is_among(const char *text, size_t length, const char *words)
{
    for (const char *space = words; space[1]; space = strchr(space + 1, ' '))
        if (strcspn(space + 1, " ") == length && strncasecmp(space + 1, text, length) == 0)
            return true;
    return false;
}

bool quantity_number(const char *text, long double *number)
{
    char compacted[LONGEST_QUANTITY + 1];
    const char *at = compacted;
    return compact(compacted, text) && take_number(&at, number) && !*at;
}

bool quantity_double(const char *text, double *number)
{
    char compacted[LONGEST_QUANTITY + 1], *end;
    if (!compact(compacted, text))
        return false;
    *number = strtod(compacted, &end);
    return end != compacted && !*end && isfinite(*number);
}

struct data_amount {
    long double count;
    int power;         /* 1 for kilo, 2 for mega, and so on */
    bool binary;       /* the prefix has an i */
    bool small_prefix; /* it is in lower case */
    const char *unit;  /* what follows the prefix */
};

static bool take_data_amount(const char *at, struct data_amount *amount)
{
    static const char prefixes[] = "kmgt";
    *amount = (struct data_amount){0};
    if (!take_amount(&at, &amount->count))
        return false;
    const char *prefix = *at ? strchr(prefixes, tolower((unsigned char)*at)) : NULL;
    if (prefix) {
        amount->power = (int)(prefix - prefixes) + 1;
        amount->small_prefix = *at++ == *prefix;
        amount->binary = tolower((unsigned char)*at) == 'i';
        at += amount->binary;
    }
    amount->unit = at;
    return true;
}

static long double without_prefix(const struct data_amount *amount, size_t unit_length)
{
    long double count = amount->count;
    for (int i = 0; i < amount->power; i++)
        count *= amount->binary || unit_length == 0 ? 1024 : 1000;
    return count;
}

bool quantity_bytes(const char *text, long double *bytes)
{
    char compacted[LONGEST_QUANTITY + 1];
    struct data_amount amount;
    if (!compact(compacted, text) || !take_data_amount(compacted, &amount))
        return false;
    size_t length = strlen(amount.unit);
    *bytes = without_prefix(&amount, length);
    return length == 0 || is_among(amount.unit, length, " b byte bytes ");
}

bool quantity_bytes_per_s(const char *text, long double *bytes_per_s)
{
    char compacted[LONGEST_QUANTITY + 1];
    struct data_amount amount;
    if (!compact(compacted, text) || !take_data_amount(compacted, &amount))
        return false;
    size_t length = strcspn(amount.unit, "/pP");
    const char *per = amount.unit + length;
    if (*per && !is_among(per, strlen(per), " /s /sec /second ps "))
        return false;

    bool small_b = length == 1 && amount.unit[0] == 'b';
    if (small_b && amount.small_prefix && strcmp(per, "ps") != 0)
        return false;
    bool bits = small_b || is_among(amount.unit, length, " bit bits ");
    *bytes_per_s = without_prefix(&amount, length) / (bits ? 8 : 1);
    return bits || length == 0 || is_among(amount.unit, length, " b byte bytes ");
}

static bool take_time_unit(const char **at, long double *unit_ms)
{
    static const struct {
        const char *names;
        long double ms;
    } units[] = {
        {" ms msec millisecond milliseconds ", 1},  {" s sec secs second seconds ", 1000},
        {" m min mins minute minutes ", 60 * 1000}, {" h hr hrs hour hours ", 3600 * 1000},
        {" d day days ", 24 * 3600 * 1000},         {" w week weeks ", 7 * 24 * 3600 * 1000},
    };
    size_t length = strcspn(*at, "0123456789.");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (is_among(*at, length, units[i].names)) {
            *unit_ms = units[i].ms;
            *at += length;
            return true;
        }
    }
    return false;
}

bool quantity_ms(const char *text, long double *ms)
{
    char compacted[LONGEST_QUANTITY + 1];
    const char *at = compacted;
    if (!compact(compacted, text))
        return false;
    *ms = 0;
    do {
        bool first = at == compacted;
        long double count, unit_ms = 1000;
        if (!take_amount(&at, &count) || ((*at || !first) && !take_time_unit(&at, &unit_ms)))
            return false;
        *ms += count * unit_ms;
    } while (*at);
    return true;
}
