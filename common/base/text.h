/* Making other people's text safe to pass on. Pure functions. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/base.h"

/* Copies `length` bytes as valid UTF-8: each invalid sequence and each NUL becomes U+FFFD. The result is terminated,
 * and cut between characters where `capacity` (at least 1) is short; 3 × length + 1 always suffices.
 * Returns its length. */
size_t text_to_utf8(char *out, size_t capacity, const void *bytes, size_t length);

/* Copies UTF-8 text with control characters spelled as \xNN, so that it cannot forge a log line or steer a terminal.
 * Terminated and cut as above; 4 × length + 1 always suffices. Returns `out`. */
char *text_printable(char *out, size_t capacity, const char *text);

/* Writes a size for people, such as "1.5 GiB". Returns `out`. */
enum {
    TEXT_SIZE_BYTES = 24
};
char *text_size(char out[TEXT_SIZE_BYTES], uint64_t bytes);

/* NULL equals only NULL. */
bool text_equal(const char *a, const char *b);

#endif
