#include "bake/import/gltf/material.h"

#include "bake/import/gltf/buffer.h"

enum {
    GL_NEAREST = 9728,
    GL_CLAMP_TO_EDGE = 33071,
    GL_MIRRORED_REPEAT = 33648,
};

/* The format's specular at which a polished surface mirrors 4% head on, as glTF's non-metals do. */
static const float dielectric_specular = 0.4f;

static struct source_image *load_image(struct gltf_document *document, const json_t *item, const char *name)
{
    struct image_set *images = document->builder->images;
    const char *uri = gltf_text(document, item, "uri", NULL);
    if (!uri) {
        const struct gltf_view *view = gltf_view(document, gltf_required_size(document, item, "bufferView"));
        /* Any number of images may name the same bytes. */
        bool can_load = view && gltf_spend(document, view->bytes.length / 16);
        return can_load ? image_from_bytes(images, name, view->bytes.at, view->bytes.length) : NULL;
    }
    if (!gltf_is_data_uri(uri)) {
        char *reference = gltf_uri_path(document, uri);
        struct source_image *image = image_from_file(images, reference);
        free(reference);
        return image;
    }
    size_t length;
    uint8_t *bytes = gltf_decode_data_uri(uri, &length);
    if (!bytes)
        progress_warn(document->builder->progress, "picture \"%s\" is left out: its data URI is damaged", name);
    struct source_image *image = bytes ? image_from_bytes(images, name, bytes, length) : NULL;
    free(bytes);
    return image;
}

static struct source_image *read_image(struct gltf_document *document, size_t index)
{
    const json_t *item = gltf_item(document, "images", index);
    if (!item)
        return NULL;
    struct source_image **image = map_get(&document->images, index);
    if (!image) {
        const char *given = gltf_text(document, item, "name", "");
        char *name = *given ? text_copy(given) : text_format("image %zu", index);
        image = gltf_keep(document, NEW(struct source_image *));
        *image = load_image(document, item, name);
        map_put(&document->images, index, image);
        free(name);
        gltf_check(document, "image", index);
    }
    return *image;
}

/* The first of a texture's images that can be used. Every renderer takes PNG and JPEG, so they come first. */
static struct source_image *choose_image(struct gltf_document *document, const json_t *texture)
{
    const json_t *holders[] = {texture, gltf_extension(document, texture, "EXT_texture_webp"),
                               gltf_extension(document, texture, "MSFT_texture_dds")};
    bool has_source = false;
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        size_t index = gltf_size(document, holders[i], "source", GLTF_ABSENT);
        struct source_image *image = read_image(document, index);
        has_source |= index != GLTF_ABSENT;
        if (image)
            return image;
    }
    struct bake_progress *progress = document->builder->progress;
    const char *extension = json_object_iter_key(json_object_iter(json_object_get(texture, "extensions")));
    if (has_source || document->has_error)
        return NULL;
    if (gltf_extension(document, texture, "KHR_texture_basisu"))
        progress_warn(
            progress,
            "pictures that need KHR_texture_basisu are left out: KTX2 cannot be decoded here. Convert them to PNG with "
            "`gltf-transform ktxdecompress IN.glb OUT.glb`, or export with PNG, JPEG or WebP");
    else if (extension)
        progress_warn(progress, "pictures that need %s are left out; export them as PNG, JPEG or WebP", extension);
    else
        progress_warn(progress, "a texture that names no picture is left out");
    return NULL;
}

static enum wrap_mode read_wrap(struct gltf_document *document, const json_t *sampler, const char *key)
{
    size_t mode = gltf_size(document, sampler, key, 0);
    return mode == GL_CLAMP_TO_EDGE ? WRAP_CLAMP : mode == GL_MIRRORED_REPEAT ? WRAP_MIRROR : WRAP_REPEAT;
}

