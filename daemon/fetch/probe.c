#include "fetch/probe.h"

#include "base/hash.h"
#include "fetch/compare.h"
#include "fetch/key.h"

void probe_read_stamp(struct http_request *request)
{
    struct remote *remote = request->remote;
    const struct http_reply *reply = &request->transfer.reply;
    struct stamp stamp = reply->status == 304 ? remote_known_version(remote)->stamp : reply->stamp;
    if (reply->status == 200)
        stamp.size = reply_length(reply);
    stamp.head_range = reply->status == 304 ? stamp.head_range : request->head_range;
    request->head_offset = reply->status == 206 ? request->head_range.start : 0;
    uint64_t place = key_of_target(&request->url);
    stamp.place = place == key_of_target(&remote->url) ? STAMP_AT_HOME : max_u64(place, STAMP_AT_HOME + 1);
    if (request->is_probe && request->size_search == SIZE_NOT_SOUGHT)
        vote_watch(&remote->vote, &stamp, clock_now_ns());
    request->stamp = stamp_without(&stamp, remote->vote.ignored);
}

static bool is_of(const struct http_request *request, const struct version *version)
{
    if (version->is_disproved)
        return false;
    if (version_has_digest(version) && (!request->is_probe || stamp_heads_compare(&version->stamp, &request->stamp)))
        return !stamp_shows_other_bytes(&version->stamp, &request->stamp);
    struct stamp known = stamp_without(&version->stamp, request->remote->vote.ignored);
    /* One that was known by validators which have come to mean nothing may have changed since, anywhere. */
    if (remote_needs_verifying(request->remote, version) && (!known.head || stamp_has_validator(&version->stamp)))
        return false;
    return stamp_matches(&known, &request->stamp);
}

static void note_hit(struct http_request *request)
{
    struct remote *remote = request->remote;
    /* A read of a file with a digest is accepted before anyone knows which version it is of. */
    if (request->is_probe || !version_has_digest(request->version))
        vote_hit(&remote->vote, request->is_probe, request->started_ns, clock_now_ns());
    if (request->redirects || !request->began_at_target)
        remote_set_target(remote, &request->url);
    remote->host->is_multiplexed = request->transfer.is_multiplexed;
    gauge_note_latency(&remote->host->gauge, request->transfer.latency_ns, request->was_idle);
}

/* A load balancer may keep a connection on one mirror, and a new one has another chance. */
static void try_another_mirror(struct http_request *request)
{
    if (request->remote->vote.misses > 1)
        transfer_condemn_connection(&request->transfer);
}

void probe_note_web_page(struct http_request *request)
{
    request->remote->vote.misses = 0;
    request->remote->is_in_doubt |= !request->is_probe;
    REQUEST_ERROR(request, REMOTE_ERROR_UNREACHABLE,
                  "a web page (HTML) came in place of the file; the network or the server may want a login");
}

/* ---- Reads ---- */

void probe_note_miss(struct http_request *read)
{
    struct remote *remote = read->remote;
    /* For an older version this is no news. */
    if (read->version != remote->origin.version)
        return;
    bool asks_again = vote_miss(&remote->vote, clock_now_ns());
    try_another_mirror(read);
    if (asks_again)
        return;
    remote->is_in_doubt = true;
    REQUEST_ERROR(
        read, REMOTE_ERROR_PASSING,
        "the server's replies disagree about the file's ETag, date or size; if it has mirrors, make them alike");
}

bool probe_accepts_read(struct http_request *read)
{
    struct remote *remote = read->remote;
    /* Only a probe can compare the bytes of a host that is new. */
    bool is_unproven = url_host_key(&read->url) != remote->verified_host && !version_has_digest(read->version);
    if (!is_of(read, read->version) || is_unproven) {
        probe_note_miss(read);
        return false;
    }
    remote->honours_if_match |= read->has_if_match;
    if (read->version == remote->origin.version)
        note_hit(read);
    if (read->transfer.reply.forbids_storing)
        remote_set_no_store(remote, read->version, true);
    return true;
}

/* ---- Probes ---- */

