/* Making batches durable, once each: a client's, a proposal from a stream, or the changes of a save that this follows.
 * All of them become entries, and take the one path through apply(). */
#include <inttypes.h>

#include "save/file.h"
#include "save/staging.h"

#define REFUSE(batch, why, ...) ((batch)->result = (why), FAIL(&(batch)->error, __VA_ARGS__))

/* What one transaction works with. */
struct commit {
    struct save *save;
    struct save_change *change;
    uint64_t least_sequence;
    byte_list plain;
};

static struct log_entry entry_of(const byte_list *bytes)
{
    return (struct log_entry){(const void *)bytes->items, bytes->count};
}

/* Whether its key has a receipt, which then answers it. Receipts are deleted once for a whole transaction, so those
 * that are due are passed over: how batches are grouped must decide nothing. */
static bool is_repeated(struct save *save, const struct entry_head *head, struct batch *batch)
{
    struct database *database = &save->database;
    if (head->flags & ENTRY_IS_EXPIRY)
        return false;
    sqlite3_stmt *row =
        database_ask(database, "SELECT revision, first_id, added, digest FROM receipts WHERE key = ? AND revision > ?",
                     "bi", (const void *)head->key, strnlen(head->key, sizeof head->key),
                     less_or_zero(save->state->totals.sequence, SAVE_KEPT_RECEIPTS));
    if (!database_row(database, row))
        return false;
    batch->receipt = (wc_receipt){column_number(row, 0), column_number(row, 1), (uint32_t)column_number(row, 2),
                                  WC_RECEIPT_REPEATED};
    batch->result = column_number(row, 3) == head->digest ? WC_OK : WC_ERROR_INVALID;
    error_set(&batch->error, "the key has been used for other edits");
    return true;
}

static void step_to(struct save *save, struct save_state *state)
{
    save_state_release(save->state);
    save->state = state;
}

/* Returns whether the save has taken the entry, under that sequence number. */
static bool apply(struct commit *commit, struct log_entry entry, uint64_t sequence, struct batch *batch)
{
    struct save *save = commit->save;
    struct database *database = &save->database;
    const struct entry_head *head = entry.head;
    if (is_repeated(save, head, batch))
        return false;
    struct touches touches = {0};
    struct save_state *state =
        staging_apply(database, &save->rules, save->state, entry, batch, commit->change, &touches);
    if (state) {
        const struct save_totals *before = &save->state->totals;
        uint64_t added = state->totals.next_id - before->next_id;
        batch->receipt = (wc_receipt){sequence, added ? before->next_id : 0, (uint32_t)added, 0};
        state->totals.sequence = sequence;
        state->totals.place = batch->place;
        log_append(database, entry, &touches, before, &state->totals);
        if (!(head->flags & ENTRY_IS_EXPIRY))
            DATABASE_DO(database, "REPLACE INTO receipts VALUES (?, ?, ?, ?, ?)", "ibiii", sequence,
                        (const void *)head->key, strnlen(head->key, sizeof head->key), head->digest,
                        batch->receipt.first_id, added);
        step_to(save, state);
    }
    VECTOR_FREE(&touches.bytes);
    return state;
}

static void decide_own(struct commit *commit, struct batch *batch)
{
    struct save *save = commit->save;
    uint64_t next = save->state->totals.sequence + 1, sequence = max_u64(next, commit->least_sequence);
    entry_make(&commit->plain, &save->rules, batch->bytes, batch->length, batch->form == BATCH_EXPIRY);
    if (save->rules.is_follower)
        (void)REFUSE(batch, WC_ERROR_DENIED, "the world is a follower, and takes no edits of its own");
    else if (apply(commit, entry_of(&commit->plain), sequence, batch))
        commit->change->skipped += sequence - next;
}

/* ---- Proposals ---- */

static bool is_entry_length(uint64_t length)
{
    return length >= sizeof(struct entry_head) && length <= ENTRY_MAX_BYTES;
}

static bool read_proposal(struct commit *commit, struct batch *batch)
{
    uint64_t fingerprint;
    batch->result = packet_read(batch->bytes, batch->length, PROPOSAL_FORMAT, &fingerprint, sizeof fingerprint,
                                &commit->plain, &batch->error);
    if (batch->result != WC_OK)
        return false;
    if (!is_entry_length(commit->plain.count))
        return REFUSE(batch, WC_ERROR_INVALID, "%s", envelope_cause(ENVELOPE_DAMAGED));
    if (!fingerprint_is_ours(fingerprint, commit->save->fingerprint, &batch->error))
        batch->result = WC_ERROR_DIVERGED;
    return batch->result == WC_OK;
}

