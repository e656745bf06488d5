/* PLY fixes only its container. The names here are those that Stanford's tools, MeshLab, Blender and scanners write. */
#include "bake/import/ply/ply.h"

#include <inttypes.h>
#include <strings.h>

#include "bake/import/files.h"
#include "bake/import/ply/elements.h"
#include "bake/import/polygons.h"

/* Where one element's colours lie among all of them. */
struct ply_colors {
    size_t first, count;
};

struct ply_mesh {
    struct model_builder *builder;
    struct ply_file file;
    struct polygon_attributes attributes;
    struct polygon_list *polygons; /* one for each texture, and a last for faces with none */

    /* The place of each vertex's own uv and colour, and of each material's colour. Faces may have theirs too. */
    size_t first_vertex_uv, vertex_uv_count;
    struct ply_colors vertex_colors, material_colors;
    VECTOR(float) face_colors; /* they join the others once those are all read */
};

/* Returns whether the element has all of them. */
static bool find_all(const struct ply_element *element, const char *const *names, size_t count,
                     const struct ply_property **found)
{
    bool has_all = true;
    for (size_t k = 0; k < count; k++)
        has_all = (found[k] = ply_find(element, names[k], false)) && has_all;
    return has_all;
}

static float float_of(const struct ply_property *property, size_t index)
{
    double number = property->values.items[index];
    return fabs(number) < 1e30 ? (float)number : 0;
}

struct ply_color_properties {
    bool are_there;
    const struct ply_property *channels[3], *alpha;
    float least_alpha, most_alpha;
};

static struct ply_color_properties find_colors(const struct ply_element *element)
{
    static const char *const names[] = {"red r diffuse_red", "green g diffuse_green", "blue b diffuse_blue"};
    struct ply_color_properties colors = {.alpha = ply_find(element, "alpha a diffuse_alpha opacity", false),
                                          .least_alpha = INFINITY};
    colors.are_there = find_all(element, names, 3, colors.channels);
    return colors;
}

static void note_alpha(struct ply_color_properties *colors)
{
    if (colors->are_there && colors->alpha) {
        colors->least_alpha = fminf(colors->least_alpha, float_of(colors->alpha, 0));
        colors->most_alpha = fmaxf(colors->most_alpha, float_of(colors->alpha, 0));
    }
}

/* Bytes run to 255 and floats to 1, but people also put bytes' numbers in floats and in wider integers. */
static void finish_colors(struct ply_mesh *mesh, const struct ply_color_properties *colors, float *numbers,
                          size_t count)
{
    const struct ply_type *type = colors->channels[0]->type;
    float white = type->is_float ? 0 : 255;
    for (size_t i = 0; i < count; i++)
        white = numbers[i] > 256 ? UINT16_MAX : white;
    colors_from_srgb(numbers, count, white);
    /* Writers that have no alpha fill it with the least or the most. */
    float most = colors->most_alpha;
    if (colors->least_alpha < most || (most != 0 && most != 1 && most != 255 && most != UINT16_MAX))
        progress_warn(mesh->builder->progress, "the alpha of vertex colours is left out");
}

/* Also reads materials, which have only colours. */
static bool read_vertices(struct ply_mesh *mesh, struct ply_element *element, bool are_materials, struct error *error)
{
    static const char *const axes[] = {"x", "y", "z"}, *const normal_names[] = {"nx normal_x", "ny normal_y",
                                                                                "nz normal_z"};
    static const char *const uv_names[] = {"s u texture_u texture_s tx", "t v texture_v texture_t ty"};
    struct polygon_attributes *attributes = &mesh->attributes;
    const struct ply_property *position[3] = {0}, *normal[3] = {0}, *uv[2] = {0};
    struct ply_color_properties colors = find_colors(element);
    if (!are_materials && !find_all(element, axes, 3, position))
        return FAIL(error, "its vertices have no x, y and z");
    if (element->count > MOST_MESH_VERTICES)
        return FAIL(error, "it has %" PRIu64 " vertices, and the limit is %" PRIu64 "; split it", element->count,
                    MOST_MESH_VERTICES);
    bool has_normals = !are_materials && find_all(element, normal_names, 3, normal);
    bool has_uvs = !are_materials && find_all(element, uv_names, 2, uv);
    struct ply_colors place = {attributes->colors.count / 3, colors.are_there ? element->count : 0};
    *(are_materials ? &mesh->material_colors : &mesh->vertex_colors) = place;
    if (has_uvs) {
        mesh->first_vertex_uv = attributes->uvs.count / 2;
        mesh->vertex_uv_count = element->count;
    }
    for (uint64_t row = 0; row < element->count; row++) {
        if (!ply_read_row(&mesh->file, element, error))
            return FAIL_AT(error, "%s %" PRIu64, element->name, row);
        for (int k = 0; k < 3; k++) {
            if (!are_materials)
                VECTOR_PUSH(&attributes->positions, position[k]->values.items[0]);
            if (has_normals)
                VECTOR_PUSH(&attributes->normals, float_of(normal[k], 0));
            if (has_uvs && k < 2)
                VECTOR_PUSH(&attributes->uvs, k ? 1 - float_of(uv[k], 0) : float_of(uv[k], 0));
            if (colors.are_there)
                VECTOR_PUSH(&attributes->colors, float_of(colors.channels[k], 0));
        }
        note_alpha(&colors);
    }
    if (place.count)
        finish_colors(mesh, &colors, attributes->colors.items + 3 * place.first, 3 * place.count);
    return true;
}

