/* What the files of the fetcher share.
 *
 * A read is first reviewed: what the store has of it is copied or loaded. If bytes are left that are neither stored
 * nor on their way, it joins its version's queue, from which requests are planned. Bytes that arrive go to every read
 * that misses them, whichever one they were asked for, and into the store. All callbacks wait for the fetcher's turn.
 */
#ifndef FETCH_PARTS_H
#define FETCH_PARTS_H

#include "fetch/fetch.h"
#include "fetch/gauge.h"
#include "fetch/http.h"
#include "fetch/partial.h"
#include "fetch/queue.h"
#include "fetch/spans.h"
#include "store/store.h"

enum {
    MOST_RANGES = 200, /* in a request */
    LAST_TIER = 255,
};

struct fetcher {
    struct loop *loop;
    struct pool *workers;
    struct disk *disk;
    struct store *store;
    struct http *http;
    struct fetcher_options options; /* with defaults filled in, and without `cache_dir` */
    struct fetcher_status counts;
    struct timer turn, pace_timer;

    struct list origins, servers, requests, clearings, old_keeps;
    struct list unlisted; /* origins that wait for the store to be listed */
    struct list probing;  /* origins that want a probe */
    struct list news;     /* origins with listeners or checks to call */
    struct list hungry;   /* versions with a queue */
    struct list unheld;   /* versions to free */
    struct list storing;  /* reads that wait for the store to index or to write */
    struct list finished; /* reads to call back */
    struct queue reviews;
    uint32_t next_serial;
    uint64_t loading_bytes;
    unsigned local_reads;
    double allowance_bytes; /* under the bandwidth cap; below 0, nothing more is asked for */
    uint64_t allowance_ns;
};

/* One scheme, host and port. */
struct server {
    char *key;
    unsigned holds, request_count;
    struct list requests;
    struct gauge gauge;
    uint64_t heard_ns;
    size_t most_ranges;
    bool has_sent_parts, is_trying_parts;
    unsigned failed_tries; /* of several ranges at once, before it has sent parts */
    bool is_multiplexed;
    struct list link;
};

struct origin {
    struct fetcher *fetcher;
    char *location, *ca_file, *proxy;
    VECTOR(char *) headers;
    uint64_t check_interval_ms;
    char *name;
    bool is_local;
    uint64_t file_key, bytes_fetched;

    struct version *version;  /* the newest */
    struct version *fallback; /* the disk cache's, until the server has answered or failed to */
    struct version *adopted;
    struct list versions;
    bool in_trouble;
    struct error error; /* the latest, whether or not it came to trouble */
    struct timer check_timer;

    unsigned holds; /* one for each listener, and for whatever must outlast them */
    struct list told, untold;
    struct list new_checks, running_checks, answered_checks;
    bool is_checking, wants_check, check_failed;
    struct list link, wait_link, news_link;

    /* The rest is for URLs. */
    struct url url;
    struct url target; /* where redirects last led, if anywhere */
    struct server *server;
    struct request *stream; /* that is bringing the whole file */
    bool has_sent_ranges, ignores_ranges, refuses_if_match;
    bool is_in_doubt; /* a reply was not of the newest version, so reads wait for a probe */
    bool failed_precondition, probe_failed_last;
    unsigned failures, contradictions;
    uint64_t failed_ns, resume_ns, embargo_ns;
    struct timer resume_timer, patience_timer;
};

struct version {
    struct fetcher *fetcher;
    struct origin *origin; /* NULL once that is closed */
    char *name;
    unsigned holds;
    uint64_t file_key, identity;
    struct stamp stamp;
    struct spans reads;
    struct queue queue;
    struct ranges on_their_way, loading;
    uint64_t spare_bytes; /* that may be spent on gaps between ranges */
    struct list origin_link, hungry_link, unheld_link;

    struct stock_user stock; /* of a URL */
    int fd;                  /* of a local file, or -1 */
    uint64_t inode, modified_ns;
    bool is_overwritten;
};

struct pending {
    struct fetch_read *read;
    struct version *version;
    struct span span;
    struct ranges missing;
    struct ranges unwritten; /* of a read without a buffer: in the store, and not yet on disk */
    uint32_t serial;
    struct queue_place review_place, queue_place;
    bool is_finished, awaits_index;
    enum fetch_result result;
    struct error *error;
    struct list link;
};

enum fault_kind {
    FAULT_NONE,
    FAULT_PASSING, /* a busy server, a cut connection, a bad reply */
    FAULT_STALLED,
    FAULT_UNREACHABLE,
    FAULT_LASTING, /* someone has to put it right */
};

struct fault {
    enum fault_kind kind;
    uint64_t wait_s; /* that the server asked for */
    struct error error;
};

enum request_body {
    BODY_IGNORED,
    BODY_PARTIAL,
    BODY_WHOLE,
};

struct request {
    struct transfer transfer;
    struct origin *origin;
    struct server *server;
    struct version *version; /* NULL for a probe, unless it turns out to bring bytes */
    struct ranges asked;
    struct ranges awaited; /* what of that has not arrived */
    uint64_t awaited_bytes;
    unsigned tier;
    uint64_t started_ns;
    bool is_probe; /* until it has found out which version the server has */
    bool is_try;   /* of whether the server sends several ranges at once */
    bool was_idle, is_useful, floods_connection;

