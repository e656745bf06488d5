/* URLs, and keeping their secrets. A struct url owns its texts. Pure. */
#ifndef FETCH_URL_H
#define FETCH_URL_H

#include "base/error.h"

/* All zeroes is none. */
struct url {
    char *text;            /* without credentials */
    char *user, *password; /* NULL for none */
    char *shown;           /* without the query either: safe for logs */
    char *host;
    unsigned port;
    bool is_secure;
};

bool is_url(const char *location);
/* No error shows any part of the text. */
bool url_parse(struct url *url, const char *text, struct error *error);
/* Where a redirect from `from` leads, if that is allowed. */
bool url_follow(struct url *url, const struct url *from, const char *location, struct error *error);
struct url url_copy(const struct url *url);
void url_free(struct url *url);

/* Whether credentials that are meant for `home` may be sent to `url`. */
bool url_shares_secrets(const struct url *home, const struct url *url);
/* A hash of its scheme, host and port. */
uint64_t url_host_key(const struct url *url);

#endif
