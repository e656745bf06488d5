/* What a save makes of changes, proposals and snapshots that are not what they should be, and how its log is bounded.
 */
#include "support/yard.h"

static struct yard open_yard(void)
{
    struct yard yard = yard_new("editable: true, terrain: {flat: 0}");
    yard_reopen(&yard);
    database_script(&yard.save->database, "PRAGMA synchronous = OFF");
    return yard;
}

static void add_crates(struct yard *yard, int count, double x)
{
    for (int n = 0; n < count; n++)
        assert_int_equal(COMMIT(yard, EDIT_ADD, (struct edit_add){.kind = "crate", .position = {x, 0, n}}).result,
                         WC_OK);
}

static void assert_follows(struct yard *follower, struct yard *leader, uint64_t after, wc_result result,
                           const char *cause)
{
    struct save_totals before = *yard_totals(follower);
    byte_list changes = yard_changes(leader, after);
    struct batch batch = yard_follow(follower, &changes);
    VECTOR_FREE(&changes);
    assert_int_equal(batch.result, result);
    if (result == WC_OK)
        return;
    assert_contains(batch.error.text, cause);
    yard_reopen(follower);
    assert_memory_equal(yard_totals(follower), &before, sizeof before);
}

TEST(every_damaged_byte_and_every_cut_of_changes_is_refused)
{
    struct yard leader = open_yard(), follower = open_yard();
    add_crates(&leader, 3, 0);
    byte_list changes = yard_changes(&leader, 0);
    for (size_t at = 0; at < changes.count; at++) {
        changes.items[at] ^= (char)(1 << at % 8);
        assert_int_equal(yard_follow(&follower, &changes).result, WC_ERROR_INVALID);
        changes.items[at] ^= (char)(1 << at % 8);
        assert_int_equal(yard_follow(&follower, &(byte_list){changes.items, at}).result, WC_ERROR_INVALID);
    }
    size_t body_bytes = changes.count - sizeof(struct envelope);
    envelope_close((struct envelope_kind){CHANGES_FORMAT.magic, 2}, changes.items, body_bytes);
    assert_int_equal(yard_follow(&follower, &changes).result, WC_ERROR_VERSION);
    assert_int_equal(yard_totals(&follower)->sequence, 0);
    envelope_close(CHANGES_FORMAT, changes.items, body_bytes);
    assert_int_equal(yard_follow(&follower, &changes).receipt.added, 3);
    VECTOR_FREE(&changes);
    yard_free(&leader);
    yard_free(&follower);
}

TEST(changes_that_come_out_otherwise_are_refused_whole)
{
    struct yard leader = open_yard(), follower = open_yard();
    add_crates(&leader, 3, 0);
    byte_list changes = yard_changes(&leader, 0), plain = {0}, forged = {0};
    struct changes_head head;
    struct error error;
    assert_int_equal(packet_read(changes.items, changes.count, CHANGES_FORMAT, &head, sizeof head, &plain, &error),
                     WC_OK);
    ((struct edit_add *)(plain.items + plain.count) - 1)->owner = 7;
    packet_write(&forged, CHANGES_FORMAT, &head, sizeof head, &plain);
    assert_int_equal(yard_follow(&follower, &forged).result, WC_ERROR_DIVERGED);
    assert_int_equal(yard_totals(&follower)->object_count, 0);
    assert_int_equal(database_number(&follower.save->database, "SELECT count(*) FROM objects"), 0);
    VECTOR_FREE(&changes);
    VECTOR_FREE(&plain);
    VECTOR_FREE(&forged);
    yard_free(&leader);
    yard_free(&follower);
}

TEST(a_fork_of_the_same_world_is_refused_whether_it_is_behind_level_or_ahead)
{
    struct yard leader = open_yard(), fork = open_yard(), follower = open_yard();
    add_crates(&leader, 2, 0);
    add_crates(&fork, 2, 0);
    assert_int_equal(yard_totals(&fork)->log_hash, yard_totals(&leader)->log_hash);
    add_crates(&leader, 2, 1);
    assert_follows(&follower, &leader, 0, WC_OK, "");
    for (int n = 0; n < 3; n++) {
        add_crates(&fork, 1, 2);
        for (uint64_t after = 0; after < yard_totals(&fork)->sequence; after++)
            assert_follows(&follower, &fork, after, WC_ERROR_DIVERGED, "another history");
    }
    yard_free(&leader);
    yard_free(&fork);
    yard_free(&follower);
}

