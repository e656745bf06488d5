/* Sorting where qsort() would show in a profile. Any thread. */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include "base/base.h"

/* Puts words in the order of their top 32 bits. Equal ones keep their order, so the rest can hold an index. */
void sort_by_high_half(uint64_t *words, size_t count);

#endif
