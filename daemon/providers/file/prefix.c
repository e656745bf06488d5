#include "providers/file/prefix.h"

/* What each stage takes in most regions of a real city. */
static const uint32_t first_guess_bytes[] = {
    [DRFT_STAGE_HEAD] = 128, [DRFT_STAGE_PROPS] = 1024, [DRFT_STAGE_COLLISION] = UINT32_MAX};

enum drft_result drft_prefix_read(struct input_set *inputs, const struct drft_chunk *chunk, enum drft_stage stage,
                                  uint32_t *prefix_bytes, struct drft_region *region, struct error *error)
{
    if (!*prefix_bytes)
        *prefix_bytes = (uint32_t)min_u64(first_guess_bytes[stage], chunk->length);
    for (const void *bytes; (bytes = inputs_get(inputs, chunk->offset, *prefix_bytes));) {
        enum drft_result result = drft_region_read(region, stage, bytes, *prefix_bytes, chunk->length, error);
        if (result == DRFT_REFUSED)
            drft_blame(chunk, error);
        if (result != DRFT_SHORT)
            return result;
        inputs_drop(inputs, chunk->offset, *prefix_bytes);
        *prefix_bytes = (uint32_t)min_u64(region->needed_bytes + 2 * (uint64_t)*prefix_bytes, chunk->length);
    }
    return DRFT_SHORT;
}
