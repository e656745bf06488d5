// Shows a view's frames in OpenSceneGraph. Open the view with wc_view_gpu_defaults(), add an OsgWorld to your scene,
// and give it each frame during the update phase. It copies what it needs, so you can release the frame at once.
#pragma once

#include <cstring>
#include <map>
#include <vector>

#include <osg/BlendFunc>
#include <osg/Depth>
#include <osg/FrontFace>
#include <osg/Geometry>
#include <osg/MatrixTransform>
#include <osg/Program>
#include <osg/Texture2D>
#include <osg/TextureBuffer>
#include <worldcache.h>

// Uploads an image's mips as they came. It is white until they have.
class ImageUpload : public osg::Texture2D::SubloadCallback
{
  public:
    void update(const wc_frame *frame, const wc_image *next)
    {
        if (!next || (next->id == image.id && next->level == image.level))
            return;
        image = *next;
        auto *first_byte = static_cast<const char *>(wc_frame_at(frame, image.bytes));
        auto *first_mip = static_cast<const wc_mip *>(wc_frame_at(frame, image.mips));
        bytes.assign(first_byte, first_byte + image.byte_count);
        mips.assign(first_mip, first_mip + image.mip_count);
    }

    void load(const osg::Texture2D &texture, osg::State &state) const override
    {
        const uint32_t white = UINT32_MAX;
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, &white);
        subload(texture, state);
    }

    void subload(const osg::Texture2D &, osg::State &state) const override
    {
        // By WC_TEXELS_*, linear and sRGB.
        static const GLenum formats[][2] = {{}, {GL_RGBA8, 0x8C43}, {0x83F1, 0x8C4D}, {0x83F3, 0x8C4F}, {0x8DBD}};
        GLenum format = formats[image.format][image.flags & WC_IMAGE_SRGB];
        for (size_t level = 0; level < mips.size(); level++) {
            const wc_mip &mip = mips[level];
            const char *texels = &bytes[mip.bytes - image.bytes];
            if (image.format == WC_TEXELS_RGBA8)
                glTexImage2D(GL_TEXTURE_2D, level, format, mip.width, mip.height, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
            else
                state.get<osg::GLExtensions>()->glCompressedTexImage2D(GL_TEXTURE_2D, level, format, mip.width,
                                                                       mip.height, 0, mip.byte_count, texels);
        }
        mips.clear();
        bytes = std::vector<char>();
    }

  private:
    wc_image image = {};
    mutable std::vector<wc_mip> mips;
    mutable std::vector<char> bytes;
};

class OsgWorld : public osg::Group
{
  public:
    // The fragment shader is yours. It gets `normal`, `uv` and `color`, and the uniforms that make_material() sets.
    explicit OsgWorld(const char *fragment_shader)
    {
        auto *program = new osg::Program;
        program->addShader(new osg::Shader(osg::Shader::VERTEX, vertex_shader));
        program->addShader(new osg::Shader(osg::Shader::FRAGMENT, fragment_shader));
        osg::StateSet *state = getOrCreateStateSet();
        state->setAttribute(program);
        state->addUniform(new osg::Uniform("base_color_map", 0));
        state->addUniform(new osg::Uniform("emissive_map", 1));
        state->addUniform(new osg::Uniform("instances", 2));
        state->addUniform(new osg::Uniform("is_instanced", false));
    }

    // Equal ids mean equal contents, so only what is new is made.
    void show(const wc_frame *frame)
    {
        if (!(frame->flags & WC_FRAME_NEW))
            return;
        removeChildren(0, getNumChildren());
        for (uint32_t i = 0; i < frame->draws.count; i++) {
            auto *draw = static_cast<const wc_draw *>(wc_list_at(&frame->draws, i));
            addChild(cached(draws, draw->id, [&] { return make_draw(frame, draw); }));
        }
        forget_unused(draws, meshes, materials, textures);
        for (auto &[id, texture] : textures)
            static_cast<ImageUpload *>(texture->getSubloadCallback())->update(frame, wc_frame_image(frame, id));
    }

  private:
    template <class Item> using Cache = std::map<wc_id, osg::ref_ptr<Item>>;
    Cache<osg::Node> draws;
    Cache<osg::Geometry> meshes;
    Cache<osg::StateSet> materials;
    Cache<osg::Texture2D> textures;

