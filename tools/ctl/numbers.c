#include "ctl/numbers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const double powers_of_ten[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};

/* Writes `digits` with a point ahead of the last `decimals` of them, and no trailing zeroes after it. */
static char *write_decimal(char *out, uint64_t digits, int decimals)
{
    for (; decimals > 0 && digits % 10 == 0; decimals--)
        digits /= 10;
    char text[NUMBER_BYTES];
    char *start = text + sizeof text;
    for (int place = 0; digits > 0 || place <= decimals; place++) {
        if (place == decimals && decimals > 0)
            *--start = '.';
        *--start = (char)('0' + digits % 10);
        digits /= 10;
    }
    return mempcpy(out, start, (size_t)(text + sizeof text - start));
}

static char *write_rounded(char *out, double value, int decimals)
{
    uint64_t digits = (uint64_t)llrint(fabs(value) * powers_of_ten[decimals]);
    if (value < 0 && digits > 0)
        *out++ = '-';
    return write_decimal(out, digits, digits > 0 ? decimals : 0);
}

char *number_whole(char *out, uint64_t value)
{
    return write_decimal(out, value, 0);
}

char *number_float(char *out, float value)
{
    if (!isfinite(value))
        return mempcpy(out, "null", 4);
    double size = fabsf(value);
    if (size >= 1e9 || (size < 1e-6 && size > 0))
        return out + snprintf(out, NUMBER_BYTES, "%.9g", value);
    int decimals = 0;
    while (size != floor(size) && decimals < 14 && size * powers_of_ten[decimals] < 1e8)
        decimals++;
    return write_rounded(out, value, decimals);
}

char *number_metres(char *out, double value)
{
    return fabs(value) < 1e12 ? write_rounded(out, value, 6) : out + snprintf(out, NUMBER_BYTES, "%.17g", value);
}
