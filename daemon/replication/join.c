#include "replication/join.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"

/* Before a history is started again, the other daemons have time to say that they had come further. */
#define RIVALS_SPEAK_NS (2 * NS_PER_S)
#define RIVALS_ACT_NS (30 * NS_PER_S)

enum {
    MOST_RIVALS = 256,
};

bool survey_streams(struct jetstream *jetstream, struct stream_survey *survey, struct error *error)
{
    struct stored_message stored;
    if (!jetstream_get(jetstream, TOPIC_MANIFEST, 0, &stored, error))
        return false;
    survey->manifest.position = stored.position;
    survey->manifest.head = (struct manifest_head){0};
    bool ok = !stored.position || manifest_parse(stored.bytes, stored.length, &survey->manifest, error);
    free(stored.bytes);
    return ok && jetstream_span(jetstream, TOPIC_LOG, &survey->span, error);
}

/* How the log goes with a mark. */
enum log_fit {
    FIT_CONTINUES,
    FIT_PURGED, /* some of what follows the mark has gone */
    FIT_SHORT,  /* it ends before the mark */
    FIT_OTHER,  /* it has another message there */
};

static bool find_fit(struct jetstream *jetstream, struct jetstream_span span, const struct mark *mark,
                     enum log_fit *fit, struct error *error)
{
    *fit = mark->position > span.last ? FIT_SHORT : mark->position + 1 < span.first ? FIT_PURGED : FIT_CONTINUES;
    if (*fit != FIT_CONTINUES || mark->position < span.first)
        return true;
    struct stored_message stored;
    if (!jetstream_get(jetstream, TOPIC_LOG, mark->position, &stored, error))
        return false;
    *fit = !stored.position                                      ? FIT_PURGED
           : message_id(stored.bytes, stored.length) == mark->id ? FIT_CONTINUES
                                                                 : FIT_OTHER;
    free(stored.bytes);
    return true;
}

static bool read_head(struct jetstream *jetstream, uint64_t position, struct message_head *head, struct error *error)
{
    struct stored_message stored;
    struct log_message message = {0};
    bool ok = jetstream_get(jetstream, TOPIC_LOG, position, &stored, error) &&
              (!stored.position || message_parse(stored.bytes, stored.length, &message, error));
    free(stored.bytes);
    *head = message.head;
    return ok;
}

/* ---- Starting a history ---- */

/* Whoever had come further goes first, and among equals whoever asked first. */
static bool find_rival(struct jetstream *jetstream, const struct join *join, bool *has_rival, struct error *error)
{
    uint64_t last = max_u64(join->survey.span.last, join->start.position), first_equal = join->name;
    for (uint64_t at = last; at && at >= join->survey.span.first && last - at < MOST_RIVALS && !*has_rival; at--) {
        struct message_head head;
        if (!read_head(jetstream, at, &head, error))
            return false;
        if (head.kind != KIND_START)
            continue;
        *has_rival = head.parent == join->mark.epoch ? head.seen > join->mark.position : !join->mark.epoch;
        if (head.parent == join->mark.epoch && head.seen == join->mark.position)
            first_equal = head.nonce;
    }
    *has_rival |= first_equal != join->name;
    return true;
}

/* A server that has just become leader may answer with less than its stream has. But once it has stored a message it
 * has everything before, so a save that had a history only gets past here if a second look finds that gone too. */
static bool start(struct jetstream *jetstream, struct join *join, struct error *error)
{
    if (join->is_follower)
        return !join->mark.epoch ||
               FAIL_TRANSIENT(error, "the stream has lost this world, and a follower cannot start it again");
    if (!join->start.epoch) {
        struct message_head head = {KIND_START, random_nonce(), join->mark.epoch, join->name, join->mark.position};
        if (!order_send(jetstream, head, &(byte_list){0}, &join->start, error))
            return false;
        join->start.epoch = head.epoch;
        join->start.barrier = join->start.position;
        join->started_ns = clock_now_ns();
    }
    uint64_t waited_ns = clock_now_ns() - join->started_ns;
    bool must_wait = join->mark.epoch ? waited_ns < RIVALS_SPEAK_NS
                                      : join->may_be_remade && clock_now_ns() - join->connected_ns < RIVALS_SPEAK_NS;
    if (!must_wait && waited_ns < RIVALS_ACT_NS && !find_rival(jetstream, join, &must_wait, error))
        return false;
    join->step = must_wait ? JOIN_WAIT : JOIN_START;
    return true;
}