static void take_habits(struct http_request *probe, struct version *version)
{
    struct remote *remote = probe->remote;
    const struct http_reply *reply = &probe->transfer.reply;
    remote->verified_host = url_host_key(&probe->url);
    remote->verified_path = key_of_path(&probe->url);
    if (reply->status != 304)
        remote->calls_it_html = reply->is_html;
    if (reply->status != 304 || reply->forbids_storing)
        remote_set_no_store(remote, version, reply->forbids_storing);
}

static void fill_in(struct version *version, const struct stamp *stamp)
{
    bool learns_place = !version->stamp.place && stamp->place, learns_head = !version->stamp.head && stamp->head;
    if (learns_place)
        version->stamp.place = stamp->place;
    if (learns_head) {
        version->stamp.head = stamp->head;
        version->stamp.head_range = stamp->head_range;
    }
    if (learns_place || learns_head)
        version_update_label(version);
}

void probe_confirm(struct http_request *probe, struct version *version)
{
    take_habits(probe, version);
    fill_in(version, &probe->stamp);
    note_hit(probe);
    probe->is_probe = false;
    /* A server that ignores ranges would send the whole file for each check. */
    if (remote_has_only_bytes(probe->remote, version) && probe->transfer.reply.status == 206)
        comparison_start_if_due(&probe->remote->origin, version);
    remote_confirm(probe->remote, version, probe->started_ns);
}

/* With nothing at all to go by, the file is fetched anew at a start, and when someone asks. */
static bool is_bare(const struct http_request *probe)
{
    return probe->stamp.size == SIZE_UNKNOWN && !stamp_has_validator(&probe->stamp) && !probe->remote->vote.ignored;
}

static bool confirm_if_known(struct http_request *probe)
{
    const struct origin *origin = &probe->remote->origin;
    struct version *known = remote_known_version(probe->remote);
    if (is_bare(probe) && (!origin->version || probe->remote->is_in_doubt || !list_is_empty(&origin->running_checks)))
        return false;
    if (!known || !is_of(probe, known))
        return false;
    probe_confirm(probe, known);
    return true;
}

static void send_again(struct http_request *probe, enum size_search step)
{
    probe->size_search = step;
    probe->next_url = url_copy(&probe->url);
    probe->body = BODY_IGNORED;
    partial_free(&probe->partial);
}

bool probe_take_size(struct http_request *probe)
{
    const struct http_reply *reply = &probe->transfer.reply;
    probe->sized = probe->stamp;
    if (reply->status == 206 && reply->stamp.size == SIZE_UNKNOWN && range_length(reply->range) == 1)
        probe->sized.size = reply->range.end;
    if (probe->sized.size == SIZE_UNKNOWN || reply->compressed)
        return false;
    send_again(probe, SIZE_FOUND);
    return true;
}

void probe_take_reply(struct http_request *probe)
{
    struct remote *remote = probe->remote;
    int status = probe->transfer.reply.status;
    bool lacks_size = status == 206 && probe->stamp.size == SIZE_UNKNOWN;
    bool brings_head = status != 304 && (status != 206 || ranges_total(&probe->asked) > 1);
    bool is_suspect = probe->transfer.reply.is_html && !remote->calls_it_html;
    if (lacks_size && probe->size_search == SIZE_FOUND) {
        /* A validator that changes with every reply never agrees, and has to get as far as the vote. */
        if (!stamp_matches(&probe->sized, &probe->stamp) && remote->errors < 2) {
            REQUEST_ERROR(probe, REMOTE_ERROR_PASSING, "the file changed while its size was being found");
            probe->body = BODY_IGNORED;
            return;
        }
        probe->stamp.size = probe->sized.size;
        remote->omits_size = true;
        lacks_size = false;
    }
    bool stamp_suffices = !probe->compares_head && !is_suspect && !remote->is_in_doubt &&
                          (!lacks_size || stamp_has_validator(&probe->stamp));
    if (stamp_suffices && confirm_if_known(probe)) {
        remote->omits_size |= lacks_size;
        probe->body = BODY_IGNORED;
    } else if (lacks_size) {
        send_again(probe, SIZE_BEING_SOUGHT);
    } else if (brings_head) {
        probe->awaits_head = true;
        probe->body = status == 206 ? BODY_PARTIAL : status == 200 ? BODY_WHOLE : BODY_IGNORED;
    } else {
        /* The next one asks for enough to judge by. */
        remote->is_in_doubt = true;
        probe->body = BODY_IGNORED;
    }
}

