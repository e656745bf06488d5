/* Assimp's materials, in the format's terms. */
#include <assimp/GltfMaterial.h>
#include <assimp/material.h>

#include "bake/import/assimp/reading.h"

static float number_of(const struct aiMaterial *material, const char *key, unsigned type, unsigned index,
                       float fallback)
{
    float number = NAN; /* Assimp reports success for a value that is too short, and writes nothing */
    unsigned count = 1;
    aiGetMaterialFloatArray(material, key, type, index, &number, &count);
    return isfinite(number) ? number : fallback;
}

/* Some of Assimp's readers store a flag in one byte, which only the call for integers reads. */
static bool is_set(const struct aiMaterial *material, const char *key, unsigned type, unsigned index)
{
    int flag = 0;
    unsigned count = 1;
    aiGetMaterialIntegerArray(material, key, type, index, &flag, &count);
    return flag != 0;
}

static float share(float number)
{
    return fminf(1, fmaxf(0, number));
}

/* Leaves `color` alone where the material has none. */
static void read_color(const struct aiMaterial *material, const char *key, unsigned type, unsigned index,
                       float color[3])
{
    struct aiColor4D found = {NAN, NAN, NAN, NAN};
    if (aiGetMaterialColor(material, key, type, index, &found) == aiReturn_SUCCESS &&
        isfinite(found.r + found.g + found.b))
        memcpy(color, (const float[]){fmaxf(0, found.r), fmaxf(0, found.g), fmaxf(0, found.b)}, sizeof(float[3]));
}

static float brightest(const float color[3])
{
    return fmaxf(color[0], fmaxf(color[1], color[2]));
}

/* Empty where the material has none. */
static struct aiString text_of(const struct aiMaterial *material, const char *key, unsigned type, unsigned index)
{
    struct aiString text;
    return aiGetMaterialString(material, key, type, index, &text) == aiReturn_SUCCESS ? text : (struct aiString){0};
}

static struct aiString picture_of(const struct aiMaterial *material, enum aiTextureType type)
{
    return text_of(material, AI_MATKEY_TEXTURE(type, 0));
}

static enum aiTextureType first_with_picture(const struct aiMaterial *material, enum aiTextureType best,
                                             enum aiTextureType next)
{
    return picture_of(material, best).length ? best : next;
}

/* Which of Assimp's pictures each of the format's maps takes. */
struct slots {
    enum aiTextureType albedo, normal, emissive, orm;
};

static struct slots choose_slots(const struct aiMaterial *material)
{
    /* The format's ORM is glTF's metal and roughness picture. Assimp lists that under both kinds, where other formats
     * have one picture for each; older versions list it as unknown. */
    struct aiString metal = picture_of(material, aiTextureType_METALNESS);
    struct aiString rough = picture_of(material, aiTextureType_DIFFUSE_ROUGHNESS);
    enum aiTextureType orm =
        text_of(material, AI_MATKEY_GLTF_ALPHAMODE).length ? aiTextureType_UNKNOWN : aiTextureType_NONE;
    return (struct slots){first_with_picture(material, aiTextureType_DIFFUSE, aiTextureType_BASE_COLOR),
                          first_with_picture(material, aiTextureType_NORMALS, aiTextureType_NORMAL_CAMERA),
                          first_with_picture(material, aiTextureType_EMISSIVE, aiTextureType_EMISSION_COLOR),
                          metal.length && !strcmp(metal.data, rough.data) ? aiTextureType_METALNESS : orm};
}

static bool have_same_picture(const struct aiMaterial *material, enum aiTextureType a, enum aiTextureType b)
{
    struct aiString first = picture_of(material, a), second = picture_of(material, b);
    return first.length && !strcmp(first.data, second.data);
}

static struct source_texture read_map(struct assimp_reading *reading, const struct aiMaterial *material,
                                      enum aiTextureType type)
{
    struct aiString reference = picture_of(material, type);
    struct source_texture texture = {.image = reference.length ? reading_image(reading, reference.data) : NULL};
    int channel = 0;
    aiGetMaterialIntegerArray(material, AI_MATKEY_UVWSRC(type, 0), &channel, NULL);
    texture.uv_set = (unsigned)channel;

    const struct aiMaterialProperty *property;
    struct aiUVTransform given;
    if (aiGetMaterialProperty(material, AI_MATKEY_UVTRANSFORM(type, 0), &property) != aiReturn_SUCCESS ||
        property->mDataLength != sizeof given)
        return texture;
    memcpy(&given, property->mData, sizeof given);
    /* Assimp turns about the picture's middle with v up, and has moved the offset to suit. This moves it back. */
    double cosine = cosf(given.mRotation), sine = -sinf(given.mRotation), across = given.mScaling.x,
           down = given.mScaling.y;
    const double rows[2][3] = {
        {cosine * across, sine * down, given.mTranslation.x - across * (1 - cosine + sine) / 2},
        {-sine * across, cosine * down, down * (sine + cosine - 1) / 2 + 1 - down - given.mTranslation.y}};
    memcpy(texture.transform, rows, sizeof rows);
    texture.has_transform = true;
    return texture;
}

