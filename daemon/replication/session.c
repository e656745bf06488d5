/* A session joins the stream, and then reads it, sends the outbox and watches the streams, all at the same time. Each
 * of those has one task under way at most. A task's inputs are copied into it, so workers share nothing with the loop.
 */
#include "replication/session.h"

#include <unistd.h>

#include "base/log.h"
#include "replication/join.h"

/* libnats sets no limit on a TLS handshake. */
#define CONNECTING_NS (10 * NS_PER_S)
#define LONGEST_RETRY_NS NS_PER_S
#define REFUSED_RETRY_NS (10 * NS_PER_S)
#define LISTENING_NS (3 * TICK_NS)
/* Whoever claims a snapshot first has this long, and longer for a large one, before another daemon tries. */
#define CLAIM_NS (10 * NS_PER_S)
#define CLAIM_NS_PER_BYTE 1000

enum {
    READ_WAIT_MS = 1000,
    MOST_SILENT_READS = 3, /* while the stream is known to have more */
    TICKS_PER_SURVEY = 2,
};

struct session_task {
    struct job job;
    struct replica_session *session;
    bool (*run)(struct replica_session *session, struct error *error); /* on a worker */
    void (*done)(struct replica_session *session); /* on the loop, after success, unless the session has ended */
    bool is_busy, ok;
    struct error error;
};

enum session_phase {
    PHASE_CONNECTING,
    PHASE_JOINING,
    PHASE_FOLLOWING,
};

struct replica_session {
    unsigned references;
    struct replica *replica;
    struct config_replicate *config;
    size_t server;
    struct jetstream *jetstream; /* the connecting task's, until that is done */
    enum session_phase phase;
    bool has_ended;
    uint64_t phase_ns; /* when it began */
    struct job closing;

    /* Connecting, joining and then reading. */
    struct session_task reader;
    struct join join;
    bool is_join_resting;     /* until the next tick */
    bool has_nothing_to_join; /* neither the save nor the stream has any edits */
    struct save_transfer transfer;
    int snapshot_fd;
    struct log_delivery delivery;
    size_t undecided;
    struct error undelivered; /* empty text while all goes well */
    uint64_t known_first;     /* the log started there at the last survey */
    uint64_t known_last;      /* the stream has come at least this far */
    uint64_t joined_last;     /* and had so when the session joined */
    unsigned silent_reads;

    struct session_task sender;
    struct message_head head;
    byte_list body;
    uint64_t purge_before; /* or 0 */
    struct mark stored;
    bool owes_barrier;
    uint64_t barrier; /* the position of its own last */

    struct session_task watcher;
    unsigned ticks;
    uint64_t listened_ns;
    byte_list announcement;
    bool had_players, is_surveying;
    VECTOR(struct stored_message) heard;
    struct stream_survey survey;
    uint64_t surveyed_from; /* the save's position before it */

    struct manifest manifest; /* the latest that is known */
    bool is_snapshot_due, is_storing;
    uint64_t claim_nonce, claimed_ns; /* its own last */
    uint64_t claim_ends_ns;           /* the winner's time */
    struct save_query storing;
    struct manifest previous;
};

/* ---- Its life ---- */

static void free_connection(struct job *job)
{
    jetstream_free(CONTAINER_OF(job, struct replica_session, closing)->jetstream);
}

static void free_session(struct job *job)
{
    struct replica_session *session = CONTAINER_OF(job, struct replica_session, closing);
    if (session->snapshot_fd >= 0)
        close(session->snapshot_fd);
    delivery_clear(&session->delivery);
    VECTOR_EACH (message, &session->heard)
        free(message->bytes);
    VECTOR_FREE(&session->heard);
    VECTOR_FREE(&session->body);
    VECTOR_FREE(&session->announcement);
    VECTOR_FREE(&session->join.survey.manifest.parts);
    VECTOR_FREE(&session->survey.manifest.parts);
    VECTOR_FREE(&session->manifest.parts);
    VECTOR_FREE(&session->previous.parts);
    config_replicate_free(session->config);
    replica_release(session->replica);
    free(session);
}