static uint64_t hash_of_head(const struct http_request *request)
{
    struct byte_range had = {request->head_offset, request->head_offset + request->head.count};
    had = range_common(had, stamp_head_range(&request->stamp));
    return stamp_head_of(range_length(had) ? request->head.items + (had.start - request->head_offset) : NULL,
                         range_length(had));
}

bool probe_has_whole_head(const struct http_request *request)
{
    return request->head_offset + request->head.count >=
           min_u64(request->stamp.size, stamp_head_range(&request->stamp).end);
}

static bool is_believed(struct http_request *probe, const struct version *known)
{
    struct remote *remote = probe->remote;
    /* Mirrors that show the same new digest agree, whatever else they say. */
    bool by_digest = version_has_digest(known) && stamp_heads_compare(&known->stamp, &probe->stamp);
    unsigned ignored = by_digest ? STAMP_ETAG | STAMP_DATE | STAMP_PLACE : remote->vote.ignored;
    struct stamp before = stamp_without(&known->stamp, ignored), seen = stamp_without(&probe->stamp, ignored);
    enum vote_result result =
        vote_probe(&remote->vote, &before, &seen, !list_is_empty(&remote->origin.running_checks), clock_now_ns());
    if (result == VOTE_KEEPS_CHANGING)
        REQUEST_ERROR(probe, REMOTE_ERROR_UNREACHABLE,
                      "the file keeps changing, its ETag or date and its bytes too, faster than it can be read");
    if (result != VOTE_BELIEVE)
        try_another_mirror(probe);
    return result == VOTE_BELIEVE;
}

/* The head goes in only where nothing else tells, so that a version has one identity however it was found. */
static uint64_t identity_of(const struct http_request *probe, const struct version *known)
{
    if (is_bare(probe))
        return stamp_hash(hash_number((uint64_t)time(NULL), clock_now_ns()), &probe->stamp);
    if (known && known->is_disproved)
        return stamp_hash(known->identity, &probe->stamp);
    struct stamp stamp = probe->stamp;
    stamp.head = 0;
    bool needs_head =
        (known && (version_has_digest(known) || stamp_matches(&known->stamp, &stamp))) || probe->remote->vote.ignored;
    return stamp_hash(probe->remote->origin.file_key, needs_head ? &probe->stamp : &stamp);
}

bool probe_judge_head(struct http_request *request)
{
    struct remote *remote = request->remote;
    request->awaits_head = false;
    if (reply_is_web_page(&request->transfer.reply, request->head.items, request->head.count)) {
        probe_note_web_page(request);
        return false;
    }
    if (probe_has_whole_head(request) || (request->compares_head && remote->vote.ignored))
        request->stamp.head = hash_of_head(request);
    if (!request->is_probe)
        return probe_accepts_read(request);
    const struct version *known = remote_known_version(remote);
    if (confirm_if_known(request) ||
        (known && !known->is_disproved && !is_bare(request) && !is_believed(request, known)))
        return false;
    request->version = origin_version_of(&remote->origin, identity_of(request, known), &request->stamp);
    request->measures_head = !request->stamp.head && !range_length(request->head_range);
    /* A file that comes without its size is measured as it goes to disk. */
    if (request->version->stamp.size != SIZE_UNKNOWN)
        probe_confirm(request, request->version);
    else
        take_habits(request, request->version);
    return true;
}

void probe_measure_head(struct http_request *probe, uint64_t offset, const uint8_t *bytes, size_t length)
{
    if (!probe->measures_head || offset != probe->head.count)
        return;
    VECTOR_RESERVE(&probe->head, probe->head.count + length);
    memcpy(probe->head.items + probe->head.count, bytes, length);
    probe->head.count += length;
    probe->measures_head = !probe_has_whole_head(probe);
    if (!probe->measures_head)
        fill_in(probe->version, &(struct stamp){.head = hash_of_head(probe)});
}