static void read_maps(struct assimp_reading *reading, const struct aiMaterial *material, struct source_material *source)
{
    struct slots slots = choose_slots(material);
    struct source_texture *textures = source->textures;
    textures[TEXTURE_COLOR] = read_map(reading, material, slots.albedo);
    textures[TEXTURE_NORMAL] = read_map(reading, material, slots.normal);
    textures[TEXTURE_EMISSIVE] = read_map(reading, material, slots.emissive);
    textures[TEXTURE_ROUGHNESS] = textures[TEXTURE_METAL] = read_map(reading, material, slots.orm);
    textures[TEXTURE_ROUGHNESS].channel = 1;
    textures[TEXTURE_METAL].channel = 2;
    if (have_same_picture(material, slots.orm, aiTextureType_LIGHTMAP)) {
        textures[TEXTURE_OCCLUSION] = read_map(reading, material, slots.orm);
        source->values.occlusion_strength =
            share(number_of(material, AI_MATKEY_GLTF_TEXTURE_STRENGTH(aiTextureType_LIGHTMAP, 0), 1));
    }
    if (textures[TEXTURE_COLOR].image && have_same_picture(material, slots.albedo, aiTextureType_OPACITY))
        source->values.cutout = 0.5f;

    for (enum aiTextureType type = aiTextureType_DIFFUSE; type <= AI_TEXTURE_TYPE_MAX; type++) {
        struct aiString reference = picture_of(material, type);
        if (reference.length && !have_same_picture(material, type, slots.albedo) &&
            !have_same_picture(material, type, slots.normal) && !have_same_picture(material, type, slots.emissive) &&
            !have_same_picture(material, type, slots.orm))
            progress_warn(reading->progress,
                          "picture \"%s\" is left out: the format has maps only for colour, normals, "
                          "glow, and occlusion, roughness and metal in one",
                          reference.data);
    }
}

static void read_finish(const struct aiMaterial *material, wc_material *values)
{
    float shininess = number_of(material, AI_MATKEY_SHININESS, 0), specular[3] = {0};
    float roughness = shininess > 0 ? powf(2 / (shininess + 2), 0.25f) : 1;
    roughness = 1 - number_of(material, AI_MATKEY_GLOSSINESS_FACTOR,
                              1 - number_of(material, AI_MATKEY_ROUGHNESS_FACTOR, roughness));
    values->roughness = values->roughness_scale = share(roughness);
    values->metallic_scale = share(number_of(material, AI_MATKEY_METALLIC_FACTOR, 0));
    read_color(material, AI_MATKEY_COLOR_SPECULAR, specular);
    values->specular = share(brightest(specular) * number_of(material, AI_MATKEY_SHININESS_STRENGTH, 1));
    values->transmission = share(number_of(material, AI_MATKEY_TRANSMISSION_FACTOR, 0));
}

static void read_glow(const struct aiMaterial *material, bool means_white, wc_material *values)
{
    float glow[3] = {0};
    read_color(material, AI_MATKEY_COLOR_EMISSIVE, glow);
    if (means_white && brightest(glow) == 0)
        glow[0] = glow[1] = glow[2] = 1;
    if (brightest(glow) > 0) {
        values->emissive = fmaxf(0, number_of(material, AI_MATKEY_EMISSIVE_INTENSITY, 1));
        memcpy(values->emissive_color, glow, sizeof glow);
    }
}

static void read_alpha(const struct aiMaterial *material, wc_material *values)
{
    struct aiString mode = text_of(material, AI_MATKEY_GLTF_ALPHAMODE);
    if (strcmp(mode.data, "OPAQUE") != 0)
        values->opacity = share(number_of(material, AI_MATKEY_OPACITY, 1));
    if (!strcmp(mode.data, "MASK"))
        values->cutout = share(number_of(material, AI_MATKEY_GLTF_ALPHACUTOFF, 0.5f));
    else if (!strcmp(mode.data, "BLEND") || values->opacity < 1)
        values->flags |= WC_MATERIAL_BLEND;
}

struct source_material reading_material(struct assimp_reading *reading, const struct aiMaterial *material)
{
    struct source_material source = source_material_default();
    wc_material *values = &source.values;
    values->flags = is_set(material, AI_MATKEY_TWOSIDED) ? WC_MATERIAL_DOUBLE_SIDED : 0;
    read_maps(reading, material, &source);
    read_color(material, AI_MATKEY_BASE_COLOR, values->color);
    if (reading->is_gltf || !aiGetMaterialTextureCount(material, aiTextureType_BASE_COLOR))
        read_color(material, AI_MATKEY_COLOR_DIFFUSE, values->color);
    /* In glTF the colour tints the picture. Programs that write the older formats mean the picture to replace it. */
    if (source.textures[TEXTURE_COLOR].image && !reading->is_gltf)
        values->color[0] = values->color[1] = values->color[2] = 1;
    read_finish(material, values);
    read_glow(material, source.textures[TEXTURE_EMISSIVE].image && !reading->is_gltf, values);
    read_alpha(material, values);
    return source;
}
