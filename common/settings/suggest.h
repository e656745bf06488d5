/* Words for an error message: which word was meant, and quoting the user's own without showing a secret. Pure. */
#ifndef SETTINGS_SUGGEST_H
#define SETTINGS_SUGGEST_H

#include "base/base.h"

/* The one of `words` that `word` is most likely a slip for, or NULL where none is near. */
const char *suggest_nearest(const char *word, const char *const *words, size_t count);

/* Writes `did you mean "x"?`, or where none is near, `use a, b or c`. Returns `out`. */
char *suggest_advice(char *out, size_t capacity, const char *word, const char *const *words, size_t count);

/* Whether text is long, or could be part of a URL with a secret. */
bool may_be_secret(const char *text);

enum {
    QUOTE_BYTES = 192
};

/* Puts `text` in quotes for a message; or writes "this" where it may be secret. */
const char *quote_unless_secret(char out[QUOTE_BYTES], const char *text);

#endif
