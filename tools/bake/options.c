#include "bake/options.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "bake/city/city.h"
#include "bake/town/town.h"

const char options_help[] = "Usage: worldcache-bake city -o FILE [OPTION...]\n"
                            "       worldcache-bake town -o FILE.glb [OPTION...]\n"
                            "       worldcache-bake import MODEL... -o FILE [OPTION...]\n"
                            "       worldcache-bake heights MAP -o FILE [OPTION...]\n"
                            "       worldcache-bake pack FILE -o FILE.drftz\n"
                            "       worldcache-bake unpack FILE.drftz -o FILE\n"
                            "       worldcache-bake inspect FILE [--at X,Y,Z] [OPTION...]\n"
                            "\n"
                            "Makes .drft worlds and checks them. city and import pack the world when FILE\n"
                            "ends in .drftz.\n"
                            "\n"
                            "city: generates a city of 100 m blocks around the origin\n"
                            "  --rules FILE       lots, storeys, bays, arcades, domes and paints, as YAML\n"
                            "  --side N           blocks along each side (22)\n"
                            "  --seed N           another number gives another city (1)\n"
                            "\n"
                            "town: generates a textured model like an artist's, to try import on\n"
                            "  --side N           blocks of 100 m along each side, up to 64 (4)\n"
                            "  --seed N           another number gives another town (1)\n"
                            "\n"
                            "import: makes one world of glTF, GLB, OBJ, PLY, FBX or Collada models\n"
                            "  --spawn X,Y,Z      put the regions nearest to this place first (0,0,0)\n"
                            "  --region-size M    the widest that a region is cut, in metres (100)\n"
                            "  --levels N         the most levels of detail in a region, 1 to 8 (5)\n"
                            "  --collision M      how far collision may stand from the model, in metres, or\n"
                            "                     none (exact, but for up to 0.1 on repeated meshes)\n"
                            "  --exact            keep every bit of the vertices (else positions move by up to\n"
                            "                     0.5 mm, and the rest is stored in 16 bits a number)\n"
                            "  --quantise         the 16 bits even with --exact or --asset\n"
                            "  --recentre         move the model to the origin, and print the `at` that\n"
                            "                     puts it back\n"
                            "  --scale F          metres in one of the model's units (as the model says)\n"
                            "  --up y|z           the model's upward axis (as the model says)\n"
                            "  --asset            plain meshes with no regions, for scatter packs and objects\n"
                            "\n"
                            "heights: converts a PNG, TIFF, .hgt or raw height map for terrain.heightmap\n"
                            "  --unit U           what its numbers are: metres, feet, or range for shades of\n"
                            "                     grey from the config's low to its high (as the file says)\n"
                            "  --no-data N        the number that marks a void (as the file says)\n"
                            "  --raw TYPE         it has no header: u8, u16le, u16be, s16le, s16be, f32le or\n"
                            "                     f32be\n"
                            "  --samples C,R      a raw file's columns and rows (a square)\n"
                            "\n"
                            "pack: compresses a .drft file, piece by piece, so that it can still be streamed\n"
                            "\n"
                            "unpack: gives back the file that was packed, byte for byte\n"
                            "\n"
                            "inspect: checks a file against its hashes and every rule of the format, and\n"
                            "prints its digest and what it holds\n"
                            "  --at X,Y,Z         also what a spawn there costs from a cold cache, and which\n"
                            "                     meshes and images cost most\n"
                            "  --radius M         how far the player sees, in metres (2000)\n"
                            "  --link MBIT        the link's speed, in Mbit/s (12)\n"
                            "  --rtt MS           its round trip, in milliseconds (40)\n"
                            "\n"
                            "Options:\n"
                            "  -o, --output FILE  the file to write; it is replaced only once whole\n"
                            "  --json             print the summary as JSON\n"
                            "  -q, --quiet        print only warnings and errors\n"
                            "  -h, --help\n"
                            "  --version\n"
                            "\n"
                            "Exit codes: 0 done, 1 failed, 2 bad usage.\n";

enum option_key {
    KEY_HELP = 'h',
    KEY_OUTPUT = 'o',
    KEY_QUIET = 'q',
    KEY_VERSION = 256,
    KEY_JSON,
    KEY_RULES,
    KEY_SIDE,
    KEY_SEED,
    KEY_SPAWN, /* import's, from here on */
    KEY_REGION_SIZE,
    KEY_LEVELS,
    KEY_COLLISION,
    KEY_EXACT,
    KEY_QUANTISE,
    KEY_SCALE,
    KEY_UP,
    KEY_ASSET,
    KEY_RECENTRE,
    KEY_UNIT, /* those of heights, from here on */
    KEY_NO_DATA,
    KEY_RAW,
    KEY_SAMPLES,
    KEY_AT, /* those of inspect, from here on */
    KEY_RADIUS,
    KEY_LINK,
    KEY_RTT,
};