static bool await_snapshot(struct error *error)
{
    return FAIL_TRANSIENT(error, "the stream lacks a part of its history, and waits for a daemon that is up to date to "
                                 "store a snapshot; if there is none, give replicate.stream a new name");
}

/* An empty save starts nothing until it is edited, so that it does not matter which daemon comes up first. */
static bool join_without_manifest(struct jetstream *jetstream, struct join *join, enum log_fit fit, struct error *error)
{
    struct message_head last;
    if (!read_head(jetstream, 0, &last, error))
        return false;
    bool is_in_use = (last.kind == KIND_BATCHES || last.kind == KIND_PARTS) && last.epoch != join->mark.epoch;
    if (is_in_use || fit == FIT_PURGED)
        return await_snapshot(error);
    return (!join->mark.epoch && !join->point.revision && !join->has_edits) || start(jetstream, join, error);
}

/* ---- Joining one ---- */

static bool are_equal(struct log_point a, struct log_point b)
{
    return a.revision == b.revision && a.log_hash == b.log_hash;
}

static bool choose_snapshot(struct join *join, struct error *error)
{
    const struct manifest_head *head = &join->survey.manifest.head;
    const struct mark *mark = &join->mark;
    bool is_earlier = mark->epoch == head->mark.epoch ||
                      (mark->epoch && mark->epoch == head->parent && mark->position <= head->parent_position);
    if (are_equal(join->point, head->point))
        join->step = JOIN_ADOPT;
    else if (!join->point.revision || (is_earlier && !mark->is_disputed) || are_equal(join->point, head->first))
        join->step = JOIN_LOAD;
    else
        return FAIL(
            error,
            "the save has diverged: at revision %" PRIu64 " it has edits that are not from this stream, so "
            "nothing is applied. To take the stream's world, stop the daemon and move the world's folder out of "
            "state_dir; to keep this one, give replicate.stream a new name",
            join->point.revision);
    return true;
}

static bool join_with_manifest(struct jetstream *jetstream, struct join *join, enum log_fit fit, struct error *error)
{
    const struct mark *theirs = &join->survey.manifest.head.mark, *ours = &join->mark;
    bool is_ahead = theirs->epoch == ours->epoch && ours->position >= theirs->position;
    enum log_fit their_fit;
    if (!find_fit(jetstream, join->survey.span, theirs, &their_fit, error))
        return false;
    if (their_fit != FIT_CONTINUES)
        return is_ahead && their_fit != FIT_PURGED ? start(jetstream, join, error) : await_snapshot(error);
    join->is_disputed = theirs->epoch == ours->epoch && fit == FIT_OTHER;
    if (!is_ahead && !join->is_disputed)
        return choose_snapshot(join, error);
    /* It may be a server that has not caught up yet; or one that has lost what it acknowledged, with the power. */
    error_set(error,
              "the save has diverged: it has edits that the stream has lost, so nothing is applied. To take the "
              "stream's world, stop the daemon and move the world's folder out of state_dir; to keep this one, give "
              "replicate.stream a new name");
    error->is_transient = fit != FIT_OTHER;
    return false;
}

bool join_decide(struct jetstream *jetstream, struct join *join, struct error *error)
{
    const struct manifest *manifest = &join->survey.manifest;
    join->step = JOIN_WAIT;
    join->is_disputed = false;
    if (!jetstream_prepare(jetstream, !join->is_follower, &join->may_be_remade, error) ||
        !survey_streams(jetstream, &join->survey, error))
        return false;
    if (manifest->position && manifest->head.fingerprint != join->fingerprint)
        return FAIL(error,
                    "the stream's world has the fingerprint %016" PRIx64 " and this one %016" PRIx64
                    ", so nothing is applied; give it the same terrain, scatter, kinds and composites as the others",
                    manifest->head.fingerprint, join->fingerprint);
    bool is_ours = join->mark.epoch && (!manifest->position || manifest->head.mark.epoch == join->mark.epoch);
    enum log_fit fit = FIT_OTHER;
    if (is_ours && !find_fit(jetstream, join->survey.span, &join->mark, &fit, error))
        return false;
    if (fit == FIT_CONTINUES && !(join->lacks_parts && manifest->head.mark.position > join->mark.position)) {
        join->step = JOIN_FOLLOW;
        return jetstream_follow(jetstream, join->mark.position, error);
    }
    return (manifest->position ? join_with_manifest : join_without_manifest)(jetstream, join, fit, error);
}

/* ---- Snapshots ---- */

struct snapshot_upload {
    struct snapshot_sink sink;
    struct jetstream *jetstream;
    byte_list unsent;
    struct manifest manifest;
};

