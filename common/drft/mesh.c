/* Finds where the arrays of a MESH, LODM or MSHQ lie. */
#include "drft/mesh.h"

#include <assert.h>

#include "drft/cursor.h"
#include "drft/rules.h"
#include "geometry/attribute.h"

enum {
    KNOWN_BITS = ALL_ATTRIBUTES >> WC_SPECULAR,
    SHORT_INDICES = 1 << 0,
};

struct stored_mesh {
    uint32_t vertex_count, index_count, attribute_bits, flags;
};

struct stored_array {
    uint8_t encoding, width;
    uint16_t reserved;
};

/* What each vertex takes, apart from the signs that follow a signed octahedral array. */
static uint32_t vertex_bytes(uint32_t encoding, uint32_t width)
{
    switch (encoding) {
    case DRFT_RAW:
        return width * sizeof(float);
    case DRFT_CONSTANT:
        return 0;
    case DRFT_RANGE:
        return width * sizeof(uint16_t);
    default:
        return sizeof(int16_t[2]);
    }
}

static bool read_counts(struct drft_mesh *mesh, struct cursor *cursor)
{
    struct stored_mesh stored;
    if (!cursor_copy(cursor, &stored, sizeof stored, "counts") ||
        !check_counts(stored.vertex_count, stored.index_count, cursor->error) ||
        !read_attribute_bits(stored.attribute_bits, KNOWN_BITS, &mesh->attributes, cursor->error))
        return false;
    if (stored.vertex_count > (uint64_t)mesh->chunk_bytes + DRFT_MAX_UNSTORED_VERTICES)
        return FAIL(cursor->error, "claims %u vertices in only %u bytes", stored.vertex_count, mesh->chunk_bytes);
    mesh->vertex_count = stored.vertex_count;
    mesh->index_count = stored.index_count;
    mesh->index_bytes = mesh->quantised && (stored.flags & SHORT_INDICES) ? sizeof(uint16_t) : sizeof(uint32_t);
    mesh->pending = mesh->attributes;
    /* Callers may size their arrays from the counts, before the rest is found. */
    struct cursor ahead = *cursor;
    return cursor_skip(&ahead, mesh->index_count, mesh->index_bytes, "indices");
}

static bool read_encoding(struct drft_array *array, int attribute, struct cursor *cursor)
{
    const char *name = attribute_name(attribute);
    uint32_t width = attribute_widths[attribute];
    struct stored_array stored;
    if (!cursor_copy(cursor, &stored, sizeof stored, name))
        return false;
    if (stored.encoding > DRFT_OCTAHEDRAL_SIGNED)
        return FAIL(cursor->error, "%s: unknown encoding %u", name, stored.encoding);
    if (stored.width != width)
        return FAIL(cursor->error, "%s: the width is %u, and must be %u", name, stored.width, width);
    if ((stored.encoding == DRFT_OCTAHEDRAL && width != 3) || (stored.encoding == DRFT_OCTAHEDRAL_SIGNED && width != 4))
        return FAIL(cursor->error, "%s: encoding %u does not suit a width of %u", name, stored.encoding, width);
    array->encoding = stored.encoding;
    if (stored.encoding != DRFT_CONSTANT && stored.encoding != DRFT_RANGE)
        return true;
    return cursor_copy(cursor, array->low, width * sizeof(float), name) &&
           (stored.encoding == DRFT_CONSTANT || cursor_copy(cursor, array->high, width * sizeof(float), name));
}

static bool find_next_array(struct drft_mesh *mesh, struct cursor *cursor)
{
    int attribute = __builtin_ctz(mesh->pending);
    struct drft_array *array = &mesh->arrays[attribute];
    if (mesh->quantised && !read_encoding(array, attribute, cursor))
        return false;
    array->offset = (uint32_t)cursor->at;
    uint32_t sign_bytes = array->encoding == DRFT_OCTAHEDRAL_SIGNED;
    if (!cursor_skip(cursor, mesh->vertex_count,
                     vertex_bytes(array->encoding, attribute_widths[attribute]) + sign_bytes,
                     attribute_name(attribute)))
        return false;
    cursor_pad(cursor);
    mesh->pending &= mesh->pending - 1;
    return true;
}

/* Goes on from the cursor for as long as its bytes last. */
static bool find_arrays(struct drft_mesh *mesh, struct cursor *cursor)
{
    while (mesh->pending) {
        /* Ask for the longest that an encoding can be, so that one more feed is sure to settle it. */
        uint32_t at = (uint32_t)cursor->at;
        size_t longest =
            sizeof(struct stored_array) + attribute_widths[__builtin_ctz(mesh->pending)] * sizeof(float[2]);
        mesh->wanted = (struct drft_range){at, (uint32_t)min_u64(longest, mesh->chunk_bytes - at)};
        if (!find_next_array(mesh, cursor))
            return cursor->needed_end != 0;
    }
    mesh->wanted = (struct drft_range){0};
    mesh->indices_offset = (uint32_t)cursor->at;
    return cursor_skip(cursor, mesh->index_count, mesh->index_bytes, "indices");
}

bool drft_mesh_start(struct drft_mesh *mesh, const struct drft_chunk *chunk, struct error *error)
{
    *mesh = (struct drft_mesh){
        .wanted = {0, sizeof(struct stored_mesh)},
        .chunk_bytes = chunk->length,
        .quantised = chunk->code == DRFT_MSHQ,
    };
    struct cursor cursor = cursor_within(NULL, 0, 0, chunk->length, error);
    return cursor_skip(&cursor, 1, mesh->wanted.length, "counts");
}

bool drft_mesh_feed(struct drft_mesh *mesh, const void *bytes, struct drft_range given, struct error *error)
{
    if (!mesh->wanted.length)
        return true;
    assert(given.offset <= mesh->wanted.offset);
    struct cursor cursor = cursor_within(bytes, given.offset, given.length, mesh->chunk_bytes, error);
    cursor.at = mesh->wanted.offset;
    return (cursor.at || read_counts(mesh, &cursor)) && find_arrays(mesh, &cursor);
}

bool drft_mesh_read(struct drft_mesh *mesh, const struct drft_chunk *chunk, const void *bytes, struct error *error)
{
    return drft_mesh_start(mesh, chunk, error) &&
           drft_mesh_feed(mesh, bytes, (struct drft_range){0, chunk->length}, error);
}

void drft_slice_ranges(const struct drft_mesh *mesh, struct drft_slice slice, uint32_t attributes,
                       struct drft_range ranges[DRFT_SLICE_PARTS])
{
    attributes = (attributes | DRFT_CHECKED_ATTRIBUTES) & mesh->attributes;
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++) {
        const struct drft_array *array = &mesh->arrays[attribute];
        struct drft_range *values = ranges++, *signs = ranges++;
        *values = *signs = (struct drft_range){0};
        if (!has_attribute(attributes, attribute))
            continue;
        uint32_t each = vertex_bytes(array->encoding, attribute_widths[attribute]);
        *values = (struct drft_range){array->offset + slice.first_vertex * each, slice.vertex_count * each};
        if (array->encoding == DRFT_OCTAHEDRAL_SIGNED)
            *signs =
                (struct drft_range){array->offset + mesh->vertex_count * each + slice.first_vertex, slice.vertex_count};
    }
    *ranges = (struct drft_range){mesh->indices_offset + slice.first_index * mesh->index_bytes,
                                  slice.index_count * mesh->index_bytes};
}
