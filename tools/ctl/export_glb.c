/* Binary glTF 2.0: positions, normals and colours, in one node for each draw. Its JSON grows with the draws, so it is
 * printed a list at a time, each from a pass over the spool. Draw i has mesh i, buffer views 2i and 2i + 1, and
 * accessors 4i to 4i + 3. */
#include <float.h>
#include <inttypes.h>

#include "ctl/export.h"

/* Past this a float is coarser than a millimetre. */
#define FLOAT_REACH_M 16384.0

enum {
    GLB_MAGIC = 0x46546C67,
    GLB_JSON = 0x4E4F534A,
    GLB_BINARY = 0x004E4942,
    GLB_JSON_START = 20,
    GLB_CHUNK_HEADER_BYTES = 8,

    GLTF_UNSIGNED_INT = 5125,
    GLTF_FLOAT = 5126,
    GLTF_VERTICES = 34962,
    GLTF_INDICES = 34963,
};

struct glb_vertex {
    float position[3], normal[3], color[3];
};

struct glb_printer {
    FILE *out;
    struct export_spool *spool;
    double origin[3];
    uint64_t binary_bytes; /* of the draws whose buffer views have been printed */
};

static struct glb_vertex glb_vertex(const struct glb_printer *glb, const struct export_draw *draw, uint64_t index)
{
    struct export_vertex vertex = export_vertex(draw, index);
    struct glb_vertex stored;
    for (int k = 0; k < 3; k++) {
        stored.position[k] = (float)fmin(fmax(vertex.position[k] - glb->origin[k], -FLT_MAX), FLT_MAX);
        stored.normal[k] = vertex.normal[k];
        stored.color[k] = vertex.color[k];
    }
    return stored;
}

static void print_index(struct glb_printer *glb, UNUSED const struct export_draw *draw, uint64_t i)
{
    fprintf(glb->out, "%" PRIu64, i);
}

static void print_node(struct glb_printer *glb, const struct export_draw *draw, uint64_t i)
{
    const double *origin = glb->origin;
    fprintf(glb->out, "{\"name\":\"%s\",\"mesh\":%" PRIu64, draw->name, i);
    if (origin[0] != 0 || origin[1] != 0 || origin[2] != 0)
        fprintf(glb->out, ",\"translation\":[%.0f,%.0f,%.0f]", origin[0], origin[1], origin[2]);
    fputc('}', glb->out);
}

static void print_mesh(struct glb_printer *glb, UNUSED const struct export_draw *draw, uint64_t i)
{
    fprintf(glb->out,
            "{\"primitives\":[{\"attributes\":{\"POSITION\":%" PRIu64 ",\"NORMAL\":%" PRIu64 ",\"COLOR_0\":%" PRIu64
            "},\"indices\":%" PRIu64 ",\"material\":0}]}",
            4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 3);
}

/* The two below leave their object open. */
static void open_view(struct glb_printer *glb, uint64_t bytes, int target)
{
    fprintf(glb->out, "{\"buffer\":0,\"byteOffset\":%" PRIu64 ",\"byteLength\":%" PRIu64 ",\"target\":%d",
            glb->binary_bytes, bytes, target);
    glb->binary_bytes += bytes;
}

static void open_accessor(struct glb_printer *glb, uint64_t view, size_t offset, int component, uint64_t count)
{
    fprintf(glb->out,
            "{\"bufferView\":%" PRIu64 ",\"byteOffset\":%zu,\"componentType\":%d,\"type\":\"%s\",\"count\":%" PRIu64,
            view, offset, component, component == GLTF_FLOAT ? "VEC3" : "SCALAR", count);
}

static void print_views(struct glb_printer *glb, const struct export_draw *draw, UNUSED uint64_t i)
{
    open_view(glb, draw->vertex_count * sizeof(struct glb_vertex), GLTF_VERTICES);
    fprintf(glb->out, ",\"byteStride\":%zu},", sizeof(struct glb_vertex));
    open_view(glb, draw->triangle_count * sizeof(uint32_t[3]), GLTF_INDICES);
    fputc('}', glb->out);
}

static void print_accessors(struct glb_printer *glb, const struct export_draw *draw, uint64_t i)
{
    struct box box = box_empty();
    for (uint64_t n = 0; n < draw->vertex_count; n++) {
        struct glb_vertex vertex = glb_vertex(glb, draw, n);
        struct box point = box_of_point((double[]){vertex.position[0], vertex.position[1], vertex.position[2]});
        box_add(&box, &point);
    }
    open_accessor(glb, 2 * i, offsetof(struct glb_vertex, position), GLTF_FLOAT, draw->vertex_count);
    fprintf(glb->out, ",\"min\":[%.17g,%.17g,%.17g],\"max\":[%.17g,%.17g,%.17g]},", box.min[0], box.min[1], box.min[2],
            box.max[0], box.max[1], box.max[2]);
    open_accessor(glb, 2 * i, offsetof(struct glb_vertex, normal), GLTF_FLOAT, draw->vertex_count);
    fputs("},", glb->out);
    open_accessor(glb, 2 * i, offsetof(struct glb_vertex, color), GLTF_FLOAT, draw->vertex_count);
    fputs("},", glb->out);
    open_accessor(glb, 2 * i + 1, 0, GLTF_UNSIGNED_INT, 3 * draw->triangle_count);
    fputc('}', glb->out);
}

