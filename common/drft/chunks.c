/* HEAD, COLL, LITE and TEXS. */
#include "drft/chunks.h"

#include "base/memory.h"
#include "base/text.h"
#include "drft/cursor.h"
#include "drft/rules.h"

_Static_assert(sizeof(struct drft_light) == 64, "as in the file");

static const struct drft_text no_text = {"", 0};

char *drft_text_clean(struct drft_text text)
{
    size_t capacity = 3 * (size_t)text.length + 1;
    char *clean = memory_new(capacity, 1);
    return memory_resize(clean, text_to_utf8(clean, capacity, text.bytes, text.length) + 1, 1);
}

bool drft_head_read(struct drft_head *head, const void *bytes, size_t length, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    return cursor_copy(&cursor, &head->unit_scale, sizeof head->unit_scale, "unit scale") &&
           cursor_copy(&cursor, head->bounds, sizeof head->bounds, "bounds") &&
           cursor_text(&cursor, &head->name, "name") && cursor_text(&cursor, &head->generator, "generator");
}

static bool check_hull_starts(const struct drft_hulls *hulls, struct error *error)
{
    if (hulls->starts[0] != 0 || hulls->starts[hulls->count] != hulls->point_count)
        return FAIL(error, "its hulls take the points from %u up to %u, not from 0 up to %u", hulls->starts[0],
                    hulls->starts[hulls->count], hulls->point_count);
    for (uint32_t i = 0; i < hulls->count; i++) {
        uint32_t start = hulls->starts[i], end = hulls->starts[i + 1];
        if (end <= start || end - start > DRFT_MAX_HULL_POINTS)
            return FAIL(error, "hull %u takes the points from %u up to %u, and must have 1 to %d", i, start, end,
                        DRFT_MAX_HULL_POINTS);
    }
    return true;
}

bool drft_hulls_read(struct drft_hulls *hulls, const void *bytes, size_t length, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    if (!cursor_u32(&cursor, &hulls->count, "hull count") || !cursor_u32(&cursor, &hulls->point_count, "point count"))
        return false;
    if (hulls->count > DRFT_MAX_HULLS)
        return FAIL(error, "has %u hulls, and the limit is %d", hulls->count, DRFT_MAX_HULLS);
    hulls->starts = cursor_take(&cursor, hulls->count + 1, sizeof(uint32_t), "hulls");
    if (!hulls->starts || !check_hull_starts(hulls, error))
        return false;
    hulls->points = cursor_take(&cursor, hulls->point_count, sizeof(float[3]), "points");
    return hulls->points && check_finite(hulls->points, hulls->point_count, 3, "point", 0, error);
}

static bool read_names_and_lights(struct drft_lights *lights, struct cursor *cursor)
{
    for (uint32_t i = 0; i < lights->name_count; i++)
        if (!cursor_text(cursor, &lights->names[i], "names"))
            return false;
    lights->items = cursor_take(cursor, lights->count, sizeof *lights->items, "lights");
    if (!lights->items)
        return false;
    for (uint32_t i = 0; i < lights->count; i++)
        if (!check_finite(lights->items[i].position, 1, 3, "the position of light", i, cursor->error))
            return false;
    return true;
}

bool drft_lights_read(struct drft_lights *lights, const void *bytes, size_t length, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    struct drft_lights found = {0};
    *lights = found;
    if (!cursor_u32(&cursor, &found.count, "light count") || !cursor_u32(&cursor, &found.name_count, "name count") ||
        !cursor_has(&cursor, found.name_count, sizeof(uint32_t), "names"))
        return false;
    found.names = calloc((size_t)found.name_count + 1, sizeof *found.names);
    if (!found.names)
        return FAIL_TRANSIENT(error, "out of memory for %u names", found.name_count);
    if (!read_names_and_lights(&found, &cursor)) {
        drft_lights_free(&found);
        return false;
    }
    *lights = found;
    return true;
}

void drft_lights_free(struct drft_lights *lights)
{
    free(lights->names);
    *lights = (struct drft_lights){0};
}

bool drft_texture_read(struct drft_texture *texture, const void *bytes, uint32_t chunk_bytes, struct error *error)
{
    struct cursor cursor = cursor_within(bytes, 0, DRFT_TEXTURE_HEAD_BYTES, chunk_bytes, error);
    if (!cursor_u32(&cursor, &texture->codec, "codec") || !cursor_u32(&cursor, &texture->width, "width") ||
        !cursor_u32(&cursor, &texture->height, "height") || !cursor_u32(&cursor, &texture->image_bytes, "length") ||
        !cursor_skip(&cursor, texture->image_bytes, 1, "image"))
        return false;
    cursor_pad(&cursor);
    uint64_t left = cursor.end - cursor.at;
    texture->tail_offset = (uint32_t)cursor.at;
    texture->tail_bytes = left < sizeof(uint32_t) ? 0 : (uint32_t)min_u64(left, sizeof(uint32_t) + DRFT_MAX_NAME_BYTES);
    return true;
}

struct drft_text drft_texture_name(const struct drft_texture *texture, const void *tail)
{
    struct error ignored;
    struct cursor cursor = cursor_over(tail, texture->tail_bytes, &ignored);
    uint32_t length;
    if (!cursor_u32(&cursor, &length, "name"))
        return no_text;
    length = (uint32_t)min_u64(length, DRFT_MAX_NAME_BYTES);
    const char *bytes = cursor_take(&cursor, length, 1, "name");
    return bytes ? (struct drft_text){bytes, length} : no_text;
}
