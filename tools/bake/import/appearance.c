#include "bake/import/appearance.h"

#include <string.h>

#include "bake/import/image.h"
#include "bake/import/uv_layout.h"
#include "base/memory.h"
#include "base/srgb.h"
#include "base/vec3.h"

/* The share of light that a non-metal mirrors head on, and the most that still counts as that after rounding. */
static const float dielectric = 0.04f, most_dielectric = 0.041f;

static float brightness(const float color[3])
{
    return sqrtf(0.299f * color[0] * color[0] + 0.587f * color[1] * color[1] + 0.114f * color[2] * color[2]);
}

/* With base colour b and metalness m, a surface scatters b (1 - 0.04) (1 - m) and mirrors 0.04 (1 - m) + b m. Setting
 * those to what is given, by brightness, leaves a quadratic in m. Each then gives a b, which is trusted as far as m
 * says. */
float appearance_to_metal(float color[3], const float specular[3])
{
    float mirrored = brightness(specular);
    if (mirrored <= most_dielectric)
        return 0;
    float scattering = (float)greater(0, 1 - dvec3_largest(dvec3_of_floats(specular))) / (1 - dielectric);
    float half = (brightness(color) * scattering + mirrored) / (2 * dielectric) - 1;
    float metal = (float)clamped(sqrtf(half * half + mirrored / dielectric - 1) - half, 0, 1);
    for (int k = 0; k < 3; k++) {
        float by_diffuse = color[k] * scattering / fmaxf(1 - metal, 1e-6f);
        float by_specular = (specular[k] - dielectric * (1 - metal)) / fmaxf(metal, 1e-6f);
        color[k] = (float)clamped(by_diffuse + metal * metal * (by_specular - by_diffuse), 0, 1);
    }
    return metal;
}

static void resolve_specular_gloss(struct source_material *material)
{
    wc_material *values = &material->values;
    bool has_own_texture = material->textures[TEXTURE_SPECULAR_GLOSS].image;
    values->roughness = values->roughness_scale = 1 - material->glossiness;
    material->is_specular_gloss = has_own_texture || (material->textures[TEXTURE_COLOR].image &&
                                                      brightness(material->specular_color) > most_dielectric);
    if (!material->is_specular_gloss)
        values->metallic_scale = appearance_to_metal(values->color, material->specular_color);
}

/* A glow of its colour, on black so that light adds nothing. The colour map stays for its alpha. */
static void resolve_unlit(struct source_material *material)
{
    wc_material *values = &material->values;
    material->textures[TEXTURE_EMISSIVE] = material->textures[TEXTURE_COLOR];
    memcpy(values->emissive_color, values->color, sizeof values->color);
    memset(values->color, 0, sizeof values->color);
    values->emissive = values->roughness = values->roughness_scale = 1;
    values->specular = values->metallic_scale = 0;
}

/* Points spread evenly over each of a mesh's triangles: about 5,000 in all, or one a triangle in a heavy mesh. */
struct mesh_sampler {
    const struct source_mesh *mesh;
    const struct source_texture *texture;
    int steps, row, column;
    const uint32_t *corners; /* of the present point's triangle */
    double uvs[3][2], area;  /* of that triangle */
    double weights[3];       /* of its corners */
    float rgba[4];
};

/* It has no points where there is no texture, or it cannot be decoded. */
static struct mesh_sampler sampler_start(const struct source_mesh *mesh, const struct source_texture *texture,
                                         int least_steps)
{
    int steps = (int)clamped(sqrt(3e4 / (double)mesh->index_count), least_steps, 32);
    /* Very many small meshes cannot all have that many. */
    if (texture->image &&
        !image_set_spend(texture->image->set, mesh->index_count * (uint64_t)(steps * steps) / 6, false))
        steps = least_steps;
    bool can_sample = texture->image && image_decode(texture->image);
    return (struct mesh_sampler){.mesh = mesh, .texture = texture, .steps = can_sample ? steps : 0, .row = steps};
}

static bool sampler_next(struct mesh_sampler *sampler)
{
    const struct source_mesh *mesh = sampler->mesh;
    if (++sampler->column + sampler->row >= sampler->steps) {
        sampler->column = 0;
        sampler->row++;
    }
    if (sampler->row >= sampler->steps) {
        sampler->row = 0;
        sampler->corners = sampler->corners ? sampler->corners + 3 : mesh->indices;
        if (!sampler->steps || sampler->corners == mesh->indices + mesh->index_count)
            return false;
        dvec3 points[3];
        for (int k = 0; k < 3; k++) {
            texture_uv(mesh, sampler->texture, sampler->corners[k], sampler->uvs[k]);
            points[k] = dvec3_of(mesh->positions + 3 * (size_t)sampler->corners[k]);
        }
        sampler->area = dvec3_length(dvec3_cross(dvec3_sub(points[1], points[0]), dvec3_sub(points[2], points[0])));
    }
    double *weights = sampler->weights, uv[2];
    weights[1] = (sampler->row + 1 / 3.0) / sampler->steps;
    weights[2] = (sampler->column + 1 / 3.0) / sampler->steps;
    weights[0] = 1 - weights[1] - weights[2];
    for (int k = 0; k < 2; k++)
        uv[k] = weights[0] * sampler->uvs[0][k] + weights[1] * sampler->uvs[1][k] + weights[2] * sampler->uvs[2][k];
    texture_sample(sampler->texture, uv, sampler->rgba);
    return true;
}

