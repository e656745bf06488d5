/* Assimp's meshes, as parts and forms. */
#include "bake/import/reading.h"
#include "base/hash.h"

static dvec3 point_of(const struct aiVector3D *vectors, size_t index)
{
    /* Adding 0 turns -0 into 0, so that equal vertices have equal bytes. */
    return vectors ? (dvec3){vectors[index].x + 0.0, vectors[index].y + 0.0, vectors[index].z + 0.0} : (dvec3){0};
}

static float finite_or(double number, float fallback)
{
    return isfinite((float)number) ? (float)number : fallback;
}

static struct vertex read_vertex(const struct aiMesh *mesh, size_t index, const struct mapping *mapping,
                                 bool with_tangent)
{
    struct vertex vertex = {.color = {1, 1, 1, 1}};
    dvec3 normal = dvec3_unit_or(point_of(mesh->mNormals, index), (dvec3){0});
    dvec3_store_floats(point_of(mesh->mVertices, index), vertex.position);
    dvec3_store_floats(normal, vertex.normal);
    if (mesh->mTextureCoords[mapping->channel]) {
        /* Assimp's v runs up from the bottom. */
        dvec3 uv = point_of(mesh->mTextureCoords[mapping->channel], index);
        vertex.uv[0] = finite_or(mapping->u[0] * uv.x + mapping->u[1] * (1 - uv.y) + mapping->u[2], 0);
        vertex.uv[1] = finite_or(mapping->v[0] * uv.x + mapping->v[1] * (1 - uv.y) + mapping->v[2], 0);
    }
    if (mesh->mColors[0]) {
        const struct aiColor4D *color = &mesh->mColors[0][index];
        const float channels[] = {color->r, color->g, color->b, color->a};
        for (int k = 0; k < 4; k++)
            vertex.color[k] = finite_or(channels[k], 1);
    }
    if (with_tangent) {
        dvec3 tangent = dvec3_unit_or(point_of(mesh->mTangents, index), (dvec3){0});
        dvec3_store_floats(tangent, vertex.tangent);
        vertex.tangent[3] = dvec3_dot(dvec3_cross(normal, tangent), point_of(mesh->mBitangents, index)) < 0 ? -1 : 1;
    }
    return vertex;
}

static bool read_triangles(struct reading *reading, const struct aiMesh *mesh, struct surface *surface,
                           struct error *error)
{
    for (const struct aiFace *face = mesh->mFaces; face && face < mesh->mFaces + mesh->mNumFaces; face++) {
        if (face->mNumIndices != 3) {
            progress_warn(reading->progress, "points and lines are left out");
            continue;
        }
        for (int k = 0; k < 3; k++) {
            unsigned index = face->mIndices[k];
            if (index >= mesh->mNumVertices || !mesh->mVertices)
                return FAIL(error, "a triangle names vertex %u of %u", index, mesh->mNumVertices);
            if (!isfinite(dvec3_length(point_of(mesh->mVertices, index))))
                return FAIL(error, "the position of vertex %u is not finite", index);
            VECTOR_PUSH(&surface->indices, index);
        }
    }
    return true;
}

/* Assimp gives colours of three numbers an alpha of 0. */
static bool has_alpha(const struct aiMesh *mesh)
{
    for (size_t i = 0; mesh->mColors[0] && i < mesh->mNumVertices; i++)
        if (mesh->mColors[0][i].a > 0)
            return true;
    return false;
}

static void read_vertices(struct reading *reading, const struct aiMesh *mesh, const wc_material *material,
                          struct surface *surface)
{
    struct mapping mapping = material_mapping(reading->scene->mMaterials[mesh->mMaterialIndex]);
    if (mapping.channel >= AI_MAX_NUMBER_OF_TEXTURECOORDS || !mesh->mTextureCoords[mapping.channel])
        mapping.channel = 0;
    bool has_uvs = mesh->mTextureCoords[mapping.channel], needs_tangents = has_uvs && material->normal_map;
    bool uses_alpha = (material->flags & WC_MATERIAL_BLEND || material->cutout > 0) && has_alpha(mesh);
    surface->attributes = has_uvs ? 1 << WC_UVS : 0;
    for (size_t i = 0; i < mesh->mNumVertices; i++) {
        struct vertex vertex = read_vertex(mesh, i, &mapping, needs_tangents);
        vertex.color[3] = uses_alpha ? vertex.color[3] : 1;
        surface->attributes |= vertex.color[3] < 1 ? 1 << WC_CHANNEL : 0;
        VECTOR_PUSH(&surface->vertices, vertex);
    }
    surface_weld(surface, WELD_EQUALS);
    surface_make_normals(surface, false);
    if (needs_tangents)
        surface_make_tangents(surface);
}

static bool are_equal(const struct surface *a, const struct surface *b)
{
    return a->attributes == b->attributes && a->vertices.count == b->vertices.count &&
           a->indices.count == b->indices.count &&
           !memcmp((const void *)a->vertices.items, (const void *)b->vertices.items,
                   a->vertices.count * sizeof(struct vertex)) &&
           !memcmp(a->indices.items, b->indices.items, a->indices.count * sizeof(uint32_t));
}

/* Takes the surface over. */
static struct form *form_of(struct reading *reading, struct surface *surface)
{
    uint64_t key =
        hash_bytes(surface->attributes, surface->vertices.items, surface->vertices.count * sizeof(struct vertex));
    key = hash_bytes(key, surface->indices.items, surface->indices.count * sizeof(uint32_t));
    struct form *form = map_get(&reading->forms, key);
    if (form && are_equal(&form->ladder.finest.surface, surface)) {
        surface_free(surface);
        return form;
    }
    form = NEW(struct form);
    form->ladder.finest.surface = *surface;
    for (int k = 0; k < 3; k++) {
        double sum = 0;
        VECTOR_EACH (vertex, &surface->vertices) {
            sum += vertex->color[k];
            form->colors_vary |= vertex->color[k] != surface->vertices.items->color[k];
        }
        form->mean_color[k] = (float)(sum / (double)surface->vertices.count);
    }
    map_put(&reading->forms, key, form);
    VECTOR_PUSH(&reading->model->forms, form);
    return form;
}

struct part *reading_part(struct reading *reading, unsigned index, struct error *error)
{
    const struct aiScene *scene = reading->scene;
    const struct aiMesh *mesh = index < scene->mNumMeshes ? scene->mMeshes[index] : NULL;
    if (!mesh || mesh->mMaterialIndex >= scene->mNumMaterials) {
        error_set(error, "mesh %u or its material is missing", index);
        return NULL;
    }
    struct part *part = &reading->model->parts[index];
    if (part->name)
        return part;
    part->name = text_copy(mesh->mName.data);
    struct surface surface = {0};
    if (!read_triangles(reading, mesh, &surface, error)) {
        surface_free(&surface);
        error_prefix(error, "mesh \"%s\"", part->name);
        return NULL;
    }
    if (!surface.indices.count)
        return part;
    if (mesh->mNumBones || mesh->mNumAnimMeshes)
        progress_warn(reading->progress, "skins and morph targets are left out: meshes keep their rest pose");
    part->material = reading_material(reading, mesh->mMaterialIndex);
    read_vertices(reading, mesh, &part->material->values, &surface);
    part->form = form_of(reading, &surface);
    return part;
}
