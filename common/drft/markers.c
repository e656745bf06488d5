#include "drft/markers.h"

#include <math.h>

#include "drft/rules.h"

static bool read_marker(struct cursor *cursor, struct drft_marker *marker)
{
    if (!cursor_copy(cursor, marker->position, sizeof marker->position, "position") ||
        !cursor_copy(cursor, marker->axes, sizeof marker->axes, "axes") ||
        !cursor_text(cursor, &marker->name, "name") || !cursor_u32(cursor, &marker->extras.length, "extras"))
        return false;
    marker->extras.bytes = cursor_take(cursor, marker->extras.length, 1, "extras");
    cursor_pad(cursor);
    return marker->extras.bytes != NULL;
}

static bool check_marker(const struct drft_marker *marker, struct error *error)
{
    for (int k = 0; k < 3; k++)
        if (!isfinite(marker->position[k]))
            return FAIL(error, "its position is not finite");
    return check_finite(marker->axes, 3, 3, "axis", 0, error);
}

bool drft_markers_read(struct drft_markers *markers, const void *bytes, size_t length, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    *markers = (struct drft_markers){0};
    if (!cursor_u32(&cursor, &markers->version, "version"))
        return false;
    if (markers->version > DRFT_MARKERS_VERSION)
        return true;
    uint32_t count;
    if (!cursor_u32(&cursor, &count, "marker count"))
        return false;
    if (count > DRFT_MAX_MARKERS)
        return FAIL(error, "claims %u markers, and the limit is %d", count, DRFT_MAX_MARKERS);
    markers->rest = cursor;
    markers->rest.error = NULL; /* no step fails once all have been checked */
    for (uint32_t i = 0; i < count; i++) {
        struct drft_marker marker;
        if (!read_marker(&cursor, &marker) || !check_marker(&marker, error))
            return FAIL_AT(error, "marker %u", i);
    }
    markers->count = count;
    return true;
}

bool drft_markers_next(struct drft_markers *markers, struct drft_marker *marker)
{
    if (!markers->count)
        return false;
    markers->count--;
    return read_marker(&markers->rest, marker);
}