TEST(the_log_is_bounded_and_says_where_it_starts)
{
    struct yard leader = open_yard(), follower = open_yard();
    leader.save->kept_log_bytes = 20 * KIB;
    add_crates(&leader, 1, 0);
    assert_follows(&follower, &leader, 0, WC_OK, "");
    add_crates(&leader, 299, 1);
    struct database *database = &leader.save->database;
    uint64_t first = database_number(database, "SELECT min(revision) FROM log");
    assert_in_range(database_number(database, "SELECT sum(length(entry) + length(touches)) FROM log"), 12 * KIB,
                    20 * KIB);
    assert_int_equal(yard_changes(&leader, first - 2).count, 0);
    assert_int_equal(yard_changes(&leader, 301).count, 0);
    assert_follows(&follower, &leader, first - 1, WC_ERROR_GAP, "this save is at 1");
    yard_free(&leader);
    yard_free(&follower);
}

TEST(a_damaged_entry_is_not_sent_on)
{
    struct yard yard = open_yard();
    add_crates(&yard, 2, 0);
    database_script(&yard.save->database,
                    "UPDATE log SET entry = replace(entry, x'00', x'01') || zeroblob(200) WHERE revision = 2");
    byte_list reply = {0};
    struct error gap, error;
    assert_false(save_read_log(yard.save, &yard.rules, &(struct changes_request){.operation = CHANGES_READ}, &reply,
                               &gap, &error));
    assert_contains(error.text, "damaged");
    VECTOR_FREE(&reply);
    yard_free(&yard);
}

struct one_add {
    struct batch_head head;
    struct edit_head edit;
    struct edit_add add;
};

TEST(a_key_is_forgotten_at_the_same_revision_however_batches_are_grouped)
{
    struct one_add first = {{.key = "first"}, {EDIT_ADD, sizeof first.add}, {.kind = "crate"}}, other = first;
    other.head.key[0] = 'w';
    for (uint64_t last = SAVE_KEPT_RECEIPTS; last <= SAVE_KEPT_RECEIPTS + 1; last++) {
        for (size_t together = 1; together <= 2; together++) {
            struct yard yard = open_yard();
            struct batch batches[] = {{&first, sizeof first}, {&other, sizeof other}, {&first, sizeof first}};
            yard_decide(&yard, batches, 1, 0);
            for (size_t n = 1; n < COUNT_OF(batches); n += together)
                yard_decide(&yard, batches + n, together, last);
            assert_int_equal(batches[2].result, WC_OK);
            assert_int_equal(batches[2].receipt.flags, last == SAVE_KEPT_RECEIPTS ? WC_RECEIPT_REPEATED : 0);
            yard_free(&yard);
        }
    }
}

TEST(an_expiry_spares_what_has_changed_since_it_was_found)
{
    struct yard yard = open_yard();
    struct error error;
    batch_vector expired = {0};
    for (int n = 0; n < 3; n++)
        COMMIT(&yard, EDIT_ADD, (struct edit_add){.kind = "item"});
    for (int look = 0; look < 2; look++)
        assert_true(save_find_expired(yard.save, NULL, 0, 1, &expired, &error));
    COMMIT(&yard, EDIT_REMOVE, (wc_id){1});
    COMMIT(&yard, EDIT_MOVE, (struct edit_move){2, {9, 0, 9}});
    for (int n = 0; n < 2; n++) {
        yard_decide(&yard, expired.items, 1, 0);
        assert_int_equal(expired.items->result, n ? WC_ERROR_NOT_FOUND : WC_OK);
    }
    assert_int_equal(database_number(&yard.save->database, "SELECT sum(id) FROM objects"), 2);
    free((void *)expired.items->bytes);
    VECTOR_FREE(&expired);
    yard_free(&yard);
}

TEST(proposals_move_the_place_until_one_shows_that_the_save_has_diverged)
{
    struct yard yard = open_yard();
    struct one_add add = {{.key = "k"}, {EDIT_ADD, sizeof add.add}, {.kind = "crate"}};
    byte_list entry = {0}, packet = {0};
    entry_make(&entry, &yard.rules, &add, sizeof add, false);
    packet_write(&packet, PROPOSAL_FORMAT, &yard.save->fingerprint, sizeof(uint64_t), &entry);
    struct batch batches[] = {
        {packet.items, packet.count, BATCH_PROPOSAL, {9, 1}},
        {"", 0, BATCH_PROPOSAL, {9, 2, {1, 2, 3, 4}}},
        {packet.items, packet.count, BATCH_PROPOSAL, {9, 1}},
        {"", 0, BATCH_PROPOSAL, {9, 3}, .witness = {1, 12345}},
        {"", 0, BATCH_PROPOSAL, {9, 4}},
    };
    const wc_result results[] = {WC_OK, WC_ERROR_INVALID, WC_OK, WC_ERROR_FAILED, WC_ERROR_FAILED};
    yard_decide(&yard, batches, COUNT_OF(batches), 0);
    for (size_t n = 0; n < COUNT_OF(batches); n++)
        assert_int_equal(batches[n].result, results[n]);
    assert_contains(batches[4].error.text, "diverged");
    yard_reopen(&yard);
    assert_int_equal(yard_totals(&yard)->object_count, 1);
    assert_memory_equal(&yard_totals(&yard)->place, &batches[1].place, sizeof batches[1].place);
    add_crates(&yard, 1, 0);
    assert_int_equal(yard_totals(&yard)->place.stream, 0);
    VECTOR_FREE(&entry);
    VECTOR_FREE(&packet);
    yard_free(&yard);
}

