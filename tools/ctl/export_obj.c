/* Wavefront OBJ: positions and faces, in one object for each draw. */
#include "ctl/export.h"

#include "ctl/numbers.h"

static void print_line(FILE *out, char *line, char *end)
{
    *end++ = '\n';
    fwrite_unlocked(line, 1, (size_t)(end - line), out);
}

static void print_object(FILE *out, const struct export_draw *draw, uint64_t first_vertex)
{
    fprintf(out, "o %s\n", draw->name);
    char line[4 * NUMBER_BYTES];
    for (uint64_t i = 0; i < draw->vertex_count; i++) {
        struct export_vertex vertex = export_vertex(draw, i);
        char *end = stpcpy(line, "v");
        for (int k = 0; k < 3; k++)
            end = number_metres(stpcpy(end, " "), vertex.position[k]);
        print_line(out, line, end);
    }
    for (uint64_t i = 0; i < draw->triangle_count; i++) {
        uint64_t corners[3];
        export_corners(draw, i, corners);
        char *end = stpcpy(line, "f");
        for (int k = 0; k < 3; k++)
            end = number_whole(stpcpy(end, " "), first_vertex + corners[k]);
        print_line(out, line, end);
    }
}

static bool print_obj(FILE *out, struct export_job *job, UNUSED struct error *error)
{
    uint64_t first_vertex = 1;
    for (struct export_draw draw; !ferror(out) && spool_next(&job->spool, &draw, true);) {
        print_object(out, &draw, first_vertex);
        first_vertex += draw.vertex_count;
    }
    return true;
}

const struct export_format obj_format = {".obj", 1 << WC_POSITIONS, 12, 16, INFINITY, print_obj};
