/* The whole text is read before any part is made: a face may name a vertex further down, a library may come after the
 * faces that use it, and whether colours run to 1 or to 255 shows only in all of them. */
#include "bake/import/obj/obj.h"

#include <float.h>
#include <inttypes.h>

#include "bake/import/files.h"
#include "bake/import/obj/mtl.h"
#include "bake/import/polygons.h"
#include "bake/import/triangulate.h"
#include "bake/import/words.h"
#include "base/hash.h"

enum {
    /* A face's smoothing is one of these, or its group's number. */
    SMOOTHING_OFF = 0,
    SMOOTHING_UNSAID = UINT32_MAX >> 1,
};

/* The faces of one group that have one material. Names point into the text. */
struct obj_part {
    const char *object, *group, *material;
    size_t object_number; /* two objects may have one name */
    struct polygon_list polygons;
    VECTOR(uint32_t) smoothing; /* by polygon */
};

/* The highest index of one attribute that any face has, plus 1, and where. */
struct obj_reach {
    uint64_t count;
    size_t line;
};

struct obj_file {
    struct model_builder *builder;
    struct text_lines lines;
    struct polygon_attributes attributes; /* `colors` is empty, or has NaN for each vertex that has none */
    struct obj_reach positions, uvs, normals;
    struct mtl_set materials;
    VECTOR(struct obj_part) parts;
    struct map parts_by_names;   /* from a hash to an index plus 1 */
    struct map bad_vertex_lines; /* by the vertex's index */
    bool has_warned_of_statement;

    /* What the next face gets. `part` is an index plus 1, or 0 once a name has changed. */
    const char *object, *group, *material;
    size_t object_number, part;
    uint32_t smoothing;
};

static uint64_t hash_name(uint64_t seed, const char *name)
{
    return hash_bytes(seed, name, strlen(name) + 1);
}

static bool take_numbers(char *line, const char *keyword, double *numbers, size_t least, size_t most, size_t *count,
                         struct error *error)
{
    *count = words_take_numbers(&line, numbers, most);
    if (!words_are_over(line) && *count < most)
        return FAIL(error, "\"%.40s\" is not a number", words_take(&line));
    return *count >= least || FAIL(error, "%s needs %zu numbers, and has %zu", keyword, least, *count);
}

/* What cannot be a float is as good as absent: the builder makes a normal anew. */
static float float_or_zero(double number)
{
    return fabs(number) < 1e30 ? (float)number : 0;
}

/* After the position comes a weight, which only curves use; or a colour; or a colour and an alpha. */
static void read_vertex(struct obj_file *file, char *line)
{
    struct polygon_attributes *attributes = &file->attributes;
    double numbers[7] = {0};
    size_t count;
    struct error error;
    /* A vertex that no face uses does no harm. It keeps its place, so that later indices hold. */
    if (!take_numbers(line, "v", numbers, 3, COUNT_OF(numbers), &count, &error) ||
        !(fabs(numbers[0]) + fabs(numbers[1]) + fabs(numbers[2]) < FLT_MAX))
        map_put_number(&file->bad_vertex_lines, attributes->positions.count / 3, file->lines.number);
    if (count == 7 && numbers[6] != 1 && numbers[6] != 255)
        progress_warn(file->builder->progress, "the alpha of vertex colours is left out");
    while (count >= 6 && attributes->colors.count < attributes->positions.count)
        VECTOR_PUSH(&attributes->colors, NAN);
    for (int k = 0; k < 3; k++) {
        VECTOR_PUSH(&attributes->positions, numbers[k]);
        if (count >= 6)
            VECTOR_PUSH(&attributes->colors, float_or_zero(numbers[3 + k]));
    }
}

static bool read_uv(struct obj_file *file, char *line, struct error *error)
{
    double numbers[3] = {0};
    size_t count;
    if (!take_numbers(line, "vt", numbers, 1, 3, &count, error))
        return false;
    VECTOR_PUSH(&file->attributes.uvs, float_or_zero(numbers[0]));
    VECTOR_PUSH(&file->attributes.uvs, 1 - float_or_zero(numbers[1]));
    return true;
}