/* Returns false where it cannot be decided here: this save has diverged, or only a newer daemon can read it. A
 * proposal comes twice after a commit that reached the disk although it gave an error, and its receipt then tells. */
static bool decide_proposal(struct commit *commit, struct batch *batch)
{
    struct save *save = commit->save;
    struct stream_place place = save->state->totals.place;
    bool is_read = read_proposal(commit, batch);
    if (place.stream == batch->place.stream && place.position >= batch->place.position) {
        if (!is_read || !is_repeated(save, entry_of(&commit->plain).head, batch))
            (void)REFUSE(batch, WC_ERROR_INVALID, "it has been decided before, and changed nothing");
        return true;
    }
    if (batch->witness.revision > save->state->totals.sequence ||
        (batch->witness.revision && log_contradicts(&save->database, &save->state->totals, batch->witness)))
        return REFUSE(batch, WC_ERROR_FAILED, "the save has diverged from the other daemons' by revision %" PRIu64,
                      batch->witness.revision);
    if (batch->result == WC_ERROR_VERSION)
        return REFUSE(batch, WC_ERROR_FAILED, "the stream has edits from a newer worldcached; upgrade this one");
    if (!is_read || !apply(commit, entry_of(&commit->plain), save->state->totals.sequence + 1, batch)) {
        struct save_state *state = save_state_copy(save->state);
        state->totals.place = batch->place;
        step_to(save, state);
    }
    return true;
}

/* ---- Following ---- */

static bool refuse_history(struct batch *batch, uint64_t revision)
{
    return REFUSE(batch, WC_ERROR_DIVERGED,
                  "they are of another history: by revision %" PRIu64
                  " the two saves have diverged, as after a restore or edits of its own; load a snapshot",
                  revision);
}

static bool may_follow(struct save *save, const struct changes_head *head, struct batch *batch)
{
    const struct save_totals *totals = &save->state->totals;
    batch->result = WC_ERROR_DIVERGED;
    if (!fingerprint_is_ours(head->fingerprint, save->fingerprint, &batch->error))
        return false;
    if (totals->origin && head->origin && head->origin != totals->origin)
        return FAIL(&batch->error, "they are of another world than the one that this follows; to follow that instead, "
                                   "load a snapshot of it");
    if (head->from.revision > totals->sequence)
        return REFUSE(batch, WC_ERROR_GAP,
                      "there is a gap: they start after revision %" PRIu64 ", and this save is at %" PRIu64,
                      head->from.revision, totals->sequence);
    if (log_contradicts(&save->database, totals, head->from))
        return refuse_history(batch, head->from.revision);
    return !log_contradicts(&save->database, totals, head->to) || refuse_history(batch, head->to.revision);
}

/* Decides each new entry afresh, and then holds the outcome to the sender's hash. So bytes can do nothing to a follower
 * that edits could not, and one that would come out differently is refused and not served. */
static bool follow(struct commit *commit, struct batch *batch)
{
    struct save *save = commit->save;
    struct changes_head head;
    batch->result =
        packet_read(batch->bytes, batch->length, CHANGES_FORMAT, &head, sizeof head, &commit->plain, &batch->error);
    if (batch->result != WC_OK || !may_follow(save, &head, batch))
        return false;
    struct byte_cursor rest = {commit->plain.items, commit->plain.count};
    uint64_t revision = head.from.revision;
    uint32_t count = 0;
    for (struct logged_entry logged; cursor_copy(&rest, &logged, sizeof logged); revision = logged.revision) {
        const void *entry =
            is_entry_length(logged.length) ? cursor_skip(&rest, round_up(logged.length, EDIT_ALIGNMENT)) : NULL;
        if (!entry || logged.revision <= revision || logged.revision > SAVE_MAX_SEQUENCE)
            return REFUSE(batch, WC_ERROR_INVALID, "%s", envelope_cause(ENVELOPE_DAMAGED));
        if (logged.revision <= save->state->totals.sequence)
            continue;
        commit->change->skipped += logged.revision - save->state->totals.sequence - 1;
        if (!apply(commit, (struct log_entry){entry, logged.length}, logged.revision, batch))
            return refuse_history(batch, logged.revision);
        count++;
    }
    if (rest.left || revision != head.to.revision)
        return REFUSE(batch, WC_ERROR_INVALID, "%s", envelope_cause(ENVELOPE_DAMAGED));
    if (count && save->state->totals.log_hash != head.to.log_hash)
        return refuse_history(batch, revision);
    batch->result = WC_OK;
    batch->receipt = (wc_receipt){.revision = save->state->totals.sequence, .added = count};
    return true;
}

