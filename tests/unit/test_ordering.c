/* The rules of a replicated world's log, where a real server would take too long to get there. */
#include "support/unit.h"

#include "replication/outbox.h"

enum {
    EPOCH = 7
};

static struct log_message step(struct mark *mark, struct message_head head)
{
    struct log_message message;
    struct error error;
    byte_list bytes = message_write(&head, "", 0);
    assert_true(message_step(mark, bytes.items, bytes.count, &message, &error));
    VECTOR_FREE(&bytes);
    return message;
}

TEST(batches_count_only_in_their_epoch_and_after_the_last_barrier)
{
    struct mark mark = {EPOCH, .position = 10};
    assert_int_equal(step(&mark, (struct message_head){KIND_BARRIER, EPOCH + 1}).head.kind, KIND_NOTHING);
    assert_int_equal(step(&mark, (struct message_head){KIND_BATCHES, EPOCH, .seen = 3}).head.kind, KIND_BATCHES);
    step(&mark, (struct message_head){KIND_BARRIER, EPOCH});
    assert_int_equal(step(&mark, (struct message_head){KIND_BATCHES, EPOCH, .seen = 12}).head.kind, KIND_NOTHING);
    assert_int_equal(step(&mark, (struct message_head){KIND_PARTS, EPOCH, .seen = 13}).head.kind, KIND_PARTS);
    assert_int_equal(step(&mark, (struct message_head){KIND_BATCHES, EPOCH + 1, .seen = 15}).head.kind, KIND_NOTHING);
    assert_int_equal(mark.position, 16);
}

TEST(a_sender_that_had_not_read_the_last_witness_is_none)
{
    struct mark mark = {EPOCH, .position = 10};
    assert_true(step(&mark, (struct message_head){KIND_BATCHES, EPOCH, .seen = 10}).is_witness);
    assert_false(step(&mark, (struct message_head){KIND_BATCHES, EPOCH, .seen = 10}).is_witness);
    assert_true(step(&mark, (struct message_head){KIND_BATCHES, EPOCH, .seen = 11}).is_witness);
}

TEST(a_newer_format_stops_the_reader_and_damage_does_not)
{
    struct mark mark = {EPOCH};
    struct log_message message;
    struct error error;
    byte_list bytes = message_write(&(struct message_head){KIND_BATCHES, EPOCH}, "", 0);
    for (size_t length = 0; length < bytes.count; length++) {
        assert_true(message_step(&mark, bytes.items, length, &message, &error));
        assert_int_equal(message.head.kind, KIND_NOTHING);
    }
    envelope_close((struct envelope_kind){"WCRL", 2}, bytes.items, sizeof(struct message_head));
    assert_false(message_step(&mark, bytes.items, bytes.count, &message, &error));
    assert_contains(error.text, "newer version");
    assert_int_equal(mark.position, bytes.count);
    VECTOR_FREE(&bytes);
}

static void note_answer(struct submission *submission)
{
    submission->batch.receipt.added++;
}

static void assert_packs(struct proposal_outbox *outbox, struct message_head head, const char *wanted)
{
    byte_list body = outbox_pack(outbox, &head, 100);
    struct byte_cursor rest = {body.items, body.count}, proposal;
    for (; body_next(&rest, &proposal); wanted++)
        assert_int_equal(*proposal.at, *wanted);
    assert_string_equal(wanted, "");
    VECTOR_FREE(&body);
}

TEST(a_batch_is_sent_again_in_order_but_not_once_its_key_may_be_forgotten)
{
    struct proposal_outbox outbox;
    struct submission submissions[3];
    for (size_t i = 0; i < COUNT_OF(submissions); i++)
        submissions[i] = (struct submission){.batch.form = BATCH_PROPOSAL, .done = note_answer};
    outbox_init(&outbox, NULL);
    outbox_add(&outbox, &submissions[0], text_copy("a"), 1);
    assert_packs(&outbox, (struct message_head){KIND_BATCHES, EPOCH, .seen = 5, .point.revision = 1000}, "a");
    outbox_add(&outbox, &submissions[1], text_copy("b"), 1);
    outbox_reconsider(&outbox, &(struct mark){EPOCH, .position = 9, .barrier = 5}, 1001);
    assert_false(list_is_empty(&outbox.sent));
    outbox_reconsider(&outbox, &(struct mark){EPOCH, .position = 9, .barrier = 9}, 50000);
    assert_packs(&outbox, (struct message_head){KIND_BATCHES, EPOCH, .seen = 9, .point.revision = 50000}, "ab");

    outbox_add(&outbox, &submissions[2], text_copy("c"), 1);
    outbox_reconsider(&outbox, &(struct mark){EPOCH, .position = 20, .barrier = 20}, 1000 + SAVE_KEPT_RECEIPTS);
    assert_contains(submissions[0].batch.error.text, "may have been applied");
    assert_packs(&outbox, (struct message_head){KIND_BATCHES, EPOCH, .seen = 20}, "bc");
    outbox_fail(&outbox, &(struct error){"closed"});
    for (size_t i = 0; i < COUNT_OF(submissions); i++)
        assert_int_equal(submissions[i].batch.receipt.added, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(batches_count_only_in_their_epoch_and_after_the_last_barrier),
        cmocka_unit_test(a_sender_that_had_not_read_the_last_witness_is_none),
        cmocka_unit_test(a_newer_format_stops_the_reader_and_damage_does_not),
        cmocka_unit_test(a_batch_is_sent_again_in_order_but_not_once_its_key_may_be_forgotten),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
