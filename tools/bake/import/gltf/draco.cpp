#include "bake/import/gltf/draco.h"

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

#include <cstdio>

struct draco_mesh {
    std::unique_ptr<draco::Mesh> decoded;
};

bool draco_measure(const uint8_t *bytes, size_t length, uint64_t *elements)
try {
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(bytes), length);
    draco::DracoHeader header;
    if (!draco::PointCloudDecoder::DecodeHeader(&buffer, &header).ok() || header.version_major != 2 ||
        header.version_minor != 2 || header.encoder_type != draco::TRIANGULAR_MESH)
        return false;
    draco::GeometryMetadata metadata;
    if (header.flags & METADATA_FLAG_MASK && !draco::MetadataDecoder().DecodeGeometryMetadata(&buffer, &metadata))
        return false;
    // Both methods start with the two counts, Edgebreaker after a byte that names its traversal.
    uint8_t traversal;
    uint32_t first, second;
    if ((header.encoder_method == draco::MESH_EDGEBREAKER_ENCODING && !buffer.Decode(&traversal)) ||
        !draco::DecodeVarint(&first, &buffer) || !draco::DecodeVarint(&second, &buffer))
        return false;
    *elements = uint64_t{first} + second;
    return true;
} catch (const std::exception &) {
    return false;
}

static bool is_whole(const draco::Mesh &mesh)
{
    for (int i = 0; i < mesh.num_attributes(); i++) {
        const draco::PointAttribute &attribute = *mesh.attribute(i);
        if (!attribute.buffer() ||
            attribute.byte_offset() + attribute.size() * attribute.byte_stride() > attribute.buffer()->data_size() ||
            (!attribute.is_mapping_identity() && attribute.indices_map_size() < mesh.num_points()))
            return false;
        for (draco::PointIndex point(0); point < mesh.num_points(); ++point)
            if (attribute.mapped_index(point).value() >= attribute.size())
                return false;
    }
    return true;
}

draco_mesh *draco_decode(const uint8_t *bytes, size_t length, char *cause, size_t cause_capacity)
try {
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(bytes), length);
    auto result = draco::Decoder().DecodeMeshFromBuffer(&buffer);
    if (result.ok() && is_whole(*result.value()))
        return new draco_mesh{std::move(result).value()};
    snprintf(cause, cause_capacity, "%s", result.ok() ? "a vertex lacks a value" : result.status().error_msg());
    return nullptr;
} catch (const std::exception &exception) {
    snprintf(cause, cause_capacity, "%s", exception.what());
    return nullptr;
}

void draco_free(draco_mesh *mesh)
{
    delete mesh;
}

size_t draco_vertex_count(const draco_mesh *mesh)
{
    return mesh->decoded->num_points();
}

size_t draco_triangle_count(const draco_mesh *mesh)
{
    return mesh->decoded->num_faces();
}

void draco_copy_indices(const draco_mesh *mesh, uint32_t *indices)
{
    for (draco::FaceIndex face(0); face < mesh->decoded->num_faces(); ++face)
        for (draco::PointIndex point : mesh->decoded->face(face))
            *indices++ = point.value();
}

// The library's own conversion goes by a flag in the data, where glTF goes by the accessor's.
template <typename Number>
static bool copy_as(const draco::PointAttribute &attribute, size_t count, size_t width, bool is_normalised,
                    float *numbers)
{
    for (uint32_t point = 0; point < count; point++) {
        for (size_t k = 0; k < width; k++) {
            Number number;
            memcpy(&number, attribute.GetAddressOfMappedIndex(draco::PointIndex(point)) + k * sizeof number,
                   sizeof number);
            float scaled = static_cast<float>(number) / static_cast<float>(std::numeric_limits<Number>::max());
            *numbers++ =
                is_normalised && std::is_integral_v<Number> ? std::max(scaled, -1.0f) : static_cast<float>(number);
        }
    }
    return true;
}

bool draco_copy_attribute(const draco_mesh *mesh, size_t id, size_t width, bool is_normalised, float *numbers)
{
    const draco::PointAttribute *attribute =
        id <= UINT32_MAX ? mesh->decoded->GetAttributeByUniqueId(static_cast<uint32_t>(id)) : nullptr;
    if (!attribute || static_cast<size_t>(attribute->num_components()) != width)
        return false;
    size_t count = mesh->decoded->num_points();
    switch (attribute->data_type()) {
    case draco::DT_INT8:
        return copy_as<int8_t>(*attribute, count, width, is_normalised, numbers);
    case draco::DT_UINT8:
        return copy_as<uint8_t>(*attribute, count, width, is_normalised, numbers);
    case draco::DT_INT16:
        return copy_as<int16_t>(*attribute, count, width, is_normalised, numbers);
    case draco::DT_UINT16:
        return copy_as<uint16_t>(*attribute, count, width, is_normalised, numbers);
    case draco::DT_UINT32:
        return copy_as<uint32_t>(*attribute, count, width, is_normalised, numbers);
    case draco::DT_FLOAT32:
        return copy_as<float>(*attribute, count, width, is_normalised, numbers);
    default:
        return false;
    }
}
