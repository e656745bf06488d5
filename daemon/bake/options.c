#include "bake/options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>

#include "bake/city.h"

const char options_help[] = "Usage: worldcache-bake city -o FILE [--rules FILE] [--side N] [--seed N] [--quiet]\n";

static bool read_integer(const char *name, int64_t low, int64_t high, int64_t *number, struct error *error)
{
    char *end;
    errno = 0;
    *number = strtoll(optarg, &end, 10);
    if (errno || end == optarg || *end || *number < low || *number > high)
        return FAIL(error, "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"", name, low, high,
                    optarg);
    return true;
}

bool options_read(struct options *options, int count, char **arguments, struct error *error)
{
    static const struct option known[] = {
        {"output", 1, NULL, 'o'}, {"rules", 1, NULL, 'r'}, {"side", 1, NULL, 's'},    {"seed", 1, NULL, 'e'},
        {"quiet", 0, NULL, 'q'},  {"help", 0, NULL, 'h'},  {"version", 0, NULL, 'v'}, {0}};
    *options = (struct options){.side = -1, .seed = -1};
    for (int key; (key = getopt_long(count, arguments, ":o:qh", known, NULL)) != -1;) {
        if (key == 'h' || key == 'v') {
            options->command = key == 'h' ? COMMAND_HELP : COMMAND_VERSION;
            return true;
        }
        if (key == '?' || key == ':')
            return FAIL(error, "cannot use the option %s", arguments[optind - 1]);
        options->output = key == 'o' ? optarg : options->output;
        options->rules = key == 'r' ? optarg : options->rules;
        options->quiet |= key == 'q';
        if ((key == 's' && !read_integer("side", 1, CITY_MAX_SIDE, &options->side, error)) ||
            (key == 'e' && !read_integer("seed", 0, INT64_MAX, &options->seed, error)))
            return false;
    }
    if (optind + 1 != count || strcmp(arguments[optind], "city") != 0)
        return FAIL(error, "give a command: city");
    return options->output || FAIL(error, "city needs -o FILE");
}
