/* worldcached's command line. Its text stays that of argv. Read once, before any thread starts. */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <stdbool.h>

struct daemon_options {
    const char *config_path;
    bool checks_config;
    int client_fd; /* of a private daemon's one connection, or -1 */
};

/* Negative to go on. Otherwise it has printed what there is to say, and this is the exit status. */
int options_read(struct daemon_options *options, int argc, char **argv);

#endif
