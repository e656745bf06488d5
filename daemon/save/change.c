/* Applying batches, and making them durable. */
#include "save/change.h"

#include "base/hash.h"
#include "base/log.h"
#include "save/file.h"

#define MOST_EFFORT (256 * MIB)
/* All of it is in memory while the daemon runs. */
#define MOST_RECORDS ((uint64_t)1 << 22)

static const struct edit_kind {
    const char *name;
    bool (*apply)(struct change *change, const void *body, size_t length);
    size_t least_bytes;
} edit_kinds[] = {
    [EDIT_ADD] = {"add", edit_add, sizeof(struct edit_add)},
    [EDIT_MOVE] = {"move", edit_move, sizeof(struct edit_move)},
    [EDIT_DATA] = {"data", edit_data, sizeof(wc_id)},
    [EDIT_REMOVE] = {"remove", edit_remove, sizeof(wc_id)},
    [EDIT_CLAIM] = {"claim", edit_claim, sizeof(struct edit_claim)},
    [EDIT_SQUARE] = {"square", edit_square, sizeof(wc_square_change)},
    [EDIT_STROKE] = {"stroke", edit_stroke, sizeof(wc_stroke)},
    [EDIT_DAYS] = {"days", edit_days, sizeof(uint32_t)},
    [EDIT_TILES] = {"tiles", edit_tiles, sizeof(struct edit_tiles)},
    [EDIT_NAMED_TILES] = {"tiles", edit_named_tiles, sizeof(struct edit_named_tiles)},
    [EDIT_COMPOSITE] = {"composite", edit_composite, sizeof(struct edit_composite)},
};

/* ---- For edits ---- */

static void touch_record(struct change *change, const struct index *record)
{
    if (record)
        box_add(&change->touched, &record->box);
}

bool change_put(struct change *change, enum record_layer layer, uint64_t key, const void *bytes, size_t length)
{
    struct index **index = &change->edition->layers[layer];
    struct index *record = index_record_new(layer, key, bytes, length);
    if (!record_describe(layer, record, change->backdrop)) {
        index_release(record);
        return false;
    }
    touch_record(change, index_get(*index, key));
    touch_record(change, record);
    *index = index_put(*index, record);
    DATABASE_DO(change->database, "REPLACE INTO records VALUES (?, ?, ?)", "iib", (uint64_t)layer, key, bytes, length);
    return true;
}

void change_drop(struct change *change, enum record_layer layer, uint64_t key)
{
    struct index **index = &change->edition->layers[layer];
    if (!index_get(*index, key))
        return;
    touch_record(change, index_get(*index, key));
    *index = index_remove(*index, key);
    DATABASE_DO(change->database, "DELETE FROM records WHERE layer = ? AND key = ?", "ii", (uint64_t)layer, key);
}

bool change_spend(struct change *change, uint64_t bytes)
{
    change->effort += bytes;
    return change->effort <= MOST_EFFORT ||
           REFUSE(change, WC_ERROR_LIMIT, "the batch changes too much at once; send it as several");
}

bool change_check_place(struct change *change, double x, double y, double z)
{
    struct rect bounds = land_bounds(change->backdrop->land);
    if (!isfinite(x) || !isfinite(y) || !isfinite(z))
        return REFUSE(change, WC_ERROR_INVALID, "the place is NaN or infinite");
    if (!rect_holds(&bounds, x, z))
        return REFUSE(change, WC_ERROR_INVALID,
                      "%.10g, %.10g is outside the world's bounds, which run from %.10g, %.10g to %.10g, %.10g", x, z,
                      bounds.min[0], bounds.min[1], bounds.max[0], bounds.max[1]);
    return fabs(y) <= EDIT_MAX_HEIGHT_M ||
           REFUSE(change, WC_ERROR_INVALID, "a height of %.10g is outside the world's bounds, %d m up and down", y,
                  EDIT_MAX_HEIGHT_M);
}

bool change_check_terrain(struct change *change)
{
    return !change->backdrop->land->settings->groundless ||
           REFUSE(change, WC_ERROR_INVALID, "the world has no terrain; give it terrain: {flat: 0} or {seed: 7}");
}

/* ---- One batch ---- */

static bool apply_edits(struct change *change, const void *context)
{
    const struct batch *batch = context;
    size_t at = sizeof(struct batch_head);
    for (unsigned number = 1; at < batch->length && !change->database->has_fault; number++) {
        const struct edit_head *head = (const void *)((const char *)batch->bytes + at);
        if (batch->length - at < sizeof *head || batch->length - at - sizeof *head < head->body_bytes)
            return REFUSE(change, WC_ERROR_INVALID, "edit %u is cut short", number);
        const struct edit_kind *kind = head->type < COUNT_OF(edit_kinds) ? &edit_kinds[head->type] : NULL;
        if (!kind || !kind->apply || head->body_bytes < kind->least_bytes)
            return REFUSE(change, WC_ERROR_INVALID,
                          "edit %u is of a kind that this daemon does not know; it may be older than the library",
                          number);
        at += sizeof *head + round_up(head->body_bytes, EDIT_ALIGNMENT);
        bool is_alone = number == 1 && at >= batch->length;
        if (!kind->apply(change, head + 1, head->body_bytes))
            return is_alone ? false : FAIL_AT(change->error, "nothing is changed: edit %u (%s)", number, kind->name);
    }
    return true;
}

static bool check_size(struct change *change, const struct edition *before)
{
    for (int layer = 0; layer < RECORD_LAYERS; layer++) {
        const struct index *now = change->edition->layers[layer], *was = before->layers[layer];
        uint64_t most = layer == RECORDS_HEIGHTS ? MOST_RECORDS / 16 : MOST_RECORDS;
        if (now && now->count > most && now->count > (was ? was->count : 0))
            return REFUSE(change, WC_ERROR_LIMIT, "the world has its limit of %llu records of such changes",
                          (unsigned long long)most);
    }
    return true;
}