static bool read_normal(struct obj_file *file, char *line, struct error *error)
{
    double numbers[3];
    size_t count;
    if (!take_numbers(line, "vn", numbers, 3, 3, &count, error))
        return false;
    bool is_finite = fabs(numbers[0]) + fabs(numbers[1]) + fabs(numbers[2]) < 1e30;
    for (int k = 0; k < 3; k++)
        VECTOR_PUSH(&file->attributes.normals, is_finite ? (float)numbers[k] : 0);
    return true;
}

/* An index counts from 1, or back from the `known` ones so far. Nothing, or 0, gives NO_INDEX. Takes a slash after it.
 */
static bool take_index(struct obj_file *file, char **word, size_t known, struct obj_reach *reach, uint32_t *index)
{
    long long number = strtoll(*word, word, 10);
    *word += **word == '/';
    *index = NO_INDEX;
    if (number == 0 || (number < 0 && known == 0))
        return true;
    number = number < 0 ? number + (long long)known : number - 1;
    if (number < 0 || number >= NO_INDEX)
        return false;
    *index = (uint32_t)number;
    if (*index >= reach->count)
        *reach = (struct obj_reach){(uint64_t)*index + 1, file->lines.number};
    return true;
}

static struct obj_part *current_part(struct obj_file *file)
{
    if (!file->part) {
        uint64_t key = hash_name(hash_name(file->object_number, file->group), file->material);
        if (!(file->part = map_get_number(&file->parts_by_names, key))) {
            VECTOR_PUSH(&file->parts,
                        (struct obj_part){file->object, file->group, file->material, file->object_number});
            map_put_number(&file->parts_by_names, key, file->part = file->parts.count);
        }
    }
    return &file->parts.items[file->part - 1];
}

static bool read_face(struct obj_file *file, char *line, struct error *error)
{
    const struct polygon_attributes *attributes = &file->attributes;
    struct obj_part *part = current_part(file);
    uint32_t size = 0;
    for (char *word; (word = words_take(&line)); size++) {
        struct polygon_corner corner = {.color = NO_INDEX};
        char *at = word;
        if (!take_index(file, &at, attributes->positions.count / 3, &file->positions, &corner.position) ||
            !take_index(file, &at, attributes->uvs.count / 2, &file->uvs, &corner.uv) ||
            !take_index(file, &at, attributes->normals.count / 3, &file->normals, &corner.normal) ||
            corner.position == NO_INDEX || !words_are_over(at))
            return FAIL(error, "the face index \"%.40s\" names no vertex", word);
        VECTOR_PUSH(&part->polygons.corners, corner);
        line += *at ? strlen(line) : 0;
    }
    VECTOR_PUSH(&part->polygons.sizes, size);
    VECTOR_PUSH(&part->smoothing, file->smoothing);
    return true;
}

static bool is_among(const char *keyword, const char *const *keywords)
{
    while (*keywords && strcmp(keyword, *keywords) != 0)
        keywords++;
    return *keywords;
}

static void pass_over(struct obj_file *file, const char *keyword)
{
    static const char *const points[] = {"p", "l", NULL}, *const curves[] = {"curv", "curv2", "surf", NULL};
    /* These describe curves, or say how one renderer is to draw. */
    static const char *const idle[] = {"vp",        "cstype", "deg",      "bmat",     "step",   "parm",
                                       "trim",      "hole",   "scrv",     "sp",       "end",    "con",
                                       "mg",        "bevel",  "c_interp", "d_interp", "lod",    "shadow_obj",
                                       "trace_obj", "ctech",  "stech",    "usemap",   "maplib", NULL};
    struct bake_progress *progress = file->builder->progress;
    if (is_among(keyword, points)) {
        progress_warn(progress, "points and lines are left out");
    } else if (is_among(keyword, curves)) {
        progress_warn(progress, "curves and free-form surfaces are left out; export them as polygons");
    } else if (!is_among(keyword, idle) && !file->has_warned_of_statement) {
        progress_warn(progress, "line %zu, and any more like it, are left out: OBJ has no statement \"%.40s\"",
                      file->lines.number, keyword);
        file->has_warned_of_statement = true;
    }
}

