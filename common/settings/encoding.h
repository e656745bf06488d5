/* Turns a file as editors save it into text that libyaml takes, with every line where it was. Pure. */
#ifndef SETTINGS_ENCODING_H
#define SETTINGS_ENCODING_H

#include "base/error.h"

/* Takes UTF-8, UTF-16 and UTF-32, with or without a byte-order mark, and returns UTF-8 for the caller to free.
 * Bytes that are not UTF-8 become U+FFFD and set `lossy`: they do no harm in a comment. */
char *encoding_to_yaml(const void *bytes, size_t length, bool *lossy, struct error *error);

#endif
