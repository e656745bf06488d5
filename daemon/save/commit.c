/* Making batches durable, once each. */
#include "base/hash.h"
#include "save/file.h"
#include "save/staging.h"

/* Whether its key has a receipt, which then answers it. */
static bool is_repeated(struct database *database, struct batch *batch, uint64_t digest)
{
    const struct batch_head *head = batch->bytes;
    sqlite3_stmt *row = database_ask(database, "SELECT revision, first_id, added, digest FROM receipts WHERE key = ?",
                                     "b", (const void *)head->key, strnlen(head->key, sizeof head->key));
    if (!database_row(database, row))
        return false;
    batch->receipt = (wc_receipt){column_number(row, 0), column_number(row, 1), (uint32_t)column_number(row, 2),
                                  WC_RECEIPT_REPEATED};
    batch->result = column_number(row, 3) == digest ? WC_OK : WC_ERROR_INVALID;
    error_set(&batch->error, "the key has been used for other edits");
    return true;
}

static void decide(struct save *save, struct batch *batch, struct save_change *change)
{
    struct database *database = &save->database;
    const struct batch_head *head = batch->bytes;
    uint64_t digest = hash_bytes(0, head + 1, batch->length - sizeof *head);
    if (!batch->has_no_key && is_repeated(database, batch, digest))
        return;
    struct save_state *state = staging_apply(database, &save->rules, save->state, batch, change);
    if (!state)
        return;
    wc_id first_id = save->state->totals.next_id;
    uint64_t added = state->totals.next_id - first_id;
    batch->receipt = (wc_receipt){state->totals.sequence, added ? first_id : 0, (uint32_t)added, 0};
    save_state_release(save->state);
    save->state = state;
    if (!batch->has_no_key)
        DATABASE_DO(database, "INSERT INTO receipts VALUES (?, ?, ?, ?, ?)", "ibiii", state->totals.sequence,
                    (const void *)head->key, strnlen(head->key, sizeof head->key), digest, batch->receipt.first_id,
                    added);
}

/* The file differs from the state after a restore that could not be finished at once, after a commit that reached the
 * disk although it gave an error, or where another daemon has made the file that this one had no room for. */
static bool begin(struct save *save, struct error *error)
{
    struct database *database = &save->database;
    if (!save->is_stale) {
        database_script(database, "BEGIN IMMEDIATE");
        uint64_t sequence = database_number(database, "SELECT revision FROM world");
        if (!database->has_error && sequence == save->state->totals.sequence)
            return true;
        save->is_stale = !database->has_error;
    }
    return save_settle(save, database, error) && FAIL_TRANSIENT(error, "%s: it is being opened again", save->path);
}

static void finish(struct save *save, const struct save_state *before)
{
    struct database *database = &save->database;
    if (!before->totals.sequence || save->fingerprint != save->saved_fingerprint)
        file_write_fingerprint(database, &save->rules);
    file_write_totals(database, save->state);
    DATABASE_DO(database, "DELETE FROM receipts WHERE revision <= ?", "i",
                less_or_zero(save->state->totals.sequence, SAVE_KEPT_RECEIPTS));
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

bool save_commit(struct save *save, struct batch *const *batches, size_t count, struct save_change *change,
                 struct error *error)
{
    if (!save->rules.is_editable) {
        for (size_t i = 0; i < count; i++) {
            batches[i]->result = WC_ERROR_DENIED;
            error_set(&batches[i]->error, "the world is not editable in the settings that it is being served with");
        }
        return true;
    }
    if (!make_file(save, error) || !begin(save, error))
        return false;
    struct save_state *before = save_state_hold(save->state);
    for (size_t i = 0; i < count; i++)
        decide(save, batches[i], change);
    if (save->state != before)
        finish(save, before);
    bool ok = save_settle(save, &save->database, error);
    save_state_release(ok ? before : save->state);
    if (ok)
        return true;
    save->state = before;
    save_change_clear(change);
    /* That gives back the room of what was half written, and keeps a commit whose sync failed from turning up after a
     * crash. */
    if (error->is_transient)
        database_checkpoint(&save->database, true);
    return false;
}
