/* export: the finest geometry of the cells that meet a box. A part of the box that does not fit in the daemon's memory
 * is halved, and each cell is written the first time that it is seen whole. */
#include "ctl/export.h"

#include <inttypes.h>
#include <libgen.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/map.h"
#include "base/whole_file.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

/* A part this small is worth loading even when not all of it will fit. */
#define SMALL_PART_M 128.0
#define SMALLEST_PART_M 2.0

enum {
    /* A view reaches round its foci, so it takes this many to follow the shape of a thin box. */
    PART_FOCI = 64
};

struct part {
    struct box box;
    double share; /* of the whole box */
};

struct exporting {
    const struct model_format *format;
    const char *path;
    struct model model;
    struct world world;
    wc_view *view;
    VECTOR(struct part) parts;
    struct map written; /* cells' ids */
    VECTOR(uint64_t) tile_chunks;
    double done_share;
};

static double longest_side_m(const struct box *box, int *axis)
{
    *axis = 0;
    for (int k = 1; k < 3; k++)
        if (box->max[k] - box->min[k] > box->max[*axis] - box->min[*axis])
            *axis = k;
    return box->max[*axis] - box->min[*axis];
}

static struct box half_of(struct box box, bool upper)
{
    int axis;
    double middle = longest_side_m(&box, &axis) / 2;
    middle += box.min[axis];
    (upper ? box.min : box.max)[axis] = middle;
    return box;
}

static bool meets(const double corners[6], const struct box *box)
{
    for (int k = 0; k < 3; k++)
        if (corners[k] > box->max[k] || corners[k + 3] < box->min[k])
            return false;
    return true;
}

static bool look_at(struct ctl *ctl, wc_view *view, const struct box *part)
{
    wc_focus foci[PART_FOCI] = {0};
    for (unsigned i = 0; i < PART_FOCI; i++) {
        struct box box = *part;
        for (unsigned bit = 1; bit < PART_FOCI; bit *= 2)
            box = half_of(box, i & bit);
        double squares = 0;
        for (int k = 0; k < 3; k++) {
            double half_m = (box.max[k] - box.min[k]) / 2;
            foci[i].position[k] = box.min[k] + half_m;
            squares += half_m * half_m;
        }
        /* The millimetre keeps a cell that only touches a corner from being lost to rounding. */
        foci[i].reach_m = sqrt(squares) + 0.001;
    }
    return ctl_check(ctl, wc_view_set_foci(view, foci, PART_FOCI), NULL);
}

static bool is_due(const struct exporting *job, const wc_cell *cell)
{
    return cell->finest && meets(cell->box, &job->model.box) && !map_get_number(&job->written, cell->id);
}

bool model_add(struct model *model, const struct model_format *format, const char *name,
               const struct triangles *triangles, struct error *error)
{
    if (!format->add(model, name, triangles, error))
        return false;
    model->vertex_count += triangles->vertex_count;
    model->triangle_count += triangles->triangle_count;
    return !ferror(model->spool) || FAIL_ERRNO(error, "cannot write the file");
}

static bool write_draws(struct ctl *ctl, struct exporting *job, const wc_frame *frame)
{
    struct model *model = &job->model;
    for (uint32_t i = 0; i < frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        const wc_cell *cell = wc_list_at(&frame->cells, draw->cell);
        struct triangles triangles = triangles_of(frame, draw);
        if (!is_due(job, cell) || cell->kind == WC_CELL_TILES || triangles.triangle_count == 0)
            continue;
        char name[80];
        snprintf(name, sizeof name, "%s_%" PRIu64 "_%016" PRIx64, cell->kind == WC_CELL_REGION ? "region" : "cell",
                 cell->number, draw->id);
        if (!model_add(model, job->format, name, &triangles, &ctl->error))
            return FAIL_AT(&ctl->error, "%s", job->path);
        progress_show(job->done_share, 1, "%" PRIu64 " triangles", model->triangle_count);
    }
    return true;
}