/* Whatever has just ended may let the next thing start. */
static void release(struct replica_session *session)
{
    struct replica *replica = session->replica;
    if (replica->editor)
        timer_start(replica->loop, &replica->next, 0);
    if (--session->references > 0)
        return;
    session->closing = (struct job){free_connection, free_session};
    pool_submit(replica->pool, &session->closing);
}

static void interrupt(struct job *job)
{
    jetstream_interrupt(CONTAINER_OF(job, struct replica_session, closing)->jetstream);
}

static void interrupted(struct job *job)
{
    release(CONTAINER_OF(job, struct replica_session, closing));
}

void session_end(struct replica_session *session)
{
    if (!session)
        return;
    assert(session->replica->session == session);
    session->replica->owes_dispute |= !session->reader.is_busy && session->join.is_disputed;
    if (!session->reader.is_busy && session->delivery.lacks_parts)
        session->replica->lacks_parts_at = session->delivery.mark.position;
    session->replica->session = NULL;
    session->has_ended = true;
    session->closing = (struct job){interrupt, interrupted};
    if (session->phase == PHASE_CONNECTING)
        release(session);
    else
        pool_submit(session->replica->pool, &session->closing);
}

static void note(struct replica *replica, struct error *latest, const struct error *error)
{
    uint64_t hash = hash_text(0, error->text);
    if (!map_get_number(&replica->logged, hash))
        log_error("world %s: %s", replica->world, error->text);
    map_put_number(&replica->logged, hash, 1);
    *latest = *error;
}

static void note_health(struct replica *replica)
{
    if (replica->error.text[0]) {
        log_info("world %s: it is in step with the stream %s again", replica->world, replica->config->stream);
        map_clear(&replica->logged);
    }
    replica->error = (struct error){0};
    replica->backoff = (struct backoff){0};
}

/* The next server is tried at once, and the pause grows with each round of them all. */
static void fail(struct replica_session *session, const struct error *error)
{
    struct replica *replica = session->replica;
    if (session->has_ended)
        return;
    note(replica, &replica->error, error);
    replica->server = (replica->server + 1) % replica->config->servers.count;
    uint64_t pause_ns = backoff_next_ns(replica->server ? &(struct backoff){0} : &replica->backoff);
    timer_start(replica->loop, &replica->retry,
                error->is_transient ? min_u64(pause_ns, LONGEST_RETRY_NS) : REFUSED_RETRY_NS);
    session_end(session);
}

static void run_task(struct job *job)
{
    struct session_task *task = CONTAINER_OF(job, struct session_task, job);
    task->ok = task->run(task->session, &task->error);
}

static void end_task(struct job *job)
{
    struct session_task *task = CONTAINER_OF(job, struct session_task, job);
    struct replica_session *session = task->session;
    task->is_busy = false;
    if (!task->ok)
        fail(session, &task->error);
    else if (!session->has_ended)
        task->done(session);
    release(session);
}

static void start_task(struct replica_session *session, struct session_task *task,
                       bool (*run)(struct replica_session *, struct error *), void (*done)(struct replica_session *))
{
    assert(!task->is_busy && !session->has_ended);
    *task = (struct session_task){{run_task, end_task}, session, run, done, .is_busy = true};
    session->references++;
    pool_submit(session->replica->pool, &task->job);
}

static void enter(struct replica_session *session, enum session_phase phase)
{
    session->phase = phase;
    session->phase_ns = clock_now_ns();
}

static bool run_connect(struct replica_session *session, struct error *error)
{
    session->jetstream = jetstream_connect(session->config, &session->config->servers.items[session->server], error);
    return session->jetstream;
}

static void connected(struct replica_session *session)
{
    enter(session, PHASE_JOINING);
}

