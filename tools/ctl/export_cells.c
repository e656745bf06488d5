/* export: reading cells out of frames. The box is taken a part at a time. A part that does not fit in the daemon's
 * memory is halved, and each cell is spooled the first time that it is seen at its finest. */
#include <inttypes.h>
#include <sys/statvfs.h>

#include "base/text.h"
#include "ctl/export.h"
#include "ctl/land.h"
#include "ctl/output.h"

/* A part this small is worth loading even when not all of it will fit. */
#define SMALL_PART_M 128.0
#define SMALLEST_PART_M 2.0
#define TURN_S 0.5
/* Land has to be gone over a small part at a time, even where none of it meets the box. */
#define MOST_LAND_KM2 10000.0

enum {
    /* A view reaches round its foci, so it takes this many to follow the shape of a thin box. */
    PART_FOCI = 64
};

struct export_part {
    struct box box;
    double share; /* of all that is being read */
};

struct cell_reader {
    struct export_job *job;
    const box_list *places;
    wc_view *view;
    bool has_land, has_met_land;
    double land_m2;
    struct map spooled; /* cells' ids */
    double least_bytes; /* that those will take in the file */
    double done_share;
};

static struct box box_of(const double corners[6])
{
    return (struct box){{corners[0], corners[1], corners[2]}, {corners[3], corners[4], corners[5]}};
}

/* ---- Refusing early ---- */

static bool check_format(const struct export_job *job, double bytes)
{
    char size[TEXT_SIZE_BYTES];
    return bytes <= job->format->most_bytes ||
           FAIL(&job->ctl->error,
                "it would take at least %s, and a %s file holds less than 4 GiB: export a smaller box",
                text_size(size, (uint64_t)bytes), job->format->extension);
}

/* Terrain has a vertex and two triangles for each square metre. Its cells are tall columns, so where one meets the box
 * the others do too. */
static bool check_land(const struct cell_reader *reader)
{
    const struct export_job *job = reader->job;
    double bytes = reader->land_m2 * (job->format->vertex_bytes + 2 * job->format->triangle_bytes);
    if (!check_format(job, bytes))
        return false;
    struct statvfs disk;
    char size[TEXT_SIZE_BYTES], room[TEXT_SIZE_BYTES];
    /* Some file systems give no sizes at all. */
    if (statvfs(job->folder, &disk) != 0 || disk.f_blocks == 0 ||
        bytes <= (double)disk.f_bavail * (double)disk.f_frsize)
        return true;
    return FAIL(&job->ctl->error, "it would take at least %s, and its disk has %s free: export a smaller box",
                text_size(size, (uint64_t)bytes), text_size(room, (uint64_t)disk.f_bavail * disk.f_frsize));
}

/* ---- Frames ---- */

static bool is_due(const struct cell_reader *reader, const wc_cell *cell)
{
    struct box box = box_of(cell->box);
    if (cell->kind == WC_CELL_TILES || !box_meets(&box, &reader->job->box) ||
        map_get_number(&reader->spooled, cell->id))
        return false;
    VECTOR_EACH (place, reader->places)
        if (box_meets(&box, place))
            return true;
    return false;
}

static void spool_draw(struct cell_reader *reader, const wc_frame *frame, const wc_draw *shown, const wc_cell *cell)
{
    wc_mesh mesh;
    wc_frame_mesh(frame, shown, &mesh, sizeof mesh);
    struct export_draw draw = {
        .draw = *shown,
        .material = *wc_frame_material(frame, shown),
        .material_name = wc_frame_material_name(frame, shown),
        .positions = mesh.attributes[WC_POSITIONS],
        .normals = mesh.attributes[WC_NORMALS],
        .colors = mesh.attributes[WC_COLORS],
    };
    wc_frame_instances(frame, shown, &draw.instances, sizeof draw.instances);
    uint64_t copies = draw.instances.format == WC_INSTANCES_NONE ? 1 : shown->instance_count;
    draw.vertex_count = copies * shown->vertex_count;
    draw.triangle_count = copies * (shown->index_count / 3);
    if (draw.triangle_count == 0)
        return;
    draw.indices = (const uint32_t *)mesh.indices.data + shown->first_index;
    snprintf(draw.name, sizeof draw.name, "%s_%" PRIu64 "_%016" PRIx64,
             cell->kind == WC_CELL_REGION ? "region" : "cell", cell->number, shown->id);
    struct box box = box_of(cell->box);
    spool_add_draw(&reader->job->spool, &box, &draw);
    /* A format may leave out the vertices that no triangle uses. */
    reader->least_bytes +=
        (double)draw.triangle_count * (reader->job->format->triangle_bytes) +
        fmin((double)draw.vertex_count, (double)draw.triangle_count / 2) * reader->job->format->vertex_bytes;
}

