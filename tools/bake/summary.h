/* Prints what a file holds on standard output, for people or as one line of JSON. It keeps nothing. One thread. */
#ifndef BAKE_SUMMARY_H
#define BAKE_SUMMARY_H

#include "bake/spawn_cost.h"
#include "drft/validate.h"
#include "drftz/drftz.h"

struct file_summary {
    struct drft_summary plain;
    struct drftz_header index; /* of the file itself, packed or not */
    uint64_t packed_bytes;     /* 0 for a plain file */
    struct spawn_cost spawn;   /* all zeroes unless it was asked for */
};

void summary_print(const char *path, const struct file_summary *file);
/* `at` is where a recentred model was, or NULL. */
void summary_print_json(const char *path, const struct file_summary *file, const double *at);

#endif
