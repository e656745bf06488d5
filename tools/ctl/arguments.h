/* The command line, and lines of numbers on standard input. Part of ctl.h. */
#ifndef CTL_ARGUMENTS_H
#define CTL_ARGUMENTS_H

#include "base/box.h"
#include "ctl/ctl.h"

/* Sorts the words into options and operands, and finds the command where there is one. */
bool arguments_read(struct ctl *ctl, int count, char **words);
/* Checks that there is a command, and that it takes what was given. */
bool arguments_check(struct ctl *ctl);

/* The last value given, "" for a flag, or NULL. */
const char *option_text(const struct ctl *ctl, const char *name);

/* Each of these is a usage error when the option is absent: ask option_text() first about one that has a default. */
bool option_required(struct ctl *ctl, const char *name, const char **text);
bool option_number(struct ctl *ctl, const char *name, double least, double most, double *number);
bool option_whole(struct ctl *ctl, const char *name, double least, double most, uint32_t *whole);
/* Coordinates with commas between them, each within FARTHEST_M of 0. */
bool option_coordinates(struct ctl *ctl, const char *name, size_t count, double *coordinates);
/* Two opposite corners, in either order. */
bool option_box(struct ctl *ctl, const char *name, struct box *box);
/* Which of `choices`, a list ended by NULL. */
bool option_choice(struct ctl *ctl, const char *name, const char *const *choices, unsigned *index);

enum {
    LINE_MOST_NUMBERS = 8,
};

/* Calls `answer` for each line of standard input that is not blank, with its `count` numbers, none of them NaN.
 * `form` names them for a message. Each answer is flushed and has the whole timeout, and an error names its line. */
bool input_each_line(struct ctl *ctl, size_t count, const char *form,
                     bool (*answer)(struct ctl *ctl, const double *numbers, void *context), void *context);

#endif
