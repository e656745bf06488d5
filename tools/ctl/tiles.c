/* Commands that put, remove and list tiles, and define composites. */
#include "ctl/tiles.h"

#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/edit.h"
#include "ctl/output.h"
#include "ctl/session.h"
#include "edit/batch.h"
#include "edit/saved.h"

/* clang-format off */
#define BOX_OPTION {"box", "X0,Y0,Z0,X1,Y1,Z1", "the least tile, and then the greatest plus 1", 0}
#define TILE_OPTIONS                                                                                          \
    {"shape", "SHAPE", "cube, wedge, outer_corner, inner_corner, slab, empty, or a composite's name or number", 0}, \
    {"orientation", "0..47", "how it is turned and mirrored; 0", 0},                                          \
    {"material", "N", "from 0 to 255; 0", 0}
/* clang-format on */

enum {
    CHUNKS_AT_ONCE = 1024
};

/* From --at for a command that has it, or else --box. */
static bool option_tiles(struct ctl *ctl, bool is_one, int32_t corners[6])
{
    struct box box;
    if (!(is_one ? option_coordinates(ctl, "at", 3, box.min) : option_box(ctl, "box", &box)))
        return false;
    for (int k = 0; k < 3; k++) {
        corners[k] = (int32_t)box.min[k];
        corners[k + 3] = is_one ? corners[k] + 1 : (int32_t)box.max[k];
        if (corners[k] != box.min[k] || (!is_one && corners[k + 3] != box.max[k]))
            return FAIL_USAGE(ctl, "--%s needs whole numbers: tiles are 1 m", is_one ? "at" : "box");
    }
    return true;
}

static bool place_tiles(struct ctl *ctl, wc_batch *batch, bool is_one)
{
    struct edit_named_tiles edit = {0};
    const char *name;
    uint32_t shape = 0, orientation = 0, material = 0;
    if (!option_tiles(ctl, is_one, edit.box) || !option_required(ctl, "shape", &name) ||
        (option_text(ctl, "orientation") &&
         !option_whole(ctl, "orientation", 0, TILE_ORIENTATIONS - 1, &orientation)) ||
        (option_text(ctl, "material") && !option_whole(ctl, "material", 0, TILE_MATERIALS - 1, &material)))
        return false;
    while (shape < TILE_SHAPES && strcmp(name, tile_shape_names[shape]) != 0)
        shape++;
    bool is_number = *name >= '0' && *name <= '9';
    if (is_number && !option_whole(ctl, "shape", 0, UINT16_MAX, &shape))
        return false;
    if (strlen(name) >= sizeof edit.name)
        return FAIL_USAGE(ctl, "no shape has a name as long as '%s'", name);
    edit.tile = (wc_tile){(uint16_t)shape, (uint8_t)orientation, (uint8_t)material};
    memcpy(edit.name, name, strlen(name));
    if (is_number || shape < TILE_SHAPES)
        wc_batch_fill_tiles(batch, edit.box, &edit.tile);
    else
        batch_append(batch, EDIT_NAMED_TILES, &edit, sizeof edit, NULL, 0);
    return true;
}

static bool fill(struct ctl *ctl, wc_batch *batch)
{
    return place_tiles(ctl, batch, false);
}

