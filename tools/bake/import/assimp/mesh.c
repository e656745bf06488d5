/* Assimp's meshes, as parts. */
#include <assimp/material.h>

#include "bake/import/assimp/reading.h"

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
    VECTOR(uint32_t) indices = {0};
    for (const struct aiFace *face = mesh->mFaces; face && face < mesh->mFaces + mesh->mNumFaces; face++) {
        if (face->mNumIndices != 3)
            progress_warn(reading->progress, "points and lines are left out");
        for (unsigned k = 0; face->mNumIndices == 3 && k < 3; k++)
            VECTOR_PUSH(&indices, face->mIndices[k]);
    }
    if (mesh->mNumBones || mesh->mNumAnimMeshes)
        progress_warn(reading->progress, "skins and morph targets are left out: meshes keep their rest pose");
    struct aiString name = {0};
    aiGetMaterialString(scene->mMaterials[mesh->mMaterialIndex], AI_MATKEY_NAME, &name);
    struct source_material material = reading_material(reading, scene->mMaterials[mesh->mMaterialIndex]);
    material.name = name.data;
    /* Assimp calls a glTF mesh that has no name by its place in the file. */
    struct source_mesh source = {.name = strncmp(mesh->mName.data, "meshes[", 7) ? mesh->mName.data : NULL,
                                 .material = &material,
                                 .indices = indices.items,
                                 .index_count = indices.count};
    reading->parts[index] = add_mesh(reading, mesh, source, error);
    VECTOR_FREE(&indices);
    return reading->parts[index];
}
