/* How a file's markers reach wc_markers_get(): as an asset of a kind that only the library asks for. Its frame has one
 * wc_chunk, whose bytes are a markers_record and then the text that it refers to. The daemon writes them and the
 * library reads them. */
#ifndef PRIVATE_MARKERS_H
#define PRIVATE_MARKERS_H

#include "worldcache.h"

enum {
    ASSET_MARKERS = 0x10000 /* clear of every WC_ASSET_* */
};

struct marker_record {
    double position[3]; /* in the world */
    float axes[9];
    uint32_t name_offset, extras_offset; /* of terminated UTF-8, from the start of the text */
    uint32_t reserved;
};

/* `count` records follow it, `stride` bytes apart, and then the text. */
struct markers_record {
    uint32_t count, stride;
};

#endif
