/* Which parts of a request say what file is meant, and which only prove a right to it.
 *
 * A secret has to stay out of a file's key in the disk cache, or renewing it would lose the cache. But nothing in a
 * secret says whether it is the old one renewed, or someone else's that gets other bytes. The config does: a renewal
 * stays in its entry. So wherever a secret is left out, the entry's name goes in. All else that is sent is part of the
 * key, so a secret that is not recognised costs a download and never mixes two files.
 *
 * Nothing is allocated for the caller. Pure. */
#ifndef FETCH_KEY_H
#define FETCH_KEY_H

#include "fetch/fetch.h"
#include "fetch/url.h"

struct cache_key {
    uint64_t value;
    bool has_secret;
};

/* `url` is the options' location. A URL with no login, signature or headers has the key that format 1 gives it. */
struct cache_key key_of_origin(const struct url *url, const struct origin_options *options);
/* A hash of a URL's path and query, without a signature of a known scheme. */
uint64_t key_of_path(const struct url *url);
/* The same for the target of a redirect, whose signature may be of any scheme: it also leaves out whatever is named
 * like part of one. */
uint64_t key_of_target(const struct url *url);

#endif
