#include "bake/import/gltf/accessor.h"

#include "bake/import/gltf/buffer.h"

size_t gltf_component_bytes(enum gltf_component component)
{
    return component <= GLTF_U8 ? 1 : component <= GLTF_U16 ? 2 : 4;
}

bool gltf_accessor_is_unsigned(const struct gltf_accessor *accessor)
{
    enum gltf_component component = accessor->component;
    return !accessor->is_normalised && (component == GLTF_U8 || component == GLTF_U16 || component == GLTF_U32);
}

static double read_number(const uint8_t *bytes, enum gltf_component component, bool is_normalised)
{
    union {
        int8_t i8;
        int16_t i16;
        uint16_t u16;
        uint32_t u32;
        float f32;
    } value;
    switch (component) {
    case GLTF_I8:
        memcpy(&value, bytes, 1);
        return is_normalised ? greater(value.i8 / 127.0, -1) : value.i8;
    case GLTF_U8:
        return is_normalised ? *bytes / 255.0 : *bytes;
    case GLTF_I16:
        memcpy(&value, bytes, 2);
        return is_normalised ? greater(value.i16 / 32767.0, -1) : value.i16;
    case GLTF_U16:
        memcpy(&value, bytes, 2);
        return is_normalised ? value.u16 / 65535.0 : value.u16;
    case GLTF_U32:
        memcpy(&value, bytes, 4);
        return is_normalised ? value.u32 / 4294967295.0 : value.u32;
    default:
        memcpy(&value, bytes, 4);
        return value.f32;
    }
}

void gltf_accessor_get(const struct gltf_accessor *accessor, size_t index, double *numbers)
{
    assert(index < accessor->count);
    size_t step = gltf_component_bytes(accessor->component);
    for (size_t k = 0; k < accessor->width; k++)
        numbers[k] = accessor->bytes ? read_number(accessor->bytes + index * accessor->stride + k * step,
                                                   accessor->component, accessor->is_normalised)
                                     : 0;
}

static enum gltf_component read_component(struct gltf_document *document, const json_t *object)
{
    size_t number = gltf_required_size(document, object, "componentType");
    if ((number >= GLTF_I8 && number <= GLTF_U16) || number == GLTF_U32 || number == GLTF_F32)
        return (enum gltf_component)number;
    gltf_fail(document, "\"componentType\" %zu is not one of glTF's", number);
    return GLTF_F32;
}

/* Nothing that is imported is a MAT2 or a MAT3, whose columns may be padded. */
static size_t width_of(const char *type)
{
    static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (!strcmp(type, types[i]))
            return i + 1;
    return !strcmp(type, "MAT4") ? 16 : 0;
}

bool gltf_accessor_type(struct gltf_document *document, size_t index, size_t least_width, size_t most_width,
                        struct gltf_accessor *accessor)
{
    const json_t *item = gltf_item(document, "accessors", index);
    if (!item)
        return false;
    const char *type = gltf_text(document, item, "type", "");
    *accessor = (struct gltf_accessor){.count = gltf_required_size(document, item, "count"), .width = width_of(type)};
    accessor->component = read_component(document, item);
    accessor->is_normalised = gltf_flag(document, item, "normalized", false);
    accessor->stride = accessor->width * gltf_component_bytes(accessor->component);
    if (accessor->width < least_width || accessor->width > most_width)
        gltf_fail(document, "its type is \"%s\", and its use needs %zu numbers in each element", type, least_width);
    return gltf_check(document, "accessor", index);
}

/* Points a packed accessor at the buffer view that `object` names. */
static bool find_bytes(struct gltf_document *document, const json_t *object, bool may_be_strided,
                       struct gltf_accessor *accessor)
{
    size_t offset = gltf_size(document, object, "byteOffset", 0), element_bytes = accessor->stride;
    const struct gltf_view *view = gltf_view(document, gltf_required_size(document, object, "bufferView"));
    if (!view)
        return false;
    accessor->stride = may_be_strided && view->stride ? view->stride : element_bytes;
    size_t end = offset + (accessor->count ? (accessor->count - 1) * accessor->stride + element_bytes : 0);
    if (accessor->stride < element_bytes)
        return gltf_fail(document, "its elements of %zu bytes lie only %zu apart", element_bytes, accessor->stride);
    if (end > view->bytes.length)
        return gltf_fail(document, "it ends at byte %zu of a buffer view of %zu", end, view->bytes.length);
    accessor->bytes = view->bytes.at + offset;
    return true;
}

static bool apply_sparse(struct gltf_document *document, const json_t *sparse, struct gltf_accessor *accessor)
{
    size_t count = gltf_required_size(document, sparse, "count");
    size_t element_bytes = accessor->width * gltf_component_bytes(accessor->component);
    const json_t *indices_item = gltf_object(document, sparse, "indices");
    struct gltf_accessor indices = {.count = count, .width = 1, .component = read_component(document, indices_item)};
    struct gltf_accessor values = {.count = count, .stride = element_bytes};
    indices.stride = gltf_component_bytes(indices.component);
    if (!gltf_accessor_is_unsigned(&indices))
        return gltf_fail(document, "its sparse indices are not unsigned integers");
    if (!find_bytes(document, indices_item, false, &indices) ||
        !find_bytes(document, gltf_object(document, sparse, "values"), false, &values) ||
        !gltf_spend(document, accessor->count + count))
        return false;
    assert(values.bytes);
    uint8_t *dense = gltf_keep(document, memory_new(accessor->count, element_bytes));
    for (size_t i = 0; accessor->bytes && i < accessor->count; i++)
        memcpy(dense + i * element_bytes, accessor->bytes + i * accessor->stride, element_bytes);
    for (size_t i = 0; i < count; i++) {
        double place;
        gltf_accessor_get(&indices, i, &place);
        if (place >= (double)accessor->count)
            return gltf_fail(document, "a sparse value is for element %.0f of %zu", place, accessor->count);
        memcpy(dense + (size_t)place * element_bytes, values.bytes + i * element_bytes, element_bytes);
    }
    accessor->bytes = dense;
    accessor->stride = element_bytes;
    return true;
}

const struct gltf_accessor *gltf_accessor(struct gltf_document *document, size_t index, size_t least_width,
                                          size_t most_width)
{
    struct gltf_accessor accessor;
    if (!gltf_accessor_type(document, index, least_width, most_width, &accessor))
        return NULL;
    if (map_get(&document->accessors, index))
        return map_get(&document->accessors, index);
    const json_t *item = gltf_item(document, "accessors", index), *sparse = gltf_object(document, item, "sparse");
    if (gltf_size(document, item, "bufferView", GLTF_ABSENT) != GLTF_ABSENT)
        find_bytes(document, item, true, &accessor);
    if (sparse && !document->has_error)
        apply_sparse(document, sparse, &accessor);
    if (!gltf_check(document, "accessor", index))
        return NULL;
    map_put(&document->accessors, index, gltf_keep(document, memory_copy(&accessor, sizeof accessor)));
    return map_get(&document->accessors, index);
}
