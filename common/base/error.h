/* An error is a sentence for a person: what failed, where, and what to do. A function that can fail returns false
 * or NULL and fills the caller's struct; callers further out put the place in front. Any thread.
 *
 * An error is one of two kinds. A permanent one is in the data, such as a bad chunk, and stays until the data changes.
 * A transient one is of the moment, such as EIO, a lock or a full disk: whoever owns the work retries it with
 * base/backoff.h until it heals. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/base.h"

struct error {
    char text[512];
    bool is_transient;
};

/* A permanent error. Text that does not fit is cut between characters. */
void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_set_transient(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* A transient error, as nothing that the system refuses is in the data. It ends in ": " and the meaning of errno. */
void error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts the formatted place and ": " in front of what the error says, and keeps its kind. */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same as expressions that are false, for `return FAIL(error, ...)`. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
#define FAIL_TRANSIENT(...) (error_set_transient(__VA_ARGS__), false)
#define FAIL_ERRNO(...) (error_set_errno(__VA_ARGS__), false)
#define FAIL_AT(...) (error_prefix(__VA_ARGS__), false)

#endif
