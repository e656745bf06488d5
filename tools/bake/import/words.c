#include "bake/import/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\v\f"

char *lines_take(struct text_lines *lines)
{
    if (!*lines->next)
        return NULL;
    char *line = lines->next + strspn(lines->next, BLANKS), *end;
    for (char *start = line;; start = lines->next) {
        end = start + strcspn(start, "\r\n");
        lines->next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        lines->number++;
        while (end > start && strchr(BLANKS, end[-1]))
            end--;
        if (!lines->has_continuation || *line == '#' || end == start || end[-1] != '\\')
            break;
        memset(end - 1, ' ', (size_t)(lines->next - end + 1));
    }
    while (end > line && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    return line + strspn(line, BLANKS);
}

/* Ends a word at `end`. */
static void cut(char **line, char *end)
{
    *line = *end ? end + 1 + strspn(end + 1, BLANKS) : end;
    *end = '\0';
}

char *words_take(char **line)
{
    char *word = *line;
    if (words_are_over(word))
        return NULL;
    cut(line, word + strcspn(word, BLANKS));
    return word;
}

char *words_take_quoted(char **line)
{
    char *word = *line, *closing = *word == '"' ? strchr(word + 1, '"') : NULL;
    if (!closing)
        return words_take(line);
    cut(line, closing);
    return word + 1;
}

char *words_take_rest(char **line)
{
    char *rest = *line, *closing = *rest == '"' ? strchr(rest + 1, '"') : NULL;
    *line += strlen(rest);
    if (!closing || !words_are_over(closing + 1 + strspn(closing + 1, BLANKS)))
        return rest;
    *closing = '\0';
    return rest + 1;
}

/* Returns where the number ends. */
static char *read_number(char *word, double *number)
{
    char *end;
    *number = strtod(word, &end);
    /* Some exporters write a decimal comma, where their user's language has one. */
    if (*end == ',' && end[1] >= '0' && end[1] <= '9' && !memchr(word, '.', (size_t)(end - word))) {
        char *comma = end;
        *comma = '.';
        *number = strtod(word, &end);
        *comma = ',';
    }
    /* Microsoft's C library writes 1.#QNAN, -1.#IND and -nan(ind) for NaN. */
    if (end > word && end[-1] == '.' && end[0] == '#' && (end[1] == 'I' || end[1] == 'Q' || end[1] == 'S')) {
        *number = NAN;
        end += strcspn(end, BLANKS);
    }
    return end;
}

size_t words_take_numbers(char **line, double *numbers, size_t most)
{
    size_t count = 0;
    for (double number; count < most && **line; count++) {
        char *end = read_number(*line, &number);
        if (end == *line || !strchr(BLANKS "#", *end))
            break;
        numbers[count] = number;
        *line = end + strspn(end, BLANKS);
    }
    return count;
}