/* Writes what a settled view has that is new, and says whether the part needs nothing more. */
static bool write_frame(struct ctl *ctl, struct exporting *job, const struct box *part, bool *covered)
{
    const wc_frame *frame;
    if (!view_take(ctl, job->view, &job->world, &frame))
        return false;
    bool ok = write_draws(ctl, job, frame);
    bool lacking = frame->holes > 0 || frame->state & WC_STATE_GAVE_UP_REACH;
    for (uint32_t i = 0; i < frame->cells.count; i++) {
        const wc_cell *cell = wc_list_at(&frame->cells, i);
        if (is_due(job, cell) && cell->kind == WC_CELL_TILES)
            VECTOR_PUSH(&job->tile_chunks, cell->number);
        if (is_due(job, cell))
            map_put_number(&job->written, cell->id, 1);
        lacking |= meets(cell->box, part) && !map_get_number(&job->written, cell->id);
    }
    /* Dressing that is left out makes no hole, so generated worlds have to be complete. */
    bool only_files = job->world.entry.source_count == job->world.files.count;
    *covered = frame->state & WC_STATE_COMPLETE || (only_files && !lacking);
    wc_frame_release(frame);
    return ok;
}

static bool export_part(struct ctl *ctl, struct exporting *job, struct part part)
{
    int axis;
    double side_m = longest_side_m(&part.box, &axis);
    bool small = side_m <= SMALL_PART_M, covered = false;
    /* Generated dressing is offered only near a focus. */
    if (small || job->world.entry.source_count == job->world.files.count) {
        if (!look_at(ctl, job->view, &part.box) ||
            !view_wait(ctl, job->view, WC_STATE_SETTLED | (small ? 0 : WC_STATE_TOO_LARGE), NULL))
            return false;
        if (wc_view_progress(job->view, NULL, 0) & WC_STATE_SETTLED && !write_frame(ctl, job, &part.box, &covered))
            return false;
    }
    if (!covered && side_m <= SMALLEST_PART_M) {
        /* The daemon knows why: either it can never fit, or others hold the memory for now. */
        if (!view_wait(ctl, job->view, WC_STATE_COMPLETE, NULL))
            return FAIL_AT(&ctl->error, "at %.0f,%.0f,%.0f", part.box.min[0], part.box.min[1], part.box.min[2]);
        if (!write_frame(ctl, job, &part.box, &covered))
            return false;
    }
    job->done_share += covered ? part.share : 0;
    for (int half = 0; half < 2 && !covered; half++)
        VECTOR_PUSH(&job->parts, (struct part){half_of(part.box, half), part.share / 2});
    return true;
}

static bool export_cells(struct ctl *ctl, struct exporting *job)
{
    struct box *box = &job->model.box;
    const double *world_box = job->world.entry.box;
    if (!meets(world_box, box))
        return true;
    for (int k = 0; k < 3; k++) {
        box->min[k] = fmax(box->min[k], world_box[k]);
        box->max[k] = fmin(box->max[k], world_box[k + 3]);
    }
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = WC_WANT_DRAWING;
    options.detail = WC_DETAIL_FINEST;
    options.attributes = 1 << WC_POSITIONS | (job->format != &obj_format ? 1 << WC_NORMALS | 1 << WC_COLORS : 0);
    if (!view_open(ctl, job->world.name, &options, &job->view))
        return false;

    /* Larger parts go first, so that cells which cannot fit together are each written before their border is. */
    VECTOR_PUSH(&job->parts, (struct part){*box, 1});
    for (size_t i = 0; i < job->parts.count; i++)
        if (!export_part(ctl, job, job->parts.items[i]))
            return false;
    return export_tiles(ctl, job->world.name, job->tile_chunks.items, job->tile_chunks.count, &job->model, job->format);
}