static bool index_of(double number, uint32_t *index, struct error *error)
{
    if (!(number >= 0 && number < NO_INDEX) || number != floor(number))
        return FAIL(error, "%g is no vertex's index", number);
    *index = (uint32_t)number;
    return true;
}

struct ply_face_properties {
    const struct ply_property *indices, *uvs, *texture, *material;
    struct ply_color_properties colors;
};

/* Until finish_corners(), a corner's `color` is its face's own index, or its material's. */
static bool add_face(struct ply_mesh *mesh, const struct ply_face_properties *face, struct error *error)
{
    size_t size = face->indices->values.count, texture_count = mesh->file.textures.count;
    double texture = face->texture ? face->texture->values.items[0] : 0;
    struct polygon_list *polygons =
        &mesh->polygons[texture >= 0 && texture < (double)texture_count ? (size_t)texture : texture_count];
    struct polygon_corner corner = {.uv = NO_INDEX, .normal = NO_INDEX, .color = NO_INDEX};
    if (face->colors.are_there) {
        corner.color = (uint32_t)(mesh->face_colors.count / 3);
        for (int k = 0; k < 3; k++)
            VECTOR_PUSH(&mesh->face_colors, float_of(face->colors.channels[k], 0));
    } else if (face->material && face->material->values.items[0] >= 0 && face->material->values.items[0] < NO_INDEX) {
        corner.color = (uint32_t)face->material->values.items[0];
    }
    for (size_t k = 0; k < size; k++) {
        if (!index_of(face->indices->values.items[k], &corner.position, error))
            return false;
        if (face->uvs && face->uvs->values.count == 2 * size) {
            corner.uv = (uint32_t)(mesh->attributes.uvs.count / 2);
            VECTOR_PUSH(&mesh->attributes.uvs, float_of(face->uvs, 2 * k));
            VECTOR_PUSH(&mesh->attributes.uvs, 1 - float_of(face->uvs, 2 * k + 1));
        }
        VECTOR_PUSH(&polygons->corners, corner);
    }
    VECTOR_PUSH(&polygons->sizes, (uint32_t)size);
    return true;
}

/* An index of -1 starts a new strip. Every other triangle of a strip is wound the other way. */
static bool add_strips(struct ply_mesh *mesh, const struct ply_property *indices, struct error *error)
{
    uint32_t last[3] = {0};
    for (size_t i = 0, length = 0; i < indices->values.count; i++) {
        length = indices->values.items[i] == -1 ? 0 : length + 1;
        memmove(last, last + 1, sizeof(uint32_t[2]));
        if (length && !index_of(indices->values.items[i], &last[2], error))
            return false;
        if (length < 3 || last[0] == last[1] || last[1] == last[2] || last[0] == last[2])
            continue;
        for (size_t k = 0; k < 3; k++)
            VECTOR_PUSH(&mesh->polygons->corners,
                        (struct polygon_corner){last[length % 2 || k == 2 ? k : 1 - k], NO_INDEX, NO_INDEX, NO_INDEX});
        VECTOR_PUSH(&mesh->polygons->sizes, 3);
    }
    return true;
}

static bool read_faces(struct ply_mesh *mesh, struct ply_element *element, bool are_strips, struct error *error)
{
    struct ply_face_properties face = {ply_find(element, "vertex_indices vertex_index", true),
                                       ply_find(element, "texcoord", true), ply_find(element, "texnumber", false),
                                       ply_find(element, "material_index", false), find_colors(element)};
    if (!face.indices)
        return FAIL(error, "its faces have no list \"vertex_indices\"");
    if (element->count > MOST_MESH_TRIANGLES)
        return FAIL(error, "it has %" PRIu64 " faces, and the limit is %" PRIu64 "; split it", element->count,
                    MOST_MESH_TRIANGLES);
    size_t first_color = mesh->face_colors.count;
    for (uint64_t row = 0; row < element->count; row++) {
        if (!ply_read_row(&mesh->file, element, error) ||
            !(are_strips ? add_strips(mesh, face.indices, error) : add_face(mesh, &face, error)))
            return FAIL_AT(error, "%s %" PRIu64, element->name, row);
        note_alpha(&face.colors);
    }
    if (mesh->face_colors.count > first_color)
        finish_colors(mesh, &face.colors, mesh->face_colors.items + first_color, mesh->face_colors.count - first_color);
    return true;
}

