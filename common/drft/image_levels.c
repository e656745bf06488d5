#include "drft/image_levels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "drft/cursor.h"

enum {
    SCALE_OF_ONE_METRE = 128,
    SCALES_PER_DOUBLING = 8,
};

uint8_t drft_uv_scale_encode(double uv_m)
{
    if (!(uv_m > 0))
        return 0;
    /* The slack keeps a length that is exact but for rounding from taking the next step. */
    return (uint8_t)fmax(1, fmin(ceil(SCALE_OF_ONE_METRE + SCALES_PER_DOUBLING * log2(uv_m) - 0.01), UINT8_MAX));
}

float drft_uv_scale_decode(uint8_t code)
{
    return code ? exp2f((float)(code - SCALE_OF_ONE_METRE) / SCALES_PER_DOUBLING) : 0;
}

/* Leaves in starts[i] where image i's levels end. */
static bool count_levels(struct drft_image_index *index, const struct drft_table *table,
                         const struct drft_stored_image_level *levels, struct error *error)
{
    for (uint32_t i = 0; i < table->image_levels.count; i++) {
        if (levels[i].image >= table->textures.count)
            return FAIL(error, "level %u is of image %u, and the file has %u", i, levels[i].image,
                        table->textures.count);
        if (++index->starts[levels[i].image] >= DRFT_MAX_IMAGE_LEVELS)
            return FAIL(error, "image %u has more than %d levels", levels[i].image, DRFT_MAX_IMAGE_LEVELS);
    }
    uint32_t end = 0;
    for (uint32_t i = 0; i < table->textures.count; i++) {
        end += 1 + index->starts[i];
        index->starts[i] = end;
    }
    index->starts[table->textures.count] = end;
    return true;
}

/* The file has each image's levels coarsest first, so they are filled in from the back. */
static bool place_levels(struct drft_image_index *index, const struct drft_table *table,
                         const struct drft_stored_image_level *levels, struct error *error)
{
    for (uint32_t i = 0; i < table->image_levels.count; i++) {
        uint32_t at = --index->starts[levels[i].image];
        /* Past the image's last level lies the next one's TEXS, whose error stays 0. */
        float coarser_uv = index->errors_uv[at + 1] > 0 ? index->errors_uv[at + 1] : INFINITY;
        if (!(levels[i].error_uv > 0 && levels[i].error_uv < coarser_uv))
            return FAIL(error, "level %u has an error of %g, which must be above 0 and below its image's last", i,
                        levels[i].error_uv);
        index->chunks[at] = table->image_levels.items[i];
        index->errors_uv[at] = levels[i].error_uv;
    }
    for (uint32_t i = 0; i < table->textures.count; i++)
        index->chunks[--index->starts[i]] = table->textures.items[i];
    return true;
}

bool drft_image_index_read(struct drft_image_index *index, const struct drft_table *table, const void *bytes,
                           struct error *error)
{
    struct cursor cursor = cursor_over(bytes, table->image_index->length, error);
    *index = (struct drft_image_index){0};
    uint32_t version, level_count, mesh_count;
    if (!cursor_u32(&cursor, &version, "version"))
        return false;
    if (version > DRFT_IMAGE_INDEX_VERSION)
        return true;
    if (!cursor_u32(&cursor, &level_count, "level count") || !cursor_u32(&cursor, &mesh_count, "mesh count"))
        return false;
    if (level_count != table->image_levels.count || mesh_count != table->meshes.count)
        return FAIL(error, "is for %u WCIL chunks and %u meshes, and the file has %u and %u", level_count, mesh_count,
                    table->image_levels.count, table->meshes.count);
    const struct drft_stored_image_level *levels = cursor_take(&cursor, level_count, sizeof *levels, "levels");
    const uint8_t *scales = levels ? cursor_take(&cursor, mesh_count, 1, "uv scales") : NULL;
    if (!scales)
        return false;

    size_t room = (size_t)table->textures.count + level_count + 1;
    *index = (struct drft_image_index){
        .starts = calloc((size_t)table->textures.count + 1, sizeof *index->starts),
        .chunks = calloc(room, sizeof(const struct drft_chunk *)),
        .errors_uv = calloc(room, sizeof *index->errors_uv),
        .uv_scales = malloc((size_t)mesh_count + 1),
    };
    if (!index->starts || !index->chunks || !index->errors_uv || !index->uv_scales) {
        drft_image_index_free(index);
        return FAIL_TRANSIENT(error, "out of memory for %u levels", level_count);
    }
    memcpy(index->uv_scales, scales, mesh_count);
    if (count_levels(index, table, levels, error) && place_levels(index, table, levels, error))
        return true;
    drft_image_index_free(index);
    return false;
}

void drft_image_index_free(struct drft_image_index *index)
{
    free(index->starts);
    free(index->chunks);
    free(index->errors_uv);
    free(index->uv_scales);
    *index = (struct drft_image_index){0};
}

struct drft_image_levels drft_image_levels(const struct drft_image_index *index, const struct drft_table *table,
                                           uint32_t image)
{
    if (!index->starts)
        return (struct drft_image_levels){1, table->textures.items + image, NULL};
    uint32_t start = index->starts[image];
    return (struct drft_image_levels){index->starts[image + 1] - start, index->chunks + start,
                                      index->errors_uv + start};
}

float drft_mesh_uv_m(const struct drft_image_index *index, uint32_t mesh)
{
    return index->uv_scales ? drft_uv_scale_decode(index->uv_scales[mesh]) : 0;
}
