/* The disk cache, on a real folder, through io_uring and through its fallback. */
#include "store/store.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "store/loader.h"
#include "store/space.h"
#include "store/writer.h"
#include "support/unit.h"

#define FILE_BYTES (4 * MIB)
#define WHOLE ((struct byte_range){0, FILE_BYTES})

enum {
    FILE_KEY = 7,
    IDENTITY = 11,
};

struct cache {
    struct loop *loop;
    struct pool *workers;
    struct disk *disk;
    struct store *store;
    struct timer wake;
    struct store_handle handle;
    struct byte_ranges served, lost;
};

static uint8_t file[FILE_BYTES];
static char folder[64];
static bool without_uring;

static void take_load(struct store_handle *handle, struct byte_range range, const uint8_t *bytes, UNUSED bool sound)
{
    if (!bytes)
        return;
    assert_memory_equal(bytes, file + range.start, range_length(range));
    ranges_add(&CONTAINER_OF(handle, struct cache, handle)->served, range);
}

static void take_loss(struct store_handle *handle, struct byte_range range, UNUSED const struct error *why)
{
    ranges_add(&CONTAINER_OF(handle, struct cache, handle)->lost, range);
}

static void wake(UNUSED struct timer *timer)
{
}

static struct cache *cache_open(uint64_t limit_bytes, uint64_t identity)
{
    struct error error;
    struct cache *cache = NEW(struct cache);
    cache->loop = loop_new(&error);
    cache->workers = pool_new(cache->loop, 2, "test", &error);
    cache->disk = disk_new(cache->loop, cache->workers, without_uring);
    cache->wake.fire = wake;
    cache->handle = (struct store_handle){.loaded = take_load, .lost = take_loss};
    struct store_options options = {folder, limit_bytes, cache->loop, cache->disk, cache->workers, &cache->wake};
    cache->store = store_new(&options, &error);
    store_drain(cache->store);
    store_open(cache->store, FILE_KEY, identity, &cache->handle);
    store_drain(cache->store);
    return cache;
}

static void cache_close(struct cache *cache)
{
    store_close(&cache->handle);
    store_free(cache->store);
    disk_free(cache->disk);
    pool_free(cache->workers);
    loop_free(cache->loop);
    VECTOR_FREE(&cache->served);
    VECTOR_FREE(&cache->lost);
    free(cache);
}

static void add(struct cache *cache, struct byte_range range)
{
    store_add(&cache->handle, range.start, file + range.start, range_length(range));
    store_drain(cache->store);
}

/* How many bytes of a range come back from the disk. Each is compared with the file's. */
static uint64_t load(struct cache *cache, struct byte_range range)
{
    VECTOR_FREE(&cache->served);
    struct byte_range rest = range;
    for (const struct store_extent *extent; (extent = extents_find(cache->handle.version, rest));
         rest.start = extent->range.end)
        if (extent->pack->state == PACK_ON_DISK)
            store_load(&cache->handle, extent, true);
    store_start_loads(cache->store);
    store_drain(cache->store);
    return ranges_remove(&cache->served, range);
}

static glob_t list_files(const char *pattern)
{
    glob_t found = {0};
    char *path = text_format("%s/v1/%s", folder, pattern);
    glob(path, 0, NULL, &found);
    free(path);
    return found;
}

static uint64_t size_of(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return (uint64_t)status.st_size;
}

static uint64_t folder_bytes(void)
{
    uint64_t bytes = 0;
    glob_t found = list_files("*");
    for (size_t i = 0; i < found.gl_pathc; i++)
        bytes += size_of(found.gl_pathv[i]);
    globfree(&found);
    return bytes;
}

static int make_folder(UNUSED void **state)
{
    snprintf(folder, sizeof folder, "/tmp/worldcache-store-XXXXXX");
    return mkdtemp(folder) ? 0 : -1;
}

static int remove_folder(UNUSED void **state)
{
    glob_t found = list_files("*");
    for (size_t i = 0; i < found.gl_pathc; i++)
        unlink(found.gl_pathv[i]);
    globfree(&found);
    char *inner = text_format("%s/v1", folder);
    rmdir(inner);
    free(inner);
    return rmdir(folder);
}

static struct byte_range block(uint64_t number)
{
    return (struct byte_range){number * 256 * KIB, (number + 1) * 256 * KIB};
}

TEST(scattered_ranges_come_back_after_a_restart_to_their_own_version_alone)
{
    struct byte_ranges added = {0};
    struct cache *cache = cache_open(GIB, IDENTITY);
    for (uint64_t seed = 1; seed < 1000;) {
        uint64_t start = random_below(&seed, FILE_BYTES - 9000);
        struct byte_range range = {start, start + 1 + random_below(&seed, 9000)};
        store_add(&cache->handle, start, file + start, range_length(range));
        ranges_add(&added, range);
    }
    cache_close(cache);

    cache = cache_open(GIB, IDENTITY);
    assert_int_equal(extents_bytes_on_disk(cache->handle.version, WHOLE), ranges_total(&added));
    assert_int_equal(load(cache, WHOLE), ranges_total(&added));
    cache_close(cache);
    cache = cache_open(GIB, IDENTITY + 1);
    assert_int_equal(load(cache, WHOLE), 0);
    cache_close(cache);
    VECTOR_FREE(&added);
}

