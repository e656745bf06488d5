/* worldcache-bake's command line. */
#ifndef BAKE_OPTIONS_H
#define BAKE_OPTIONS_H

#include "bake/import/import.h"

enum command {
    COMMAND_CITY,
    COMMAND_IMPORT,
    COMMAND_INSPECT,
    COMMAND_HELP,
    COMMAND_VERSION,
};

struct options {
    enum command command;
    const char *input; /* the rules or NULL, the model, or the file to inspect */
    const char *output;
    bool json, quiet;

    int64_t side, seed; /* -1: as the rules have it */
    struct import_options import;
};

extern const char options_help[];

/* False on bad usage. The options point into `arguments`. */
bool options_read(struct options *options, int count, char **arguments, struct error *error);

#endif
