#include "fetch/stamp.h"

#include <string.h>

#include "base/hash.h"

bool stamp_is_strong(const struct stamp *stamp)
{
    return stamp->etag[0] == '"';
}

bool stamp_has_validator(const struct stamp *stamp)
{
    return stamp->etag[0] || stamp->modified[0];
}

/* Proxies weaken an ETag without changing it. */
static const char *opaque_part(const struct stamp *stamp)
{
    return strncmp(stamp->etag, "W/", 2) == 0 ? stamp->etag + 2 : stamp->etag;
}

static bool differ(uint64_t a, uint64_t b, uint64_t unknown)
{
    return a != b && a != unknown && b != unknown;
}

struct byte_range stamp_head_range(const struct stamp *stamp)
{
    return range_length(stamp->head_range) ? stamp->head_range : (struct byte_range){0, STAMP_HEAD_BYTES};
}

uint64_t stamp_head_of(const void *bytes, size_t length)
{
    return hash_bytes(0, bytes, length) | 1;
}

bool stamp_heads_compare(const struct stamp *a, const struct stamp *b)
{
    return a->head && b->head && a->head_range.start == b->head_range.start && a->head_range.end == b->head_range.end;
}

bool stamp_shows_other_bytes(const struct stamp *a, const struct stamp *b)
{
    return differ(a->size, b->size, SIZE_UNKNOWN) || (stamp_heads_compare(a, b) && a->head != b->head);
}

bool stamp_matches(const struct stamp *known, const struct stamp *seen)
{
    if (stamp_shows_other_bytes(known, seen) || differ(known->place, seen->place, 0))
        return false;
    bool have_dates = known->modified[0] && seen->modified[0];
    bool same_date = strcmp(known->modified, seen->modified) == 0;
    if (known->etag[0] && seen->etag[0])
        return strcmp(opaque_part(known), opaque_part(seen)) == 0 &&
               (stamp_is_strong(known) || !have_dates || same_date);
    return have_dates ? same_date : !stamp_has_validator(known) && !stamp_has_validator(seen);
}

uint64_t stamp_hash(uint64_t seed, const struct stamp *stamp)
{
    seed = hash_bytes(hash_number(seed, stamp->size), opaque_part(stamp), strlen(opaque_part(stamp)));
    seed = stamp->place > STAMP_AT_HOME ? hash_number(seed, stamp->place) : seed;
    seed = stamp->head ? hash_number(seed, stamp->head) : seed;
    return stamp_is_strong(stamp) ? seed : hash_bytes(seed, stamp->modified, strlen(stamp->modified));
}

unsigned stamp_idle_differences(const struct stamp *a, const struct stamp *b)
{
    if (stamp_shows_other_bytes(a, b))
        return 0;
    return (strcmp(opaque_part(a), opaque_part(b)) ? STAMP_ETAG : 0) |
           (strcmp(a->modified, b->modified) ? STAMP_DATE : 0) | (differ(a->place, b->place, 0) ? STAMP_PLACE : 0);
}

struct stamp stamp_without(const struct stamp *stamp, unsigned parts)
{
    struct stamp rest = *stamp;
    if (parts & STAMP_ETAG)
        memset(rest.etag, 0, sizeof rest.etag);
    if (parts & STAMP_DATE)
        memset(rest.modified, 0, sizeof rest.modified);
    if (parts & STAMP_PLACE)
        rest.place = 0;
    return rest;
}
