/* Runs numbered jobs on every core that the process may use, and takes their results in order, so that what is made
 * does not depend on the number of threads. */
#ifndef BAKE_IMPORT_PARALLEL_H
#define BAKE_IMPORT_PARALLEL_H

#include "base/base.h"

/* Calls `work` for each index below `count`, on any thread. `commit` gets what `work` returned, one call at a time and
 * in the order of the indices, so it may use the writer and show progress; it may be NULL. Only a few results for each
 * core ever wait for their turn. Returns once all are committed. */
void parallel_run(size_t count, void *(*work)(void *context, size_t index),
                  void (*commit)(void *context, size_t index, void *result), void *context);

#endif