/* glTF allows no empty list, so its key is printed with its first item. */
static void print_list(struct glb_printer *glb, const char *key,
                       void (*print)(struct glb_printer *glb, const struct export_draw *draw, uint64_t i))
{
    uint64_t count = 0;
    spool_rewind(glb->spool);
    for (struct export_draw draw; !ferror(glb->out) && spool_next(glb->spool, &draw, print == print_accessors);) {
        fprintf(glb->out, count ? "," : ",\"%s\":[", key);
        print(glb, &draw, count++);
    }
    fputs(count ? "]" : "", glb->out);
}

static void print_json(struct glb_printer *glb)
{
    fputs(
        "{\"asset\":{\"version\":\"2.0\",\"generator\":\"worldcachectl\"},\"scene\":0,\"scenes\":[{\"name\":\"export\"",
        glb->out);
    print_list(glb, "nodes", print_index);
    fputs("}]", glb->out);
    print_list(glb, "nodes", print_node);
    print_list(glb, "meshes", print_mesh);
    print_list(glb, "bufferViews", print_views);
    /* glTF's default material is all metal. */
    if (glb->binary_bytes > 0)
        fprintf(
            glb->out,
            ",\"materials\":[{\"pbrMetallicRoughness\":{\"metallicFactor\":0}}],\"buffers\":[{\"byteLength\":%" PRIu64
            "}]",
            glb->binary_bytes);
    if (glb->binary_bytes <= UINT32_MAX)
        print_list(glb, "accessors", print_accessors);
    fputc('}', glb->out);
}

static void print_binary(struct glb_printer *glb)
{
    fwrite((const uint32_t[]){(uint32_t)glb->binary_bytes, GLB_BINARY}, GLB_CHUNK_HEADER_BYTES, 1, glb->out);
    spool_rewind(glb->spool);
    for (struct export_draw draw; !ferror(glb->out) && spool_next(glb->spool, &draw, true);) {
        for (uint64_t i = 0; i < draw.vertex_count; i++) {
            struct glb_vertex vertex = glb_vertex(glb, &draw, i);
            fwrite_unlocked(&vertex, sizeof vertex, 1, glb->out);
        }
        for (uint64_t i = 0; i < draw.triangle_count; i++) {
            uint64_t corners[3];
            export_corners(&draw, i, corners);
            uint32_t stored[3] = {(uint32_t)corners[0], (uint32_t)corners[1], (uint32_t)corners[2]};
            fwrite_unlocked(stored, sizeof stored, 1, glb->out);
        }
    }
}

static bool print_glb(FILE *out, struct export_job *job, struct error *error)
{
    struct glb_printer glb = {.out = out, .spool = &job->spool};
    const double *world_box = job->world.entry.box;
    for (int k = 0; k < 3; k++) {
        double middle = (fmax(job->box.min[k], world_box[k]) + fmin(job->box.max[k], world_box[k + 3])) / 2;
        glb.origin[k] = fabs(middle) > FLOAT_REACH_M ? round(middle) : 0;
    }
    fseeko(out, GLB_JSON_START, SEEK_SET);
    print_json(&glb);
    fprintf(out, "%*s", (int)(-ftello(out) & 3), "");
    uint64_t json_end = (uint64_t)ftello(out);
    uint64_t length = json_end + (glb.binary_bytes ? GLB_CHUNK_HEADER_BYTES + glb.binary_bytes : 0);
    if (length > UINT32_MAX && !ferror(out))
        return FAIL(error, "a .glb file holds less than 4 GiB: export a smaller box, or to .obj");
    if (glb.binary_bytes > 0)
        print_binary(&glb);
    fseeko(out, 0, SEEK_SET);
    fwrite((const uint32_t[]){GLB_MAGIC, 2, (uint32_t)length, (uint32_t)(json_end - GLB_JSON_START), GLB_JSON},
           GLB_JSON_START, 1, out);
    return true;
}

const struct export_format glb_format = {
    ".glb",
    1 << WC_POSITIONS | 1 << WC_NORMALS | 1 << WC_COLORS,
    sizeof(struct glb_vertex),
    sizeof(uint32_t[3]),
    UINT32_MAX,
    print_glb,
};