static const struct option known[] = {
    {"help", no_argument, NULL, KEY_HELP},
    {"output", required_argument, NULL, KEY_OUTPUT},
    {"quiet", no_argument, NULL, KEY_QUIET},
    {"version", no_argument, NULL, KEY_VERSION},
    {"json", no_argument, NULL, KEY_JSON},
    {"rules", required_argument, NULL, KEY_RULES},
    {"side", required_argument, NULL, KEY_SIDE},
    {"seed", required_argument, NULL, KEY_SEED},
    {"spawn", required_argument, NULL, KEY_SPAWN},
    {"region-size", required_argument, NULL, KEY_REGION_SIZE},
    {"levels", required_argument, NULL, KEY_LEVELS},
    {"collision", required_argument, NULL, KEY_COLLISION},
    {"exact", no_argument, NULL, KEY_EXACT},
    {"quantise", no_argument, NULL, KEY_QUANTISE},
    {"quantize", no_argument, NULL, KEY_QUANTISE},
    {"scale", required_argument, NULL, KEY_SCALE},
    {"up", required_argument, NULL, KEY_UP},
    {"asset", no_argument, NULL, KEY_ASSET},
    {"recentre", no_argument, NULL, KEY_RECENTRE},
    {"recenter", no_argument, NULL, KEY_RECENTRE},
    {"unit", required_argument, NULL, KEY_UNIT},
    {"no-data", required_argument, NULL, KEY_NO_DATA},
    {"raw", required_argument, NULL, KEY_RAW},
    {"samples", required_argument, NULL, KEY_SAMPLES},
    {"at", required_argument, NULL, KEY_AT},
    {"radius", required_argument, NULL, KEY_RADIUS},
    {"link", required_argument, NULL, KEY_LINK},
    {"rtt", required_argument, NULL, KEY_RTT},
    {0},
};

static const char *const command_names[] = {"city", "town", "import", "heights", "pack", "unpack", "inspect"};

static const char *name_of(int key)
{
    const struct option *option = known;
    while (option->name && option->val != key)
        option++;
    return option->name;
}

static bool is_for(int key, enum bake_command command)
{
    if (key >= KEY_AT)
        return command == COMMAND_INSPECT;
    if (key >= KEY_UNIT)
        return command == COMMAND_HEIGHTS;
    if (key >= KEY_SPAWN)
        return command == COMMAND_IMPORT;
    if (key >= KEY_RULES)
        return command == COMMAND_CITY || (command == COMMAND_TOWN && key != KEY_RULES);
    if (key == KEY_JSON)
        return command != COMMAND_TOWN;
    return key != KEY_OUTPUT || command != COMMAND_INSPECT;
}

static bool read_integer(const char *text, int64_t low, int64_t high, int64_t *number, struct error *error)
{
    char *end;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return (!errno && end != text && !*end && *number >= low && *number <= high) ||
           FAIL(error, "give a whole number from %" PRId64 " to %" PRId64, low, high);
}

static bool read_number(const char *text, double low, double high, double *number, struct error *error)
{
    char *end;
    *number = strtod(text, &end);
    return (end != text && !*end && *number >= low && *number <= high) ||
           FAIL(error, "give a number from %g to %g", low, high);
}

static bool read_place(const char *text, double place[3], struct error *error)
{
    for (int k = 0; k < 3; k++) {
        char *end;
        place[k] = strtod(text, &end);
        if (end == text || *end != (k < 2 ? ',' : '\0') || !isfinite(place[k]))
            return FAIL(error, "give three numbers as X,Y,Z");
        text = end + 1;
    }
    return true;
}

static bool read_import_option(struct import_options *import, int key, const char *value, struct error *error)
{
    switch (key) {
    case KEY_SPAWN:
        import->has_spawn = true;
        return read_place(value, import->spawn, error);
    case KEY_REGION_SIZE:
        return read_number(value, 0.01, 1e6, &import->region_m, error);
    case KEY_LEVELS:
        return read_integer(value, 1, IMPORT_MAX_LEVELS, &import->levels, error);
    case KEY_COLLISION:
        import->collides = strcmp(value, "none") != 0;
        return !import->collides || read_number(value, 0, 1000, &import->collision_error_m, error) ||
               FAIL(error, "give a distance from 0 to 1000, or none");
    case KEY_SCALE:
        return read_number(value, 1e-9, 1e9, &import->unit_m, error);
    case KEY_UP:
        import->up = !strcasecmp(value, "z") ? IMPORT_UP_Z : IMPORT_UP_Y;
        return import->up == IMPORT_UP_Z || !strcasecmp(value, "y") || FAIL(error, "give y or z");
    case KEY_EXACT:
        return import->exact = true;
    case KEY_QUANTISE:
        return import->quantise = true;
    case KEY_RECENTRE:
        return import->recentre = true;
    default:
        return import->as_asset = true;
    }
}