TEST(the_least_recently_used_goes_first_even_across_a_restart)
{
    struct cache *cache = cache_open(MIB, IDENTITY);
    for (uint64_t i = 0; i < 3; i++)
        add(cache, block(i));
    load(cache, block(0));
    cache_close(cache);

    cache = cache_open(MIB, IDENTITY);
    add(cache, block(3));
    assert_true(folder_bytes() <= MIB);
    assert_true(load(cache, block(1)) < range_length(block(1)));
    assert_int_equal(load(cache, block(0)) + load(cache, block(2)) + load(cache, block(3)), 3 * range_length(block(0)));
    cache_close(cache);
}

TEST(what_is_kept_is_not_evicted_nor_just_after_a_restart)
{
    struct cache *cache = cache_open(MIB, IDENTITY);
    store_keep(&cache->handle, block(0));
    add(cache, WHOLE);
    cache_close(cache);

    cache = cache_open(MIB, IDENTITY);
    add(cache, (struct byte_range){MIB, 3 * MIB});
    assert_true(folder_bytes() <= MIB);
    assert_int_equal(load(cache, block(0)), range_length(block(0)));
    cache_close(cache);
}

TEST(a_few_kept_bytes_do_not_pin_their_neighbours)
{
    struct cache *cache = cache_open(GIB, IDENTITY);
    add(cache, WHOLE);
    for (uint64_t start = 0; start < FILE_BYTES; start += 50000)
        store_keep(&cache->handle, (struct byte_range){start, start + 100});
    store_set_limit(cache->store, MIB / 2);
    store_drain(cache->store);
    assert_true(folder_bytes() <= MIB / 2);
    for (uint64_t start = 0; start < FILE_BYTES; start += 50000)
        assert_int_equal(load(cache, (struct byte_range){start, start + 100}), 100);
    cache_close(cache);
}

TEST(a_cache_full_of_what_is_kept_says_so_and_stays_within_its_limit)
{
    struct cache *cache = cache_open(MIB, IDENTITY);
    store_keep(&cache->handle, WHOLE);
    add(cache, WHOLE);
    assert_contains(store_status(cache->store).error, "raise cache.disk");
    assert_true(folder_bytes() <= MIB);
    assert_int_equal(load(cache, WHOLE) + ranges_total(&cache->lost), FILE_BYTES);
    cache_close(cache);
}

TEST(damage_anywhere_in_a_pack_is_never_served)
{
    struct byte_range range = {1000, 1100};
    for (uint64_t at = 0; at < pack_index_bytes(1) + range_length(range); at += 3) {
        struct cache *cache = cache_open(GIB, IDENTITY);
        add(cache, range);
        cache_close(cache);
        glob_t found = list_files("*.pack");
        assert_int_equal(found.gl_pathc, 1);
        int fd = open(found.gl_pathv[0], O_RDWR);
        uint8_t byte = 0;
        assert_int_equal(pread(fd, &byte, 1, (off_t)at), 1);
        byte ^= 0x10;
        assert_true(at % 2 ? ftruncate(fd, (off_t)at) == 0 : pwrite(fd, &byte, 1, (off_t)at) == 1);
        close(fd);
        globfree(&found);

        cache = cache_open(GIB, IDENTITY);
        assert_int_equal(load(cache, range), 0);
        assert_int_equal(store_status(cache->store).damaged, 1);
        cache_close(cache);
    }
}

TEST(a_second_store_reads_the_folder_and_changes_nothing)
{
    struct cache *first = cache_open(GIB, IDENTITY);
    add(first, block(0));
    uint64_t bytes = folder_bytes();
    struct cache *second = cache_open(KIB, IDENTITY);
    add(second, block(1));
    uint64_t freed_bytes;
    assert_false(store_clear(second->store, NULL, &freed_bytes));
    assert_contains(store_status(second->store).error, "another daemon");
    assert_int_equal(load(second, WHOLE), range_length(block(0)));
    assert_int_equal(folder_bytes(), bytes);
    cache_close(second);
    cache_close(first);
}

TEST(a_label_lasts_as_long_as_its_file_and_clearing_leaves_nothing)
{
    struct cache *cache = cache_open(GIB, IDENTITY);
    store_set_label(&cache->handle, "label", 6);
    add(cache, block(0));
    cache_close(cache);

    cache = cache_open(GIB, IDENTITY);
    size_t length;
    assert_string_equal(store_label(cache->store, FILE_KEY, &length), "label");
    uint64_t used_bytes = store_status(cache->store).used_bytes;
    uint64_t freed_bytes;
    assert_true(store_clear(cache->store, &(uint64_t){FILE_KEY}, &freed_bytes));
    store_drain(cache->store);
    assert_int_equal(freed_bytes, used_bytes);
    assert_int_equal(folder_bytes(), 0);
    cache_close(cache);
}

