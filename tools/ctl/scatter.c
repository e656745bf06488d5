/* scatter: lists the packs' instances in a rectangle, a piece at a time. */
#include <inttypes.h>

#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/land.h"
#include "ctl/output.h"

enum {
    PIECE_CELLS = 128, /* along a side */
};

struct pack_listing {
    uint32_t index;
    double cell_m;
    const char *name;
    VECTOR(const char *) rows;
};

static void print_item(const struct ctl *ctl, const struct pack_listing *pack, const struct scatter_item *item)
{
    const double *at = item->position;
    const char *row = item->row < pack->rows.count ? pack->rows.items[item->row] : "";
    char id[17];
    snprintf(id, sizeof id, "%016" PRIx64, item->id);
    if (ctl->json)
        output_json(json_pack("{ss si si sf sf sf ss sf sf sf ss}", "pack", pack->name, "i", item->i, "j", item->j, "x",
                              at[0], "y", at[1], "z", at[2], "row", row, "size", item->size, "yaw", item->yaw_rad,
                              "tint", item->tint, "id", id));
    else
        output_line(stdout, "%s %d,%d: %s at %.3f,%.3f,%.3f, size %.3f, yaw %.3f, tint %.3f", pack->name, item->i,
                    item->j, row, at[0], at[1], at[2], item->size, item->yaw_rad, item->tint);
}

static bool list_piece(struct ctl *ctl, const struct pack_listing *pack, const double rect[4])
{
    struct land_question question = {.topic = LAND_SCATTER, .which = pack->index};
    memcpy(question.numbers, rect, sizeof question.numbers);
    struct land_reply reply;
    bool ok = ask_about_land(ctl, question, 0, &reply);
    const struct scatter_item *items = reply.bytes;
    for (size_t i = 0; ok && i < reply.length / sizeof *items; i++)
        print_item(ctl, pack, &items[i]);
    free(reply.bytes);
    return ok && output_flush(ctl);
}

/* Each piece starts exactly where the last ended, so no instance is in two or in none. */
static bool list_pack(struct ctl *ctl, const struct pack_listing *pack, const double rect[4])
{
    double step_m = PIECE_CELLS * pack->cell_m, piece[4] = {0, 0, 0, rect[1]};
    while (piece[3] < rect[3]) {
        piece[1] = piece[3];
        piece[3] = fmin(piece[1] + step_m, rect[3]);
        piece[2] = rect[0];
        while (piece[2] < rect[2]) {
            piece[0] = piece[2];
            piece[2] = fmin(piece[0] + step_m, rect[2]);
            if (!list_piece(ctl, pack, piece))
                return false;
        }
    }
    return true;
}

/* "" past the end. */
static const char *next_name(const struct land_reply *reply, size_t *offset)
{
    const char *name = (const char *)reply->bytes + *offset;
    const char *end = memchr(name, '\0', reply->length - *offset);
    *offset += end ? (size_t)(end - name) + 1 : 0;
    return end ? name : "";
}

static bool list_packs(struct ctl *ctl, const struct land_reply *reply, const double rect[4])
{
    const struct land_outline *outline = reply->bytes;
    const char *only = option_text(ctl, "pack");
    size_t offset = sizeof *outline;
    bool ok = true, found = !only;
    for (uint32_t i = 0; ok && i < outline->pack_count && i < LAND_MAX_PACKS; i++) {
        struct pack_listing pack = {i, outline->packs[i].cell_m, next_name(reply, &offset), {0}};
        while (pack.rows.count < outline->packs[i].row_count)
            VECTOR_PUSH(&pack.rows, next_name(reply, &offset));
        if (!only || strcmp(only, pack.name) == 0) {
            found = true;
            ok = list_pack(ctl, &pack, rect);
        }
        VECTOR_FREE(&pack.rows);
    }
    return ok && (found || FAIL(&ctl->error, "%s has no scatter pack '%s'", ctl_operand(ctl, 0), only));
}

static bool run_scatter(struct ctl *ctl)
{
    double rect[4];
    if (!option_rect(ctl, "rect", rect))
        return false;
    for (int k = 0; k < 4; k++)
        rect[k] = fmin(fmax(rect[k], -LAND_REACH_M), LAND_REACH_M);
    struct land_reply outline;
    bool ok = land_outline_get(ctl, &outline) && list_packs(ctl, &outline, rect);
    free(outline.bytes);
    return ok;
}

const struct command scatter_command = {
    .name = "scatter",
    .usage = "WORLD --rect X0,Z0,X1,Z1",
    .summary = "Lists every instance of a scatter pack whose point is in the half-open rectangle.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const struct command_option[]){
            {"rect", "X0,Z0,X1,Z1", "two opposite corners", 0},
            {"pack", "NAME", "only this pack", 0},
            {0},
        },
    .run = run_scatter,
};
