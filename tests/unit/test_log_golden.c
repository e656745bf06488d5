/* A save is a pure function of its log. Seeded random batches go to a leader; a follower gets its changes, and a
 * replica its proposals. Those two differ from it in all that is outside the fingerprint: the instruction set, the
 * rates, which kinds are transient, what composites are called, how batches share transactions, restarts and a
 * snapshot. */
#include "support/yard.h"

#include <inttypes.h>
#include <stdio.h>

#include "land/ground.h"
#include "land/shelter.h"

#define WORLD                                                                                        \
    "editable: true, terrain: {seed: 7, map: {squares: 6}},"                                         \
    "scatter: {packs: {rocks: {shape: {}, rows: {big: {solid: 0.9, tall: 1}}, cell: 12, seed: 4}}}," \
    "tiles: {composites: {%s: {number: 256, size: 2, blocks: [{at: [0, 0, 0]}]}}},"                  \
    "kinds: {post: {box: [0.2, 2, 0.2], transient: %s}},"                                            \
    "rates: {regrowth: %g, water: %g, huts_built: %g, huts_abandoned: %g}"

enum {
    BATCHES = 500,
    SIDE_M = 100,
};

static struct yard open_yard(bool is_leader)
{
    double rate = is_leader ? 0.3 : 0;
    char *world =
        text_format(WORLD, is_leader ? "step" : "other", is_leader ? "true" : "false", rate, rate, rate, rate);
    struct yard yard = yard_new(world);
    free(world);
    if (!is_leader)
        yard.rules.terrain->land.simd = SIMD_SCALAR;
    yard_reopen(&yard);
    database_script(&yard.save->database, "PRAGMA synchronous = OFF");
    return yard;
}

static void append(byte_list *batch, uint32_t type, const void *body, size_t length)
{
    bytes_append(batch, &(struct edit_head){type, (uint32_t)length}, sizeof(struct edit_head));
    bytes_append(batch, body, length);
    bytes_append(batch, (char[EDIT_ALIGNMENT]){0}, round_up(length, EDIT_ALIGNMENT) - length);
}

#define APPEND(batch, type, ...) append(batch, type, &(__VA_ARGS__), sizeof(__VA_ARGS__))

static wc_id random_thing(const struct yard *yard, uint64_t *seed)
{
    static const unsigned grids[] = {GRID_TREES, GRID_TUFTS, GRID_FIRST_PACK, GRID_SHELTERS};
    unsigned grid = grids[random_below(seed, COUNT_OF(grids))];
    int64_t i = (int64_t)random_below(seed, 8), j = (int64_t)random_below(seed, 8);
    if (grid != GRID_SHELTERS)
        return land_id(grid, i + 40, j - 40);
    shelter_list shelters = {0};
    shelters_in(&yard->rules.terrain->land, &(struct rect){{-4000, -4000}, {4000, 4000}}, &shelters);
    wc_id id = shelters.items[(size_t)(i + 8 * j) % shelters.count].id;
    VECTOR_FREE(&shelters);
    return id;
}

/* Each number is drawn in a statement of its own, as compilers differ in the order of arguments. */
static void append_random_edit(const struct yard *yard, byte_list *batch, uint64_t *seed)
{
    static const char *const kinds[] = {"crate", "post", "hut", "item", "cart"};
    double x = random_between(seed, -SIDE_M, SIDE_M), z = random_between(seed, -SIDE_M, SIDE_M);
    float amount = (float)random_between(seed, 0, 1);
    uint32_t pick = (uint32_t)random_below(seed, 1000);
    wc_id id = 1 + random_below(seed, yard_totals(yard)->next_id);
    struct land land = save_state_land(yard->save->state, &yard->rules.terrain->land);
    struct surface ground;
    ground_surfaces(&land, (const double[][2]){{x, z}}, 1, &ground);
    struct edit_add_posed posed = {
        {.position = {x, ground.height, z}, .yaw_rad = amount}, {amount, 1, 2, 3}, {1, 2, 0.5f}};
    snprintf(posed.add.kind, sizeof posed.add.kind, "%s", kinds[pick % COUNT_OF(kinds)]);
    struct edit_named_tiles tiles = {
        {(int32_t)x, 0, (int32_t)z, (int32_t)x + 20, 3, (int32_t)z + 2}, {.shape = (uint16_t)(pick % 6)}, "step"};
    switch (random_below(seed, 14)) {
    case 0:
    case 1:
        APPEND(batch, EDIT_ADD, posed.add);
        break;
    case 2:
        APPEND(batch, EDIT_ADD_POSED, posed);
        break;
    case 3:
        APPEND(batch, EDIT_MOVE, (struct edit_move){id, {x, ground.height, z}, amount});
        break;
    case 4:
        APPEND(batch, EDIT_POSE, (struct edit_pose){id, .rotation = {1, amount, 0, 1}, .fields = POSE_ROTATION});
        break;
    case 5:
        APPEND(batch, pick % 2 ? EDIT_DATA : EDIT_CLAIM, (struct edit_claim){id, pick});
        break;
    case 6:
        APPEND(batch, EDIT_REMOVE, id);
        break;
    case 7:
    case 8:
        id = random_thing(yard, seed);
        APPEND(batch, pick % 4 ? EDIT_REMOVE : EDIT_CLAIM, (struct edit_claim){id, pick});
        break;
    case 9:
    case 10:
        APPEND(batch, EDIT_STROKE,
               (wc_stroke){0, 1 + pick % 4, {x, z}, {x + 9, z - 4}, (float)(1 + pick % 23), amount});
        break;
    case 11:
        APPEND(batch, EDIT_SQUARE, (wc_square_change){0, 1 + pick % 7, {x * 150, z * 150}, amount, pick % 8, pick % 4});
        break;
    case 12:
        APPEND(batch, EDIT_DAYS, (uint32_t){1 + pick % 2});
        break;
    default:
        append(batch, pick % 3 ? EDIT_TILES : EDIT_NAMED_TILES, &tiles,
               pick % 3 ? offsetof(struct edit_named_tiles, name) : sizeof tiles);
    }
}