struct replica_session *session_start(struct replica *replica)
{
    struct replica_session *session = NEW(struct replica_session);
    session->references = 1;
    session->replica = replica;
    session->config = config_replicate_copy(replica->config);
    session->server = replica->server;
    session->snapshot_fd = -1;
    session->owes_barrier = !replica->is_fenced || !list_is_empty(&replica->outbox.sent);
    replica->references++;
    enter(session, PHASE_CONNECTING);
    start_task(session, &session->reader, run_connect, connected);
    return session;
}

static struct log_point point_of(const struct replica *replica)
{
    const struct save_totals *totals = &editor_state(replica->editor)->totals;
    return (struct log_point){totals->sequence, totals->log_hash};
}

static void begin_request(struct replica_session *session)
{
    session->references++;
    session->replica->editor_requests++;
}

static void end_request(struct replica_session *session, const struct error *error)
{
    session->replica->editor_requests--;
    if (error)
        fail(session, error);
    release(session);
}

/* ---- Snapshots ---- */

static void copy_manifest(struct manifest *to, const struct manifest *from)
{
    to->position = from->position;
    to->head = from->head;
    to->parts.count = 0;
    VECTOR_EACH (part, &from->parts)
        VECTOR_PUSH(&to->parts, *part);
}

static bool run_store(struct save_job *job, struct save *save, struct error *error)
{
    struct replica_session *session = CONTAINER_OF(job, struct replica_session, storing.job);
    const struct join *join = &session->join;
    return snapshot_store(session->jetstream, save, &session->storing.rules, join->fingerprint, &session->previous,
                          join->step == JOIN_START ? &join->start : NULL, error);
}

/* Without a new snapshot the log only grows, so batches go on. */
static void stored_snapshot(struct save_job *job, const struct error *error)
{
    struct replica_session *session = CONTAINER_OF(job, struct replica_session, storing.job);
    rules_release(&session->storing.rules);
    save_state_release(session->storing.state);
    session->is_storing = false;
    if (error && session->phase == PHASE_JOINING)
        fail(session, error);
    else if (error && !session->has_ended)
        note(session->replica, &session->replica->snapshot_error, error);
    release(session);
}

static void store_snapshot(struct replica_session *session)
{
    copy_manifest(&session->previous, &session->manifest);
    session->storing = (struct save_query){{run_store, stored_snapshot}, .is_long = true};
    session->is_storing = true;
    session->references++;
    editor_query(session->replica->editor, &session->storing);
}

static bool should_claim(const struct replica_session *session)
{
    return session->is_snapshot_due && !session->is_storing && clock_now_ns() >= session->claim_ends_ns &&
           (!session->claimed_ns || clock_now_ns() - session->claimed_ns > CLAIM_NS);
}

/* The first claim in the log wins, so that a fleet does not store a snapshot for each daemon. */
static void take_claim(struct replica_session *session, uint64_t nonce)
{
    if (clock_now_ns() < session->claim_ends_ns)
        return;
    session->claim_ends_ns = clock_now_ns() + CLAIM_NS + CLAIM_NS_PER_BYTE * session->manifest.head.snapshot_bytes;
    if (nonce == session->claim_nonce && session->is_snapshot_due && !session->is_storing)
        store_snapshot(session);
}

/* Damaged bytes may be one server's alone, and the next snapshot takes their place. */
static void loaded(struct save_transfer *transfer, const struct error *error)
{
    struct replica_session *session = CONTAINER_OF(transfer, struct replica_session, transfer);
    if (error && transfer->result == WC_ERROR_INVALID && !session->has_ended) {
        fail(session, error);
        session->replica->error.is_transient = true;
    }
    end_request(session, error);
}

static bool run_fetch(struct replica_session *session, struct error *error)
{
    return snapshot_fetch(session->jetstream, &session->join.survey.manifest, session->snapshot_fd, error);
}

static void fetched(struct replica_session *session)
{
    close(session->snapshot_fd);
    session->snapshot_fd = -1;
    session->transfer = (struct save_transfer){
        .is_received = true, .is_snapshot = true, .ticket = session->transfer.ticket, .done = loaded};
    begin_request(session);
    editor_transfer(session->replica->editor, &session->transfer);
}

