/* Wavefront OBJ: positions and faces, in one object for each draw. */
#include "ctl/export.h"

#include "ctl/numbers.h"

static void write_line(FILE *spool, char *line, char *end)
{
    *end++ = '\n';
    fwrite_unlocked(line, 1, (size_t)(end - line), spool);
}

static bool add_to_obj(struct model *model, const char *name, const struct triangles *triangles,
                       UNUSED struct error *error)
{
    fprintf(model->spool, "o %s\n", name);
    char line[4 * NUMBER_BYTES];
    for (uint64_t i = 0; i < triangles->vertex_count; i++) {
        struct vertex vertex = triangles_vertex(triangles, i);
        char *end = stpcpy(line, "v");
        for (int k = 0; k < 3; k++)
            end = number_metres(stpcpy(end, " "), vertex.position[k]);
        write_line(model->spool, line, end);
    }
    for (uint64_t i = 0; i < triangles->triangle_count; i++) {
        uint64_t corners[3];
        triangles_corners(triangles, i, corners);
        char *end = stpcpy(line, "f");
        for (int k = 0; k < 3; k++)
            end = number_whole(stpcpy(end, " "), model->vertex_count + corners[k] + 1);
        write_line(model->spool, line, end);
    }
    return true;
}

const struct model_format obj_format = {.extension = ".obj", .add = add_to_obj};
