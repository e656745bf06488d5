/* Lines, words and numbers of a text file in memory, for OBJ, MTL and PLY. The text ends in a NUL and belongs to the
 * caller; what is taken from it is cut off in place. Pure. */
#ifndef BAKE_IMPORT_WORDS_H
#define BAKE_IMPORT_WORDS_H

#include "base/base.h"

struct text_lines {
    char *next;
    size_t number;         /* of the line last taken, from 1 */
    bool has_continuation; /* a backslash at the end of a line that is no comment joins the next to it */
};

/* Without its ending, which is LF, CR LF or CR, and without blanks around it. NULL after the last. */
char *lines_take(struct text_lines *lines);

/* Each of these advances `*line` past what it takes and the blanks after it. */

/* NULL at the end of the line, or at a word that starts with #. */
char *words_take(char **line);
/* The same, but the word may be in quotes, which are dropped. */
char *words_take_quoted(char **line);
/* All the rest, without quotes around it. Names may hold blanks and #, as in "Material #25". */
char *words_take_rest(char **line);
/* Takes up to `most` words for as long as they are numbers, and returns how many. */
size_t words_take_numbers(char **line, double *numbers, size_t most);

static inline bool words_are_over(const char *line)
{
    return !*line || *line == '#';
}

#endif
