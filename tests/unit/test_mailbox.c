/* ThreadSanitizer cannot see across processes, so the daemon's and the library's steps are interleaved here by hand. */
#include "stream/mailbox.h"

#include "support/reader.h"
#include "support/unit.h"

enum step {
    COLLECT,
    PUBLISH, /* the two halves of publishing are steps of their own */
    TAKE,
    RELEASE_OLDEST,
    RELEASE_NEWEST,
    STEP_COUNT,
};

static struct reader reader;
static struct {
    _Alignas(4096) struct frame_record record;
} arena[1 + FRAME_SLOTS];

/* A frame's revision is its serial number, and 0 once the daemon has freed it. */
static struct model {
    struct mailbox mailbox;
    int unposted_slot;
    uint64_t last_written, last_offered, last_taken;
    const wc_frame *held[WC_MAX_HELD_FRAMES];
    size_t held_count;
} model;

static wc_ref ref_of(int slot)
{
    return (1 + (wc_ref)slot) * sizeof arena[0];
}

static void free_slots(uint32_t slots)
{
    for (int slot = 0; slot < FRAME_SLOTS; slot++)
        if (slots >> slot & 1)
            arena[1 + slot].record.revision = 0;
}

static void publish(void)
{
    if (model.unposted_slot >= 0) {
        mailbox_post(&model.mailbox, ref_of(model.unposted_slot), model.unposted_slot);
        model.unposted_slot = -1;
        model.last_offered = model.last_written;
        return;
    }
    int slot = mailbox_free_slot(&model.mailbox);
    if (slot < 0)
        return;
    assert_int_equal(arena[1 + slot].record.revision, 0);
    arena[1 + slot].record.revision = ++model.last_written;
    int replaced = mailbox_replace(&model.mailbox, ref_of(slot), slot);
    if (replaced < 0) {
        model.unposted_slot = slot;
    } else {
        free_slots(1u << replaced);
        model.last_offered = model.last_written;
    }
}

static void take(void)
{
    const wc_frame *frame;
    wc_result result = wc_view_take(&reader.view, &frame);
    assert_int_equal(result, model.held_count < WC_MAX_HELD_FRAMES ? WC_OK : WC_ERROR_LIMIT);
    if (result != WC_OK)
        return;
    assert_int_equal(frame->revision, model.last_offered);
    assert_int_equal(frame->flags & WC_FRAME_NEW, frame->revision != model.last_taken ? WC_FRAME_NEW : 0);
    model.last_taken = frame->revision;
    model.held[model.held_count++] = frame;
}

static void release(size_t index)
{
    wc_frame_release(model.held[index]);
    for (model.held_count--; index < model.held_count; index++)
        model.held[index] = model.held[index + 1];
}

static void run(enum step step)
{
    if (step == COLLECT && model.unposted_slot < 0)
        free_slots(mailbox_collect(&model.mailbox));
    else if (step == PUBLISH)
        publish();
    else if (step == TAKE)
        take();
    else if (step != COLLECT && model.held_count)
        release(step == RELEASE_OLDEST ? 0 : model.held_count - 1);
    for (size_t i = 0; i < model.held_count; i++)
        if (frame_of(model.held[i])->lease)
            assert_int_equal(frame_of(model.held[i])->lease->record->revision, model.held[i]->revision);
}

static void start(void)
{
    reader.page.mailbox = 0;
    reader.page.released = 0;
    reader_init(&reader, arena);
    free_slots(UINT32_MAX);
    model = (struct model){.mailbox.page = &reader.page, .unposted_slot = -1};
}

/* Only the frame that the view can give again is left. */
static void check_that_all_come_back(void)
{
    if (model.unposted_slot >= 0)
        run(PUBLISH);
    while (model.held_count)
        run(RELEASE_OLDEST);
    run(TAKE);
    run(RELEASE_OLDEST);
    run(COLLECT);
    assert_int_equal(__builtin_popcount(model.mailbox.busy), model.last_written != 0);
}

TEST(every_order_of_seven_steps_frees_no_held_frame_and_loses_none)
{
    for (unsigned order = 0; order < 5 * 5 * 5 * 5 * 5 * 5 * 5; order++) {
        start();
        for (unsigned rest = order, i = 0; i < 7; i++, rest /= STEP_COUNT)
            run(rest % STEP_COUNT);
        check_that_all_come_back();
    }
}

TEST(so_do_long_random_orders)
{
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        start();
        for (int i = 0; i < 1000; i++)
            run(random_below(&seed, 3) ? (enum step)random_below(&seed, 3)
                                       : (enum step)random_below(&seed, STEP_COUNT));
        check_that_all_come_back();
    }
}

TEST(a_client_cannot_release_what_it_was_not_given)
{
    start();
    mailbox_post(&model.mailbox, ref_of(3), 3);
    reader.page.released = UINT32_MAX;
    assert_int_equal(mailbox_collect(&model.mailbox), 0);
    reader.page.mailbox = 12345;
    assert_true(mailbox_replace(&model.mailbox, ref_of(0), 0) < 0);
    reader.page.released = UINT32_MAX;
    assert_int_equal(mailbox_collect(&model.mailbox), 1 << 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_of_seven_steps_frees_no_held_frame_and_loses_none),
        cmocka_unit_test(so_do_long_random_orders),
        cmocka_unit_test(a_client_cannot_release_what_it_was_not_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