/* ---- The transaction ---- */

/* The file differs from the state after a restore that could not be finished at once, after a commit that reached the
 * disk although it gave an error, or where another daemon has made the file that this one had no room for. */
static bool begin(struct save *save, struct error *error)
{
    struct database *database = &save->database;
    if (!save->is_stale) {
        database_script(database, "BEGIN IMMEDIATE");
        uint64_t sequence = database_number(database, "SELECT revision FROM world");
        if (!database->has_error && sequence == save->state->totals.sequence) {
            file_migrate(database);
            if (!sequence || save->fingerprint != save->saved_fingerprint)
                save_write_rules(database, &save->rules);
            return true;
        }
        save->is_stale = !database->has_error;
    }
    return save_settle(save, database, error) && FAIL_TRANSIENT(error, "%s: it is being opened again", save->path);
}

static void finish(struct save *save)
{
    struct database *database = &save->database;
    file_write_totals(database, &save->state->totals);
    DATABASE_DO(database, "DELETE FROM receipts WHERE revision <= ?", "i",
                less_or_zero(save->state->totals.sequence, SAVE_KEPT_RECEIPTS));
    log_trim(database, save->kept_log_bytes);
    if (database_script(database, "COMMIT"))
        save->saved_fingerprint = save->fingerprint;
}

/* A world that had no room for its file at first is served without one, and gets it with its first batch. */
static bool make_file(struct save *save, struct error *error)
{
    if (save->database.connection || save->is_stale)
        return true;
    if (!save_connect(save, error))
        return false;
    save_put_to_use(save);
    return true;
}

/* Returns whether what has been done is to be kept. */
static bool decide_all(struct commit *commit, struct batch *const *batches, size_t count)
{
    bool is_kept = true, is_in_order = true;
    for (size_t i = 0; i < count; i++) {
        struct batch *batch = batches[i];
        assert(batch->form != BATCH_CHANGES || count == 1);
        if (batch->form == BATCH_CHANGES)
            is_kept = follow(commit, batch) || FAIL_AT(&batch->error, "the changes are refused");
        else if (batch->form != BATCH_PROPOSAL)
            decide_own(commit, batch);
        else if (is_in_order)
            is_in_order = decide_proposal(commit, batch);
        else
            (void)REFUSE(batch, WC_ERROR_FAILED, "%s", batches[i - 1]->error.text);
        batch->sequence = commit->save->state->totals.sequence;
        batch->log_hash = commit->save->state->totals.log_hash;
    }
    return is_kept;
}

bool save_commit(struct save *save, struct batch *const *batches, size_t count, uint64_t least_sequence,
                 struct save_change *change, struct error *error)
{
    if (!save->rules.is_editable) {
        for (size_t i = 0; i < count; i++)
            (void)REFUSE(batches[i], batches[i]->form == BATCH_PROPOSAL ? WC_ERROR_FAILED : WC_ERROR_DENIED,
                         "the world is not editable in the settings that it is being served with");
        return true;
    }
    if (!make_file(save, error) || !begin(save, error))
        return false;
    struct save_state *before = save_state_hold(save->state);
    struct commit commit = {save, change, least_sequence};
    bool is_kept = decide_all(&commit, batches, count);
    VECTOR_FREE(&commit.plain);
    if (is_kept && save->state != before)
        finish(save);
    bool ok = save_settle(save, &save->database, error);
    if (ok && is_kept) {
        save_state_release(before);
        return true;
    }
    step_to(save, before);
    save_change_clear(change);
    /* That gives back the room of what was half written, and keeps a commit whose sync failed from turning up after a
     * crash. */
    if (!ok && error->is_transient)
        database_checkpoint(&save->database, true);
    return ok;
}
