/* Errors, deadlines, and structs whose size differs between the caller and us. It owns nothing, so any thread. */
#ifndef LIBCLIENT_BASICS_H
#define LIBCLIENT_BASICS_H

#include <stdbool.h>

#include "worldcache.h"

/* Fills `error` unless it is NULL, and returns `result`. */
wc_result fail(wc_error *error, wc_result result, const char *format, ...) __attribute__((format(printf, 3, 4)));
wc_result fail_errno(wc_error *error, wc_result result, const char *what, int number);

/* Writes as much of `ours` as the caller's struct has room for, and zeroes what it has beyond. */
void copy_out(void *theirs, size_t their_size, const void *ours, size_t our_size);
/* The same for a defaults function: the struct starts with its size. */
void copy_defaults(void *theirs, size_t their_size, const void *ours, size_t our_size);
/* Lays the caller's options, which start with their size, over the defaults in `ours`. NULL leaves the defaults. */
wc_result copy_options(void *ours, size_t our_size, const void *theirs, wc_error *error);

/* A time on the monotonic clock; UINT64_MAX for a negative timeout. */
uint64_t deadline_after(int32_t timeout_ms);
/* The timeout that is left. */
int32_t deadline_left_ms(uint64_t deadline_ms);

#endif