static bool read_statement(struct obj_file *file, const char *keyword, char *line, struct error *error)
{
    if (!strcmp(keyword, "v")) {
        read_vertex(file, line);
        return true;
    }
    if (!strcmp(keyword, "vt"))
        return read_uv(file, line, error);
    if (!strcmp(keyword, "vn"))
        return read_normal(file, line, error);
    if (!strcmp(keyword, "f") || !strcmp(keyword, "fo"))
        return read_face(file, line, error);
    if (!strcmp(keyword, "s")) {
        file->smoothing = !strncmp(line, "on", 2) ? 1 : (uint32_t)(strtoul(line, NULL, 10) % SMOOTHING_UNSAID);
        return true;
    }
    file->part = 0;
    if (!strcmp(keyword, "o")) {
        file->object = words_take_rest(&line);
        file->object_number++;
        file->group = "";
    } else if (!strcmp(keyword, "g")) {
        file->group = words_take_rest(&line);
    } else if (!strcmp(keyword, "usemtl")) {
        file->material = words_take_rest(&line);
    } else if (!strcmp(keyword, "mtllib")) {
        mtl_load(&file->materials, line);
    } else {
        pass_over(file, keyword);
    }
    return true;
}

static bool check_reach(const struct obj_reach *reach, size_t count, const char *what, struct error *error)
{
    return reach->count <= count || FAIL(error, "line %zu: the face index %" PRIu64 " is past the file's %zu %s",
                                         reach->line, reach->count, count, what);
}

static bool read_text(struct obj_file *file, struct error *error)
{
    for (char *line; (line = lines_take(&file->lines));) {
        const char *keyword = words_take(&line);
        if (keyword && !read_statement(file, keyword, line, error))
            return FAIL_AT(error, "line %zu", file->lines.number);
        if (file->parts.count > MOST_PLACEMENTS)
            return FAIL(error, "it has more than %" PRIu64 " meshes, which is the limit", MOST_PLACEMENTS);
    }
    /* Some exporters write indices for an attribute that they then leave out altogether. */
    const struct polygon_attributes *attributes = &file->attributes;
    return check_reach(&file->positions, attributes->positions.count / 3, "vertices", error) &&
           (!attributes->uvs.count || check_reach(&file->uvs, attributes->uvs.count / 2, "texture vertices", error)) &&
           (!attributes->normals.count || check_reach(&file->normals, attributes->normals.count / 3, "normals", error));
}

static bool complete_corners(const struct obj_file *file, struct obj_part *part, struct error *error)
{
    const struct polygon_attributes *attributes = &file->attributes;
    VECTOR_EACH (corner, &part->polygons.corners) {
        size_t bad_line = map_get_number(&file->bad_vertex_lines, corner->position);
        if (bad_line)
            return FAIL(error, "line %zu: a face uses this vertex, and its position is not finite or not three numbers",
                        bad_line);
        size_t color = 3 * (size_t)corner->position;
        corner->color =
            color < attributes->colors.count && !isnan(attributes->colors.items[color]) ? corner->position : NO_INDEX;
        corner->uv = attributes->uvs.count ? corner->uv : NO_INDEX;
        corner->normal = attributes->normals.count ? corner->normal : NO_INDEX;
    }
    return true;
}

static uint32_t add_normal(struct polygon_attributes *attributes)
{
    for (int k = 0; k < 3; k++)
        VECTOR_PUSH(&attributes->normals, 0);
    return (uint32_t)(attributes->normals.count / 3 - 1);
}

/* Makes the normals that `s` asks for, where corners have none: a face's own, or the sum of those of its smoothing
 * group at that vertex. `shared` holds those sums' indices plus 1, for all parts, as a group may span materials. */
