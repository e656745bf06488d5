#include "replication/outbox.h"

#include "base/clock.h"

enum {
    /* Less what the others may store while a message is on its way. */
    SURELY_KEPT_RECEIPTS = SAVE_KEPT_RECEIPTS * 9 / 10,
};

struct own_proposal {
    struct submission *submission;
    void *bytes;
    size_t length;
    size_t index; /* in its message */
    bool was_sent;
    uint64_t sent_revision; /* the save's, when it first was */
    uint64_t added_ns;
    uint64_t told; /* the hash of the last cause */
    struct list link;
};

void outbox_init(struct proposal_outbox *outbox, struct editor *editor)
{
    *outbox = (struct proposal_outbox){editor};
    list_init(&outbox->waiting);
    list_init(&outbox->sent);
}

void outbox_add(struct proposal_outbox *outbox, struct submission *submission, void *bytes, size_t length)
{
    struct own_proposal *proposal = NEW(struct own_proposal);
    *proposal = (struct own_proposal){submission, bytes, length, .added_ns = clock_now_ns()};
    list_push_back(&outbox->waiting, &proposal->link);
    outbox->count++;
}

byte_list outbox_pack(struct proposal_outbox *outbox, const struct message_head *head, size_t most_bytes)
{
    assert(list_is_empty(&outbox->sent));
    byte_list body = {0};
    size_t count = 0;
    outbox->head = *head;
    LIST_EACH (proposal, &outbox->waiting, struct own_proposal, link) {
        if (count == MESSAGE_MAX_PROPOSALS || (count && body.count + sizeof(uint32_t) + proposal->length > most_bytes))
            break;
        body_add(&body, proposal->bytes, proposal->length);
        proposal->index = count++;
        if (!proposal->was_sent)
            proposal->sent_revision = head->point.revision;
        proposal->was_sent = true;
        list_remove(&proposal->link);
        list_push_back(&outbox->sent, &proposal->link);
    }
    return body;
}

static void answer(struct proposal_outbox *outbox, struct own_proposal *proposal, wc_result result,
                   const struct error *error)
{
    struct submission *submission = proposal->submission;
    submission->batch.result = result;
    submission->batch.error = *error;
    list_remove(&proposal->link);
    outbox->count--;
    free(proposal->bytes);
    free(proposal);
    editor_answer(outbox->editor, submission);
}

void outbox_take_outcome(struct proposal_outbox *outbox, const struct delivered *delivered)
{
    const struct batch *decided = &delivered->submission.batch;
    if (delivered->nonce != outbox->head.nonce)
        return;
    LIST_EACH (proposal, &outbox->sent, struct own_proposal, link) {
        if (proposal->index == delivered->index) {
            proposal->submission->batch.receipt = decided->receipt;
            answer(outbox, proposal, decided->result, &decided->error);
            return;
        }
    }
}

/* A snapshot may have taken the save past the message. Sent again, its batches are then known by their keys, for as
 * long as the save keeps those. */
void outbox_reconsider(struct proposal_outbox *outbox, const struct mark *mark, uint64_t revision)
{
    static const struct error forgotten = {"the edits may have been applied: this daemon has been away from the stream "
                                           "for too many batches to tell"};
    if (mark->epoch != outbox->head.epoch || mark->barrier > outbox->head.seen) {
        while (!list_is_empty(&outbox->sent)) {
            struct list *last = outbox->sent.previous;
            list_remove(last);
            list_push_front(&outbox->waiting, last);
        }
    }
    LIST_EACH (proposal, &outbox->waiting, struct own_proposal, link) {
        if (!proposal->was_sent)
            break;
        if (less_or_zero(revision, proposal->sent_revision) > SURELY_KEPT_RECEIPTS)
            answer(outbox, proposal, WC_ERROR_FAILED, &forgotten);
    }
}

void outbox_explain(struct proposal_outbox *outbox, uint64_t waited_ns, const struct error *cause)
{
    uint64_t now_ns = clock_now_ns(), hash = hash_text(0, cause->text);
    struct list *lists[] = {&outbox->sent, &outbox->waiting};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (proposal, lists[i], struct own_proposal, link) {
            struct submission *submission = proposal->submission;
            if (now_ns - proposal->added_ns < waited_ns || proposal->told == hash)
                continue;
            proposal->told = hash;
            if (submission->batch.form == BATCH_EXPIRY && lists[i] == &outbox->waiting)
                answer(outbox, proposal, WC_ERROR_FAILED, cause);
            else if (submission->delayed)
                submission->delayed(submission, cause);
        }
    }
}

void outbox_fail(struct proposal_outbox *outbox, const struct error *cause)
{
    struct list *lists[] = {&outbox->sent, &outbox->waiting};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (proposal, lists[i], struct own_proposal, link) {
            struct error error = *cause;
            if (proposal->was_sent)
                error_prefix(&error, "the edits have been sent, and other daemons may apply them");
            answer(outbox, proposal, WC_ERROR_FAILED, &error);
        }
    }
}
