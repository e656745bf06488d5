#include "server/cgroup.h"

#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

/* What the daemon may use outside the arena, with the default cache.inputs. */
#define OVERHEAD_BYTES (128 * MIB)

static FILE *open_in(const char *folder, const char *name)
{
    char *path = text_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    return file;
}

static uint64_t read_limit(const char *folder, const char *name)
{
    FILE *file = open_in(folder, name);
    if (!file)
        return UINT64_MAX;
    char text[32], *end = text;
    uint64_t limit_bytes = fgets(text, sizeof text, file) ? strtoull(text, &end, 10) : 0;
    fclose(file);
    return end == text ? UINT64_MAX : limit_bytes;
}

/* A container may see its own group at the top of the mount, under a path that leads nowhere; going up finds it. */
static uint64_t least_limit(const char *root, const char *mount, const char *group, const char *name)
{
    char *folder = text_format("%s%s%s", root, mount, group);
    char *below_mount = folder + strlen(root) + strlen(mount);
    uint64_t least_bytes = read_limit(folder, name);
    for (char *slash; (slash = strrchr(below_mount, '/'));) {
        *slash = '\0';
        least_bytes = min_u64(least_bytes, read_limit(folder, name));
    }
    free(folder);
    return least_bytes;
}

/* `line` is "ID:CONTROLLERS:GROUP", with no controllers in the unified hierarchy. */
static uint64_t limit_of_line(const char *root, char *line)
{
    strsep(&line, ":");
    char *controllers = strsep(&line, ":"), *group = strsep(&line, "\n");
    if (!group)
        return UINT64_MAX;
    if (!*controllers)
        return least_limit(root, "/sys/fs/cgroup", group, "memory.max");
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "memory") == 0)
            return least_limit(root, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
    return UINT64_MAX;
}

uint64_t cgroup_memory_limit(const char *root)
{
    FILE *groups = open_in(root, "proc/self/cgroup");
    if (!groups)
        return UINT64_MAX;
    uint64_t least_bytes = UINT64_MAX;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, groups) > 0;)
        least_bytes = min_u64(least_bytes, limit_of_line(root, line));
    free(line);
    fclose(groups);
    return least_bytes;
}

bool cgroup_check_budget(uint64_t limit_bytes, uint64_t budget_bytes, struct error *error)
{
    char budget[TEXT_SIZE_BYTES], limit[TEXT_SIZE_BYTES], overhead[TEXT_SIZE_BYTES];
    text_size(budget, budget_bytes);
    text_size(limit, limit_bytes);
    if (budget_bytes >= limit_bytes)
        return FAIL(error,
                    "cache.memory is %s, but this process's cgroup may use only %s; lower cache.memory, or raise the "
                    "limit (MemoryMax= in systemd, --memory for a container)",
                    budget, limit);
    if (limit_bytes - budget_bytes < OVERHEAD_BYTES)
        log_notice("cache.memory is %s of the %s that this process's cgroup may use; leave %s for the daemon itself",
                   budget, limit, text_size(overhead, OVERHEAD_BYTES));
    return true;
}