static void got_file(struct save_transfer *transfer, const struct error *error)
{
    struct replica_session *session = CONTAINER_OF(transfer, struct replica_session, transfer);
    session->snapshot_fd = transfer->fd;
    if (!error && !session->has_ended)
        start_task(session, &session->reader, run_fetch, fetched);
    end_request(session, error);
}

static void load_snapshot(struct replica_session *session)
{
    log_info("world %s: loading the stream's snapshot of revision %llu", session->replica->world,
             (unsigned long long)session->manifest.head.point.revision);
    session->transfer = (struct save_transfer){.is_snapshot = true, .done = got_file};
    begin_request(session);
    editor_transfer(session->replica->editor, &session->transfer);
}

/* ---- Reading ---- */

static void decided(struct submission *submission)
{
    struct delivered *delivered = CONTAINER_OF(submission, struct delivered, submission);
    struct replica_session *session = delivered->owner;
    struct log_delivery *delivery = &session->delivery;
    if (submission->batch.result != WC_ERROR_FAILED)
        outbox_take_outcome(&session->replica->outbox, delivered);
    else if (!session->undelivered.text[0])
        session->undelivered = submission->batch.error;
    if (--session->undecided > 0)
        return;
    const struct error *error = session->undelivered.text[0] ? &session->undelivered : NULL;
    session->replica->owes_dispute |= error && strstr(error->text, "has diverged");
    if (!error && !session->has_ended && delivery->claim_position > session->manifest.head.mark.position)
        take_claim(session, delivery->claim_nonce);
    delivery_clear(delivery);
    end_request(session, error);
}

static void deliver(struct replica_session *session)
{
    struct log_delivery *delivery = &session->delivery;
    session->undecided = delivery->proposals.count;
    begin_request(session);
    VECTOR_EACH (delivered, &delivery->proposals) {
        delivered->owner = session;
        delivered->submission.done = decided;
        editor_deliver(session->replica->editor, &delivered->submission);
    }
}

static bool run_read(struct replica_session *session, struct error *error)
{
    return order_read(session->jetstream, READ_WAIT_MS, &session->delivery, error);
}

/* Between a reload and its new rules coming into service, nothing may be delivered. */
static bool has_joined_rules(struct replica_session *session)
{
    struct editor *editor = session->replica->editor;
    if (editor_fingerprint(editor) != session->join.fingerprint)
        session_end(session);
    return !session->has_ended && editor_status(editor).state == WC_WORLD_READY;
}

/* A consumer lives on one server, and is silent if that has left the cluster. */
static void has_read(struct replica_session *session)
{
    bool is_silent = !session->delivery.proposals.count && session->known_last > session->delivery.mark.position;
    session->silent_reads = is_silent ? session->silent_reads + 1 : 0;
    session->known_last = max_u64(session->known_last, session->delivery.mark.position);
    if (session->silent_reads < MOST_SILENT_READS)
        return;
    struct error error;
    error_set_transient(&error, "NATS at %s: the stream's new messages do not come",
                        session->config->servers.items[session->server].url);
    fail(session, &error);
}

/* ---- Joining ---- */

static bool run_join(struct replica_session *session, struct error *error)
{
    return join_decide(session->jetstream, &session->join, error);
}

static void joined(struct replica_session *session)
{
    const struct join *join = &session->join;
    copy_manifest(&session->manifest, &join->survey.manifest);
    session->known_last = session->joined_last = join->survey.span.last;
    session->has_nothing_to_join = join->step == JOIN_WAIT && !join->mark.epoch && !join->start.epoch;
    if (session->has_nothing_to_join)
        note_health(session->replica);
    if (join->step == JOIN_WAIT) {
        session->is_join_resting = true;
    } else if (join->step == JOIN_FOLLOW) {
        enter(session, PHASE_FOLLOWING);
        players_renew(&session->replica->players, session->phase_ns);
    } else if (join->step == JOIN_ADOPT) {
        delivery_move_to(&session->delivery, &session->manifest.head.mark);
    } else if (join->step == JOIN_LOAD) {
        load_snapshot(session);
    } else {
        store_snapshot(session);
    }
}