/* Now and then an expiry, an earlier batch again, or other edits under an earlier key. */
static struct batch random_batch(struct yard *yard, const struct batch *earlier, size_t number, uint64_t *seed)
{
    struct error error;
    batch_vector expired = {0};
    uint64_t pick = random_below(seed, 40), other = random_below(seed, number + 1);
    if (pick == 0)
        assert_true(save_find_expired(yard->save, &(wc_focus){0}, 1, SIDE_M / 2.0, &expired, &error));
    if (expired.count) {
        struct batch batch = expired.items[0];
        VECTOR_FREE(&expired);
        return batch;
    }
    if (pick == 1 && other < number)
        return (struct batch){memory_copy(earlier[other].bytes, earlier[other].length), earlier[other].length,
                              earlier[other].form};
    struct batch_head head = {0};
    byte_list bytes = {0};
    snprintf(head.key, sizeof head.key, "%" PRIu64, pick == 2 ? other : (uint64_t)number);
    bytes_append(&bytes, &head, sizeof head);
    for (uint64_t n = 0; n <= pick % 2; n++)
        append_random_edit(yard, &bytes, seed);
    return (struct batch){bytes.items, bytes.count};
}

static struct batch proposal_of(const struct yard *yard, const struct batch *batch, uint64_t position)
{
    byte_list entry = {0}, packet = {0};
    entry_make(&entry, &yard->rules, batch->bytes, batch->length, batch->form == BATCH_EXPIRY);
    packet_write(&packet, PROPOSAL_FORMAT, &yard->save->fingerprint, sizeof(uint64_t), &entry);
    VECTOR_FREE(&entry);
    return (struct batch){packet.items, packet.count, BATCH_PROPOSAL, {1, position}};
}

static void assert_same(const struct yard *a, const struct yard *b)
{
    assert_memory_equal(yard_totals(a), yard_totals(b), offsetof(struct save_totals, place));
}

static void catch_up(struct yard *follower, struct yard *leader, uint64_t overlap)
{
    byte_list changes = yard_changes(leader, less_or_zero(yard_totals(follower)->sequence, overlap));
    struct batch batch = yard_follow(follower, &changes);
    if (batch.result != WC_OK)
        fail_msg("%s", batch.error.text);
    assert_same(follower, leader);
    VECTOR_FREE(&changes);
}

static void replace_by_snapshot(struct yard *yard)
{
    struct yard fresh = open_yard(false);
    struct error error;
    byte_list snapshot = {0};
    assert_true(yard_take_snapshot(yard, &snapshot, &error));
    assert_int_equal(yard_load_snapshot(&fresh, snapshot.items, snapshot.count, &error), WC_OK);
    assert_memory_equal(yard_totals(&fresh), yard_totals(yard), sizeof(struct save_totals));
    VECTOR_FREE(&snapshot);
    yard_free(yard);
    *yard = fresh;
}

TEST(the_same_entries_give_the_same_decisions_and_state_whatever_else_differs)
{
    struct yard leader = open_yard(true), follower = open_yard(false), replica = open_yard(false);
    struct batch *batches = memory_new(BATCHES, sizeof *batches), *proposals = memory_new(BATCHES, sizeof *batches);
    uint64_t seed = 20, decisions = 0, accepted = 0, repeated = 0, expiries = 0;
    for (size_t n = 0, delivered = 0; n < BATCHES; n++) {
        batches[n] = random_batch(&leader, batches, n, &seed);
        proposals[n] = proposal_of(&leader, &batches[n], n + 1);
        yard_decide(&leader, &batches[n], 1, 0);
        if (random_below(&seed, 16) && n + 1 < BATCHES)
            continue;
        catch_up(&follower, &leader, n % 3);
        yard_decide(&replica, proposals + delivered, n + 1 - delivered, 0);
        assert_same(&replica, &leader);
        if (delivered <= BATCHES / 2 && n >= BATCHES / 2) {
            replace_by_snapshot(&replica);
            yard_reopen(&follower);
        }
        delivered = n + 1;
    }
    for (size_t n = 0; n < BATCHES; n++) {
        const wc_receipt *receipt = &batches[n].receipt;
        assert_int_equal(proposals[n].result, batches[n].result);
        assert_memory_equal(&proposals[n].receipt, receipt, sizeof *receipt);
        decisions = hash_number(hash_number(decisions, (uint64_t)batches[n].result), receipt->first_id);
        accepted += batches[n].result == WC_OK;
        repeated += receipt->flags & WC_RECEIPT_REPEATED;
        expiries += batches[n].form == BATCH_EXPIRY && batches[n].result == WC_OK;
        free((void *)batches[n].bytes);
        free((void *)proposals[n].bytes);
    }
    assert_in_range(accepted, BATCHES / 2, BATCHES * 9 / 10);
    assert_true(repeated > 3 && expiries > 3);
    for (enum record_layer layer = 0; layer < RECORDS_COMPOSITES; layer++)
        assert_true(save_state_count(leader.save->state, layer));

    /* Logs that exist must replay the same for ever. If these change, so must the versions of changes and proposals. */
    assert_int_equal(decisions, 0x05de9f1cce8a3031);
    assert_int_equal(yard_totals(&leader)->log_hash, 0x6527122eaf63aee2);
    free(batches);
    free(proposals);
    yard_free(&leader);
    yard_free(&follower);
    yard_free(&replica);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_entries_give_the_same_decisions_and_state_whatever_else_differs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