static bool send_part(struct snapshot_upload *upload, struct error *error)
{
    uint64_t position = jetstream_put(upload->jetstream, TOPIC_PART, upload->unsent.items, upload->unsent.count, error);
    VECTOR_PUSH(&upload->manifest.parts, position);
    upload->manifest.head.snapshot_bytes += upload->unsent.count;
    upload->unsent.count = 0;
    if (position &&
        upload->manifest.parts.count * sizeof position + sizeof(struct envelope) + sizeof(struct manifest_head) >
            jetstream_most_bytes(upload->jetstream))
        return FAIL(error, "the save is too large for a snapshot under this server's max_payload");
    return position;
}

static bool write_part(struct snapshot_sink *sink, const void *bytes, size_t length, struct error *error)
{
    struct snapshot_upload *upload = CONTAINER_OF(sink, struct snapshot_upload, sink);
    size_t most = jetstream_most_bytes(upload->jetstream);
    for (size_t at = 0, step; at < length; at += step) {
        if (upload->unsent.count == most && !send_part(upload, error))
            return false;
        step = min_u64(length - at, most - upload->unsent.count);
        bytes_append(&upload->unsent, (const char *)bytes + at, step);
    }
    return true;
}

static void describe(struct manifest_head *head, const struct save_totals *totals, const struct manifest *previous,
                     const struct mark *start)
{
    struct mark mark = mark_of_place(&totals->place);
    head->mark = start ? *start : mark;
    head->mark.is_disputed = false;
    head->point = (struct log_point){totals->sequence, totals->log_hash};
    head->first = start ? head->point : previous->head.first;
    head->parent = start ? mark.epoch : previous->head.parent;
    head->parent_position = start ? mark.position : previous->head.parent_position;
}

/* The streams may have been made again while the parts were on their way. */
static bool publish(struct jetstream *jetstream, const struct manifest *manifest, const struct manifest *previous,
                    struct error *error)
{
    const struct mark *mark = &manifest->head.mark;
    struct jetstream_span span;
    enum log_fit fit;
    if (!jetstream_span(jetstream, TOPIC_LOG, &span, error) || !find_fit(jetstream, span, mark, &fit, error))
        return false;
    if (fit != FIT_CONTINUES || !mark->epoch)
        return FAIL_TRANSIENT(error, "the stream has changed under a snapshot");
    bool is_stored;
    byte_list bytes = manifest_write(manifest);
    bool ok = jetstream_replace_manifest(jetstream, previous->position, bytes.items, bytes.count, &is_stored, error);
    VECTOR_FREE(&bytes);
    if (!ok || !is_stored || !previous->position || !previous->parts.count)
        return ok;
    if (!jetstream_span(jetstream, TOPIC_PART, &span, error))
        return false;
    while (span.first < previous->parts.items[0] && jetstream_delete_part(jetstream, span.first))
        span.first++;
    return true;
}

bool snapshot_store(struct jetstream *jetstream, struct save *save, const struct edit_rules *rules,
                    uint64_t fingerprint, const struct manifest *previous, const struct mark *start,
                    struct error *error)
{
    struct snapshot_upload upload = {{write_part}, jetstream, .manifest.head.fingerprint = fingerprint};
    struct save_totals totals;
    bool ok = save_take_snapshot(save, rules, &upload.sink, &totals, error) && send_part(&upload, error);
    if (ok) {
        describe(&upload.manifest.head, &totals, previous, start);
        ok = publish(jetstream, &upload.manifest, previous, error);
    } else {
        /* A server that is short of room must keep what it has for the log. */
        VECTOR_EACH (position, &upload.manifest.parts)
            if (*position && !jetstream_delete_part(jetstream, *position))
                break;
    }
    VECTOR_FREE(&upload.unsent);
    VECTOR_FREE(&upload.manifest.parts);
    return ok;
}

static bool write_all(int fd, const struct stored_message *part)
{
    ssize_t written = 0;
    for (size_t at = 0; at < part->length && written >= 0; at += (size_t)written)
        written = write(fd, part->bytes + at, part->length - at);
    return written >= 0;
}

bool snapshot_fetch(struct jetstream *jetstream, const struct manifest *manifest, int fd, struct error *error)
{
    VECTOR_EACH (position, &manifest->parts) {
        struct stored_message part;
        bool ok = jetstream_get(jetstream, TOPIC_PART, *position, &part, error) &&
                  (part.position || await_snapshot(error)) &&
                  (write_all(fd, &part) || FAIL_ERRNO(error, "cannot write the snapshot"));
        free(part.bytes);
        if (!ok)
            return false;
    }
    return true;
}