    struct url url;
    struct url next_url; /* of a redirect that is about to be followed */
    unsigned redirects;
    bool began_at_target;

    enum request_body body;
    struct partial partial;
    uint64_t position; /* in a whole file */
    struct fault fault;
    struct list link, server_link;
};

/* fetcher.c */
void fetcher_wake(struct fetcher *fetcher);

/* Puts an item in a list, unless it is there. */
static inline void list_enter(struct list *head, struct list *link)
{
    if (list_is_empty(link))
        list_push_back(head, link);
}

/* origin.c */
void origin_release(struct origin *origin);
void origin_announce(struct origin *origin);
/* Has it look for a new version: now, or as soon as it may. */
void origin_want_check(struct origin *origin);
void origin_start_check(struct origin *origin);
void origin_end_check(struct origin *origin, bool failed);
/* Takes the caller's hold on `version`, and ends any trouble. */
void origin_set_version(struct origin *origin, struct version *version);
void origin_set_error(struct origin *origin, const struct error *error, bool is_trouble);
void origin_count_bytes(struct origin *origin, uint64_t bytes);
void origins_tell(struct fetcher *fetcher);

/* local.c */
void local_check(struct origin *origin);
bool local_may_read(const struct fetcher *fetcher);
void local_read(struct version *version);

/* remote.c: what replies and faults mean for an origin. */
void remote_open(struct origin *origin);
/* Once the store is listed. */
void remote_start(struct origin *origin);
void remote_close(struct origin *origin);
/* The version that the server is thought to have, or NULL. */
struct version *remote_known_version(const struct origin *origin);
/* A probe has found this version. Takes the caller's hold on it. */
void remote_confirm(struct origin *origin, struct version *version);
/* Whether to take a stamp that is not the known version's for a new version. */
bool remote_believes(struct origin *origin, const struct stamp *stamp);
void remote_fail(struct origin *origin, const struct request *request);
/* NULL for the URL itself. */
void remote_set_target(struct origin *origin, const struct url *target);
struct server *server_hold(struct fetcher *fetcher, const struct url *url);
void server_release(struct server *server);

/* version.c */
/* Held. It is the one that the origin already has with this identity, if there is one. */
struct version *version_of(struct origin *origin, uint64_t identity, const struct stamp *stamp);
/* Held: the one that was last adopted, or NULL. */
struct version *version_from_label(struct origin *origin);
void versions_free_unheld(struct fetcher *fetcher);
/* The first run of `within` that is neither in the store nor on its way. */
struct range version_first_absent(const struct version *version, struct range within);

/* read.c */
void pending_review_soon(struct pending *pending);
struct range pending_first_absent(const struct pending *pending, struct range within);
/* Gives bytes to the reads that miss them. Returns whether there were any. */
bool reads_deliver(struct version *version, uint64_t offset, const uint8_t *bytes, size_t length);
/* These bytes will not come as was thought. */
void reads_review_range(struct version *version, struct range range);
/* The version cannot be fetched any more. */
void reads_review_queue(struct version *version);
void reads_fail(struct version *version, struct range range, enum fetch_result result, const struct error *error);
void reads_take_load(struct stock_user *user, struct range range, const uint8_t *bytes, bool sound);
void reads_take_loss(struct stock_user *user, struct range range, const char *why);
void reads_review(struct fetcher *fetcher);
void reads_call_back(struct fetcher *fetcher);

/* plan.c */
struct plan_limits {
    uint64_t bytes;
    size_t ranges;
    uint64_t free_gap_bytes; /* a gap this short costs less than another range would */
    uint64_t paid_gap_bytes; /* one this short is bridged while the version has bytes to spare */
};
/* The most urgent read with bytes to ask for, or NULL. */
struct pending *plan_first(struct version *version);
/* Adds the next request's ranges, all of one tier, to `ranges`, and marks them as on their way. */
void plan_request(struct version *version, const struct plan_limits *limits, struct ranges *ranges);

static inline unsigned pending_tier(const struct pending *pending)
{
    return pending->read->priority >> 24;
}

/* schedule.c */
void schedule_requests(struct fetcher *fetcher);
/* Whether a whole file may go on arriving. If not, schedule_requests() resumes it in due course. */
bool schedule_lets_flow(struct request *stream);

/* request.c */
void request_probe(struct origin *origin);
/* Takes the ranges. */
void request_ranges(struct version *version, struct ranges *ranges, unsigned tier);
void request_free(struct request *request);
/* Marks bytes as on their way, as having arrived, and, for all that are left, as not coming. */
void request_await(struct request *request, struct range range);
void request_settle(struct request *request, struct range range);
void request_give_up_ranges(struct request *request);

/* answer.c: what a reply means for its request. */
bool answer_take_head(struct transfer *transfer);
enum transfer_flow answer_take_bytes(struct transfer *transfer, const uint8_t *bytes, size_t length);
void answer_take_end(struct request *request, enum transfer_end end, const struct error *error);

#endif
