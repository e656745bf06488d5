/* What worldcachectl prints: results on standard output, and progress on standard error where that is a terminal. Part
 * of ctl.h. */
#ifndef CTL_OUTPUT_H
#define CTL_OUTPUT_H

#include <stdio.h>

#include "ctl/ctl.h"

/* One line for people. Control characters are spelled out, so it may hold names and errors from anywhere. */
void output_line(FILE *stream, const char *format, ...) PRINTF_LIKE(2, 3);
/* One line of JSON. It takes over the reference to `value`. */
void output_json(json_t *value);
/* A result as JSON or, through `print_text`, for people. It takes over the reference; NULL is an error passed on. */
bool output_reply(const struct ctl *ctl, json_t *reply, void (*print_text)(json_t *reply));
/* Fails if anything could not be written to standard output. */
bool output_flush(struct ctl *ctl);

/* A file in `folder` with no name, so that nothing can be left behind, for the caller to close. */
FILE *output_temporary(const char *folder, struct error *error);

/* Fields of a reply; "" and 0 for those that are absent or null. */
const char *field_text(const json_t *object, const char *key);
uint64_t field_count(const json_t *object, const char *key);

/* Draws a bar, at most ten times a second, followed by the formatted text. */
void progress_show(double done, double total, const char *format, ...) PRINTF_LIKE(3, 4);
/* Wipes the bar. The calls above that print a line do so themselves. */
void progress_clear(void);

#endif
