/* What is read beside the writer, on other connections: objects, answers, the log, the check, backups and snapshots. */
#include "save/answer.h"
#include "save/file.h"
#include "save/save.h"
#include "save/sender.h"

/* Whatever the result, end_reading() follows. */
static bool begin_reading(struct save *save, struct database *database, struct error *error)
{
    pthread_rwlock_rdlock(&save->file_lock);
    if (!atomic_load(&save->has_file))
        return FAIL_TRANSIENT(error, "%s: it is not open, or nothing has been saved", save->path);
    if (!database->connection) {
        file_open(database, save->path);
        database_fold_on_close(database, false);
    }
    return database_script(database, "BEGIN") || save_settle(save, database, error);
}

static bool end_reading(struct save *save, struct database *database, bool has_begun, struct error *error)
{
    bool ok = has_begun && save_settle(save, database, error);
    /* It may have failed half way through opening. */
    if (!ok || database != &save->reader)
        database_close(database);
    pthread_rwlock_unlock(&save->file_lock);
    return ok;
}

bool save_read_groups(struct save *save, uint64_t parent, group_list *children, struct error *error)
{
    bool has_begun = begin_reading(save, &save->reader, error);
    children->count = 0;
    if (has_begun)
        groups_under(&save->reader, parent, children);
    return end_reading(save, &save->reader, has_begun, error);
}

bool save_read_objects(struct save *save, const uint64_t *chunks, size_t count, object_list *objects,
                       struct error *error)
{
    bool has_begun = begin_reading(save, &save->reader, error);
    objects->count = 0;
    for (size_t i = 0; has_begun && i < count; i++)
        objects_of_chunk(&save->reader, chunks[i], objects);
    return end_reading(save, &save->reader, has_begun, error);
}

bool save_answer(struct save *save, const struct answer_inputs *inputs, struct save_answer *answer, struct error *error)
{
    *answer = (struct save_answer){0};
    if (!answer_needs_file(inputs)) {
        *answer = answer_of(inputs, NULL);
        return true;
    }
    bool has_begun = begin_reading(save, &save->reader, error);
    if (has_begun)
        *answer = answer_of(inputs, &save->reader);
    if (end_reading(save, &save->reader, has_begun, error))
        return true;
    free(answer->bytes);
    answer->bytes = NULL;
    return false;
}

bool save_read_log(struct save *save, const struct edit_rules *rules, const struct changes_request *request,
                   byte_list *reply, struct error *gap, struct error *error)
{
    bool has_begun = begin_reading(save, &save->reader, error);
    reply->count = 0;
    if (has_begun)
        log_answer(&save->reader, request, rules, reply, gap);
    return end_reading(save, &save->reader, has_begun, error);
}

bool save_check(struct save *save, struct error *error)
{
    struct database database = {0};
    bool has_begun = begin_reading(save, &database, error);
    if (has_begun)
        file_check(&database, false);
    return end_reading(save, &database, has_begun, error);
}

bool save_send(struct save *save, int socket, struct error *error)
{
    struct database database = {0};
    bool has_begun = begin_reading(save, &database, error);
    if (has_begun)
        sender_copy(&database, socket);
    return end_reading(save, &database, has_begun, error);
}

bool save_take_snapshot(struct save *save, const struct edit_rules *rules, struct snapshot_sink *sink,
                        struct save_totals *totals, struct error *error)
{
    struct database database = {0};
    bool has_begun = begin_reading(save, &database, error);
    bool is_taken = has_begun && snapshot_write(&database, rules, sink, totals, error);
    return end_reading(save, &database, has_begun, error) && is_taken;
}
