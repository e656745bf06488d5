/* worldcache-bake's command line. */
#ifndef BAKE_OPTIONS_H
#define BAKE_OPTIONS_H

#include "base/error.h"

enum command {
    COMMAND_CITY,
    COMMAND_HELP,
    COMMAND_VERSION,
};

struct options {
    enum command command;
    const char *input, *output;
    bool json, quiet;

    const char *rules;
    int64_t side, seed; /* -1: as the rules have it */
};

extern const char options_help[];

/* False on bad usage. The options point into `arguments`. */
bool options_read(struct options *options, int count, char **arguments, struct error *error);

#endif
