/* What tells one version of a remote file from another. Plain values. Pure. */
#ifndef FETCH_STAMP_H
#define FETCH_STAMP_H

#include "store/ranges.h"

#define SIZE_UNKNOWN UINT64_MAX

enum {
    /* The start of a file, which a first probe brings because it is wanted next, and which `head` is a hash of. */
    STAMP_HEAD_BYTES = 16 << 10,
    STAMP_AT_HOME = 1,
};

enum head_role {
    HEAD_SETTLES_DOUBTS,
    HEAD_IS_ALWAYS_COMPARED,
    HEAD_IS_A_DIGEST, /* it is always compared, and no other part counts but the size */
};

/* It is stored in the disk cache as it is. A text that is empty was not given, and a hash of 0 is not known. */
struct stamp {
    uint64_t size;
    char etag[256];
    char modified[64];
    /* A validator holds only for one URL, and two releases may well have the same. So this is a hash of where
     * redirects led, or STAMP_AT_HOME. */
    uint64_t place;
    uint64_t head;
    struct byte_range head_range; /* what `head` is a hash of, if that is not the first STAMP_HEAD_BYTES */
    uint64_t head_role;           /* enum head_role */
    uint64_t used_bytes;          /* 0 for all: see version_set_used_bytes() */
};

/* The parts that a server can vary while the file stays the same. */
enum {
    STAMP_ETAG = 1,
    STAMP_DATE = 2,
    STAMP_PLACE = 4,
};

/* Only then may its ETag go in If-Match. */
bool stamp_is_strong(const struct stamp *stamp);
bool stamp_has_validator(const struct stamp *stamp);
struct byte_range stamp_head_range(const struct stamp *stamp);
uint64_t stamp_head_of(const void *bytes, size_t length);
/* Whether both have a head, and of the same range. */
bool stamp_heads_compare(const struct stamp *a, const struct stamp *b);
/* By their sizes or heads. */
bool stamp_shows_other_bytes(const struct stamp *a, const struct stamp *b);
/* Whether `seen` is of the version that is `known`. A size, place or head that is unknown matches any. */
bool stamp_matches(const struct stamp *known, const struct stamp *seen);
uint64_t stamp_hash(uint64_t seed, const struct stamp *stamp);
/* The STAMP_* parts in which they differ; but none if their sizes or heads show that the bytes do too. */
unsigned stamp_idle_differences(const struct stamp *a, const struct stamp *b);
struct stamp stamp_without(const struct stamp *stamp, unsigned parts);

#endif