static struct source_texture read_texture(struct gltf_document *document, const json_t *object, const char *key,
                                          unsigned channel)
{
    const json_t *info = gltf_object(document, object, key);
    const json_t *item = info ? gltf_item(document, "textures", gltf_required_size(document, info, "index")) : NULL;
    if (!item)
        return (struct source_texture){0};
    const json_t *sampler = gltf_item(document, "samplers", gltf_size(document, item, "sampler", GLTF_ABSENT));
    const json_t *transform = gltf_extension(document, info, "KHR_texture_transform");
    size_t uv_set = gltf_size(document, transform, "texCoord", gltf_size(document, info, "texCoord", 0));
    double offset[2] = {0, 0}, scale[2] = {1, 1}, angle = gltf_number(document, transform, "rotation", 0);
    gltf_numbers(document, transform, "offset", offset, 2);
    gltf_numbers(document, transform, "scale", scale, 2);
    /* The angle turns uvs anticlockwise as they are seen, with v running down. */
    return (struct source_texture){
        .image = choose_image(document, item),
        .uv_set = (unsigned)min_u64(uv_set, SOURCE_UV_SETS),
        .wrap = {read_wrap(document, sampler, "wrapS"), read_wrap(document, sampler, "wrapT")},
        .is_pixelated = gltf_size(document, sampler, "magFilter", 0) == GL_NEAREST,
        .has_transform = transform,
        .transform = {{cos(angle) * scale[0], sin(angle) * scale[1], offset[0]},
                      {-sin(angle) * scale[0], cos(angle) * scale[1], offset[1]}},
        .channel = channel};
}

static float read_share(struct gltf_document *document, const json_t *object, const char *key, double fallback)
{
    return (float)clamped(gltf_number(document, object, key, fallback), 0, 1);
}

/* A factor over 1 breaks the specification, but exporters write it and renderers obey. Returns the alpha. */
static float read_color(struct gltf_document *document, const json_t *object, const char *key, size_t width,
                        double fallback, float color[3])
{
    double numbers[4] = {fallback, fallback, fallback, 1};
    gltf_numbers(document, object, key, numbers, width);
    for (int k = 0; k < 3; k++)
        color[k] = (float)clamped(numbers[k], 0, 1e9);
    return (float)clamped(numbers[3], 0, 1);
}

static void read_metal_rough(struct gltf_document *document, const json_t *pbr, struct source_material *material)
{
    wc_material *values = &material->values;
    struct source_texture *textures = material->textures;
    values->metallic_scale = read_share(document, pbr, "metallicFactor", 1);
    values->roughness = values->roughness_scale = read_share(document, pbr, "roughnessFactor", 1);
    textures[TEXTURE_ROUGHNESS] = read_texture(document, pbr, "metallicRoughnessTexture", 1);
    textures[TEXTURE_METAL] = read_texture(document, pbr, "metallicRoughnessTexture", 2);
    /* The format's specular is the strength of a highlight, which a rough surface hardly has. */
    values->specular = dielectric_specular * (1 - values->roughness * (textures[TEXTURE_ROUGHNESS].image ? 0.5f : 1));
}

static void read_specular_gloss(struct gltf_document *document, const json_t *extension,
                                struct source_material *material)
{
    material->is_specular_gloss = true;
    material->glossiness = read_share(document, extension, "glossinessFactor", 1);
    read_color(document, extension, "specularFactor", 3, 1, material->specular_color);
    material->textures[TEXTURE_SPECULAR_GLOSS] = read_texture(document, extension, "specularGlossinessTexture", 0);
    float strength = (float)lesser(1, dvec3_largest(dvec3_of_floats(material->specular_color)) / 0.04);
    material->values.specular = dielectric_specular * strength * material->glossiness *
                                (material->textures[TEXTURE_SPECULAR_GLOSS].image ? 0.5f : 1);
}

static void read_glow(struct gltf_document *document, const json_t *item, struct source_material *material)
{
    float glow[3];
    read_color(document, item, "emissiveFactor", 3, 0, glow);
    material->textures[TEXTURE_EMISSIVE] = read_texture(document, item, "emissiveTexture", 0);
    const json_t *extension = gltf_extension(document, item, "KHR_materials_emissive_strength");
    /* Without a map that was left out, the glow would cover the whole mesh. */
    bool lacks_map = gltf_object(document, item, "emissiveTexture") && !material->textures[TEXTURE_EMISSIVE].image;
    if (glow[0] + glow[1] + glow[2] > 0 && !lacks_map) {
        material->values.emissive = (float)clamped(gltf_number(document, extension, "emissiveStrength", 1), 0, 1e9);
        memcpy(material->values.emissive_color, glow, sizeof glow);
    }
}