static bool read_option(struct bake_options *options, int key, const char *value, struct error *error)
{
    switch (key) {
    case KEY_OUTPUT:
        options->output = value;
        return *value || FAIL(error, "give a file's name");
    case KEY_RULES:
        options->rules = value;
        return true;
    case KEY_QUIET:
        return options->quiet = true;
    case KEY_JSON:
        return options->json = true;
    case KEY_SIDE:
        return read_integer(value, 1, CITY_MAX_SIDE, &options->side, error);
    case KEY_SEED:
        return read_integer(value, 0, INT64_MAX, &options->seed, error);
    case KEY_AT:
        options->spawn.has_place = true;
        return read_place(value, options->spawn.at, error);
    case KEY_RADIUS:
        return read_number(value, 0, 1e9, &options->spawn.radius_m, error);
    case KEY_LINK:
        return read_number(value, 0.001, 1e6, &options->spawn.link_mbit_per_s, error);
    case KEY_RTT:
        return read_number(value, 0, 1e5, &options->spawn.round_trip_ms, error);
    case KEY_UNIT:
    case KEY_NO_DATA:
    case KEY_RAW:
    case KEY_SAMPLES:
#ifdef HAVE_HEIGHTS
        return heights_options_set(&options->heights, name_of(key), value, error);
#else
        return true; /* the command says why it cannot run */
#endif
    default:
        return read_import_option(&options->import, key, value, error);
    }
}

/* `words` are what is left once the options are out. */
static bool read_command(struct bake_options *options, int count, char **words, struct error *error)
{
    if (!count)
        return FAIL(error, "give a command: city, town, import, heights, pack, unpack or inspect");
    while (strcmp(words[0], command_names[options->command]) != 0)
        if (++options->command == COUNT_OF(command_names))
            return FAIL(error, "unknown command \"%s\"; give city, town, import, heights, pack, unpack or inspect",
                        words[0]);
    int wanted = options->command == COMMAND_CITY || options->command == COMMAND_TOWN ? 1 : 2;
    if (count < wanted)
        return FAIL(error, "%s needs a file to read", words[0]);
    if (count > wanted && options->command != COMMAND_IMPORT)
        return FAIL(error, "%s has no use for \"%s\"", words[0], words[wanted]);
    options->inputs = words + 1;
    options->input_count = (size_t)count - 1;
    return options->output || options->command == COMMAND_INSPECT || FAIL(error, "%s needs -o FILE", words[0]);
}

bool options_read(struct bake_options *options, int count, char **arguments, struct error *error)
{
    *options = (struct bake_options){.side = -1,
                                     .seed = -1,
                                     .import = import_options_default(),
                                     .spawn = {.radius_m = 2000, .link_mbit_per_s = 12, .round_trip_ms = 40}};
    int needs_place = 0;
    int misplaced[COUNT_OF(command_names)] = {0};
    for (int key; (key = getopt_long(count, arguments, ":ho:q", known, NULL)) != -1;) {
        if (key == KEY_HELP || key == KEY_VERSION) {
            options->command = key == KEY_HELP ? COMMAND_HELP : COMMAND_VERSION;
            return true;
        }
        if (key == '?' && optopt && !name_of(optopt))
            return FAIL(error, "unknown option -%c", optopt);
        if (key == '?' && !optopt)
            return FAIL(error, "unknown option %s", arguments[optind - 1]);
        if (key == '?' || key == ':')
            return FAIL(error, "--%s %s value", name_of(optopt), key == ':' ? "needs a" : "takes no");
        if (!read_option(options, key, optarg, error))
            return FAIL_AT(error, "--%s \"%s\"", name_of(key), optarg);
        needs_place = key > KEY_AT ? key : needs_place;
        for (size_t command = 0; command < COUNT_OF(misplaced); command++)
            misplaced[command] = is_for(key, command) ? misplaced[command] : key;
    }
    if (!read_command(options, count - optind, arguments + optind, error))
        return false;
    if (options->command == COMMAND_TOWN && options->side > TOWN_MAX_SIDE)
        return FAIL(error, "--side: a town has at most %d blocks along each side", TOWN_MAX_SIDE);
    if (options->command == COMMAND_INSPECT && needs_place && !options->spawn.has_place)
        return FAIL(error, "--%s needs --at X,Y,Z", name_of(needs_place));
    return !misplaced[options->command] ||
           FAIL(error, "--%s is not an option of %s", name_of(misplaced[options->command]), arguments[optind]);
}