/* Spools what the view's frame has that is new, and says whether the part needs nothing more. */
static bool spool_frame(struct cell_reader *reader, const struct box *part, bool *covered)
{
    struct export_job *job = reader->job;
    const wc_frame *frame;
    if (!ctl_check(job->ctl, wc_view_take(reader->view, &frame), NULL))
        return false;
    for (uint32_t i = 0; i < frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        const wc_cell *cell = wc_list_at(&frame->cells, draw->cell);
        if (cell->finest && is_due(reader, cell))
            spool_draw(reader, frame, draw, cell);
    }
    bool lacking = frame->holes > 0 || frame->state & WC_STATE_GAVE_UP_REACH, had_met_land = reader->has_met_land;
    for (uint32_t i = 0; i < frame->cells.count; i++) {
        const wc_cell *cell = wc_list_at(&frame->cells, i);
        struct box box = box_of(cell->box);
        if (cell->finest && is_due(reader, cell)) {
            spool_add_cell(&job->spool, &box);
            map_put_number(&reader->spooled, cell->id, 1);
            box_add(&job->hull, &box);
            reader->has_met_land |= cell->kind == WC_CELL_TERRAIN;
        }
        lacking |= box_meets(&box, part) && is_due(reader, cell);
    }
    /* Scatter that is left out makes no hole, so land has to be complete. */
    *covered = frame->moves_behind == 0 && (frame->state & WC_STATE_COMPLETE || (!reader->has_land && !lacking));
    wc_frame_release(frame);
    progress_show(reader->done_share, 1, "reading, %zu cells", reader->spooled.count);
    return ((!ferror(job->spool.file) || FAIL_ERRNO(&job->ctl->error, "cannot write beside it")) &&
            (had_met_land == reader->has_met_land || check_land(reader)) && check_format(job, reader->least_bytes)) ||
           FAIL_AT(&job->ctl->error, "%s", job->path);
}

/* ---- Parts ---- */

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

/* An edit rebuilds terrain up to its coarsest chunk, which is kilometres wide. Where edits come faster than that, they
 * and the export take turns. */
static bool await_part(struct cell_reader *reader, uint32_t any)
{
    struct export_job *job = reader->job;
    for (double pause_s = TURN_S; view_wait(job->ctl, reader->view, any | VIEW_IS_OUTRUN, NULL); pause_s *= 2) {
        if (wc_view_progress(reader->view, NULL, 0) & any)
            return true;
        if (!changes_ask(job->ctl, &job->changes, pause_s))
            break;
    }
    return false;
}

static bool read_part(struct cell_reader *reader, const struct box *part, bool *covered)
{
    struct ctl *ctl = reader->job->ctl;
    int axis;
    double side_m = longest_side_m(part, &axis);
    if (!look_at(ctl, reader->view, part) ||
        !await_part(reader, WC_STATE_SETTLED | (side_m <= SMALL_PART_M ? 0 : WC_STATE_TOO_LARGE)))
        return false;
    bool is_too_large =
        (wc_view_progress(reader->view, NULL, 0) & (WC_STATE_SETTLED | WC_STATE_TOO_LARGE)) == WC_STATE_TOO_LARGE;
    if (!is_too_large && !spool_frame(reader, part, covered))
        return false;
    while (!*covered && side_m <= SMALLEST_PART_M) {
        /* The daemon knows why: either it can never fit, or others hold the memory for now. */
        if (!await_part(reader, WC_STATE_COMPLETE))
            return FAIL_AT(&ctl->error, "at %.0f,%.0f,%.0f", part->min[0], part->min[1], part->min[2]);
        if (!spool_frame(reader, part, covered))
            return false;
    }
    return true;
}

