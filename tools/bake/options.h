/* worldcache-bake's command line. Read it once, on the main thread. */
#ifndef BAKE_OPTIONS_H
#define BAKE_OPTIONS_H

#include "bake/heights/heights.h"
#include "bake/import/import.h"
#include "bake/spawn_cost.h"

enum bake_command {
    COMMAND_CITY,
    COMMAND_TOWN,
    COMMAND_IMPORT,
    COMMAND_HEIGHTS,
    COMMAND_PACK,
    COMMAND_UNPACK,
    COMMAND_INSPECT,
    COMMAND_HELP,
    COMMAND_VERSION,
};

struct bake_options {
    enum bake_command command;
    char **inputs; /* the models, or else one file; none for a city */
    size_t input_count;
    const char *rules; /* or NULL */
    const char *output;
    bool json, quiet;

    int64_t side, seed; /* -1: as the rules have it */
    struct import_options import;
    struct heights_options heights;
    struct spawn_options spawn;
};

extern const char options_help[];

/* False on bad usage. The options point into `arguments`. */
bool options_read(struct bake_options *options, int count, char **arguments, struct error *error);

#endif
