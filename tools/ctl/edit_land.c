/* Commands that remove things, and that change what is generated: shelters, map squares, the ground and the day. */
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/edit.h"
#include "ctl/land.h"

#define EDITS(operands, function) \
    .least_operands = (operands), .most_operands = (operands), .run = run_edit, .edit = (function)

static const struct command_option only_a_key[] = {KEY_OPTION, {0}};

static bool remove_by_id(struct ctl *ctl, wc_batch *batch)
{
    wc_id id;
    if (!operand_id(ctl, &id))
        return false;
    wc_batch_remove(batch, id);
    return true;
}

const struct command object_remove_command = {
    .name = "object remove",
    .usage = "WORLD ID",
    .summary = "Removes an object.",
    .options = only_a_key,
    EDITS(2, remove_by_id),
};

const struct command fell_command = {
    .name = "fell",
    .usage = "WORLD ID",
    .summary = "Removes a generated tree, rock or scatter instance, by the id that raycast or scatter gives.",
    .options = only_a_key,
    EDITS(2, remove_by_id),
};

const struct command shelter_remove_command = {
    .name = "shelter remove",
    .usage = "WORLD ID",
    .summary = "Removes a cave, rock shelter or hut, by the id that shelters gives.",
    .options = only_a_key,
    EDITS(2, remove_by_id),
};

static bool claim(struct ctl *ctl, wc_batch *batch)
{
    wc_id id;
    uint64_t owner;
    if (!operand_id(ctl, &id) || !option_owner(ctl, &owner))
        return false;
    wc_batch_claim(batch, id, owner);
    return true;
}

const struct command shelter_claim_command = {
    .name = "shelter claim",
    .usage = "WORLD ID --owner N",
    .summary = "Gives a shelter an owner, so that it is never abandoned and keeps what is dropped in it.",
    .options = (const struct command_option[]){{"owner", "N", "the game's number for its owner; 0 for none", 0},
                                               KEY_OPTION,
                                               {0}},
    EDITS(2, claim),
};

/* ---- square set ---- */

/* Names with commas between them, or "none". */
static bool option_flags(struct ctl *ctl, const char *option, const char *const *names, size_t count, uint32_t *flags)
{
    const char *text = option_text(ctl, option);
    for (const char *next = text && strcmp(text, "none") != 0 ? text : ""; *next; next += *next == ',') {
        size_t length = strcspn(next, ","), bit = 0;
        while (bit < count && (strlen(names[bit]) != length || strncmp(names[bit], next, length) != 0))
            bit++;
        if (bit == count)
            return FAIL_USAGE(ctl, "--%s does not take '%.*s'", option, (int)length, next);
        *flags |= 1u << bit;
        next += length;
    }
    return true;
}

static bool set_square(struct ctl *ctl, wc_batch *batch)
{
    wc_square_change change;
    double vegetation = 0;
    wc_square_change_defaults(&change, sizeof change);
    change.fields = (option_text(ctl, "vegetation") ? WC_SQUARE_VEGETATION : 0) |
                    (option_text(ctl, "water") ? WC_SQUARE_WATER : 0) |
                    (option_text(ctl, "features") ? WC_SQUARE_FEATURES : 0);
    if (!option_coordinates(ctl, "at", 2, change.at) ||
        (option_text(ctl, "vegetation") && !option_number(ctl, "vegetation", 0, 1, &vegetation)) ||
        !option_flags(ctl, "water", water_names, COUNT_OF(water_names), &change.water) ||
        !option_flags(ctl, "features", feature_names, COUNT_OF(feature_names), &change.features))
        return false;
    change.vegetation = (float)vegetation;
    wc_batch_change_square(batch, &change);
    return change.fields || FAIL_USAGE(ctl, "square set needs --vegetation, --water or --features");
}

const struct command square_set_command = {
    .name = "square set",
    .usage = "WORLD --at X,Z [--vegetation V] [--water LIST] [--features LIST]",
    .summary = "Changes the world map's square at a place.",
    .options =
        (const struct command_option[]){
            {"at", "X,Z", "any point in the square", 0},
            {"vegetation", "V", "from 0 to 1", 0},
            {"water", "LIST", "any of rivers,lakes; or none", 0},
            {"features", "LIST", "any of outcrops,fruit_trees,berry_bushes,tar_pits; or none", 0},
            KEY_OPTION,
            {0},
        },
    EDITS(1, set_square),
};

