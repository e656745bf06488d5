/* Prints what a file holds on standard output, for people or as one line of JSON. */
#ifndef BAKE_SUMMARY_H
#define BAKE_SUMMARY_H

#include "drft/validate.h"

void summary_print(const char *path, const struct drft_summary *summary);
/* `at` is where a recentred model was, or NULL. */
void summary_print_json(const char *path, const struct drft_summary *summary, const double *at);

#endif