static bool read_element(struct ply_mesh *mesh, struct ply_element *element, struct error *error)
{
    if (!element->count)
        return true;
    if (!strcasecmp(element->name, "vertex") && mesh->attributes.positions.count)
        return FAIL(error, "it has two elements \"vertex\"");
    if (!strcasecmp(element->name, "vertex") || !strcasecmp(element->name, "material"))
        return read_vertices(mesh, element, !strcasecmp(element->name, "material"), error);
    if (!strcasecmp(element->name, "face") || !strcasecmp(element->name, "tristrips"))
        return read_faces(mesh, element, !strcasecmp(element->name, "tristrips"), error);
    if (!strcasecmp(element->name, "edge"))
        progress_warn(mesh->builder->progress, "points and lines are left out");
    else
        progress_warn(mesh->builder->progress, "element \"%.40s\" is left out", element->name);
    for (uint64_t row = 0; row < element->count; row++)
        if (!ply_read_row(&mesh->file, element, error))
            return FAIL_AT(error, "%.40s %" PRIu64, element->name, row);
    return true;
}

/* A corner takes its vertex's colour, or else its face's, or else its material's. */
static bool finish_corners(const struct ply_mesh *mesh, struct polygon_list *polygons, size_t first_face_color,
                           struct error *error)
{
    size_t vertex_count = mesh->attributes.positions.count / 3;
    VECTOR_EACH (corner, &polygons->corners) {
        if (corner->position >= vertex_count)
            return FAIL(error, "a face names vertex %u of %zu", corner->position, vertex_count);
        corner->normal = mesh->attributes.normals.count ? corner->position : NO_INDEX;
        if (corner->uv == NO_INDEX && mesh->vertex_uv_count)
            corner->uv = (uint32_t)(mesh->first_vertex_uv + corner->position);
        size_t material = corner->color == NO_INDEX ? 0 : corner->color;
        corner->color = (uint32_t)(mesh->vertex_colors.count ? mesh->vertex_colors.first + corner->position
                                   : corner->color < mesh->face_colors.count / 3 ? first_face_color + corner->color
                                   : material < mesh->material_colors.count ? mesh->material_colors.first + material
                                                                            : NO_INDEX);
    }
    return true;
}

static bool add_parts(struct ply_mesh *mesh, struct error *error)
{
    struct model_builder *builder = mesh->builder;
    size_t first_face_color = mesh->attributes.colors.count / 3, face_count = 0;
    VECTOR_EACH (number, &mesh->face_colors)
        VECTOR_PUSH(&mesh->attributes.colors, *number);
    struct model_node *node = builder_add_node(builder, NULL, NULL, NULL, NULL, error);
    for (size_t i = 0; node && i <= mesh->file.textures.count; i++) {
        struct polygon_list *polygons = &mesh->polygons[i];
        if (!polygons->sizes.count)
            continue;
        face_count += polygons->sizes.count;
        /* Scans are open shells, and PLY does not say which way a face is wound. */
        struct source_material material = source_material_default();
        material.values.flags = WC_MATERIAL_DOUBLE_SIDED;
        material.values.color[0] = material.values.color[1] = material.values.color[2] = 1;
        material.values.roughness = material.values.roughness_scale = 1;
        if (i < mesh->file.textures.count)
            material.textures[TEXTURE_COLOR].image = image_from_file(builder->images, mesh->file.textures.items[i]);
        if (!finish_corners(mesh, polygons, first_face_color, error))
            return false;
        struct model_part *part = builder_add_polygons(builder, "", &material, 1, &mesh->attributes, polygons, error);
        if (!part || !builder_place(builder, node, part, NULL, error))
            return false;
    }
    return node && (face_count || FAIL(error, "it has no triangles, only points; make a mesh of them first"));
}

bool ply_read(struct model_builder *builder, struct error *error)
{
    size_t length;
    char *bytes = files_read(builder->path, &length, error);
    if (!bytes)
        return false;
    bytes = files_to_utf8(bytes, &length);
    bytes[length] = '\0';
    struct ply_mesh mesh = {.builder = builder};
    bool is_read = ply_open(&mesh.file, bytes, length, error);
    mesh.polygons = memory_new(mesh.file.textures.count + 1, sizeof *mesh.polygons);
    VECTOR_EACH (element, &mesh.file.elements)
        is_read = is_read && read_element(&mesh, element, error);
    is_read = is_read && add_parts(&mesh, error);
    for (size_t i = 0; i <= mesh.file.textures.count; i++)
        polygon_list_free(&mesh.polygons[i]);
    free(mesh.polygons);
    VECTOR_FREE(&mesh.face_colors);
    polygon_attributes_free(&mesh.attributes);
    ply_close(&mesh.file);
    free(bytes);
    return is_read;
}
