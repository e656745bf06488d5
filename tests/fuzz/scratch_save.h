/* A save for a fuzz target, in a temporary folder. One serves some inputs in a row, so that they meet each other's
 * edits; then it must open as what was in memory, and an empty one takes its place. */
#ifndef FUZZ_SCRATCH_SAVE_H
#define FUZZ_SCRATCH_SAVE_H

#include "save/save.h"

/* Once for each input. */
struct save *scratch_save(void);

#endif
