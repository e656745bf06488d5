/* Limits that several parts of the config share. Constants only. */
#ifndef CONFIG_LIMITS_H
#define CONFIG_LIMITS_H

/* How far from the origin anything may be placed: the limit on a view's position. */
#define CONFIG_FARTHEST_M 1e9
#define CONFIG_LONGEST_MS ((uint64_t)365 * 24 * 3600 * 1000)

#endif
