/* Reading settings as maps, lists and values. */
#include "settings/setting.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"
#include "settings/quantity.h"
#include "settings/suggest.h"
#include "settings/tree.h"

/* Whether there is a value of that type to read. Any other is an error, which never shows the value. */
static bool expect(struct setting *setting, enum setting_type type, const char *wanted)
{
    if (!setting || setting->type == type)
        return setting != NULL;
    switch (setting->type) {
    case SETTING_BLANK:
        if (type == SETTING_TEXT)
            setting_fail(setting, "has no value; give %s, in quotes if it starts with #", wanted);
        break;
    case SETTING_NULL:
        if (type == SETTING_TEXT && (setting->required || !setting->key))
            setting_fail(setting, "cannot be null; give %s", wanted);
        break;
    case SETTING_TEXT:
        setting_fail(setting, "is a single value; give %s", wanted);
        break;
    case SETTING_LIST:
        setting_fail(setting, "is a list; give %s", wanted);
        break;
    case SETTING_MAP:
        setting_fail(setting, "is a map; give %s", wanted);
        break;
    }
    return false;
}

static bool refuse_value(struct setting *setting, const char *wanted)
{
    char quote[QUOTE_BYTES];
    setting_fail(setting, "%s is not %s%s", quote_unless_secret(quote, setting->text), wanted,
                 strchr(setting->text, ',') ? "; write decimals with a point, and no commas" : "");
    return false;
}

struct setting *setting_get(struct setting *map, const char *key)
{
    if (!map)
        return NULL;
    size_t known = 0;
    while (known < map->known_keys.count && strcmp(map->known_keys.items[known], key) != 0)
        known++;
    if (known == map->known_keys.count)
        VECTOR_PUSH(&map->known_keys, key);

    char wanted[128];
    snprintf(wanted, sizeof wanted, "a map of keys, such as \"%s: ...\"", key);
    if (!expect(map, SETTING_MAP, wanted))
        return NULL;
    VECTOR_EACH (entry, &map->children) {
        if (strcmp((*entry)->key, key) == 0) {
            (*entry)->asked_for = true;
            return *entry;
        }
    }
    return NULL;
}

void setting_fail_missing(struct setting *map, const char *keys)
{
    if (document_is_sound(map->document))
        map->document->incomplete_map = map;
    setting_fail(map, "a key is missing; add %s", keys);
}

struct setting *setting_require(struct setting *map, const char *key)
{
    struct setting *setting = setting_get(map, key);
    char quote[QUOTE_BYTES];
    if (setting)
        setting->required = true;
    else if (map)
        setting_fail_missing(map, quote_unless_secret(quote, key));
    return setting;
}

size_t setting_list(struct setting *list)
{
    return expect(list, SETTING_LIST, "a list, with \"- \" before each item") ? list->children.count : 0;
}

size_t setting_entries(struct setting *map)
{
    if (!expect(map, SETTING_MAP, "a map, with \"NAME: ...\" for each entry"))
        return 0;
    VECTOR_EACH (entry, &map->children)
        (*entry)->asked_for = true;
    return map->children.count;
}

struct setting *setting_at(struct setting *list_or_map, size_t index)
{
    return list_or_map && index < list_or_map->children.count ? list_or_map->children.items[index] : NULL;
}

const char *setting_key(const struct setting *entry)
{
    return entry && entry->key ? entry->key : "";
}

bool setting_is_map(const struct setting *setting)
{
    return setting && setting->type == SETTING_MAP;
}

bool setting_is_list(const struct setting *setting)
{
    return setting && setting->type == SETTING_LIST;
}

bool setting_is_word(const struct setting *setting, const char *word)
{
    return setting && setting->type == SETTING_TEXT && strcasecmp(setting->text, word) == 0;
}

const char *setting_text(struct setting *setting, const char *fallback)
{
    return expect(setting, SETTING_TEXT, "some text") ? setting->text : fallback;
}

char *setting_line(struct setting *setting)
{
    const char *text = setting_text(setting, NULL);
    if (!text)
        return NULL;
    text += strspn(text, " \t\r\n");
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    for (size_t i = 0; i < length; i++) {
        if (iscntrl((unsigned char)text[i])) {
            setting_fail(setting, "holds a line break or another control character; write it on one line");
            return NULL;
        }
    }
    return text_format("%.*s", (int)length, text);
}

bool setting_bool(struct setting *setting, bool fallback)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    if (!expect(setting, SETTING_TEXT, "true or false"))
        return fallback;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (setting_is_word(setting, words[i]))
            return i % 2;
    refuse_value(setting, "true or false");
    return fallback;
}

int64_t setting_integer(struct setting *setting, int64_t low, int64_t high, int64_t fallback)
{
    char wanted[80];
    snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " to %" PRId64, low, high);
    if (!expect(setting, SETTING_TEXT, wanted))
        return fallback;
    long double number;
    if (quantity_number(setting->text, &number) && number >= low && number <= high && number == floorl(number))
        return (int64_t)number;
    refuse_value(setting, wanted);
    return fallback;
}

