/* What the head of an HTTP reply says. The caller owns it. Pure. */
#ifndef FETCH_REPLY_H
#define FETCH_REPLY_H

#include <time.h>

#include "fetch/stamp.h"
#include "store/ranges.h"

enum {
    REPLY_SNIFF_BYTES = 512
};

struct http_reply {
    int status;
    struct stamp stamp;      /* its size is the total of Content-Range */
    struct byte_range range; /* of Content-Range; empty without a sound one */
    uint64_t content_length; /* or SIZE_UNKNOWN */
    uint64_t retry_after_s;
    time_t retry_at, date; /* 0 where not given */
    bool chunked, compressed, is_html, forbids_storing;
    char boundary[72]; /* of multipart/byteranges */
    char *location;
};

void reply_init(struct http_reply *reply);
void reply_free(struct http_reply *reply);
/* Takes the status line or a header, with or without its line ending. */
void reply_take_line(struct http_reply *reply, const char *line, size_t length);
/* The body's length, or SIZE_UNKNOWN. */
uint64_t reply_length(const struct http_reply *reply);
/* How long Retry-After asks us to wait, or 0. `now` serves where the reply has no date. */
uint64_t reply_wait_s(const struct http_reply *reply, time_t now);
/* Whether its body is a web page, by the first REPLY_SNIFF_BYTES of it or all that there are. */
bool reply_is_web_page(const struct http_reply *reply, const uint8_t *bytes, size_t length);

#endif