static void read_transmission(struct gltf_document *document, const json_t *item, struct source_material *material)
{
    const json_t *extension = gltf_extension(document, item, "KHR_materials_transmission");
    material->values.transmission = read_share(document, extension, "transmissionFactor", 0);
    if (material->values.transmission == 0)
        return;
    material->textures[TEXTURE_TRANSMISSION] = read_texture(document, extension, "transmissionTexture", 0);
    /* Glass that has its colour from its volume would be clear without it. This is what its stated thickness lets by.
     */
    const json_t *volume = gltf_extension(document, item, "KHR_materials_volume");
    double depths = gltf_number(document, volume, "thicknessFactor", 0) /
                    gltf_number(document, volume, "attenuationDistance", INFINITY);
    float *tint = material->values.tint;
    read_color(document, volume, "attenuationColor", 3, 1, tint);
    for (int k = 0; k < 3; k++)
        tint[k] = depths > 0 ? (float)pow(lesser(tint[k], 1), lesser(depths, 1)) : 1;
}

static void read_alpha(struct gltf_document *document, const json_t *item, wc_material *values)
{
    const char *mode = gltf_text(document, item, "alphaMode", "OPAQUE");
    if (!strcmp(mode, "MASK"))
        values->cutout = (float)clamped(gltf_number(document, item, "alphaCutoff", 0.5), 0, 2);
    else if (!strcmp(mode, "BLEND"))
        values->flags |= WC_MATERIAL_BLEND;
    else if (strcmp(mode, "OPAQUE") != 0)
        progress_warn(document->builder->progress,
                      "\"alphaMode\" \"%s\" is not one of glTF's, and is taken as \"OPAQUE\"", mode);
    if (values->cutout == 0 && !(values->flags & WC_MATERIAL_BLEND))
        values->opacity = 1;
}

static void read_material(struct gltf_document *document, const json_t *item, struct source_material *material)
{
    wc_material *values = &material->values;
    const json_t *gloss = gltf_extension(document, item, "KHR_materials_pbrSpecularGlossiness");
    const json_t *pbr = gloss ? gloss : gltf_object(document, item, "pbrMetallicRoughness");
    material->name = gltf_text(document, item, "name", "");
    material->extras = gltf_keep(document, gltf_extras(item, NULL));
    values->flags = gltf_flag(document, item, "doubleSided", false) ? WC_MATERIAL_DOUBLE_SIDED : 0;
    values->opacity = read_color(document, pbr, gloss ? "diffuseFactor" : "baseColorFactor", 4, 1, values->color);
    material->textures[TEXTURE_COLOR] = read_texture(document, pbr, gloss ? "diffuseTexture" : "baseColorTexture", 0);
    read_alpha(document, item, values);
    material->is_unlit = gltf_extension(document, item, "KHR_materials_unlit");
    if (material->is_unlit)
        return;
    (gloss ? read_specular_gloss : read_metal_rough)(document, pbr, material);
    material->textures[TEXTURE_NORMAL] = read_texture(document, item, "normalTexture", 0);
    material->normal_scale =
        (float)clamped(gltf_number(document, gltf_object(document, item, "normalTexture"), "scale", 1), -1e6, 1e6);
    material->textures[TEXTURE_OCCLUSION] = read_texture(document, item, "occlusionTexture", 0);
    values->occlusion_strength = read_share(document, gltf_object(document, item, "occlusionTexture"), "strength", 1);
    read_glow(document, item, material);
    read_transmission(document, item, material);
}

const struct source_material *gltf_material(struct gltf_document *document, size_t index)
{
    const json_t *item = gltf_item(document, "materials", index);
    struct source_material *material = map_get(&document->materials, index);
    if (document->has_error || material)
        return document->has_error ? NULL : material;
    material = gltf_keep(document, NEW(struct source_material));
    *material = source_material_default();
    read_material(document, item, material);
    map_put(&document->materials, index, material);
    return gltf_check(document, "material", index) ? material : NULL;
}
