#include "bake/import/gltf/document.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    FREE_ELEMENTS = 1 << 22,
    /* Draco at its tightest gives about 3 to a byte of a real model. */
    ELEMENTS_PER_BYTE = 16,
};

void *gltf_keep(struct gltf_document *document, void *allocation)
{
    VECTOR_PUSH(&document->allocations, allocation);
    return allocation;
}

bool gltf_fail(struct gltf_document *document, const char *format, ...)
{
    char text[sizeof document->error->text + 4];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!document->has_error)
        error_set(document->error, "%s", text);
    document->has_error = true;
    return false;
}

bool gltf_check(struct gltf_document *document, const char *kind, size_t index)
{
    return !document->has_error || FAIL_AT(document->error, "%s %zu", kind, index);
}

bool gltf_spend(struct gltf_document *document, uint64_t elements)
{
    uint64_t limit = FREE_ELEMENTS + ELEMENTS_PER_BYTE * document->input_bytes;
    document->spent_elements += elements;
    if (document->spent_elements > limit)
        gltf_fail(document,
                  "it unpacks to more than %" PRIu64 " vertices, triangles and instances, the limit for %" PRIu64
                  " bytes of input",
                  limit, document->input_bytes);
    return !document->has_error;
}

/* Some exporters write null for what is absent. */
static const json_t *value_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static const json_t *expect(struct gltf_document *document, const json_t *value, bool is_right, const char *key,
                            const char *kind)
{
    if (value && !is_right)
        gltf_fail(document, "\"%s\" is not %s", key, kind);
    return is_right ? value : NULL;
}

const json_t *gltf_object(struct gltf_document *document, const json_t *object, const char *key)
{
    const json_t *value = value_of(object, key);
    return expect(document, value, json_is_object(value), key, "an object");
}

const json_t *gltf_array(struct gltf_document *document, const json_t *object, const char *key)
{
    const json_t *value = value_of(object, key);
    return expect(document, value, json_is_array(value), key, "an array");
}

const json_t *gltf_extension(struct gltf_document *document, const json_t *object, const char *name)
{
    return gltf_object(document, gltf_object(document, object, "extensions"), name);
}

const char *gltf_text(struct gltf_document *document, const json_t *object, const char *key, const char *fallback)
{
    const json_t *value = value_of(object, key);
    return expect(document, value, json_is_string(value), key, "a string") ? json_string_value(value) : fallback;
}

bool gltf_flag(struct gltf_document *document, const json_t *object, const char *key, bool fallback)
{
    const json_t *value = value_of(object, key);
    return expect(document, value, json_is_boolean(value), key, "true or false") ? json_is_true(value) : fallback;
}

double gltf_number(struct gltf_document *document, const json_t *object, const char *key, double fallback)
{
    const json_t *value = value_of(object, key);
    return expect(document, value, json_is_number(value), key, "a number") ? json_number_value(value) : fallback;
}

bool gltf_numbers(struct gltf_document *document, const json_t *object, const char *key, double *numbers, size_t count)
{
    const json_t *array = gltf_array(document, object, key);
    if (!array)
        return false;
    bool is_right = json_array_size(array) == count;
    for (size_t i = 0; is_right && i < count; i++) {
        is_right = json_is_number(json_array_get(array, i));
        numbers[i] = json_number_value(json_array_get(array, i));
    }
    return is_right || gltf_fail(document, "\"%s\" is not %zu numbers", key, count);
}

static size_t size_of(struct gltf_document *document, const json_t *value, const char *key, size_t fallback)
{
    double number = json_number_value(value);
    bool is_right = json_is_number(value) && number >= 0 && number < 0x1p40 && number == floor(number);
    return expect(document, value, is_right, key, "a whole number from 0 to 2^40") ? (size_t)number : fallback;
}

size_t gltf_size(struct gltf_document *document, const json_t *object, const char *key, size_t fallback)
{
    return size_of(document, value_of(object, key), key, fallback);
}

size_t gltf_required_size(struct gltf_document *document, const json_t *object, const char *key)
{
    if (!value_of(object, key))
        gltf_fail(document, "\"%s\" is missing", key);
    return gltf_size(document, object, key, 0);
}

size_t gltf_size_at(struct gltf_document *document, const json_t *array, const char *key, size_t index)
{
    return size_of(document, json_array_get(array, index), key, 0);
}

const json_t *gltf_item(struct gltf_document *document, const char *list, size_t index)
{
    if (index == GLTF_ABSENT || document->has_error)
        return NULL;
    const json_t *array = gltf_array(document, document->root, list), *item = json_array_get(array, index);
    if (!item)
        gltf_fail(document, "it names item %zu of \"%s\", which has %zu", index, list, json_array_size(array));
    else if (!json_is_object(item))
        gltf_fail(document, "item %zu of \"%s\" is not an object", index, list);
    return document->has_error ? NULL : item;
}

char *gltf_extras(const json_t *object, const json_t *under)
{
    json_t *own = (json_t *)value_of(object, "extras"), *other = (json_t *)value_of(under, "extras");
    json_t *extras = json_copy(!own || (json_is_object(own) && json_is_object(other)) ? other : own);
    if (!extras)
        return NULL;
    json_object_update(extras, own);
    /* At 17 digits, which never lose anything, 0.1 would read 0.10000000000000001. */
    char *text = json_dumps(extras, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_t *again = text ? json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
    if (!json_equal(again, extras)) {
        free(text);
        text = json_dumps(extras, JSON_COMPACT | JSON_ENCODE_ANY);
    }
    json_decref(again);
    json_decref(extras);
    return text;
}
