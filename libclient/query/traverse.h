/* Walks a frame's hierarchies for a search. There is one traversal for each instruction set, and all give the same
 * answers, bit for bit. Any thread. */
#ifndef QUERY_TRAVERSE_H
#define QUERY_TRAVERSE_H

#include "frame.h"

struct traversal traversal_scalar(void);
#ifdef __x86_64__
struct traversal traversal_avx2(void);
#elif defined(__aarch64__)
struct traversal traversal_neon(void);
#endif

#endif