static bool read_number(struct setting *setting, double low, double high, double *out)
{
    double number;
    if (!setting)
        return false;
    if (setting->type == SETTING_TEXT && quantity_double(setting->text, &number) && number >= low && number <= high) {
        *out = number;
        return true;
    }
    /* Worded only now: printing the limits costs more than reading the number, and a config may have thousands. */
    char wanted[80] = "a number";
    if (isfinite(low) || isfinite(high))
        snprintf(wanted, sizeof wanted, "a number from %.10g to %.10g", low, high);
    return expect(setting, SETTING_TEXT, wanted) && refuse_value(setting, wanted);
}

double setting_number(struct setting *setting, double low, double high, double fallback)
{
    read_number(setting, low, high, &fallback);
    return fallback;
}

bool setting_numbers(struct setting *setting, size_t count, double low, double high, double *numbers)
{
    if (!setting || (setting->type == SETTING_NULL && setting->key && !setting->required))
        return false;
    if (setting->type != SETTING_LIST || setting->children.count != count) {
        setting_fail(setting, "give %zu numbers in square brackets, with commas between them", count);
        return false;
    }
    double checked;
    VECTOR_EACH (item, &setting->children)
        if (!read_number(*item, low, high, &checked))
            return false;
    for (size_t i = 0; i < count; i++)
        read_number(setting->children.items[i], low, high, &numbers[i]);
    return true;
}

bool setting_colour(struct setting *setting, double srgb[3])
{
    static const char wanted[] = "a colour such as \"#7d7a72\"";
    if (!expect(setting, SETTING_TEXT, wanted))
        return false;
    const char *digits = setting->text + (setting->text[0] == '#');
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    if (digits[length] || (length != 6 && (length != 3 || digits == setting->text)))
        return refuse_value(setting, wanted);
    unsigned long value = strtoul(digits, NULL, 16), steps = length == 6 ? 256 : 16;
    for (int channel = 2; channel >= 0; channel--, value /= steps)
        srgb[channel] = (double)(value % steps) / (double)(steps - 1);
    return true;
}

int setting_choice(struct setting *setting, const char *const *words, int fallback)
{
    char wanted[128];
    snprintf(wanted, sizeof wanted, "one word, such as %s", words[0]);
    if (!expect(setting, SETTING_TEXT, wanted))
        return fallback;
    for (int i = 0; words[i]; i++)
        if (setting_is_word(setting, words[i]))
            return i;
    setting_fail_unknown(setting, "value", setting->text, words);
    return fallback;
}

struct measure {
    const char *wanted;
    const char *word_for_zero;
    bool (*parse)(const char *text, long double *value);
    char *(*write)(char out[TEXT_SIZE_BYTES], uint64_t value);
};

static uint64_t read_measure(struct setting *setting, const struct measure *measure, uint64_t low, uint64_t high,
                             uint64_t fallback)
{
    if (!expect(setting, SETTING_TEXT, measure->wanted))
        return fallback;
    long double exact = 0;
    if (!setting_is_word(setting, measure->word_for_zero) && !measure->parse(setting->text, &exact)) {
        refuse_value(setting, measure->wanted);
        return fallback;
    }
    /* 0 often means "off", which a small amount must not be rounded into. */
    long double value = exact > 0 ? fmaxl(roundl(exact), 1) : 0;
    if (value >= low && value <= high)
        return (uint64_t)value;
    char quote[QUOTE_BYTES], limit[TEXT_SIZE_BYTES];
    setting_fail(setting, "%s is too %s; give at %s %s", quote_unless_secret(quote, setting->text),
                 value < low ? "little" : "much", value < low ? "least" : "most",
                 measure->write(limit, value < low ? low : high));
    return fallback;
}

static char *write_duration(char out[TEXT_SIZE_BYTES], uint64_t ms)
{
    snprintf(out, TEXT_SIZE_BYTES, "%.10g s", (double)ms / 1000);
    return out;
}

static char *write_rate(char out[TEXT_SIZE_BYTES], uint64_t bytes_per_s)
{
    size_t length = strlen(text_size(out, bytes_per_s));
    snprintf(out + length, TEXT_SIZE_BYTES - length, "/s");
    return out;
}

uint64_t setting_bytes(struct setting *setting, uint64_t low, uint64_t high, uint64_t fallback)
{
    static const struct measure size = {"a size such as 512 MiB or 1.5 GB", "off", quantity_bytes, text_size};
    return read_measure(setting, &size, low, high, fallback);
}

uint64_t setting_duration_ms(struct setting *setting, uint64_t low, uint64_t high, uint64_t fallback)
{
    static const struct measure duration = {"a duration such as 30s or 1h30m", "never", quantity_ms, write_duration};
    return read_measure(setting, &duration, low, high, fallback);
}

uint64_t setting_bytes_per_s(struct setting *setting, uint64_t low, uint64_t high, uint64_t fallback)
{
    static const struct measure rate = {"a rate such as 12 Mbit/s or 1.5 MB/s", "unlimited", quantity_bytes_per_s,
                                        write_rate};
    return read_measure(setting, &rate, low, high, fallback);
}
