/* Assimp's meshes, as parts. */
#include <assimp/material.h>

#include "bake/import/assimp/reading.h"
#include "bake/import/polygons.h"

/* Assimp gives colours of three numbers an alpha of 0. */
static bool has_alpha(const struct aiMesh *mesh)
{
    for (size_t i = 0; mesh->mColors[0] && i < mesh->mNumVertices; i++)
        if (mesh->mColors[0][i].a > 0)
            return true;
    return false;
}

static dvec3 point_of(const struct aiVector3D *vectors, size_t index)
{
    return vectors ? (dvec3){vectors[index].x, vectors[index].y, vectors[index].z} : (dvec3){0};
}

/* Alpha is no colour, and stays as it is. */
static void make_linear(float *colors, size_t count)
{
    float *rgb = memory_new(count, sizeof(float[3]));
    for (size_t i = 0; i < count; i++)
        memcpy(rgb + 3 * i, colors + 4 * i, sizeof(float[3]));
    colors_from_srgb(rgb, 3 * count, 0);
    for (size_t i = 0; i < count; i++) {
        memcpy(colors + 4 * i, rgb + 3 * i, sizeof(float[3]));
        colors[4 * i + 3] /= colors[4 * i + 3] >= 2 ? 255 : 1;
    }
    free(rgb);
}

static bool cut_faces(struct model_builder *builder, const struct aiMesh *mesh, index_list *indices,
                      struct error *error)
{
    VECTOR(dvec3) corners = {0};
    bool is_sound = true;
    for (unsigned i = 0; is_sound && mesh->mFaces && i < mesh->mNumFaces; i++) {
        const struct aiFace *face = &mesh->mFaces[i];
        corners.count = 0;
        for (unsigned k = 0; is_sound && k < face->mNumIndices; k++) {
            is_sound = (mesh->mVertices && face->mIndices[k] < mesh->mNumVertices) ||
                       FAIL(error, "a face names vertex %u of %u", face->mIndices[k], mesh->mNumVertices);
            if (is_sound)
                VECTOR_PUSH(&corners, point_of(mesh->mVertices, face->mIndices[k]));
        }
        size_t earlier = indices->count;
        is_sound = is_sound && polygon_triangulate(builder, corners.items, face->mNumIndices, indices, error);
        for (size_t k = earlier; k < indices->count; k++)
            indices->items[k] = face->mIndices[indices->items[k]];
    }
    VECTOR_FREE(&corners);
    return is_sound || FAIL_AT(error, "mesh \"%s\"", mesh->mName.data);
}

static struct model_part *add_mesh(struct assimp_reading *reading, const struct aiMesh *mesh, struct source_mesh source,
                                   struct error *error)
{
    size_t count = source.vertex_count = mesh->mVertices ? mesh->mNumVertices : 0;
    double *positions = memory_new(count, sizeof(double[3]));
    float *tangents = memory_new(count, sizeof(float[4])), *colors = memory_new(count, sizeof(float[4]));
    bool is_opaque = !has_alpha(mesh);
    for (size_t i = 0; i < count; i++) {
        dvec3 tangent = point_of(mesh->mTangents, i), across = dvec3_cross(point_of(mesh->mNormals, i), tangent);
        dvec3_store(point_of(mesh->mVertices, i), positions + 3 * i);
        dvec3_store_floats(tangent, tangents + 4 * i);
        tangents[4 * i + 3] = dvec3_dot(across, point_of(mesh->mBitangents, i)) < 0 ? -1 : 1;
        struct aiColor4D color = mesh->mColors[0] ? mesh->mColors[0][i] : (struct aiColor4D){1, 1, 1, 1};
        memcpy(colors + 4 * i, (const float[]){color.r, color.g, color.b, is_opaque ? 1 : color.a}, sizeof(float[4]));
    }
    if (mesh->mColors[0] && !reading->is_gltf)
        make_linear(colors, count);
    float *uvs[SOURCE_UV_SETS] = {0};
    for (int set = 0; set < SOURCE_UV_SETS; set++) {
        if (!mesh->mTextureCoords[set])
            continue;
        source.uvs[set] = uvs[set] = memory_new(count, sizeof(float[2]));
        /* Assimp's v runs up from the bottom. */
        for (size_t i = 0; i < count; i++) {
            uvs[set][2 * i] = mesh->mTextureCoords[set][i].x;
            uvs[set][2 * i + 1] = 1 - mesh->mTextureCoords[set][i].y;
        }
    }
    source.positions = positions;
    source.normals = (const float *)mesh->mNormals;
    source.tangents = tangents;
    source.colors = colors;
    struct model_part *part = builder_add_mesh(reading->builder, &source, error);
    for (int set = 0; set < SOURCE_UV_SETS; set++)
        free(uvs[set]);
    free(positions);
    free(tangents);
    free(colors);
    return part;
}

struct model_part *reading_part(struct assimp_reading *reading, unsigned index, struct error *error)
{
    const struct aiScene *scene = reading->scene;
    const struct aiMesh *mesh = index < scene->mNumMeshes ? scene->mMeshes[index] : NULL;
    if (!mesh || mesh->mMaterialIndex >= scene->mNumMaterials) {
        error_set(error, "mesh %u or its material is missing", index);
        return NULL;
    }
    if (reading->parts[index])
        return reading->parts[index];
    if (mesh->mNumBones || mesh->mNumAnimMeshes)
        progress_warn(reading->builder->progress, "skins and morph targets are left out: meshes keep their rest pose");
    struct aiString name = {0};
    aiGetMaterialString(scene->mMaterials[mesh->mMaterialIndex], AI_MATKEY_NAME, &name);
    struct source_material material = reading_material(reading, scene->mMaterials[mesh->mMaterialIndex]);
    /* The grey of a material that Assimp made up must not darken the file's own colours. */
    bool is_made_up = !strcmp(name.data, AI_DEFAULT_MATERIAL_NAME);
    for (int k = 0; k < 3 && mesh->mColors[0] && (is_made_up || !name.length); k++)
        material.values.color[k] = 1;
    material.name = is_made_up ? "" : name.data;
    index_list indices = {0};
    if (cut_faces(reading->builder, mesh, &indices, error)) {
        struct source_mesh source = {
            .name = mesh->mName.data, .material = &material, .indices = indices.items, .index_count = indices.count};
        reading->parts[index] = add_mesh(reading, mesh, source, error);
    }
    VECTOR_FREE(&indices);
    return reading->parts[index];
}
