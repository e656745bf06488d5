/* Walks a frame's hierarchies for a search. There is one traversal for each instruction set, and all give the same
 * answers, bit for bit. Any thread. */
#ifndef QUERY_TRAVERSE_H
#define QUERY_TRAVERSE_H

struct frame;
struct search;

/* Shows the search the elements near its path, and then the missing space. The frame has a scene. */
typedef void traversal(struct search *search, const struct frame *frame);

traversal traverse_scalar;
#ifdef __x86_64__
traversal traverse_avx2;
#endif

/* The best that this processor has, or the scalar one under WORLDCACHE_SIMD=scalar. It is slow: ask once. */
traversal *traversal_choose(void);

#endif