const struct command tiles_fill_command = {
    .name = "tiles fill",
    .usage = "WORLD --box X0,Y0,Z0,X1,Y1,Z1 --shape SHAPE",
    .summary = "Fills a half-open box of 1 m tiles.",
    .options = (const struct command_option[]){BOX_OPTION, TILE_OPTIONS, KEY_OPTION, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run_edit,
    .edit = fill,
};

static bool put(struct ctl *ctl, wc_batch *batch)
{
    return place_tiles(ctl, batch, true);
}

const struct command tiles_put_command = {
    .name = "tiles put",
    .usage = "WORLD --at X,Y,Z --shape SHAPE",
    .summary = "Puts one tile.",
    .options = (const struct command_option[]){{"at", "X,Y,Z", "its least corner", 0}, TILE_OPTIONS, KEY_OPTION, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run_edit,
    .edit = put,
};

static bool clear(struct ctl *ctl, wc_batch *batch)
{
    int32_t box[6];
    if (!option_tiles(ctl, false, box))
        return false;
    wc_batch_remove_tiles(batch, box);
    return true;
}

const struct command tiles_remove_command = {
    .name = "tiles remove",
    .usage = "WORLD --box X0,Y0,Z0,X1,Y1,Z1",
    .summary = "Removes the tiles in a half-open box.",
    .options = (const struct command_option[]){BOX_OPTION, KEY_OPTION, {0}},
    .least_operands = 1,
    .most_operands = 1,
    .run = run_edit,
    .edit = clear,
};

/* ---- define ---- */

struct definition {
    struct tile_box box;
    wc_tile blocks[WC_MAX_COMPOSITE_BLOCKS];
};

static bool read_block(struct ctl *ctl, const double *numbers, void *context)
{
    struct definition *definition = context;
    int32_t size = definition->box.high[0];
    const double limits[] = {size, size, size, TILE_SHAPES, TILE_ORIENTATIONS, TILE_MATERIALS};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (!(numbers[i] >= 0 && numbers[i] < limits[i] && numbers[i] == floor(numbers[i])))
            return FAIL(&ctl->error, "number %zu must be a whole one from 0 to %.0f", i + 1, limits[i] - 1);
    definition
        ->blocks[tile_box_index(&definition->box, (int32_t)numbers[0], (int32_t)numbers[1], (int32_t)numbers[2])] =
        (wc_tile){(uint16_t)numbers[3], (uint8_t)numbers[4], (uint8_t)numbers[5]};
    return true;
}

static bool define(struct ctl *ctl, wc_batch *batch)
{
    uint32_t shape;
    unsigned level;
    if (!option_whole(ctl, "number", WC_TILE_FIRST_COMPOSITE, UINT16_MAX, &shape) ||
        !option_choice(ctl, "size", (const char *const[]){"2", "4", "8", "16", NULL}, &level))
        return false;
    struct definition definition = {.box.high = {2 << level, 2 << level, 2 << level}};
    if (batch && !input_each_line(ctl, 6, "x y z shape orientation material", read_block, &definition))
        return false;
    wc_batch_define_composite(batch, shape, 2u << level, definition.blocks);
    return true;
}

static bool run_define(struct ctl *ctl)
{
    return define(ctl, NULL) && send_batch(ctl, define);
}

const struct command tiles_define_command = {
    .name = "tiles define",
    .usage = "WORLD --number N --size 2|4|8|16",
    .summary = "Defines a composite for good, from input lines of `x y z shape orientation material`, all numbers.",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const struct command_option[]){{"number", "N", "its shape number, from 256 to 65535", 0},
                                               {"size", "N", "sub-blocks along an edge", 0},
                                               KEY_OPTION,
                                               {0}},
    .run = run_define,
};

/* ---- list ---- */

static void print_tile(const struct ctl *ctl, const int32_t at[3], wc_tile tile)
{
    char number[8];
    snprintf(number, sizeof number, "%u", tile.shape);
    const char *shape = tile.shape < TILE_SHAPES ? tile_shape_names[tile.shape] : number;
    if (ctl->json)
        output_json(json_pack("{s[iii] ss si si}", "at", at[0], at[1], at[2], "shape", shape, "orientation",
                              tile.orientation, "material", tile.material));
    else
        printf("%d,%d,%d %s, orientation %u, material %u\n", at[0], at[1], at[2], shape, tile.orientation,
               tile.material);
}

static bool read_chunk(struct ctl *ctl, const struct tile_box *box, wc_tile tiles[CHUNK_TILES])
{
    const int32_t corners[6] = {box->low[0], box->low[1], box->low[2], box->high[0], box->high[1], box->high[2]};
    wc_error error;
    ctl_made_progress(ctl);
    return ctl_check(
        ctl, wc_tiles_read(ctl->client, ctl_operand(ctl, 0), corners, tiles, ctl_time_left_ms(ctl), &error), &error);
}

bool tiles_each_chunk(struct ctl *ctl, const struct tile_box *box,
                      void (*visit)(uint64_t number, const struct tile_box *chunk, const wc_tile *tiles, void *context),
                      void *context)
{
    struct saved_question question = {.topic = SAVED_TILE_CHUNKS, .count = CHUNKS_AT_ONCE};
    for (int k = 0; k < 3; k++) {
        question.numbers[k] = fmax(box->low[k], -WC_MAX_TILE_PLACE);
        question.numbers[k + 3] = fmin(box->high[k], WC_MAX_TILE_PLACE);
        if (question.numbers[k] >= question.numbers[k + 3])
            return true;
    }
    for (uint32_t count = CHUNKS_AT_ONCE; count == CHUNKS_AT_ONCE;) {
        uint64_t numbers[CHUNKS_AT_ONCE];
        wc_error error;
        if (!ctl_check(ctl,
                       saved_ask(ctl->client, ctl_operand(ctl, 0), question,
                                 (struct saved_room){numbers, sizeof *numbers, &count}, ctl_time_left_ms(ctl), &error),
                       &error))
            return false;
        for (uint32_t i = 0; i < count; i++) {
            struct tile_box chunk;
            wc_tile tiles[CHUNK_TILES] = {0};
            chunk_box_of(question.id = numbers[i], &chunk);
            if (!read_chunk(ctl, &chunk, tiles) || !output_flush(ctl))
                return false;
            visit(numbers[i], &chunk, tiles, context);
        }
    }
    return true;
}

struct tile_listing {
    const struct ctl *ctl;
    struct tile_box box;
};

static void list_chunk(UNUSED uint64_t number, const struct tile_box *chunk, const wc_tile *tiles, void *context)
{
    const struct tile_listing *listing = context;
    struct tile_box box = tile_box_overlap(*chunk, &listing->box);
    TILE_BOX_EACH (at, &box)
        if (tiles[tile_box_index(chunk, at[0], at[1], at[2])].shape)
            print_tile(listing->ctl, at, tiles[tile_box_index(chunk, at[0], at[1], at[2])]);
}

static bool run_list(struct ctl *ctl)
{
    int32_t corners[6] = {INT32_MIN, INT32_MIN, INT32_MIN, INT32_MAX, INT32_MAX, INT32_MAX};
    if ((option_text(ctl, "box") && !option_tiles(ctl, false, corners)) || !ctl_connect(ctl))
        return false;
    struct tile_listing listing = {.ctl = ctl};
    memcpy(&listing.box, corners, sizeof listing.box);
    return tiles_each_chunk(ctl, &listing.box, list_chunk, &listing);
}

const struct command tiles_list_command = {
    .name = "tiles list",
    .usage = "WORLD [--box X0,Y0,Z0,X1,Y1,Z1]",
    .summary = "Lists the tiles, a chunk at a time.",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const struct command_option[]){BOX_OPTION, {0}},
    .run = run_list,
};
