/* What the head of an HTTP reply says, and whether two replies are of one version. Pure. */
#ifndef FETCH_REPLY_H
#define FETCH_REPLY_H

#include <time.h>

#include "store/ranges.h"

#define SIZE_UNKNOWN UINT64_MAX

/* What tells one version of a file from another. A text that is empty was not given. */
struct stamp {
    uint64_t size;
    char etag[256];
    char modified[64];
};

struct reply {
    int status;
    struct stamp stamp;      /* its size is the total of Content-Range */
    struct range range;      /* of Content-Range; empty without a sound one */
    uint64_t content_length; /* or SIZE_UNKNOWN */
    uint64_t retry_after_s;
    time_t retry_at, date; /* 0 where not given */
    bool chunked, compressed, is_web_page;
    char boundary[72]; /* of multipart/byteranges */
    char *location;
};

void reply_init(struct reply *reply);
void reply_free(struct reply *reply);
/* Takes the status line or a header, with or without its line ending. */
void reply_take_line(struct reply *reply, const char *line, size_t length);
/* The body's length, or SIZE_UNKNOWN. */
uint64_t reply_length(const struct reply *reply);
/* How long Retry-After asks us to wait, or 0. `now` serves where the reply has no date. */
uint64_t reply_wait_s(const struct reply *reply, time_t now);

/* Only then may its ETag go in If-Match. */
bool stamp_is_strong(const struct stamp *stamp);
bool stamp_has_validator(const struct stamp *stamp);
/* Whether `seen` is of the version that is `known`. A size that is unknown matches any. */
bool stamp_matches(const struct stamp *known, const struct stamp *seen);
uint64_t stamp_hash(uint64_t seed, const struct stamp *stamp);

#endif