static void start_joining(struct replica_session *session)
{
    const struct replica *replica = session->replica;
    struct join *join = &session->join;
    bool has_edits = replica->outbox.count > 0;
    if (session->is_storing || (session->is_join_resting && has_edits == join->has_edits))
        return;
    session->is_join_resting = false;
    join->mark = replica_mark(replica);
    join->point = point_of(replica);
    join->fingerprint = editor_fingerprint(replica->editor);
    join->is_follower = replica->is_follower;
    join->has_edits = has_edits;
    join->name = replica->name;
    join->connected_ns = session->phase_ns;
    join->lacks_parts = join->mark.position < replica->lacks_parts_at;
    start_task(session, &session->reader, run_join, joined);
}

/* ---- Sending ---- */

static bool run_send(struct replica_session *session, struct error *error)
{
    return (session->purge_before <= 1 || jetstream_purge_log(session->jetstream, session->purge_before, error)) &&
           order_send(session->jetstream, session->head, &session->body, &session->stored, error);
}

static void sent(struct replica_session *session)
{
    VECTOR_FREE(&session->body);
    session->known_last = max_u64(session->known_last, session->stored.position);
    if (session->head.kind == KIND_BATCHES)
        note_health(session->replica);
    else
        session->barrier = session->stored.position;
}

static void start_sending(struct replica_session *session, const struct mark *mark)
{
    struct replica *replica = session->replica;
    struct proposal_outbox *outbox = &replica->outbox;
    if (session->sender.is_busy || mark->position < max_u64(session->barrier, session->joined_last))
        return;
    replica->is_fenced |= session->barrier > 0;
    session->head = (struct message_head){
        .epoch = mark->epoch, .seen = mark->position, .chain = mark->chain, .point = point_of(replica)};
    if (should_claim(session))
        session->head.kind = KIND_CLAIM;
    else if (session->owes_barrier && outbox->count)
        session->head.kind = KIND_BARRIER;
    else if (list_is_empty(&outbox->sent) && outbox->count)
        session->head.kind = KIND_BATCHES;
    else
        return;
    session->head.nonce = random_nonce();
    session->owes_barrier = false;
    session->purge_before = 0;
    if (session->head.kind == KIND_CLAIM) {
        /* The log keeps what follows the snapshot before this one, so a daemon that is a little behind needs none. */
        if (session->manifest.head.mark.barrier > session->known_first)
            session->purge_before = session->manifest.head.mark.barrier;
        session->claim_nonce = session->head.nonce;
        session->claimed_ns = clock_now_ns();
    }
    if (session->head.kind == KIND_BATCHES)
        session->body =
            outbox_pack(outbox, &session->head, jetstream_most_bytes(session->jetstream) - MESSAGE_HEAD_BYTES);
    start_task(session, &session->sender, run_send, sent);
}

/* ---- Watching the streams, and the other daemons' players ---- */

static bool run_watch(struct replica_session *session, struct error *error)
{
    const byte_list *announcement = &session->announcement;
    if (announcement->count && !jetstream_announce(session->jetstream, announcement->items, announcement->count, error))
        return false;
    for (struct stored_message message; jetstream_listen(session->jetstream, &message);)
        VECTOR_PUSH(&session->heard, message);
    return !session->is_surveying || survey_streams(session->jetstream, &session->survey, error);
}

