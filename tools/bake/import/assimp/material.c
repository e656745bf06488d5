/* Assimp's materials, in the format's terms. */
#include <assimp/material.h>

#include "bake/import/assimp/reading.h"
#include "bake/import/files.h"
#include "bake/import/phong.h"
#include "base/hash.h"

static float number_of(const struct aiMaterial *material, const char *key, unsigned type, unsigned index,
                       float fallback)
{
    float number = NAN; /* Assimp reports success for a value that is too short, and writes nothing */
    unsigned count = 1;
    aiGetMaterialFloatArray(material, key, type, index, &number, &count);
    return isfinite(number) ? number : fallback;
}

/* Some of Assimp's readers store a flag in one byte, which only the call for integers reads. */
static int integer_of(const struct aiMaterial *material, const char *key, unsigned type, unsigned index)
{
    int integer = 0;
    unsigned count = 1;
    aiGetMaterialIntegerArray(material, key, type, index, &integer, &count);
    return integer;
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

static uint64_t name_key(const char *name)
{
    return hash_bytes(0, name, strlen(name));
}

/* An embedded picture's index plus 1, or 0. A reference is "*" and a number, or the name that the picture had before
 * it went in, perhaps in another folder. */
static size_t find_embedded(struct assimp_reading *reading, const char *reference)
{
    const struct aiScene *scene = reading->scene;
    struct map *names = &reading->embedded_by_name;
    if (*reference == '*') {
        unsigned long index = strtoul(reference + 1, NULL, 10);
        return index < scene->mNumTextures ? index + 1 : 0;
    }
    /* What is put later wins: a whole path over a last name, and the first picture over the rest. */
    for (int is_whole = names->count ? 2 : 0; is_whole < 2; is_whole++) {
        for (unsigned number = scene->mNumTextures; number > 0; number--) {
            const char *name = scene->mTextures[number - 1]->mFilename.data;
            map_put_number(names, name_key(is_whole ? name : files_last_name(name)), number);
        }
    }
    size_t number = map_get_number(names, name_key(reference));
    return number ? number : map_get_number(names, name_key(files_last_name(reference)));
}

/* NULL, with a warning, where it cannot be had. */
static struct source_image *find_image(struct assimp_reading *reading, const char *reference)
{
    struct image_set *images = reading->builder->images;
    size_t number = find_embedded(reading, reference);
    if (!number)
        return image_from_file(images, reference);
    const struct aiTexture *texture = reading->scene->mTextures[number - 1];
    struct source_image **image = &reading->embedded[number - 1];
    char *name = *texture->mFilename.data ? text_copy(texture->mFilename.data) : text_format("image %zu", number - 1);
    if (!*image)
        *image = texture->mHeight ? image_from_bgra(images, name, texture->pcData, texture->mWidth, texture->mHeight)
                                  : image_from_bytes(images, name, texture->pcData, texture->mWidth);
    free(name);
    return *image;
}

static enum wrap_mode wrap_of(int mode)
{
    return mode == aiTextureMapMode_Mirror ? WRAP_MIRROR : mode == aiTextureMapMode_Wrap ? WRAP_REPEAT : WRAP_CLAMP;
}

static struct source_texture read_map(struct assimp_reading *reading, const struct aiMaterial *material,
                                      enum aiTextureType type)
{
    struct source_texture texture = {.image = find_image(reading, picture_of(material, type).data),
                                     .uv_set = (unsigned)integer_of(material, AI_MATKEY_UVWSRC(type, 0)),
                                     .wrap = {wrap_of(integer_of(material, AI_MATKEY_MAPPINGMODE_U(type, 0))),
                                              wrap_of(integer_of(material, AI_MATKEY_MAPPINGMODE_V(type, 0)))}};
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
    /* A role takes the first of its types that has a picture. */
    static const enum aiTextureType types[TEXTURE_ROLES][2] = {
        [TEXTURE_COLOR] = {aiTextureType_DIFFUSE, aiTextureType_BASE_COLOR},
        [TEXTURE_EMISSIVE] = {aiTextureType_EMISSIVE, aiTextureType_EMISSION_COLOR},
        [TEXTURE_NORMAL] = {aiTextureType_NORMALS, aiTextureType_NORMAL_CAMERA},
        [TEXTURE_ROUGHNESS] = {aiTextureType_DIFFUSE_ROUGHNESS},
        [TEXTURE_METAL] = {aiTextureType_METALNESS},
        [TEXTURE_OPACITY] = {aiTextureType_OPACITY},
        [TEXTURE_OCCLUSION] = {aiTextureType_AMBIENT_OCCLUSION},
    };
    struct source_texture *textures = source->textures;
    struct map used = {0};
    for (int role = 0; role < TEXTURE_ROLES; role++) {
        enum aiTextureType type = types[role][picture_of(material, types[role][0]).length == 0];
        if (type == aiTextureType_NONE || !picture_of(material, type).length)
            continue;
        textures[role] = read_map(reading, material, type);
        map_put_number(&used, name_key(picture_of(material, type).data), 1);
    }
    /* One picture for both is packed as in glTF. */
    if (textures[TEXTURE_METAL].image && textures[TEXTURE_METAL].image == textures[TEXTURE_ROUGHNESS].image) {
        textures[TEXTURE_ROUGHNESS].channel = 1;
        textures[TEXTURE_METAL].channel = 2;
    }
    if (textures[TEXTURE_OPACITY].image)
        phong_take_mask(source, false);
    for (enum aiTextureType type = aiTextureType_DIFFUSE; type <= AI_TEXTURE_TYPE_MAX; type++) {
        for (unsigned layer = 0, count = aiGetMaterialTextureCount(material, type); layer < count; layer++) {
            struct aiString reference = text_of(material, AI_MATKEY_TEXTURE(type, layer));
            if (reference.length && !map_get_number(&used, name_key(reference.data)))
                phong_leave_out(reading->builder->progress, reference.data);
        }
    }
    map_free(&used);
}

static void read_finish(const struct aiMaterial *material, wc_material *values)
{
    float roughness = phong_roughness(number_of(material, AI_MATKEY_SHININESS, 0)), specular[3] = {0};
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

static void read_opacity(struct assimp_reading *reading, const struct aiMaterial *material, wc_material *values)
{
    struct aiString name = text_of(material, AI_MATKEY_NAME);
    float opacity = share(number_of(material, AI_MATKEY_OPACITY, 1));
    /* A map of opacity replaces the number. And many Collada exporters run transparency the wrong way. */
    bool is_opaque = opacity == 0 && (values->cutout > 0 || reading_is(reading, "Collada"));
    if (opacity == 0 && values->cutout == 0)
        progress_warn(reading->builder->progress, "material \"%s\" has an opacity of 0, %s", name.data,
                      is_opaque ? "which is taken for a transparency of 0" : "so it is invisible");
    values->opacity = is_opaque ? 1 : opacity;
    values->flags |= values->opacity < 1 ? WC_MATERIAL_BLEND : 0;
}

struct source_material reading_material(struct assimp_reading *reading, const struct aiMaterial *material)
{
    struct source_material source = source_material_default();
    wc_material *values = &source.values;
    values->flags = integer_of(material, AI_MATKEY_TWOSIDED) ? WC_MATERIAL_DOUBLE_SIDED : 0;
    read_maps(reading, material, &source);
    read_color(material, AI_MATKEY_BASE_COLOR, values->color);
    if (reading->is_gltf || !aiGetMaterialTextureCount(material, aiTextureType_BASE_COLOR))
        read_color(material, AI_MATKEY_COLOR_DIFFUSE, values->color);
    /* In glTF the colour tints the picture. Programs that write the older formats mean the picture to replace it. */
    if (source.textures[TEXTURE_COLOR].image && !reading->is_gltf)
        values->color[0] = values->color[1] = values->color[2] = 1;
    read_finish(material, values);
    if (source.textures[TEXTURE_ROUGHNESS].image)
        values->roughness = values->roughness_scale = 1;
    if (source.textures[TEXTURE_METAL].image)
        values->metallic_scale = 1;
    if (source.textures[TEXTURE_OCCLUSION].image)
        values->occlusion_strength = 1;
    read_glow(material, source.textures[TEXTURE_EMISSIVE].image && !reading->is_gltf, values);
    read_opacity(reading, material, values);
    return source;
}