/* ---- ground ---- */

/* clang-format off */
#define STROKE_OPTIONS                                                   \
    {"at", "X,Z", "the stroke's centre, or the start of its path", 0},   \
    {"to", "X,Z", "the end of a straight path, up to 4096 m long", 0},   \
    {"radius", "R", "in metres, up to 512", 0},                          \
    KEY_OPTION
/* clang-format on */

/* `amount` is the option that gives it, or NULL for 1. The daemon knows the limits. */
static bool add_stroke(struct ctl *ctl, wc_batch *batch, uint32_t type, const char *amount)
{
    wc_stroke stroke;
    double radius_m, given = 1;
    wc_stroke_defaults(&stroke, sizeof stroke);
    if (!option_coordinates(ctl, "at", 2, stroke.from) ||
        !option_coordinates(ctl, option_text(ctl, "to") ? "to" : "at", 2, stroke.to) ||
        !option_number(ctl, "radius", 0, FARTHEST_M, &radius_m) ||
        (amount && !option_number(ctl, amount, -FARTHEST_M, FARTHEST_M, &given)))
        return false;
    stroke.type = type;
    stroke.radius_m = (float)radius_m;
    stroke.amount = (float)given;
    wc_batch_stroke(batch, &stroke);
    return true;
}

static bool raise_ground(struct ctl *ctl, wc_batch *batch)
{
    return add_stroke(ctl, batch, WC_STROKE_RAISE, "by");
}

static bool lower_ground(struct ctl *ctl, wc_batch *batch)
{
    return add_stroke(ctl, batch, WC_STROKE_LOWER, "by");
}

static bool level_ground(struct ctl *ctl, wc_batch *batch)
{
    return add_stroke(ctl, batch, WC_STROKE_LEVEL, "height");
}

static bool paint_ground(struct ctl *ctl, wc_batch *batch)
{
    return add_stroke(ctl, batch, WC_STROKE_PAINT, option_text(ctl, "amount") ? "amount" : NULL);
}

static const struct command_option by_options[] = {STROKE_OPTIONS, {"by", "M", "metres, at its centre", 0}, {0}};

const struct command ground_raise_command = {
    .name = "ground raise",
    .usage = "WORLD --at X,Z --radius R --by M",
    .summary = "Raises the ground smoothly: by M at the centre, and by nothing at R.",
    .options = by_options,
    EDITS(1, raise_ground),
};

const struct command ground_lower_command = {
    .name = "ground lower",
    .usage = "WORLD --at X,Z --radius R --by M",
    .summary = "Lowers the ground in the same way.",
    .options = by_options,
    EDITS(1, lower_ground),
};

const struct command ground_level_command = {
    .name = "ground level",
    .usage = "WORLD --at X,Z --radius R --height Y",
    .summary = "Levels the ground within half of R, and blends it over the rest.",
    .options = (const struct command_option[]){STROKE_OPTIONS, {"height", "Y", "of the level ground", 0}, {0}},
    EDITS(1, level_ground),
};

const struct command ground_paint_command = {
    .name = "ground paint",
    .usage = "WORLD --at X,Z [--to X,Z] --radius R",
    .summary = "Paints a road, which clears what grows on it.",
    .options = (const struct command_option[]){STROKE_OPTIONS,
                                               {"amount", "A", "from 0, which takes paint away, to 1; 1", 0},
                                               {0}},
    EDITS(1, paint_ground),
};

/* ---- advance day ---- */

static bool advance(struct ctl *ctl, wc_batch *batch)
{
    double days = 1;
    if (option_text(ctl, "days") && !option_number(ctl, "days", 1, WC_MAX_DAYS, &days))
        return false;
    wc_batch_advance_days(batch, (uint32_t)days);
    return days == floor(days) || FAIL_USAGE(ctl, "--days needs a whole number");
}

const struct command advance_day_command = {
    .name = "advance day",
    .usage = "WORLD [--days N]",
    .summary = "Lets a day pass: plants grow back, lakes fill and dry, and huts are built and abandoned.",
    .options = (const struct command_option[]){{"days", "N", "how many; 1", 0}, KEY_OPTION, {0}},
    EDITS(1, advance),
};