/* Each vertex takes the mean of what lies around it, weighted by nearness. The texel right under it would not do: the
 * corners of a wall are its darkest places, and would darken all of it. */
float *appearance_vertex_occlusion(const struct source_mesh *mesh, const struct source_texture *texture, float strength,
                                   struct bake_progress *progress)
{
    double(*sums)[2] = memory_new(mesh->vertex_count, sizeof *sums), missed = 0, area = 0;
    for (struct mesh_sampler at = sampler_start(mesh, texture, 2); sampler_next(&at);) {
        for (int k = 0; k < 3; k++) {
            double weight = at.area * at.weights[k] * at.weights[k] * at.weights[k];
            sums[at.corners[k]][0] += weight * strength * (1 - at.rgba[texture->channel]);
            sums[at.corners[k]][1] += weight;
        }
    }
    float *occlusion = memory_new(mesh->vertex_count, sizeof *occlusion);
    for (size_t i = 0; i < mesh->vertex_count; i++)
        occlusion[i] = sums[i][1] > 0 ? (float)(sums[i][0] / sums[i][1]) : 0;
    free(sums);
    for (struct mesh_sampler at = sampler_start(mesh, texture, 2); sampler_next(&at);) {
        double error = strength * (1 - at.rgba[texture->channel]);
        for (int k = 0; k < 3; k++)
            error -= at.weights[k] * occlusion[at.corners[k]];
        missed += fabs(error) > 0.1 ? at.area : 0;
        area += at.area;
    }
    if (!texture->image->pixels)
        progress_warn(progress,
                      "picture \"%s\" is left out: it has to be decoded, but is block-compressed, damaged or too large",
                      texture->image->name);
    else if (missed > 0.01 * area)
        progress_warn(progress,
                      "picture \"%s\" loses detail: it would not fit one picture with the other maps, so its occlusion "
                      "is kept in the vertices",
                      texture->image->name);
    return occlusion;
}

/* A texture's mean over the mesh's area, which may be a small part of the image; or 1s where there is none. */
static void find_mean(const struct source_mesh *mesh, const struct source_texture *texture, bool is_srgb,
                      double mean[4])
{
    double sums[4] = {0}, area = 0;
    for (struct mesh_sampler at = sampler_start(mesh, texture, 1); sampler_next(&at); area += at.area)
        for (int k = 0; k < 4; k++)
            sums[k] += at.area * (is_srgb && k < 3 ? srgb_to_linear(at.rgba[k]) : at.rgba[k]);
    for (int k = 0; k < 4; k++)
        mean[k] = area > 0 ? sums[k] / area : 1;
}

static double mean_number(const struct source_mesh *mesh, const struct source_texture *texture)
{
    double mean[4];
    find_mean(mesh, texture, false, mean);
    return mean[texture->channel];
}

/* The format's glass has one transmission, one tint and one frost for a whole mesh. */
static void resolve_glass(const struct source_mesh *mesh, struct source_material *material,
                          struct bake_progress *progress)
{
    wc_material *values = &material->values;
    struct source_texture *textures = material->textures;
    double clear = mean_number(mesh, &textures[TEXTURE_TRANSMISSION]), color[4];
    if (clear > 0.03 && clear < 0.97) {
        progress_warn(
            progress,
            "picture \"%s\" says where glass is, and becomes plain opacity: the format has no map for transmission",
            textures[TEXTURE_TRANSMISSION].image->name);
        return;
    }
    textures[TEXTURE_TRANSMISSION].image = NULL;
    /* Metal lets no light through. */
    double metal = values->metallic_scale * mean_number(mesh, &textures[TEXTURE_METAL]);
    values->transmission *= (float)(round(clear) * (1 - metal));
    if (values->transmission <= 0)
        return;
    values->frost = (float)(values->roughness_scale * mean_number(mesh, &textures[TEXTURE_ROUGHNESS]));
    find_mean(mesh, &textures[TEXTURE_COLOR], true, color);
    for (int k = 0; k < 3; k++)
        values->tint[k] *= (float)lesser(1, values->color[k] * color[k]);
    if (textures[TEXTURE_COLOR].image)
        progress_warn(progress, "picture \"%s\" tints glass only by its mean colour: the format has no map for that",
                      textures[TEXTURE_COLOR].image->name);
}

struct source_material appearance_resolve(const struct source_mesh *mesh, struct bake_progress *progress)
{
    struct source_material material = *mesh->material;
    struct source_texture *textures = material.textures;
    if (textures[TEXTURE_OPACITY].image == textures[TEXTURE_COLOR].image && textures[TEXTURE_OPACITY].channel == 3)
        textures[TEXTURE_OPACITY].image = NULL;
    if (material.values.occlusion_strength == 0)
        textures[TEXTURE_OCCLUSION].image = NULL;
    if (material.is_unlit)
        resolve_unlit(&material);
    if (material.is_specular_gloss)
        resolve_specular_gloss(&material);
    if (material.values.transmission > 0)
        resolve_glass(mesh, &material, progress);
    if (material.values.transmission <= 0 || textures[TEXTURE_TRANSMISSION].image)
        material.values.tint[0] = material.values.tint[1] = material.values.tint[2] = 1;
    return material;
}
