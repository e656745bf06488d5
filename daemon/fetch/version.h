/* One version of a file: its lifetime, and what the disk cache has of it. Versions are reference counted. Only the
 * loop's thread may call it. */
#ifndef FETCH_VERSION_H
#define FETCH_VERSION_H

#include "fetch/context.h"
#include "fetch/spans.h"
#include "fetch/stamp.h"

/* What local.c knows of a version's file. */
struct local_file {
    int fd; /* -1 for a URL */
    uint64_t inode, modified_ns;
    uint64_t changed_ns, link_count; /* its ctime and links, when last verified */
    uint64_t *block_hashes;          /* of what has been read; 0 for the rest */
    bool is_verifying, check_waits;
};

struct version {
    struct fetcher *fetcher;
    struct origin *origin; /* NULL once that is closed */
    char *name;
    unsigned references;
    uint64_t identity;
    struct stamp stamp;
    struct store_handle cache; /* open for a URL */
    struct local_file local;

    /* Its origin sets these two. With either, nothing can be fetched. */
    const struct error *origin_error;
    bool is_gone; /* replaced on its server, or written over */
    char *lacks;  /* the error of the first read to find it gone, or NULL */
    char *damage; /* the error of the first piece that keeps failing its hash, or NULL */
    uint64_t damage_offset;

    /* See compare.h. */
    uint64_t compared_ns; /* 0 before the first comparison has ended */
    bool awaits_comparison, is_disproved;

    /* Hurried reads that lead on: how many are running, and when the last started or, with none, ended. */
    unsigned leading_reads;
    uint64_t leading_ns;

    struct spans reads;
    struct queue queue;
    struct byte_ranges in_flight, loading;
    bool is_streaming;    /* a request is bringing the whole file */
    uint64_t spare_bytes; /* that may be spent on gaps between ranges */
    struct list origin_link, queued_link, incomplete_link, restoring_link, suspect_link, unused_link;
};

/* Held, and in no origin's list. */
struct version *version_new(struct fetcher *fetcher, const char *name, uint64_t identity, const struct stamp *stamp);
/* Puts `version`, which may be NULL, in a place that holds one. */
void version_assign(struct version **place, struct version *version);
void versions_free_unused(struct fetcher *fetcher);
/* The first run of `within` that is neither in the store nor in flight. */
struct byte_range version_first_absent(const struct version *version, struct byte_range within);

static inline bool version_is_local(const struct version *version)
{
    return !version->cache.version;
}

static inline bool version_has_digest(const struct version *version)
{
    return version->stamp.head_role == HEAD_IS_A_DIGEST;
}

/* What the store knows a piece by. */
uint64_t piece_key_of_hash(const uint8_t *hash);
/* Has its origin checked in the next turn. */
void version_suspect(struct version *version);

#endif
