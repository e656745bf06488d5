/* export: the finest geometry of the cells that meet a box, all of one revision.
 *
 * The daemon keeps no old revisions, and a large box takes many frames. So it works as a live migration does: it reads
 * everything, asks what has changed meanwhile, reads that again, and so on until nothing has. Only if those rounds stop
 * getting shorter does it have edits wait for one. */
#include "ctl/export.h"

#include <inttypes.h>
#include <libgen.h>
#include <strings.h>

#include "base/clock.h"
#include "base/whole_file.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"

#define SHORTEST_PAUSE_S 0.25

/* Moves the changes that concern the job to `places`, and takes what was read there out of the spool. */
static void take_changes(struct export_job *job, box_list *places)
{
    VECTOR_EACH (box, &job->changes.boxes)
        if (box_meets(box, &job->hull))
            VECTOR_PUSH(places, *box);
    VECTOR_EACH (place, places)
        spool_drop(&job->spool, place);
    job->changes.boxes.count = 0;
    job->changes.was_replaced = false;
}

static bool read_one_revision(struct export_job *job)
{
    struct ctl *ctl = job->ctl;
    struct world_changes *changes = &job->changes;
    box_list places = {0};
    double last_s = INFINITY, pause_s = 0;
    bool ok = changes_ask(ctl, changes, 0);
    take_changes(job, &places);
    while (ok && places.count) {
        uint64_t start_ns = clock_now_ns();
        ok = export_read_cells(job, &places) && export_read_tiles(job, &places);
        double took_s = clock_seconds_since(start_ns);
        pause_s = pause_s > 0 || took_s > last_s / 2 ? fmax(4 * took_s, SHORTEST_PAUSE_S) : 0;
        last_s = took_s;
        if (ok)
            places.count = 0;
        ok = ok ? changes_ask(ctl, changes, pause_s) : changes_explain_error(ctl, changes);
        if (ok && changes->was_replaced) {
            /* Edits need not wait for a new version of a file, which starts the rounds afresh. */
            ok = changes_ask(ctl, changes, 0);
            last_s = INFINITY;
            pause_s = 0;
        }
        bool was_replaced = changes->was_replaced;
        take_changes(job, &places);
        ok = ok && (!was_replaced || !places.count || changes_allow_retry(ctl, changes));
    }
    VECTOR_FREE(&places);
    return ok && (pause_s == 0 || changes_ask(ctl, changes, 0));
}

static bool print_file(FILE *out, void *context, struct error *error)
{
    struct export_job *job = context;
    spool_rewind(&job->spool);
    return (job->format->print(out, job, error) &&
            (!ferror(job->spool.file) || FAIL_ERRNO(error, "cannot use a temporary file beside it"))) ||
           FAIL_AT(error, "%s", job->path);
}

static bool choose_format(struct export_job *job)
{
    const struct export_format *const formats[] = {&obj_format, &glb_format, &drft_format};
    const char *extension = strrchr(job->path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(formats); i++)
        if (strcasecmp(extension, formats[i]->extension) == 0)
            job->format = formats[i];
    return job->format || FAIL_USAGE(job->ctl, "-o needs a name that ends in .obj, .glb or .drft, not '%s'", job->path);
}

static json_t *summarise(struct export_spool *spool)
{
    uint64_t vertex_count = 0, triangle_count = 0;
    spool_rewind(spool);
    for (struct export_draw draw; spool_next(spool, &draw, false);) {
        vertex_count += draw.vertex_count;
        triangle_count += draw.triangle_count;
    }
    return json_pack("{sI sI sI}", "cells", (json_int_t)spool->cell_count, "vertices", (json_int_t)vertex_count,
                     "triangles", (json_int_t)triangle_count);
}

static void print_summary(json_t *summary)
{
    output_line(stdout, "%" PRIu64 " triangles from %" PRIu64 " cells", field_count(summary, "triangles"),
                field_count(summary, "cells"));
}

static bool run_export(struct ctl *ctl)
{
    struct export_job job = {.ctl = ctl, .changes.world = ctl_operand(ctl, 0)};
    if (!option_box(ctl, "box", &job.box) || !option_required(ctl, "output", &job.path) || !choose_format(&job) ||
        !whole_file_is_writable(job.path, &ctl->error))
        return false;
    char *path = text_copy(job.path);
    job.folder = dirname(path);
    job.hull = job.box;
    job.spool.file = output_temporary(job.folder, &ctl->error);
    bool ok = job.spool.file && ctl_connect(ctl) && read_one_revision(&job) && export_mesh_tiles(&job) &&
              whole_file_print(job.path, print_file, &job, &ctl->error) &&
              output_reply(ctl, summarise(&job.spool), print_summary);
    spool_free(&job.spool);
    if (job.tiles_file)
        fclose(job.tiles_file);
    map_free(&job.tile_chunks);
    world_free(&job.world);
    VECTOR_FREE(&job.changes.boxes);
    free(path);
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
