#include "options.h"

#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <worldcache.h>

#define DEGREE (M_PI / 180)

static const char help[] =
    "Usage: worldcache-view [OPTION]... WORLD\n"
    "Fly or walk through a world that worldcached serves, or draw one picture of it.\n"
    "\n"
    "Options:\n"
    "  --socket PATH          the daemon's socket (default: $WORLDCACHE_SOCKET, the user's, the system's)\n"
    "  --at X,Y,Z             where the eye is (default: the first spawn point, or a view of the world)\n"
    "  --spawn NAME           start at this spawn point\n"
    "  --look X,Y,Z           the point to look at\n"
    "  --walk                 stand on the ground below the eye, and walk instead of flying\n"
    "  --screenshot FILE.png  draw one picture once everything has arrived, with no display\n"
    "  --until WHEN           draw that picture when the view is settled (the default), when it is first\n"
    "                         playable, or after a number of seconds\n"
    "  --size WxH             of the window or picture (default 1280x720)\n"
    "  --fov DEGREES          from top to bottom (default 60)\n"
    "  --reach M              how far to see (default: 12000, or enough for a model that is taken in whole)\n"
    "  --delivery KIND        expanded or placements: both draw the same, from compact meshes\n"
    "  --detail KIND          screen (the default), coarsest, or finest with whole, uncompressed textures\n"
    "  --tolerance PX         the error on screen at which a finer level is wanted (default 1.5)\n"
    "  --memory MIB           the most shared memory to ask for, and so about the most on the GPU\n"
    "  --overlay LIST         any of levels, pieces, cells, collision, figures and keys, or none\n"
    "                         (default: figures in a window, none in a picture)\n"
    "  --sun BEARING,HEIGHT   in degrees, clockwise from -Z and above the horizon (default 245,28)\n"
    "  --shadows M            how far shadows reach, or 0 for none (default 1500)\n"
    "  --antialias N          1 for none, up to 4: N x N samples in a picture, and 2N in a window (default 2)\n"
    "  --upload-ms MS         time for uploads in each frame (default: 4, or a quarter of a slow frame)\n"
    "  --timeout SECONDS      how long to wait for the world to open, and for a picture's data (default 120)\n"
    "  -h, --help             print this\n"
    "  --version              print the version\n"
    "\n"
    "Press H in the window for its keys. With no GPU, a window starts without shadows or antialiasing.\n";

static _Noreturn void end_badly(void)
{
    fputs("Try 'worldcache-view --help'.\n", stderr);
    exit(EXIT_USAGE);
}

static _Noreturn void refuse(const char *name, const char *text, const char *wanted)
{
    complain("--%s takes %s, not \"%s\"", name, wanted, text);
    end_badly();
}

