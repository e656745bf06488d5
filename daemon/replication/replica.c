/* What the editor and the world see of replication, and keeping a session going. */
#include "replication/replica.h"

#include "base/text.h"
#include "replication/session.h"

static bool is_refused(const struct replica *replica)
{
    return replica->error.text[0] && !replica->error.is_transient;
}

static const char *server_of(const struct replica *replica)
{
    return replica->config->servers.items[replica->server].url;
}

static struct session_status status_of(const struct replica *replica)
{
    struct session_status status =
        replica->session ? session_status(replica->session) : (struct session_status){REPLICA_CONNECTING};
    if (is_refused(replica))
        status.state = REPLICA_REFUSED;
    else if (replica->error.text[0] && status.state != REPLICA_CATCHING_UP)
        status.state = REPLICA_OFFLINE;
    return status;
}

static void stored_dispute(struct submission *submission)
{
    struct replica *replica = CONTAINER_OF(submission, struct replica, dispute);
    replica->editor_requests--;
    replica_release(replica);
}

/* The message that shows a divergence is purged in time, and the save would then look as if it were only behind. */
static void store_dispute(struct replica *replica)
{
    struct mark mark = replica_mark(replica);
    replica->owes_dispute = false;
    if (!mark.epoch || mark.is_disputed)
        return;
    mark.is_disputed = true;
    replica->dispute = (struct submission){{.form = BATCH_PROPOSAL, .place = place_of_mark(&mark)}, stored_dispute};
    replica->references++;
    replica->editor_requests++;
    editor_deliver(replica->editor, &replica->dispute);
}

static void advance(struct timer *timer)
{
    struct replica *replica = CONTAINER_OF(timer, struct replica, next);
    if (replica->owes_dispute && !replica->editor_requests)
        store_dispute(replica);
    if (list_is_empty(&replica->waiter.link))
        editor_watch(replica->editor, &replica->waiter);
    if (is_refused(replica))
        outbox_fail(&replica->outbox, &replica->error);
    if (!replica->session && !timer_is_running(&replica->retry))
        replica->session = session_start(replica);
    if (replica->session)
        session_advance(replica->session);
}

static void save_changed(struct editor_waiter *waiter)
{
    struct replica *replica = CONTAINER_OF(waiter, struct replica, waiter);
    timer_start(replica->loop, &replica->next, 0);
}

static void retry(struct timer *timer)
{
    advance(&CONTAINER_OF(timer, struct replica, retry)->next);
}

static void tick(struct timer *timer)
{
    struct replica *replica = CONTAINER_OF(timer, struct replica, tick);
    timer_start(replica->loop, timer, TICK_NS);
    if (replica->session)
        session_tick(replica->session);
    advance(&replica->next);
    struct error cause = replica->error;
    if (!cause.text[0])
        error_set_transient(&cause, "%s NATS at %s",
                            status_of(replica).state == REPLICA_CATCHING_UP ? "catching up with" : "waiting for",
                            server_of(replica));
    outbox_explain(&replica->outbox, TICK_NS / 2, &cause);
}

static void propose(struct replicator *replicator, struct submission *submission, void *bytes, size_t length)
{
    struct replica *replica = CONTAINER_OF(replicator, struct replica, replicator);
    outbox_add(&replica->outbox, submission, bytes, length);
    timer_start(replica->loop, &replica->next, 0);
    /* At once, so that the client's batches to other worlds need not wait for these. */
    if (replica->error.is_transient && submission->delayed)
        submission->delayed(submission, &replica->error);
}

static bool may_expire(struct replicator *replicator, focus_list *foci)
{
    struct replica *replica = CONTAINER_OF(replicator, struct replica, replicator);
    players_add_to(&replica->players, foci);
    return replica->session && session_knows_players(replica->session);
}

const char *replica_error(const struct replica *replica)
{
    if (!replica)
        return NULL;
    const char *text = replica->error.text[0] ? replica->error.text : replica->snapshot_error.text;
    return *text ? text : NULL;
}

json_t *replica_json(const struct replica *replica)
{
    static const char *const states[] = {[REPLICA_CONNECTING] = "connecting",
                                         [REPLICA_CATCHING_UP] = "catching_up",
                                         [REPLICA_READY] = "ready",
                                         [REPLICA_OFFLINE] = "offline",
                                         [REPLICA_REFUSED] = "refused"};
    if (!replica)
        return json_null();
    struct session_status status = status_of(replica);
    uint64_t position = replica_mark(replica).position;
    size_t players = 0;
    VECTOR_EACH (daemon, &replica->players.daemons)
        players += daemon->foci.count;
    const char *cause = replica_error(replica);
    struct error error;
    if (cause)
        text_to_utf8(error.text, sizeof error.text, cause, strlen(cause));
    return json_pack("{ss ss? ss ss sI sI sI sI sI}", "state", states[status.state], "error", cause ? error.text : NULL,
                     "server", server_of(replica), "stream", replica->config->stream, "position", (json_int_t)position,
                     "behind", (json_int_t)less_or_zero(status.last, position), "snapshot_position",
                     (json_int_t)status.snapshot, "waiting", (json_int_t)replica->outbox.count, "other_players",
                     (json_int_t)players);
}

static struct replica *replica_open(struct loop *loop, struct pool *pool, struct editor *editor,
                                    struct editor_listener *listener, const char *world)
{
    struct replica *replica = NEW(struct replica);
    *replica = (struct replica){
        .references = 1,
        .loop = loop,
        .pool = pool,
        .editor = editor,
        .listener = listener,
        .replicator = {propose, may_expire},
        .world = text_copy(world),
        .waiter.wake = save_changed,
        .next.fire = advance,
        .tick.fire = tick,
        .retry.fire = retry,
        .name = random_nonce(),
    };
    list_init(&replica->waiter.link);
    outbox_init(&replica->outbox, editor);
    editor_replicate(editor, &replica->replicator);
    timer_start(loop, &replica->tick, TICK_NS);
    return replica;
}

static void replica_close(struct replica *replica)
{
    outbox_fail(&replica->outbox, &(struct error){"the world is no longer replicated"});
    editor_replicate(replica->editor, NULL);
    replica->editor = NULL;
    session_end(replica->session);
    list_remove(&replica->waiter.link);
    timer_stop(&replica->next);
    timer_stop(&replica->tick);
    timer_stop(&replica->retry);
    replica_release(replica);
}

struct replica *replica_configure(struct replica *replica, struct loop *loop, struct pool *pool, struct editor *editor,
                                  struct editor_listener *listener, const struct config_world *config)
{
    const struct config_replicate *wanted = config ? config->editing.replicate : NULL;
    if (!wanted) {
        if (replica)
            replica_close(replica);
        return NULL;
    }
    if (!replica)
        replica = replica_open(loop, pool, editor, listener, config->name);
    assert(replica->editor == editor);
    /* A reload may have mended an error, also where it leaves these keys as they were. */
    if (!config_replicate_equal(replica->config, wanted) || replica->is_follower != config->editing.is_follower ||
        replica->error.text[0]) {
        session_end(replica->session);
        config_replicate_free(replica->config);
        replica->config = config_replicate_copy(wanted);
        replica->is_follower = config->editing.is_follower;
        replica->server = replica->name % wanted->servers.count;
        replica->error = replica->snapshot_error = (struct error){0};
        timer_stop(&replica->retry);
    }
    timer_start(loop, &replica->next, 0);
    return replica;
}
