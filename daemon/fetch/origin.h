/* What local and remote origins have in common: their versions, state, listeners and checks. Origins are reference
 * counted. Only the loop's thread may call it. */
#ifndef FETCH_ORIGIN_H
#define FETCH_ORIGIN_H

#include "fetch/version.h"

struct origin {
    struct fetcher *fetcher;
    uint64_t options_key; /* in the fetcher's `origins` */
    char *name;
    bool is_open, is_dormant, is_local, is_manual, must_store;
    uint64_t world, entry; /* hashes of their names; never 0 */
    uint64_t file_key;     /* in the disk cache */
    uint64_t check_interval_ms, bytes_fetched;

    struct version *version; /* the newest */
    struct version *adopted;
    struct list versions;
    bool has_error;         /* it is offline or has failed */
    struct error error;     /* the latest, whether or not it came to that */
    struct backoff backoff; /* of a local one */
    struct timer check_timer;

    unsigned references; /* one for each listener, and for whatever must outlast them */
    struct list told, untold;
    struct list new_checks, running_checks, answered_checks;
    bool is_checking, wants_check, check_failed;
    struct comparison *comparison; /* that is running, or NULL */
    struct list wait_link, news_link;
};

/* `origin` is zeroed memory that origin_release() will free. */
void origin_init(struct origin *origin, struct fetcher *fetcher, const struct origin_options *options);
/* Lets go of its versions, once it has no listeners. */
void origin_shut(struct origin *origin);
void origin_release(struct origin *origin);

/* Held. It is the one that the origin already has with this identity, if there is one. */
struct version *origin_version_of(struct origin *origin, uint64_t identity, const struct stamp *stamp);
/* Makes it the newest, and ends any error. */
void origin_set_version(struct origin *origin, struct version *version);
/* One that is not `reported` only goes to checks and the debug log. */
void origin_set_error(struct origin *origin, const struct error *error, bool is_reported);
/* What is learnt of a version after it was adopted belongs in its label too. */
void version_update_label(struct version *version);
void origin_count_bytes(struct origin *origin, uint64_t bytes);

/* Has it look for a new version, as soon as it may. */
void origin_want_check(struct origin *origin);
void origin_start_check(struct origin *origin);
void origin_end_check(struct origin *origin, bool failed);

/* Has its listeners called in the next turn. */
void origin_announce(struct origin *origin);
/* The same for only those that have not been told, and for checks that have been answered. */
void origin_has_news(struct origin *origin);
/* A step of the fetcher's turn. */
void origins_tell(struct fetcher *fetcher);

#endif
