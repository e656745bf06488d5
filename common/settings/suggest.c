#include "settings/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

enum {
    LONGEST_WORD = 48,
    LONGEST_QUOTE_BYTES = (QUOTE_BYTES - 3) / 4,
};

/* Lower case without separators, so that spawnPoints and spawn-points both match spawn_points. */
static size_t fold(char out[LONGEST_WORD + 1], const char *word)
{
    size_t length = 0;
    for (; *word && length < LONGEST_WORD; word++)
        if (!strchr("_- ", *word))
            out[length++] = (char)tolower((unsigned char)*word);
    out[length] = '\0';
    return length;
}

/* How many letters must be added, removed, changed or swapped with a neighbour. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            uint64_t best = i + j;
            if (i > 0 && j > 0)
                best =
                    min_u64(min_u64(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = min_u64(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

const char *suggest_nearest(const char *word, const char *const *words, size_t count)
{
    char typed[LONGEST_WORD + 1], known[LONGEST_WORD + 1];
    size_t typed_length = fold(typed, word), least = SIZE_MAX;
    const char *nearest = NULL;
    for (size_t i = 0; i < count; i++) {
        size_t known_length = fold(known, words[i]);
        size_t distance = edit_distance(typed, typed_length, known, known_length);
        bool slip = distance <= max_u64(typed_length, known_length) / 3;
        bool part = min_u64(typed_length, known_length) >= 3 && (strstr(typed, known) || strstr(known, typed));
        if ((slip || part) && distance < least) {
            least = distance;
            nearest = words[i];
        }
    }
    return nearest;
}

char *suggest_advice(char *out, size_t capacity, const char *word, const char *const *words, size_t count)
{
    const char *nearest = suggest_nearest(word, words, count);
    if (nearest) {
        snprintf(out, capacity, "did you mean \"%s\"?", nearest);
        return out;
    }
    snprintf(out, capacity, "remove it");
    for (size_t i = 0, used = 0; i < count && used < capacity; i++)
        used += (size_t)snprintf(out + used, capacity - used, "%s%s",
                                 i == 0          ? "use "
                                 : i + 1 < count ? ", "
                                                 : " or ",
                                 words[i]);
    return out;
}

bool may_be_secret(const char *text)
{
    return strlen(text) > LONGEST_QUOTE_BYTES || strpbrk(text, "@?=") || strstr(text, "://");
}

const char *quote_unless_secret(char out[QUOTE_BYTES], const char *text)
{
    char printable[QUOTE_BYTES - 2];
    if (may_be_secret(text))
        return "this";
    snprintf(out, QUOTE_BYTES, "\"%s\"", text_printable(printable, sizeof printable, text));
    return out;
}