TEST(a_save_that_is_replicated_keeps_its_fingerprint_and_its_log)
{
    struct yard yard = open_yard(),
                other = yard_new("editable: true, terrain: {flat: 0}, kinds: {post: {box: [1, 1, 1]}}");
    struct save_change change = save_change_empty();
    struct error error;
    add_crates(&yard, 1, 0);
    yard_decide(&yard, &(struct batch){"", 0, BATCH_PROPOSAL, {9, 1}}, 1, 0);
    other.rules.is_replicated = true;
    other.rules.carry_over = yard.save->fingerprint;
    assert_false(save_open(yard.save, &other.rules, &change, &error));
    assert_contains(error.text, "a new stream");
    assert_int_equal(database_number(&yard.save->database, "SELECT count(*) FROM log"), 1);
    other.rules.is_replicated = false;
    assert_true(save_open(yard.save, &other.rules, &change, &error));
    yard_free(&yard);
    yard_free(&other);
}

TEST(a_damaged_snapshot_or_one_of_a_damaged_save_is_refused)
{
    struct yard leader = open_yard(), follower = open_yard();
    struct error error;
    byte_list snapshot = {0};
    add_crates(&leader, 3, 0);
    COMMIT(&leader, EDIT_STROKE, (wc_stroke){.type = WC_STROKE_PAINT, .radius_m = 1, .amount = 1});
    assert_true(yard_take_snapshot(&leader, &snapshot, &error));
    for (size_t at = 0; at < snapshot.count; at += 37) {
        snapshot.items[at] ^= 4;
        assert_int_equal(yard_load_snapshot(&follower, snapshot.items, snapshot.count, &error), WC_ERROR_INVALID);
        snapshot.items[at] ^= 4;
    }
    for (size_t at = 0, body_bytes; at < snapshot.count; at += sizeof(struct envelope) + body_bytes) {
        assert_int_equal(envelope_open(SNAPSHOT_FORMAT, snapshot.items + at, snapshot.count - at, &body_bytes), 0);
        assert_int_equal(yard_load_snapshot(&follower, snapshot.items, at, &error), WC_ERROR_INVALID);
    }
    static const char *const harms[][2] = {
        {"UPDATE objects SET owner = 1 WHERE id = 2", "UPDATE objects SET owner = 0"},
        {"UPDATE world SET next_id = 3", "UPDATE world SET next_id = 4"},
        {"UPDATE world SET transient = 1", "UPDATE world SET transient = 0"},
        {"UPDATE records SET layer = 9", "UPDATE records SET layer = 1"},
    };
    for (size_t n = 0; n < COUNT_OF(harms); n++) {
        assert_true(database_script(&leader.save->database, harms[n][0]) &&
                    yard_take_snapshot(&leader, &snapshot, &error));
        assert_int_equal(yard_load_snapshot(&follower, snapshot.items, snapshot.count, &error), WC_ERROR_INVALID);
        assert_contains(error.text, "damaged");
        database_script(&leader.save->database, harms[n][1]);
    }
    assert_int_equal(yard_totals(&follower)->sequence, 0);
    assert_true(yard_take_snapshot(&leader, &snapshot, &error));
    assert_int_equal(yard_load_snapshot(&follower, snapshot.items, snapshot.count, &error), WC_OK);
    assert_memory_equal(yard_totals(&follower), yard_totals(&leader), sizeof(struct save_totals));
    VECTOR_FREE(&snapshot);
    yard_free(&leader);
    yard_free(&follower);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_damaged_byte_and_every_cut_of_changes_is_refused),
        cmocka_unit_test(changes_that_come_out_otherwise_are_refused_whole),
        cmocka_unit_test(a_fork_of_the_same_world_is_refused_whether_it_is_behind_level_or_ahead),
        cmocka_unit_test(the_log_is_bounded_and_says_where_it_starts),
        cmocka_unit_test(a_damaged_entry_is_not_sent_on),
        cmocka_unit_test(a_key_is_forgotten_at_the_same_revision_however_batches_are_grouped),
        cmocka_unit_test(an_expiry_spares_what_has_changed_since_it_was_found),
        cmocka_unit_test(proposals_move_the_place_until_one_shows_that_the_save_has_diverged),
        cmocka_unit_test(a_save_that_is_replicated_keeps_its_fingerprint_and_its_log),
        cmocka_unit_test(a_damaged_snapshot_or_one_of_a_damaged_save_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