static bool read_numbers(const char *text, char separator, double low, double high, double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || !(numbers[i] >= low && numbers[i] <= high))
            return false;
        end += strspn(end, " ");
        if (*end != (i + 1 < count ? separator : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

static double number(const char *name, const char *text, double low, double high)
{
    double value;
    if (read_numbers(text, '\0', low, high, &value, 1))
        return value;
    char wanted[64];
    snprintf(wanted, sizeof wanted, "a number from %.10g to %.10g", low, high);
    refuse(name, text, wanted);
}

static void read_place(const char *name, const char *text, double place[3])
{
    if (!read_numbers(text, ',', -CAMERA_LIMIT_M, CAMERA_LIMIT_M, place, 3))
        refuse(name, text, "X,Y,Z in metres, within 1e9 of the origin");
}

static void read_size(struct options *options, const char *text)
{
    double size[2];
    if (!read_numbers(text, 'x', 1, 16384, size, 2) || size[0] != floor(size[0]) || size[1] != floor(size[1]))
        refuse("size", text, "WIDTHxHEIGHT in pixels, each from 1 to 16384");
    options->width = (int)size[0];
    options->height = (int)size[1];
}

static void read_until(struct options *options, const char *text)
{
    bool is_playable = strcmp(text, "playable") == 0;
    options->has_until = true;
    options->until = is_playable ? WC_STATE_PLAYABLE : WC_STATE_SETTLED;
    options->until_s = INFINITY;
    if (!is_playable && strcmp(text, "settled") != 0 && !read_numbers(text, '\0', 0, 1e6, &options->until_s, 1))
        refuse("until", text, "playable, settled or a number of seconds");
}

static struct orientation sun(const char *text)
{
    double degrees[2];
    if (!read_numbers(text, ',', -360, 360, degrees, 2) || degrees[1] < 0 || degrees[1] > 90)
        refuse("sun", text, "BEARING,HEIGHT in degrees, with a height from 0 to 90");
    return (struct orientation){-degrees[0] * DEGREE, degrees[1] * DEGREE};
}

/* Where the first `length` bytes of `text` stand in `words`, a list such as "a, b, c". */
static uint32_t choice(const char *name, const char *text, size_t length, const char *words)
{
    const char *word = words;
    for (uint32_t index = 0; *word; index++) {
        size_t word_length = strcspn(word, ",");
        if (word_length == length && strncmp(word, text, length) == 0)
            return index;
        word += word_length + strspn(word + word_length, ", ");
    }
    char wanted[128];
    snprintf(wanted, sizeof wanted, "one of %s", words);
    refuse(name, text, wanted);
}

static uint32_t overlays(const char *text)
{
    uint32_t chosen = 0;
    do {
        size_t length = strcspn(text, ",");
        chosen |= 1u << choice("overlay", text, length, "none, levels, pieces, cells, collision, figures, keys") >> 1;
        text += length;
    } while (*text++);
    return chosen;
}

static const struct option known[] = {
    {"socket", required_argument, NULL, 0},
    {"at", required_argument, NULL, 0},
    {"spawn", required_argument, NULL, 0},
    {"look", required_argument, NULL, 0},
    {"walk", no_argument, NULL, 0},
    {"screenshot", required_argument, NULL, 0},
    {"until", required_argument, NULL, 0},
    {"size", required_argument, NULL, 0},
    {"fov", required_argument, NULL, 0},
    {"reach", required_argument, NULL, 0},
    {"delivery", required_argument, NULL, 0},
    {"detail", required_argument, NULL, 0},
    {"tolerance", required_argument, NULL, 0},
    {"memory", required_argument, NULL, 0},
    {"overlay", required_argument, NULL, 0},
    {"sun", required_argument, NULL, 0},
    {"shadows", required_argument, NULL, 0},
    {"antialias", required_argument, NULL, 0},
    {"upload-ms", required_argument, NULL, 0},
    {"timeout", required_argument, NULL, 0},
    {"version", no_argument, NULL, 0},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static void apply(struct options *options, const char *name, const char *text)
{
    struct settings *settings = &options->settings;
    if (strcmp(name, "socket") == 0) {
        options->socket = text;
    } else if (strcmp(name, "at") == 0) {
        read_place(name, text, options->at);
        options->has_at = true;
    } else if (strcmp(name, "spawn") == 0) {
        options->spawn = text;
    } else if (strcmp(name, "look") == 0) {
        read_place(name, text, options->look);
        options->has_look = true;
    } else if (strcmp(name, "walk") == 0) {
        options->walk = true;
    } else if (strcmp(name, "screenshot") == 0) {
        options->screenshot = text;
    } else if (strcmp(name, "until") == 0) {
        read_until(options, text);
    } else if (strcmp(name, "size") == 0) {
        read_size(options, text);
    } else if (strcmp(name, "fov") == 0) {
        options->fov_y_rad = number(name, text, 1, 170) * DEGREE;
    } else if (strcmp(name, "reach") == 0) {
        settings->reach_m = number(name, text, 1, CAMERA_LIMIT_M);
        options->has_reach = true;
    } else if (strcmp(name, "delivery") == 0) {
        choice(name, text, strlen(text), "expanded, placements");
    } else if (strcmp(name, "detail") == 0) {
        settings->detail = choice(name, text, strlen(text), "screen, coarsest, finest");
    } else if (strcmp(name, "tolerance") == 0) {
        settings->tolerance_px = number(name, text, 0.1, 1000);
    } else if (strcmp(name, "memory") == 0) {
        settings->max_bytes = (uint64_t)(number(name, text, 1, 1e9) * (1 << 20));
    } else if (strcmp(name, "overlay") == 0) {
        settings->overlays |= overlays(text);
        options->has_overlays = true;
    } else if (strcmp(name, "sun") == 0) {
        settings->to_sun = sun(text);
    } else if (strcmp(name, "shadows") == 0) {
        settings->shadows_m = number(name, text, 0, 1e5);
        options->has_shadows = true;
    } else if (strcmp(name, "antialias") == 0) {
        options->antialias = 1 + (int)choice(name, text, strlen(text), "1, 2, 3, 4");
    } else if (strcmp(name, "upload-ms") == 0) {
        options->upload_ms = number(name, text, 0.001, 1e4);
    } else if (strcmp(name, "timeout") == 0) {
        options->timeout_s = number(name, text, 0, 1e6);
    } else if (strcmp(name, "version") == 0) {
        printf("worldcache-view %s\n", wc_version());
        exit(EXIT_SUCCESS);
    }
}

/* NULL when the options agree with each other. */
static const char *conflict(const struct options *options, int world_count)
{
    if (world_count != 1)
        return "name one world from the daemon's config";
    if (options->has_at && options->spawn)
        return "give --at or --spawn, not both";
    if (options->has_until && !options->screenshot)
        return "--until is for --screenshot";
    const double *at = options->at, *look = options->look;
    if (options->has_at && options->has_look && at[0] == look[0] && at[1] == look[1] && at[2] == look[2])
        return "--look is the point to look at, so it has to differ from --at";
    return NULL;
}

struct options options_parse(int argc, char **argv)
{
    struct options options = {
        .width = 1280,
        .height = 720,
        .fov_y_rad = 60 * DEGREE,
        .timeout_s = 120,
        .until = WC_STATE_SETTLED,
        .until_s = INFINITY,
        .settings = {.reach_m = 12000, .tolerance_px = 1.5, .shadows_m = 1500, .to_sun = sun("245,28")},
    };
    for (int letter, index; (letter = getopt_long(argc, argv, "h", known, &index)) != -1;) {
        if (letter == 'h') {
            fputs(help, stdout);
            exit(EXIT_SUCCESS);
        }
        if (letter != 0)
            end_badly();
        apply(&options, known[index].name, optarg);
    }
    const char *error = conflict(&options, argc - optind);
    if (error) {
        complain("%s", error);
        end_badly();
    }
    options.world = argv[optind];
    if (!options.has_overlays && !options.screenshot)
        options.settings.overlays = OVERLAY_FIGURES;
    return options;
}
