#include "arena/arena.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/unit.h"

static struct arena *arena_of(uint64_t budget_bytes)
{
    struct error error;
    struct arena *arena = arena_new(budget_bytes, &error);
    assert_non_null(arena);
    return arena;
}

static struct arena_run take(struct arena *arena, uint64_t bytes)
{
    struct allotment allotment;
    if (!arena_allot(arena, bytes, &allotment))
        return (struct arena_run){0};
    assert_true(arena_prepare(arena, &allotment));
    arena_settle(arena, &allotment);
    return allotment.run;
}

/* As the kernel counts them. */
static uint64_t pages_bytes(const struct arena *arena)
{
    struct stat status;
    assert_int_equal(fstat(arena->fd, &status), 0);
    return (uint64_t)status.st_blocks * 512;
}

TEST(random_use_keeps_runs_apart_and_pages_within_the_budget)
{
    struct arena *arena = arena_of(8 * MIB);
    struct arena_run runs[64] = {0};
    uint64_t used_bytes = 0;
    uint64_t seed = 1;
    for (int step = 0; step < 3000; step++) {
        unsigned char mark = (unsigned char)random_below(&seed, COUNT_OF(runs));
        struct arena_run *run = &runs[mark];
        for (uint64_t at = 0; at < run->bytes; at += arena->page_bytes)
            assert_int_equal(arena->bytes[run->offset + at], mark + 1);
        arena_release(arena, *run);
        used_bytes -= run->bytes;

        uint64_t bytes = 1 + random_below(&seed, KIB << random_below(&seed, 12));
        *run = take(arena, bytes);
        assert_int_equal(run->bytes != 0, used_bytes + arena_round(arena, bytes) <= 8 * MIB);
        for (uint64_t at = 0; at < run->bytes; at += arena->page_bytes)
            arena->bytes[run->offset + at] = mark + 1;
        used_bytes += run->bytes;
        assert_in_range(pages_bytes(arena), used_bytes, 8 * MIB);
    }
    arena_free(arena);
}

TEST(a_large_run_fits_among_small_ones_that_leave_no_gap_for_it)
{
    struct arena *arena = arena_of(16 * MIB);
    struct arena_run runs[256];
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        runs[i] = take(arena, 64 * KIB);
    for (size_t i = 0; i < COUNT_OF(runs); i += 2)
        arena_release(arena, runs[i]);
    assert_int_equal(take(arena, 8 * MIB).bytes, 8 * MIB);
    assert_int_equal(pages_bytes(arena), 16 * MIB);
    arena_free(arena);
}

TEST(touched_pages_are_used_again_until_they_are_trimmed)
{
    struct arena *arena = arena_of(16 * MIB);
    struct arena_run first = take(arena, MIB);
    assert_int_not_equal(first.offset, 0);
    arena_release(arena, first);
    assert_int_equal(take(arena, MIB / 2).offset, first.offset);
    assert_int_equal(pages_bytes(arena), MIB);
    arena_trim(arena, UINT64_MAX);
    assert_int_equal(pages_bytes(arena), MIB / 2);
    arena_free(arena);
}

TEST(what_clients_are_given_cannot_be_written_or_resized)
{
    struct arena *arena = arena_of(16 * MIB);
    assert_ptr_equal(mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_SHARED, arena->read_only_fd, 0), MAP_FAILED);
    assert_int_equal(errno, EACCES);
    assert_int_not_equal(ftruncate(arena->fd, 0), 0);
    assert_int_equal(errno, EPERM);
    arena_free(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_use_keeps_runs_apart_and_pages_within_the_budget),
        cmocka_unit_test(a_large_run_fits_among_small_ones_that_leave_no_gap_for_it),
        cmocka_unit_test(touched_pages_are_used_again_until_they_are_trimmed),
        cmocka_unit_test(what_clients_are_given_cannot_be_written_or_resized),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