TEST(a_folder_that_is_deleted_is_made_again)
{
    struct cache *cache = cache_open(GIB, IDENTITY);
    add(cache, block(0));
    assert_int_equal(remove_folder(NULL), 0);
    add(cache, block(1));
    assert_int_equal(extents_bytes_on_disk(cache->handle.version, WHOLE), range_length(block(1)));
    assert_int_equal(load(cache, WHOLE), range_length(block(1)));
    cache_close(cache);
}

TEST(sets_of_ranges_agree_with_an_array_of_flags)
{
    bool flags[200] = {0};
    struct byte_ranges set = {0};
    for (uint64_t seed = 1; seed < 20000;) {
        struct byte_range range = {.start = random_below(&seed, 170)};
        range.end = range.start + random_below(&seed, 30);
        uint64_t count = 0;
        uint64_t first[2] = {UINT64_MAX, UINT64_MAX};
        bool adds = random_below(&seed, 2);
        for (uint64_t i = range.start; i < range.end; i++) {
            count += flags[i];
            first[flags[i]] = min_u64(first[flags[i]], i);
            flags[i] = adds;
        }
        struct byte_range gap = ranges_first_gap(&set, range);
        struct byte_range run = ranges_first_in(&set, range);
        assert_int_equal(range_length(gap) ? gap.start : UINT64_MAX, first[0]);
        assert_int_equal(range_length(run) ? run.start : UINT64_MAX, first[1]);
        if (adds)
            ranges_add(&set, range);
        else
            assert_int_equal(ranges_remove(&set, range), count);
        for (size_t i = 1; i < set.count; i++)
            assert_true(set.items[i - 1].end < set.items[i].start);
    }
    VECTOR_FREE(&set);
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

/* The new version has the pieces in the reverse order. */
static void pieces_serve_another_version_and_outlast_their_own_where_that_keeps_them(UNUSED void **state)
{
    const uint64_t piece_bytes = 16 * KIB, count = 64;
    struct cache *cache = cache_open(2 * MIB, IDENTITY);
    for (uint64_t i = 0; i < count; i++)
        store_add_piece(&cache->handle, (struct byte_range){i * piece_bytes, (i + 1) * piece_bytes}, i + 1,
                        file + (count - 1 - i) * piece_bytes);
    cache_close(cache);

    cache = cache_open(2 * MIB, IDENTITY + 1);
    store_seek_pieces(&cache->handle);
    store_drain(cache->store);
    uint64_t used_bytes = store_status(cache->store).used_bytes;
    for (uint64_t i = 0; i < count; i++) {
        struct byte_range range = {i * piece_bytes, (i + 1) * piece_bytes};
        assert_true(store_link(&cache->handle, range, count - i));
        if (i % 4 == 0)
            store_keep(&cache->handle, range);
    }
    assert_false(store_link(&cache->handle, (struct byte_range){MIB, MIB + piece_bytes}, count + 1));
    assert_false(store_link(&cache->handle, (struct byte_range){MIB, MIB + 1}, 1));
    assert_int_equal(load(cache, WHOLE), count * piece_bytes);
    assert_int_equal(store_status(cache->store).used_bytes, used_bytes);

    add(cache, (struct byte_range){MIB, FILE_BYTES});
    for (uint64_t i = 0; i < count; i++)
        assert_int_equal(load(cache, (struct byte_range){i * piece_bytes, (i + 1) * piece_bytes}),
                         i % 4 == 0 ? piece_bytes : 0);
    cache_close(cache);
}

int main(void)
{
    log_set_level(LOG_LEVEL_ERROR);
    for (uint64_t i = 0; i < FILE_BYTES; i += sizeof(uint64_t))
        memcpy(file + i, &(uint64_t){hash_number(0, i)}, sizeof(uint64_t));
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(scattered_ranges_come_back_after_a_restart_to_their_own_version_alone),
        IN_A_FOLDER(the_least_recently_used_goes_first_even_across_a_restart),
        IN_A_FOLDER(what_is_kept_is_not_evicted_nor_just_after_a_restart),
        IN_A_FOLDER(a_few_kept_bytes_do_not_pin_their_neighbours),
        IN_A_FOLDER(pieces_serve_another_version_and_outlast_their_own_where_that_keeps_them),
        IN_A_FOLDER(a_cache_full_of_what_is_kept_says_so_and_stays_within_its_limit),
        IN_A_FOLDER(damage_anywhere_in_a_pack_is_never_served),
        IN_A_FOLDER(a_second_store_reads_the_folder_and_changes_nothing),
        IN_A_FOLDER(a_label_lasts_as_long_as_its_file_and_clearing_leaves_nothing),
        IN_A_FOLDER(a_folder_that_is_deleted_is_made_again),
        cmocka_unit_test(sets_of_ranges_agree_with_an_array_of_flags),
    };
    int errors = cmocka_run_group_tests_name("io_uring", tests, NULL, NULL);
    without_uring = true;
    return errors + cmocka_run_group_tests_name("threads", tests, NULL, NULL);
}
