#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "server/cgroup.h"
#include "support/unit.h"

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind, UNUSED struct FTW *place)
{
    return remove(path);
}

static void write_file(const char *root, const char *name, const char *text)
{
    char *path = text_format("%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    free(path);
}

/* The limit on a machine that has these files, given as a name and then its text. */
#define LIMIT_WITH(...) limit_with((const char *[]){__VA_ARGS__, NULL})

static uint64_t limit_with(const char *const *files)
{
    char root[] = "/tmp/worldcache-cgroup-XXXXXX";
    assert_non_null(mkdtemp(root));
    for (; *files; files += 2)
        write_file(root, files[0], files[1]);
    uint64_t limit_bytes = cgroup_memory_limit(root);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return limit_bytes;
}

TEST(the_least_limit_on_the_way_up_counts)
{
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "0::/a.slice/b:c/d.service\n",
                                "sys/fs/cgroup/a.slice/b:c/d.service/memory.max", "max\n",
                                "sys/fs/cgroup/a.slice/b:c/memory.max", "3000\n", "sys/fs/cgroup/a.slice/memory.max",
                                "5000\n", "sys/fs/cgroup/other.slice/memory.max", "1000\n"),
                     3000);
}

TEST(a_container_sees_its_limit_at_the_top)
{
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "0::/\n", "sys/fs/cgroup/memory.max", "4096\n"), 4096);
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "5:cpu:/\n4:blkio,memory:/docker/abc\n0::/\n",
                                "sys/fs/cgroup/memory/memory.limit_in_bytes", "8192\n"),
                     8192);
}

TEST(nothing_readable_means_no_limit)
{
    assert_int_equal(LIMIT_WITH("other", ""), UINT64_MAX);
    assert_int_equal(LIMIT_WITH("proc/self/cgroup", "nonsense\n0::/\n", "sys/fs/cgroup/memory.max", ""), UINT64_MAX);
}

TEST(a_budget_above_the_limit_is_refused_with_both_figures)
{
    struct error error;
    assert_true(cgroup_check_budget(UINT64_MAX, GIB, &error));
    assert_true(cgroup_check_budget(2 * GIB, GIB, &error));
    assert_false(cgroup_check_budget(512 * MIB, 768 * MIB, &error));
    assert_contains(error.text, "cache.memory is 768");
    assert_contains(error.text, "only 512");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_limit_on_the_way_up_counts),
        cmocka_unit_test(a_container_sees_its_limit_at_the_top),
        cmocka_unit_test(nothing_readable_means_no_limit),
        cmocka_unit_test(a_budget_above_the_limit_is_refused_with_both_figures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