static bool read_box(struct cell_reader *reader, struct export_part whole)
{
    /* Larger parts go first, so that cells which cannot fit together are each spooled before their border is. */
    VECTOR(struct export_part) parts = {0};
    VECTOR_PUSH(&parts, whole);
    bool ok = true;
    for (size_t i = 0; ok && i < parts.count; i++) {
        struct export_part part = parts.items[i];
        bool covered = false;
        ok = read_part(reader, &part.box, &covered);
        reader->done_share += covered ? part.share : 0;
        for (int half = 0; half < 2 && !covered; half++)
            VECTOR_PUSH(&parts, (struct export_part){half_of(part.box, half), part.share / 2});
    }
    VECTOR_FREE(&parts);
    return ok;
}

/* Scatter is offered only near a focus, so land is cut into narrow columns before it is looked at. Every cell of land
 * takes in a height of 0, so the slice of a column that is nearest to that finds them all. */
static bool read_land(struct cell_reader *reader, struct export_part column)
{
    struct box slice = column.box;
    slice.min[1] = slice.max[1] = fmin(fmax(0, column.box.min[1]), column.box.max[1]);
    int axis;
    if (longest_side_m(&slice, &axis) <= SMALL_PART_M)
        return read_box(reader, (struct export_part){slice, 0}) && read_box(reader, column);
    struct export_part lower = {column.box, column.share / 2}, upper = lower;
    lower.box.max[axis] = upper.box.min[axis] = (slice.min[axis] + slice.max[axis]) / 2;
    return read_land(reader, lower) && read_land(reader, upper);
}

/* The points of `within` that are nearest to `box`. Whatever meets both boxes meets these. */
static struct box nearest_part(struct box box, const struct box *within)
{
    for (int k = 0; k < 3; k++) {
        box.min[k] = fmin(fmax(box.min[k], within->min[k]), within->max[k]);
        box.max[k] = fmin(fmax(box.max[k], within->min[k]), within->max[k]);
    }
    return box;
}

static bool look_for_land(struct cell_reader *reader, const struct box *box)
{
    struct ctl *ctl = reader->job->ctl;
    struct land_reply outline;
    reader->has_land = ask_about_land(ctl, (struct land_question){.topic = LAND_OUTLINE}, 0, &outline);
    free(outline.bytes);
    if (!reader->has_land)
        return ctl->result == WC_ERROR_NOT_FOUND;
    reader->land_m2 = (box->max[0] - box->min[0]) * (box->max[2] - box->min[2]);
    return reader->land_m2 <= MOST_LAND_KM2 * 1e6 ||
           FAIL(&ctl->error, "the box covers %.0f km² of land, and an export is limited to %.0f: export a smaller box",
                reader->land_m2 / 1e6, MOST_LAND_KM2);
}

/* The world's box is whole once everything that could lie anywhere has opened, which any settled view shows. A silent
 * file that is known to lie elsewhere keeps the world opening, and holds nothing up. */
static bool find_world(struct cell_reader *reader)
{
    struct export_job *job = reader->job;
    struct ctl *ctl = job->ctl;
    if (!world_find(ctl, ctl_operand(ctl, 0), &job->world))
        return false;
    return job->world.entry.state == WC_WORLD_READY ||
           (ctl_check(ctl, wc_view_move(reader->view, job->box.min, NULL, 0), NULL) &&
            await_part(reader, WC_STATE_SETTLED) && world_find(ctl, job->world.name, &job->world));
}

static bool read_places(struct cell_reader *reader)
{
    struct box world_box = box_of(reader->job->world.entry.box);
    if (!box_meets(&world_box, &reader->job->box))
        return true;
    struct box box = nearest_part(reader->job->box, &world_box);
    bool ok = look_for_land(reader, &box);
    VECTOR_EACH (place, reader->places)
        ok = ok && (reader->has_land ? read_land : read_box)(
                       reader, (struct export_part){nearest_part(*place, &box), 1.0 / (double)reader->places->count});
    return ok;
}

bool export_read_cells(struct export_job *job, const box_list *places)
{
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = WC_WANT_DRAWING;
    options.detail = WC_DETAIL_FINEST;
    options.attributes = job->format->attributes;
    /* A new view has no frame from before the changes that brought it here. */
    struct cell_reader reader = {.job = job, .places = places};
    bool ok = view_open(job->ctl, ctl_operand(job->ctl, 0), &options, &reader.view) && find_world(&reader) &&
              read_places(&reader);
    wc_view_close(reader.view);
    map_free(&reader.spooled);
    return ok;
}
