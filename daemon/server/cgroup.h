/* The memory limit of the daemon's control group, in either version of the hierarchy. It owns nothing. Any thread. */
#ifndef SERVER_CGROUP_H
#define SERVER_CGROUP_H

#include "base/error.h"

/* The least limit of this process's group and those above it, or UINT64_MAX. /proc and /sys are looked for under
 * `root`, which is "" outside tests. */
uint64_t cgroup_memory_limit(const char *root);

/* Fails where the kernel would kill the daemon before its budget filled, and warns where little is left beside it. */
bool cgroup_check_budget(uint64_t limit_bytes, uint64_t budget_bytes, struct error *error);

#endif
