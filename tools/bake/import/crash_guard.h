/* Some damaged files crash the libraries that read them, or run them out of stack. Between these two calls, such a
 * crash ends the process with a message and exit code 1. Nothing has been written by then, so that is all that is
 * needed. One thread, and one guard at a time. */
#ifndef BAKE_IMPORT_CRASH_GUARD_H
#define BAKE_IMPORT_CRASH_GUARD_H

void crash_guard_begin(const char *library, const char *path);
void crash_guard_end(void);

#endif
