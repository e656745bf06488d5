/* The daemon's log: one line a message on standard error, with control characters escaped. Under the journal a line
 * starts with its priority. One place in the code may write 20 errors or warnings in 10 seconds. Any thread. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "base/error.h"

enum log_level {
    LOG_LEVEL_ERROR,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_INFO,
    LOG_LEVEL_DEBUG,
};

void log_set_level(enum log_level most_detailed);
void log_write(enum log_level level, bool is_error, const char *format, ...) PRINTF_LIKE(3, 4);
/* The latest error or warning, in `copy`; NULL when there has been none. */
const char *log_last_error(struct error *copy);

#define log_error(...) log_write(LOG_LEVEL_ERROR, true, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, true, __VA_ARGS__)
/* Advice about the set-up. It is written as a warning, but nothing has gone wrong, so it is not the last error. */
#define log_notice(...) log_write(LOG_LEVEL_WARNING, false, __VA_ARGS__)
#define log_info(...) log_write(LOG_LEVEL_INFO, false, __VA_ARGS__)
#define log_debug(...) log_write(LOG_LEVEL_DEBUG, false, __VA_ARGS__)

#endif