static void smooth(struct polygon_attributes *attributes, struct obj_part *part, struct map *shared)
{
    VECTOR(dvec3) points = {0};
    struct polygon_corner *corners = part->polygons.corners.items;
    for (size_t i = 0; i < part->smoothing.count; i++) {
        uint32_t group = part->smoothing.items[i], size = part->polygons.sizes.items[i], own = NO_INDEX;
        points.count = 0;
        for (uint32_t k = 0; group != SMOOTHING_UNSAID && k < size; k++)
            VECTOR_PUSH(&points, dvec3_of(attributes->positions.items + 3 * (size_t)corners[k].position));
        dvec3 normal = dvec3_unit_or(polygon_normal(points.items, points.count), (dvec3){0});
        for (size_t k = 0; k < points.count; k++) {
            if (corners[k].normal != NO_INDEX)
                continue;
            uint64_t key = (uint64_t)group << 32 | corners[k].position;
            if (group == SMOOTHING_OFF)
                own = own == NO_INDEX ? add_normal(attributes) : own;
            else if (!map_get_number(shared, key))
                map_put_number(shared, key, (uintptr_t)add_normal(attributes) + 1);
            corners[k].normal = group == SMOOTHING_OFF ? own : (uint32_t)(map_get_number(shared, key) - 1);
            /* By the corner's angle, so that how a surface is cut up does not tilt it. */
            dvec3 back = dvec3_sub(points.items[(k + size - 1) % size], points.items[k]);
            dvec3 on = dvec3_sub(points.items[(k + 1) % size], points.items[k]);
            double angle = atan2(dvec3_length(dvec3_cross(back, on)), dvec3_dot(back, on));
            float *sum = attributes->normals.items + 3 * (size_t)corners[k].normal;
            dvec3_store_floats(group == SMOOTHING_OFF ? normal : dvec3_along(dvec3_of_floats(sum), normal, angle), sum);
        }
        corners = size ? corners + size : corners;
    }
    VECTOR_FREE(&points);
    VECTOR_FREE(&part->smoothing);
}

/* An object is a node, and each of its groups a node within it. `nodes` holds those made so far. */
static struct model_node *find_node(struct obj_file *file, const struct obj_part *part, struct map *nodes,
                                    struct error *error)
{
    struct model_node *node = NULL;
    const char *names[] = {part->object, part->group};
    for (int depth = *part->object ? 0 : 1; depth < 2 && (!node || *part->group); depth++) {
        uint64_t key = hash_name(hash_number(part->object_number, (uint64_t)depth), names[depth]);
        struct model_node *parent = node;
        if (!(node = map_get(nodes, key)) &&
            !(node = builder_add_node(file->builder, parent, names[depth], NULL, NULL, error)))
            return NULL;
        node->is_empty = false;
        map_put(nodes, key, node);
    }
    return node;
}

static bool add_parts(struct obj_file *file, struct error *error)
{
    struct map nodes = {0}, shared_normals = {0};
    colors_from_srgb(file->attributes.colors.items, file->attributes.colors.count, 0);
    VECTOR_EACH (part, &file->parts)
        if (!complete_corners(file, part, error))
            return false;
    VECTOR_EACH (part, &file->parts)
        smooth(&file->attributes, part, &shared_normals);
    map_free(&shared_normals);
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < file->parts.count; i++) {
        progress_show(file->builder->progress, "reading meshes and pictures", i, file->parts.count);
        struct obj_part *part = &file->parts.items[i];
        bool has_color;
        struct source_material material = mtl_material(&file->materials, part->material, &has_color);
        const char *name = *part->group ? part->group : *part->object ? part->object : "defaultobject";
        struct model_node *node = find_node(file, part, &nodes, error);
        struct model_part *added =
            node ? builder_add_polygons(file->builder, name, &material, has_color ? 1 : DEFAULT_GREY, &file->attributes,
                                        &part->polygons, error)
                 : NULL;
        is_sound = added && builder_place(file->builder, node, added, NULL, error);
    }
    map_free(&nodes);
    return is_sound;
}

bool obj_read(struct model_builder *builder, struct error *error)
{
    char *text = files_read_text(builder->path, error);
    if (!text)
        return false;
    struct obj_file file = {.builder = builder,
                            .lines = {.next = text, .has_continuation = true},
                            .materials = {builder},
                            .object = "",
                            .group = "",
                            .material = "",
                            .smoothing = SMOOTHING_UNSAID};
    bool is_read = read_text(&file, error) && add_parts(&file, error);
    VECTOR_EACH (part, &file.parts) {
        polygon_list_free(&part->polygons);
        VECTOR_FREE(&part->smoothing);
    }
    VECTOR_FREE(&file.parts);
    map_free(&file.parts_by_names);
    map_free(&file.bad_vertex_lines);
    mtl_free(&file.materials);
    polygon_attributes_free(&file.attributes);
    free(text);
    return is_read;
}