/* A large world's snapshots are further apart, so that storing them costs no more than the edits do. */
static void take_survey(struct replica_session *session)
{
    struct replica *replica = session->replica;
    const struct manifest *manifest = &session->survey.manifest;
    const struct mark mark = replica_mark(replica), *theirs = &manifest->head.mark;
    struct jetstream_span span = session->survey.span;
    if (span.last < session->surveyed_from || (manifest->position && theirs->epoch != mark.epoch)) {
        fail(session, &(struct error){"the stream is no longer the one that was followed", true});
        return;
    }
    if (manifest->position != session->manifest.position)
        session->claim_ends_ns = session->claimed_ns = 0;
    copy_manifest(&session->manifest, manifest);
    session->known_first = span.first;
    session->known_last = max_u64(session->known_last, span.last);
    uint64_t allowed = max_u64(session->config->snapshot_bytes, manifest->head.snapshot_bytes / 2);
    session->is_snapshot_due = !replica->is_follower && (!manifest->position || theirs->position + 1 < span.first ||
                                                         less_or_zero(mark.bytes, theirs->bytes) > allowed);
    if (!session->is_snapshot_due)
        replica->snapshot_error = (struct error){0};
}

static void watched(struct replica_session *session)
{
    struct other_players *players = &session->replica->players;
    VECTOR_EACH (message, &session->heard) {
        players_hear(players, message->bytes, message->length, clock_now_ns());
        free(message->bytes);
    }
    session->heard.count = 0;
    VECTOR_FREE(&session->announcement);
    players_forget_silent(players, clock_now_ns());
    session->listened_ns = clock_now_ns() - session->phase_ns;
    if (session->is_surveying)
        take_survey(session);
}

void session_tick(struct replica_session *session)
{
    struct replica *replica = session->replica;
    session->is_join_resting = false;
    if (session->phase == PHASE_CONNECTING && clock_now_ns() - session->phase_ns > CONNECTING_NS)
        fail(session, &(struct error){"NATS does not finish connecting", true});
    else if (session->phase == PHASE_FOLLOWING && !session->watcher.is_busy) {
        focus_list foci = replica->listener->foci(replica->listener);
        if (foci.count || session->had_players)
            session->announcement =
                players_announcement(replica->name, &foci, jetstream_most_bytes(session->jetstream));
        session->had_players = foci.count > 0;
        VECTOR_FREE(&foci);
        session->is_surveying = session->ticks++ % TICKS_PER_SURVEY == 0;
        session->surveyed_from = replica_mark(replica).position;
        start_task(session, &session->watcher, run_watch, watched);
    }
}

/* ---- What comes next ---- */

static bool is_up_to_date(const struct replica_session *session)
{
    return session->phase == PHASE_FOLLOWING && replica_mark(session->replica).position >= session->joined_last;
}

void session_advance(struct replica_session *session)
{
    struct replica *replica = session->replica;
    bool may_read = !session->reader.is_busy && !replica->editor_requests;
    bool has_delivery = may_read && session->delivery.proposals.count;
    if (session->phase == PHASE_JOINING && !has_delivery) {
        if (may_read && editor_status(replica->editor).state == WC_WORLD_READY)
            start_joining(session);
        return;
    }
    if (session->phase == PHASE_CONNECTING || !has_joined_rules(session))
        return;
    struct mark mark = replica_mark(replica);
    if (has_delivery) {
        deliver(session);
    } else if (may_read) {
        session->delivery.mark = mark;
        start_task(session, &session->reader, run_read, has_read);
    }
    if (session->phase != PHASE_FOLLOWING)
        return;
    /* While batches wait, only storing one shows that all is well. */
    if (is_up_to_date(session) && !replica->outbox.count)
        note_health(replica);
    outbox_reconsider(&replica->outbox, &mark, point_of(replica).revision);
    start_sending(session, &mark);
}

struct session_status session_status(const struct replica_session *session)
{
    struct session_status status = {REPLICA_CONNECTING, session->known_last, session->manifest.head.mark.position};
    if (is_up_to_date(session) || session->has_nothing_to_join)
        status.state = REPLICA_READY;
    else if (session->phase == PHASE_FOLLOWING || session->manifest.position)
        status.state = REPLICA_CATCHING_UP;
    return status;
}

bool session_knows_players(const struct replica_session *session)
{
    return is_up_to_date(session) && session->listened_ns > LISTENING_NS && !session->replica->error.text[0];
}
