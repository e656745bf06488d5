#include "bake/import/gltf/buffer.h"

#include <ctype.h>
#include <meshoptimizer.h>
#include <strings.h>
#include <sys/stat.h>

#include "bake/import/files.h"
#include "bake/load.h"
#include "base/hash.h"

enum {
    /* The most that meshopt's codecs can shrink anything by is 64 times. */
    MOST_MESHOPT_RATIO = 128,
    /* For gltf_spend(): about what a vertex takes. */
    BYTES_PER_ELEMENT = 16,
};

bool gltf_is_data_uri(const char *uri)
{
    return !strncasecmp(uri, "data:", 5);
}

/* Of either of base64's alphabets, or -1. */
static int base64_digit(char letter)
{
    if (isalnum((uint8_t)letter))
        return letter >= 'a' ? letter - 'a' + 26 : letter >= 'A' ? letter - 'A' : letter - '0' + 52;
    return letter == '+' || letter == '-' ? 62 : letter == '/' || letter == '_' ? 63 : -1;
}

uint8_t *gltf_decode_data_uri(const char *uri, size_t *length)
{
    const char *comma = strchr(uri, ',');
    if (!comma)
        return NULL;
    bool is_base64 = comma - uri >= 7 && !strncasecmp(comma - 7, ";base64", 7);
    uint8_t *bytes = memory_new(strlen(comma), 1);
    uint32_t bits = 0, bit_count = 0;
    *length = 0;
    for (const char *at = comma + 1; *at; at++) {
        char letter = *at;
        if (letter == '%' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
            letter = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        int digit = base64_digit(letter);
        if (!is_base64) {
            bytes[(*length)++] = (uint8_t)letter;
        } else if (digit >= 0) {
            bits = (bits & 0xFF) << 6 | (uint32_t)digit;
            if ((bit_count += 6) >= 8)
                bytes[(*length)++] = (uint8_t)(bits >> (bit_count -= 8));
        } else if (letter != '=' && !isspace((uint8_t)letter)) {
            free(bytes);
            return NULL;
        }
    }
    return bytes;
}

char *gltf_uri_path(const struct gltf_document *document, const char *uri)
{
    char *decoded = text_copy(uri);
    files_decode_percents(decoded);
    char *found = files_find(document->builder->path, decoded);
    /* Some exporters do not escape a name's own percent signs. */
    char *literal = found ? NULL : files_find(document->builder->path, uri);
    if (literal) {
        free(decoded);
        decoded = text_copy(uri);
    }
    free(found);
    free(literal);
    return decoded;
}

static struct gltf_bytes load_file(struct gltf_document *document, const char *path, size_t needed)
{
    struct stat status;
    struct error error;
    /* By its size, before it is opened: some files of /proc never end. */
    if (stat(path, &status) || (uint64_t)status.st_size < needed || !status.st_size) {
        gltf_fail(document, "\"%s\" is cut short: it should have %zu bytes", path, needed);
        return (struct gltf_bytes){0};
    }
    uint64_t key = hash_number(status.st_dev, status.st_ino);
    struct gltf_bytes *file = map_get(&document->files, key);
    if (!file) {
        file = gltf_keep(document, NEW(struct gltf_bytes));
        file->at = gltf_keep(document, load_whole(path, &file->length, &error));
        if (!file->at)
            gltf_fail(document, "cannot read \"%s\": %s", path, error.text);
        document->input_bytes += file->length;
        map_put(&document->files, key, file);
    }
    return *file;
}

static struct gltf_bytes load_uri(struct gltf_document *document, const char *uri, size_t needed)
{
    struct gltf_bytes bytes = {0};
    if (gltf_is_data_uri(uri)) {
        if (!(bytes.at = gltf_keep(document, gltf_decode_data_uri(uri, &bytes.length))))
            gltf_fail(document, "its data URI is damaged");
        return bytes;
    }
    char *reference = gltf_uri_path(document, uri), *path = files_find(document->builder->path, reference);
    if (path)
        bytes = load_file(document, path, needed);
    else if (strstr(uri, "://"))
        gltf_fail(document, "\"%s\" is not a local file, and nothing is downloaded; put it beside the model", uri);
    else
        gltf_fail(document, "there is no plain file \"%s\" beside the model", reference);
    free(reference);
    free(path);
    return bytes;
}

static const struct gltf_bytes *read_buffer(struct gltf_document *document, size_t index)
{
    struct gltf_bytes *bytes = map_get(&document->buffers, index);
    const json_t *buffer = gltf_item(document, "buffers", index);
    if (!buffer || bytes)
        return buffer ? bytes : NULL;
    size_t length = gltf_required_size(document, buffer, "byteLength");
    const char *uri = gltf_text(document, buffer, "uri", NULL);
    bytes = gltf_keep(document, NEW(struct gltf_bytes));
    if (uri)
        *bytes = load_uri(document, uri, length);
    else if (index == 0)
        *bytes = document->binary;
    if (!bytes->at)
        gltf_fail(document, "it has no \"uri\", and is not a GLB's own buffer");
    else if (bytes->length < length)
        gltf_fail(document, "it is cut short: it has %zu of its %zu bytes", bytes->length, length);
    if (!gltf_check(document, "buffer", index))
        return NULL;
    bytes->length = length;
    map_put(&document->buffers, index, bytes);
    return bytes;
}

/* `range` is a buffer view, or its meshopt extension. */
static struct gltf_bytes read_range(struct gltf_document *document, const json_t *range)
{
    size_t offset = gltf_size(document, range, "byteOffset", 0),
           length = gltf_required_size(document, range, "byteLength");
    const struct gltf_bytes *buffer = read_buffer(document, gltf_required_size(document, range, "buffer"));
    if (buffer && offset + length <= buffer->length)
        return (struct gltf_bytes){buffer->at + offset, length};
    gltf_fail(document, "it ends at byte %zu of a buffer of %zu", offset + length, buffer ? buffer->length : 0);
    return (struct gltf_bytes){0};
}

typedef int meshopt_decoder(void *out, size_t count, size_t stride, const unsigned char *bytes, size_t length);
typedef void meshopt_filter(void *elements, size_t count, size_t stride);

/* The library asserts what these two check. Each gives NULL for what the extension does not allow. */
static meshopt_decoder *choose_decoder(const char *mode, size_t count, size_t stride)
{
    if (!strcmp(mode, "ATTRIBUTES"))
        return stride && stride % 4 == 0 && stride <= 256 ? meshopt_decodeVertexBuffer : NULL;
    if (stride != 2 && stride != 4)
        return NULL;
    if (!strcmp(mode, "TRIANGLES"))
        return count % 3 == 0 ? meshopt_decodeIndexBuffer : NULL;
    return !strcmp(mode, "INDICES") ? meshopt_decodeIndexSequence : NULL;
}

static meshopt_filter *choose_filter(const char *name, size_t stride)
{
    if (!strcmp(name, "OCTAHEDRAL"))
        return stride == 4 || stride == 8 ? meshopt_decodeFilterOct : NULL;
    if (!strcmp(name, "QUATERNION"))
        return stride == 8 ? meshopt_decodeFilterQuat : NULL;
    return !strcmp(name, "EXPONENTIAL") && stride % 4 == 0 ? meshopt_decodeFilterExp : NULL;
}

static struct gltf_bytes decompress(struct gltf_document *document, const json_t *extension)
{
    size_t count = gltf_required_size(document, extension, "count"),
           stride = gltf_required_size(document, extension, "byteStride");
    const char *mode = gltf_text(document, extension, "mode", ""),
               *filter_name = gltf_text(document, extension, "filter", "NONE");
    struct gltf_bytes packed = read_range(document, extension);
    meshopt_decoder *decode = choose_decoder(mode, count, stride);
    meshopt_filter *filter = choose_filter(filter_name, stride);
    if (!decode || (!filter && strcmp(filter_name, "NONE") != 0))
        gltf_fail(document, "meshopt mode \"%s\" with filter \"%s\" cannot hold %zu elements of %zu bytes", mode,
                  filter_name, count, stride);
    else if (count * stride > MOST_MESHOPT_RATIO * packed.length)
        gltf_fail(document, "%zu bytes of meshopt data cannot hold %zu elements", packed.length, count);
    if (!decode || document->has_error || !gltf_spend(document, count * stride / BYTES_PER_ELEMENT))
        return (struct gltf_bytes){0};
    uint8_t *bytes = gltf_keep(document, memory_new(count, stride));
    if (decode(bytes, count, stride, packed.at, packed.length))
        gltf_fail(document, "its meshopt data is damaged, or of a later version; export it with "
                            "EXT_meshopt_compression, or uncompressed");
    else if (filter)
        filter(bytes, count, stride);
    return (struct gltf_bytes){bytes, count * stride};
}

const struct gltf_view *gltf_view(struct gltf_document *document, size_t index)
{
    struct gltf_view *view = map_get(&document->views, index);
    const json_t *item = gltf_item(document, "bufferViews", index);
    if (!item || view)
        return item ? view : NULL;
    /* The KHR form allows codecs that the library may lack, so an uncompressed fallback comes first. */
    const json_t *compressed = gltf_extension(document, item, "KHR_meshopt_compression");
    if (!compressed || !gltf_requires(document, "KHR_meshopt_compression"))
        compressed = gltf_extension(document, item, "EXT_meshopt_compression");
    view = gltf_keep(document, NEW(struct gltf_view));
    view->stride = gltf_size(document, item, "byteStride", 0);
    if (view->stride > 256)
        gltf_fail(document, "its \"byteStride\" is over 256");
    view->bytes = compressed ? decompress(document, compressed) : read_range(document, item);
    if (!gltf_check(document, "buffer view", index))
        return NULL;
    map_put(&document->views, index, view);
    return view;
}
