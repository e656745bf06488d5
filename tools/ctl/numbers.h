/* Printing millions of numbers, several times faster than printf() does. Part of ctl.h. */
#ifndef CTL_NUMBERS_H
#define CTL_NUMBERS_H

#include "base/base.h"

enum {
    NUMBER_BYTES = 32
};

/* Each writes at most NUMBER_BYTES, with no terminator, and returns the end. */
char *number_whole(char *out, uint64_t value);
/* Nine significant digits, which always read back as the same float; "null" for one that is not finite. */
char *number_float(char *out, float value);
/* To a micrometre, or "%.17g" where that cannot be counted in 64 bits. */
char *number_metres(char *out, double value);

#endif
