/* Numbers, sizes, durations and rates as people write them. Pure. Each parser takes the whole of `text` or returns
 * false, and its result is finite. A space before a unit is optional. */
#ifndef SETTINGS_QUANTITY_H
#define SETTINGS_QUANTITY_H

#include "base/base.h"

/* "-1.5", "2e3", "10_000" or "0xFF". It is a long double so as to hold any 64-bit integer. */
bool quantity_number(const char *text, long double *number);
/* The same, rounded once, so that every processor reads the same bits. */
bool quantity_double(const char *text, double *number);

/* K, M, G, T and KiB, MiB and so on go by 1024; kB, MB and so on go by 1000; in either case. No unit is bytes. */
bool quantity_bytes(const char *text, long double *bytes);

/* "250ms", "1.5 s", "5 minutes" or "1h30m". No unit is seconds. */
bool quantity_ms(const char *text, long double *ms);

/* A size, or bits as in "12 Mbit" or "12 Mb", then perhaps "/s" or "ps". "mb/s" could be either, and is refused. */
bool quantity_bytes_per_s(const char *text, long double *bytes_per_s);

#endif