    // A wc_scattered is four texels: its id, twelve floats of matrix, and its tint.
    static constexpr const char *vertex_shader = R"(#version 330 compatibility
        layout(location = 0) in vec3 vertex_position;
        layout(location = 1) in vec3 vertex_normal;
        layout(location = 2) in vec2 vertex_uv;
        layout(location = 3) in vec4 vertex_color;
        uniform samplerBuffer instances;
        uniform bool is_instanced, has_colors;
        out vec3 normal;
        out vec2 uv;
        out vec4 color;
        void main()
        {
            vec3 position = vertex_position;
            normal = vertex_normal, uv = vertex_uv, color = has_colors ? vertex_color : vec4(1);
            if (is_instanced) {
                vec4 a = texelFetch(instances, 4 * gl_InstanceID), b = texelFetch(instances, 4 * gl_InstanceID + 1);
                vec4 c = texelFetch(instances, 4 * gl_InstanceID + 2), d = texelFetch(instances, 4 * gl_InstanceID + 3);
                mat4x3 matrix = mat4x3(a.zw, b, c, d.xy);
                position = matrix * vec4(position, 1);
                normal = normalize(transpose(inverse(mat3(matrix))) * normal);
                color.rgb *= d.z;
            }
            gl_Position = gl_ModelViewProjectionMatrix * vec4(position, 1);
        })";

    template <class Item, class Make> static Item *cached(Cache<Item> &cache, wc_id id, Make make)
    {
        if (!cache[id])
            cache[id] = make();
        return cache[id];
    }

    template <class... Caches> static void forget_unused(Caches &...caches)
    {
        (std::erase_if(caches, [](auto &entry) { return entry.second->referenceCount() == 1; }), ...);
    }

    template <class Array> static void attach(osg::Geometry *geometry, int slot, const wc_mesh &mesh, int attribute)
    {
        auto *items = static_cast<const typename Array::ElementDataType *>(mesh.attributes[attribute].data);
        if (!items)
            return;
        auto *array = new Array(items, items + mesh.vertex_count);
        array->setNormalize(mesh.attributes[attribute].format != WC_FORMAT_F32);
        geometry->setVertexAttribArray(slot, array, osg::Array::BIND_PER_VERTEX);
    }

    static osg::Geometry *make_mesh(const wc_mesh &mesh)
    {
        auto *geometry = new osg::Geometry;
        geometry->setUseDisplayList(false);
        geometry->setUseVertexBufferObjects(true);
        attach<osg::Vec3Array>(geometry, 0, mesh, WC_POSITIONS);
        attach<osg::Vec4bArray>(geometry, 1, mesh, WC_NORMALS);
        attach<osg::Vec2Array>(geometry, 2, mesh, WC_UVS);
        attach<osg::Vec4ubArray>(geometry, 3, mesh, WC_COLORS);
        return geometry;
    }

    static osg::Texture2D *make_texture()
    {
        auto *texture = new osg::Texture2D;
        texture->setSubloadCallback(new ImageUpload);
        texture->setWrap(osg::Texture::WRAP_S, osg::Texture::REPEAT);
        texture->setWrap(osg::Texture::WRAP_T, osg::Texture::REPEAT);
        texture->setMaxAnisotropy(8);
        return texture;
    }

    osg::StateSet *make_material(const wc_pbr &pbr)
    {
        auto *state = new osg::StateSet;
        const float *base = pbr.base_color, *emissive = pbr.emissive;
        state->setTextureAttribute(0, cached(textures, pbr.base_color_map, make_texture));
        state->setTextureAttribute(1, cached(textures, pbr.emissive_map, make_texture));
        state->addUniform(new osg::Uniform("base_color", osg::Vec4(base[0], base[1], base[2], base[3])));
        state->addUniform(new osg::Uniform("emissive", osg::Vec3(emissive[0], emissive[1], emissive[2])));
        state->addUniform(new osg::Uniform("alpha_cutoff", pbr.alpha_mode == WC_ALPHA_MASK ? pbr.alpha_cutoff : -1));
        state->setMode(GL_CULL_FACE, !pbr.double_sided);
        if (pbr.alpha_mode == WC_ALPHA_BLEND) {
            state->setAttributeAndModes(new osg::BlendFunc);
            state->setAttribute(new osg::Depth(osg::Depth::LESS, 0, 1, false));
            state->setRenderingHint(osg::StateSet::TRANSPARENT_BIN);
        }
        return state;
    }

    static void add_instances(osg::StateSet *state, const wc_frame *frame, const wc_draw *draw)
    {
        wc_instances instances;
        wc_frame_instances(frame, draw, &instances, sizeof instances);
        auto *texels = new osg::Vec4Array(4 * instances.items.count);
        for (uint32_t i = 0; i < instances.items.count; i++)
            std::memcpy((*texels)[4 * i].ptr(), wc_list_at(&instances.items, i), 4 * sizeof(osg::Vec4));
        auto *buffer = new osg::TextureBuffer(texels);
        buffer->setInternalFormat(GL_RGBA32F_ARB);
        state->setTextureAttribute(2, buffer);
        state->addUniform(new osg::Uniform("is_instanced", true));
    }

    // The origin stays in doubles until OpenSceneGraph has taken the camera's place from it.
    osg::Node *make_draw(const wc_frame *frame, const wc_draw *draw)
    {
        wc_mesh mesh;
        wc_frame_mesh(frame, draw, &mesh, sizeof mesh);
        osg::Geometry *shared = cached(meshes, draw->mesh_id, [&] { return make_mesh(mesh); });
        auto *geometry = new osg::Geometry(*shared);
        geometry->setUserData(shared);
        auto *indices = static_cast<const GLushort *>(mesh.indices.data);
        geometry->addPrimitiveSet(
            new osg::DrawElementsUShort(GL_TRIANGLES, mesh.index_count, indices, draw->instance_count));
        const float *box = draw->bounds;
        geometry->setInitialBound(osg::BoundingBox(box[0], box[1], box[2], box[3], box[4], box[5]));
        geometry->setStateSet(
            cached(materials, draw->material_id, [&] { return make_material(*wc_frame_pbr(frame, draw)); }));

        auto *node =
            new osg::MatrixTransform(osg::Matrixd::translate(draw->origin[0], draw->origin[1], draw->origin[2]));
        osg::StateSet *state = node->getOrCreateStateSet();
        state->addUniform(new osg::Uniform("has_colors", mesh.attributes[WC_COLORS].data != nullptr));
        if (draw->flags & WC_DRAW_MIRRORED)
            state->setAttribute(new osg::FrontFace(osg::FrontFace::CLOCKWISE));
        if (draw->instance_count)
            add_instances(state, frame, draw);
        node->addChild(geometry);
        return node;
    }
};
