#include "ctl/commands.h"

/* clang-format off */
const struct command *const commands[] = {
    &status_command,
    &metrics_command,
    &wait_command,
    &walk_command,
    &dump_command,
    &export_command,
    &raycast_command,
    &height_command, &scatter_command, &shelters_command, &square_command, &map_command, &refresh_command,
    &prefetch_command,
    &cache_command,
    &cache_clear_command,
    &reload_command,
    NULL,
};
/* clang-format on */

const struct command_option common_options[] = {
    {"socket", "PATH", "the daemon's socket; else $WORLDCACHE_SOCKET, the user's, then the system's", 0},
    {"json", NULL, "print JSON; lists are one object a line", 0},
    {"timeout", "SECONDS", "how long to wait for data; else until 60 s pass with no progress", 0},
    {"help", NULL, "describe the program, or a command", 'h'},
    {"version", NULL, "print the version", 0},
    {0},
};
