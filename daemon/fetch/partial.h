/* Reads the body of a 206, of one part or many, and passes on only bytes whose place in the file is certain. The
 * caller owns it. Pure. */
#ifndef FETCH_PARTIAL_H
#define FETCH_PARTIAL_H

#include "base/error.h"
#include "fetch/reply.h"

enum partial_verdict {
    PARTIAL_GOOD,
    PARTIAL_BAD,        /* short, malformed, or not what was asked for */
    PARTIAL_OTHER_SIZE, /* of a file with another total */
    PARTIAL_NO_SIZE,    /* with "*" for the total, where that was not expected */
    PARTIAL_WASTEFUL,   /* far more than was asked for */
};

enum partial_step {
    PARTIAL_BEFORE_BOUNDARY,
    PARTIAL_IN_HEADERS,
    PARTIAL_IN_BYTES,
    PARTIAL_AFTER_BYTES,
    PARTIAL_ENDED,
};

/* The caller sets the first four, and zeroes the rest. */
struct partial {
    const struct byte_ranges *asked;
    uint64_t file_bytes;
    bool size_may_be_missing;
    void (*take)(struct partial *partial, uint64_t offset, const uint8_t *bytes, size_t length);

    struct error error; /* for any verdict but PARTIAL_GOOD, after which only partial_free() may be called */
    size_t part_count;

    enum partial_step step;
    char delimiter[80]; /* a line feed, two hyphens and the boundary; empty for a single part */
    struct http_reply part;
    uint64_t received; /* of this part */
    uint64_t allowed;  /* how much more body is within reason */
    bool holds;        /* the part's bytes wait in `held` until its length has proved right */
    VECTOR(uint8_t) held;
    VECTOR(char) line;
};

enum partial_verdict partial_start(struct partial *partial, const struct http_reply *reply);
enum partial_verdict partial_feed(struct partial *partial, const uint8_t *bytes, size_t length);
/* The server has ended the body. */
enum partial_verdict partial_finish(struct partial *partial);
/* The connection broke instead: passes on what had arrived. */
void partial_salvage(struct partial *partial);
void partial_free(struct partial *partial);

#endif
