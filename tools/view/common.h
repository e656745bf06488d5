/* worldcache-view: an OpenGL 3.3 renderer that uses nothing of worldcache but its public header. Start reading at
 * viewer.c, the frame loop, and go on to scene.c, which brings a frame to the GPU.
 *
 * Everything runs on the main thread. What a function opens, makes or holds, its caller closes, frees or drops. Running
 * out of memory ends the program. */
#ifndef VIEW_COMMON_H
#define VIEW_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum {
    EXIT_USAGE = 2,
    EXIT_TIMED_OUT = 3,
};

_Noreturn void out_of_memory(void);

/* Zeroed, and never NULL. */
void *allocate(size_t count, size_t size);

/* On a clock that never steps. */
double now_s(void);

/* One line on standard error. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
