/* What the library gives a client, as JSON with the header's field names. The caller owns the results. One thread. */
#ifndef TOOLS_DESCRIBE_H
#define TOOLS_DESCRIBE_H

#include <jansson.h>

#include "worldcache.h"

enum depth {
    DEPTH_CELLS,    /* the frame's own fields, and its cells with the number of uninstanced draws in each */
    DEPTH_LISTS,    /* and every other list */
    DEPTH_CONTENTS, /* and the arrays and bytes that they lead to */
};

json_t *describe_frame(const wc_frame *frame, enum depth depth);
json_t *describe_progress(const wc_progress *progress);
json_t *describe_catalog(const wc_catalog *catalog);

/* Of every byte that the frame leads to. Any thread. */
uint64_t checksum_frame(const wc_frame *frame);
/* The same of its draws and shapes, whatever their order and wherever they lie in memory. */
uint64_t digest_frame(const wc_frame *frame);

/* One of survey.c's questions about land, with a list of numbers. */
json_t *survey(const wc_frame *frame, const char *what, const json_t *list);

#endif