/* Leaves the edition, the commit and the database as they were, unless all of it succeeds. */
static wc_result attempt(struct save *save, struct commit *commit, bool (*apply)(struct change *, const void *),
                         const void *context, struct error *error)
{
    struct database *database = &save->database;
    size_t quarters_before = commit->quarters.count;
    struct change change = {
        .database = database,
        .backdrop = &save->terms.backdrop,
        .rates = &commit->rates,
        .edition = edition_copy(save->edition),
        .touched = box_empty(),
        .quarters = &commit->quarters,
        .result = WC_ERROR_FAILED,
        .error = error,
    };
    bool ok = DATABASE_DO(database, "SAVEPOINT batch", "") && apply(&change, context) && change_recount(&change) &&
              check_size(&change, save->edition) && !database->has_fault;
    MAP_EACH (slot, &change.recounts)
        free(slot->pointer);
    map_free(&change.recounts);
    if (ok) {
        change.edition->tally.revision = ++commit->revision;
        box_add(&commit->touched, &change.touched);
        edition_release(save->edition);
        save->edition = change.edition;
    } else {
        commit->quarters.count = quarters_before;
        edition_release(change.edition);
        DATABASE_DO(database, "ROLLBACK TO batch", "");
    }
    DATABASE_DO(database, "RELEASE batch", "");
    return ok ? WC_OK : change.result;
}

static void apply_batch(struct save *save, struct batch *batch, struct commit *commit)
{
    struct database *database = &save->database;
    const struct batch_head *head = batch->bytes;
    const void *key = head->key;
    size_t key_bytes = strnlen(head->key, sizeof head->key);
    uint64_t digest = hash_bytes(0, head + 1, batch->length - sizeof *head);
    sqlite3_stmt *row = database_ask(database, "SELECT revision, first_id, added, digest FROM receipts WHERE key = ?",
                                     "b", key, key_bytes);
    if (database_row(database, row)) {
        batch->receipt = (wc_receipt){column_number(row, 0), column_number(row, 1), (uint32_t)column_number(row, 2),
                                      WC_RECEIPT_REPEATED};
        batch->result = column_number(row, 3) == digest ? WC_OK : WC_ERROR_INVALID;
        error_set(&batch->error, "the key has been used for other edits, at revision %llu",
                  (unsigned long long)batch->receipt.revision);
        sqlite3_reset(row);
        return;
    }
    wc_id first_id = save->edition->tally.next_id;
    batch->result = attempt(save, commit, apply_edits, batch, &batch->error);
    if (batch->result != WC_OK)
        return;
    uint64_t added = save->edition->tally.next_id - first_id;
    batch->receipt = (wc_receipt){commit->revision, added ? first_id : 0, (uint32_t)added, 0};
    DATABASE_DO(database, "INSERT INTO receipts VALUES (?, ?, ?, ?, ?)", "ibiii", commit->revision, key, key_bytes,
                digest, batch->receipt.first_id, added);
}

/* ---- Transactions ---- */

/* Returns the edition to go back to. */
static struct edition *begin(struct save *save, struct commit *commit)
{
    commit->touched = box_empty();
    commit->revision = max_u64(commit->revision, save->edition->tally.revision);
    if (save->database.is_damaged)
        save->database.has_fault = true;
    DATABASE_DO(&save->database, "BEGIN IMMEDIATE", "");
    return edition_hold(save->edition);
}

static bool end(struct save *save, struct edition *before, struct commit *commit, struct error *error)
{
    struct database *database = &save->database;
    if (save->edition != before) {
        if (before->tally.revision == 0)
            file_write_basis(database, &save->basis);
        file_write_tally(database, save->edition);
        DATABASE_DO(database, "DELETE FROM receipts WHERE revision <= ?", "i",
                    less_or_zero(commit->revision, SAVE_KEPT_RECEIPTS));
        DATABASE_DO(database, "COMMIT", "");
    }
    bool ok = save_settle(save, error);
    edition_release(ok ? before : save->edition);
    if (ok)
        return true;
    save->edition = before;
    commit->quarters.count = 0;
    /* Folding the log into the file lets the next batch reuse its room. */
    if (!database->is_damaged)
        sqlite3_wal_checkpoint_v2(database->connection, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    error_prefix(error, "nothing is changed, since it cannot be saved");
    log_error("%s", error->text);
    return false;
}

void save_commit(struct save *save, struct batch *const *batches, size_t count, struct commit *commit)
{
    struct edition *before = begin(save, commit);
    for (size_t i = 0; i < count; i++) {
        batches[i]->result = WC_ERROR_DENIED;
        if (save->terms.is_editable)
            apply_batch(save, batches[i], commit);
        else
            error_set(&batches[i]->error, "the world is not editable in the settings that it is being served with");
    }
    struct error error;
    if (end(save, before, commit, &error))
        return;
    for (size_t i = 0; i < count; i++) {
        batches[i]->result = WC_ERROR_FAILED;
        batches[i]->error = error;
    }
}

static bool remove_all(struct change *change, const void *context)
{
    const object_list *objects = context;
    VECTOR_EACH (object, objects)
        change_object(change, object, NULL);
    return true;
}

void save_sweep(struct save *save, const wc_focus *foci, size_t count, double near_m, struct commit *commit)
{
    struct edition *before = begin(save, commit);
    object_list forsaken = transients_forsaken(save, foci, count, near_m);
    struct error error;
    if (forsaken.count)
        attempt(save, commit, remove_all, &forsaken, &error);
    end(save, before, commit, &error);
    VECTOR_FREE(&forsaken);
}
