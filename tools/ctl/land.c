/* height, water, square and shelters: short questions about land. */
#include "ctl/land.h"

#include <inttypes.h>
#include <poll.h>
#include <unistd.h>

#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/edit.h"
#include "ctl/output.h"
#include "ctl/session.h"

bool ask_about_land(struct ctl *ctl, struct land_question question, size_t least_bytes, struct land_reply *reply)
{
    wc_error error;
    wc_result result = land_ask(ctl->client, ctl_operand(ctl, 0), question, NULL, ctl_time_left_ms(ctl), reply, &error);
    return ctl_check(ctl, result, &error) &&
           (reply->length >= least_bytes || FAIL(&ctl->error, "the daemon's answer is cut short"));
}

bool land_outline_get(struct ctl *ctl, struct land_reply *outline)
{
    *outline = (struct land_reply){0};
    return ctl_connect(ctl) &&
           ask_about_land(ctl, (struct land_question){.topic = LAND_OUTLINE}, sizeof(struct land_outline), outline);
}

bool option_rect(struct ctl *ctl, const char *name, double rect[4])
{
    double given[4];
    if (!option_coordinates(ctl, name, 4, given))
        return false;
    for (int k = 0; k < 2; k++) {
        rect[k] = fmin(given[k], given[k + 2]);
        rect[k + 2] = fmax(given[k], given[k + 2]);
    }
    return true;
}

static bool find_land(struct ctl *ctl)
{
    struct land_reply outline;
    bool ok = land_outline_get(ctl, &outline);
    free(outline.bytes);
    return ok;
}

/* ---- height and water ---- */

/* Lines that have been read, and not yet answered. */
struct height_batch {
    uint32_t count;
    double places[2 * LAND_MAX_HEIGHTS], answers[LAND_MAX_HEIGHTS];
};

static bool print_heights(struct ctl *ctl, struct height_batch *batch)
{
    wc_error error;
    uint32_t count = batch->count;
    batch->count = 0;
    bool is_water = ctl->command == &water_command;
    wc_result result = land_ask_places(ctl->client, ctl_operand(ctl, 0), is_water ? LAND_DEPTHS : LAND_HEIGHTS,
                                       batch->places, count, batch->answers, ctl_time_left_ms(ctl), &error);
    if (result != WC_OK)
        return ctl_check(ctl, result, &error);
    for (uint32_t i = 0; i < count; i++) {
        if (ctl->json)
            output_json(json_pack("{sf}", is_water ? "depth" : "height", batch->answers[i]));
        else
            printf("%.4f\n", batch->answers[i]);
    }
    return true;
}

/* Lines are answered together while more are coming, and at once for someone who waits. */
static bool add_place(struct ctl *ctl, const double *place, void *context)
{
    struct height_batch *batch = context;
    /* One that the daemon will refuse goes by itself, so that the error names its line. */
    bool is_off = fabs(place[0]) > LAND_REACH_M || fabs(place[1]) > LAND_REACH_M;
    if (is_off && !print_heights(ctl, batch))
        return false;
    memcpy(batch->places + (size_t)2 * batch->count++, place, 2 * sizeof *place);
    bool more_is_coming = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0;
    return (more_is_coming && !is_off && batch->count < LAND_MAX_HEIGHTS) || print_heights(ctl, batch);
}

static bool run_height(struct ctl *ctl)
{
    struct height_batch *batch = NEW(struct height_batch);
    bool ok = find_land(ctl) && input_each_line(ctl, 2, "x z", add_place, batch);
    ok &= batch->count == 0 || print_heights(ctl, batch);
    free(batch);
    return ok;
}

const struct command height_command = {
    .name = "height",
    .usage = "WORLD",
    .summary = "For each input line 'x z', prints the terrain's height.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_height,
};

const struct command water_command = {
    .name = "water",
    .usage = "WORLD",
    .summary = "For each input line 'x z', prints the water's depth, which is 0 on dry land.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_height,
};

/* ---- square ---- */

const char *const water_names[] = {"sea", "rivers", "lakes"};
const char *const feature_names[] = {"outcrops", "fruit_trees", "berry_bushes", "tar_pits"};

static const char *name_of(const char *const *names, size_t count, uint32_t value)
{
    return value < count ? names[value] : "unknown";
}

static json_t *names_of_flags(const char *const *names, size_t count, uint32_t flags)
{
    json_t *list = json_array();
    for (size_t bit = 0; bit < count; bit++)
        if (flags >> bit & 1)
            json_array_append_new(list, json_string(names[bit]));
    return list;
}