/* The spool lies beside the file, where there must be room anyway, and has no name that could be left behind. */
static bool open_spool(struct ctl *ctl, struct exporting *job)
{
    char *folder = text_copy(job->path);
    char *name = text_format("%s/.export-XXXXXX", dirname(folder));
    int fd = mkstemp(name);
    if (fd >= 0 && unlink(name) == 0)
        job->model.spool = fdopen(fd, "w+");
    bool ok = job->model.spool || FAIL_ERRNO(&ctl->error, "cannot write %s", job->path);
    free(name);
    free(folder);
    return ok;
}

static bool save_with_head(struct ctl *ctl, struct exporting *job, const void *head, size_t head_bytes)
{
    FILE *spool = job->model.spool;
    size_t body_bytes = (size_t)ftello(spool), length = head_bytes + body_bytes;
    if (length == 0)
        return whole_file_write(job->path, "", 0, &ctl->error);
    /* The head is written at the end first, to make its room on the disk. */
    char *bytes = MAP_FAILED;
    if (fwrite(head, 1, head_bytes, spool) == head_bytes && fflush(spool) == 0)
        bytes = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(spool), 0);
    if (bytes == MAP_FAILED)
        return FAIL_ERRNO(&ctl->error, "cannot write %s", job->path);
    if (head_bytes > 0) {
        memmove(bytes + head_bytes, bytes, body_bytes);
        memcpy(bytes, head, head_bytes);
    }
    bool saved = whole_file_write(job->path, bytes, length, &ctl->error);
    munmap(bytes, length);
    return saved;
}

static bool save(struct ctl *ctl, struct exporting *job)
{
    if (!job->format->head)
        return save_with_head(ctl, job, "", 0);
    size_t head_bytes;
    void *head = job->format->head(&job->model, &head_bytes, &ctl->error);
    bool saved = head && save_with_head(ctl, job, head, head_bytes);
    free(head);
    return saved;
}

static bool choose_format(struct ctl *ctl, struct exporting *job)
{
    const struct model_format *const formats[] = {&obj_format, &glb_format, &drft_format};
    const char *extension = strrchr(job->path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i]->extension) == 0)
            job->format = formats[i];
    return job->format || FAIL_USAGE(ctl, "-o needs a name that ends in .obj, .glb or .drft, not '%s'", job->path);
}

static void print_summary(json_t *summary)
{
    output_line(stdout, "%" PRIu64 " triangles from %" PRIu64 " cells", field_count(summary, "triangles"),
                field_count(summary, "cells"));
}

static bool run_export(struct ctl *ctl)
{
    struct exporting job = {0};
    bool ok =
        option_box(ctl, "box", &job.model.box) && option_required(ctl, "output", &job.path) &&
        choose_format(ctl, &job) && whole_file_is_writable(job.path, &ctl->error) && open_spool(ctl, &job) &&
        ctl_connect(ctl) && world_find(ctl, ctl_operand(ctl, 0), &job.world) && export_cells(ctl, &job) &&
        save(ctl, &job) &&
        output_reply(ctl,
                     json_pack("{sI sI sI}", "cells", (json_int_t)job.written.count, "vertices",
                               (json_int_t)job.model.vertex_count, "triangles", (json_int_t)job.model.triangle_count),
                     print_summary);
    if (job.model.spool)
        fclose(job.model.spool);
    if (job.format && job.format->end)
        job.format->end(&job.model);
    VECTOR_FREE(&job.tile_chunks);
    json_decref(job.model.description);
    world_free(&job.world);
    map_free(&job.written);
    VECTOR_FREE(&job.parts);
    return ok;
}

const struct command export_command = {
    .name = "export",
    .usage = "WORLD --box X0,Y0,Z0,X1,Y1,Z1 -o FILE",
    .summary = "Writes the finest geometry of the cells that meet the box, as triangles in world coordinates.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const struct command_option[]){
            {"box", "X0,Y0,Z0,X1,Y1,Z1", "two opposite corners", 0},
            {"output", "FILE", "a name that ends in .obj, .glb or .drft", 'o'},
            {0},
        },
    .run = run_export,
};