static void print_square_text(json_t *square)
{
    const json_t *place = json_object_get(square, "square");
    printf("square %" JSON_INTEGER_FORMAT ",%" JSON_INTEGER_FORMAT ": %s, %s",
           json_integer_value(json_array_get(place, 0)), json_integer_value(json_array_get(place, 1)),
           field_text(square, "elevation"), field_text(square, "biome"));
    for (int list = 0; list < 2; list++) {
        const json_t *names = json_object_get(square, list ? "features" : "water");
        for (size_t i = 0; i < json_array_size(names); i++)
            printf(", %s", json_string_value(json_array_get(names, i)));
    }
    putchar('\n');
}

static bool print_square(struct ctl *ctl, const double *place, UNUSED void *context)
{
    static const char *const elevations[] = {"sea", "coast", "plain", "hills", "mountains", "canyon"};
    wc_square square;
    wc_error error;
    wc_result result = wc_land_square(ctl->client, ctl_operand(ctl, 0), place[0], place[1], &square, sizeof square,
                                      ctl_time_left_ms(ctl), &error);
    return ctl_check(ctl, result, &error) &&
           output_reply(ctl,
                        json_pack("{s[ii] s[ffff] ss ss so so sf}", "square", square.square[0], square.square[1],
                                  "rect", square.rect[0], square.rect[1], square.rect[2], square.rect[3], "elevation",
                                  name_of(elevations, COUNT_OF(elevations), square.elevation), "biome",
                                  name_of(biome_names, COUNT_OF(biome_names) - 1, square.biome), "water",
                                  names_of_flags(water_names, COUNT_OF(water_names), square.water), "features",
                                  names_of_flags(feature_names, COUNT_OF(feature_names), square.features), "vegetation",
                                  square.vegetation),
                        print_square_text);
}

static bool run_square(struct ctl *ctl)
{
    return find_land(ctl) && input_each_line(ctl, 2, "x z", print_square, NULL);
}

const struct command square_command = {
    .name = "square",
    .usage = "WORLD",
    .summary = "For each input line 'x z', prints the world map's square there.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_square,
};

/* ---- shelters ---- */

static const char *const shelter_kinds[] = {"cave", "rock_shelter", "hut", NULL};

static void print_shelter(const struct ctl *ctl, const wc_shelter *shelter)
{
    const double *at = shelter->position;
    const char *kind =
        name_of(shelter_kinds, COUNT_OF(shelter_kinds) - 1, (uint32_t)__builtin_ffs((int)shelter->kind) - 1);
    char id[17];
    snprintf(id, sizeof id, "%016" PRIx64, shelter->id);
    if (ctl->json)
        output_json(json_pack("{ss ss s[fff] sf sf s[ii] so}", "id", id, "kind", kind, "at", at[0], at[1], at[2], "yaw",
                              shelter->yaw_rad, "distance", shelter->distance_m, "square", shelter->square[0],
                              shelter->square[1], "owner", json_owner(shelter->owner)));
    else
        printf("%-12s at %.0f,%.1f,%.0f, %.0f m away, id %s%s\n", kind, at[0], at[1], at[2], shelter->distance_m, id,
               shelter->owner ? ", claimed" : "");
}

static bool run_shelters(struct ctl *ctl)
{
    double at[2], radius_m = 10000, most = 10;
    unsigned kind = 0;
    if (!option_coordinates(ctl, "near", 2, at) ||
        (option_text(ctl, "radius") && !option_number(ctl, "radius", 0, LAND_MAX_SHELTER_RADIUS_M, &radius_m)) ||
        (option_text(ctl, "count") && !option_number(ctl, "count", 1, LAND_MAX_SHELTERS, &most)) ||
        (option_text(ctl, "kind") && !option_choice(ctl, "kind", shelter_kinds, &kind)) || !find_land(ctl))
        return false;
    wc_shelter *shelters = memory_new((size_t)most, sizeof *shelters);
    uint32_t count = 0;
    wc_error error;
    wc_result result = wc_land_shelters(ctl->client, ctl_operand(ctl, 0), at[0], at[1], radius_m,
                                        option_text(ctl, "kind") ? 1u << kind : WC_SHELTER_ALL, shelters,
                                        (uint32_t)most, &count, ctl_time_left_ms(ctl), &error);
    for (uint32_t i = 0; i < count; i++)
        print_shelter(ctl, &shelters[i]);
    free(shelters);
    return ctl_check(ctl, result, &error);
}

const struct command shelters_command = {
    .name = "shelters",
    .usage = "WORLD --near X,Z",
    .summary = "Lists the nearest caves, rock shelters and huts.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const struct command_option[]){
            {"near", "X,Z", "the place", 0},
            {"radius", "R", "how far to look, in metres; 10000", 0},
            {"count", "N", "how many to list at most; 10", 0},
            {"kind", "KIND", "only this kind: cave, rock_shelter or hut", 0},
            {0},
        },
    .run = run_shelters,
};
