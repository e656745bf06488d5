#include "providers/file/prefix.h"

/* What each stage takes in most regions of a real city. */
static const uint32_t first_guess_bytes[] = {
    [DRFT_STAGE_HEAD] = 128, [DRFT_STAGE_PROPS] = 1024, [DRFT_STAGE_COLLISION] = UINT32_MAX};

/* A region's head, props and collision are pieces of their own where the file has an index. There a longer guess would
 * fetch the next of them for nothing. */
static uint32_t next_length(const struct input_set *inputs, const struct drft_chunk *chunk, uint64_t needed_bytes,
                            uint64_t guessed_bytes)
{
    const struct indexed_file *indexed = inputs->reader->indexed;
    uint64_t end = indexed ? plain_round_up(indexed, chunk->offset + needed_bytes) : chunk->offset + guessed_bytes;
    return (uint32_t)min_u64(end - chunk->offset, chunk->length);
}

enum drft_result drft_prefix_read(struct input_set *inputs, const struct drft_chunk *chunk, enum drft_stage stage,
                                  uint32_t *prefix_bytes, struct drft_region *region, struct error *error)
{
    if (!*prefix_bytes)
        *prefix_bytes =
            next_length(inputs, chunk, stage == DRFT_STAGE_COLLISION ? chunk->length : 1, first_guess_bytes[stage]);
    for (const void *bytes; (bytes = inputs_get(inputs, chunk->offset, *prefix_bytes));) {
        enum drft_result result = drft_region_read(region, stage, bytes, *prefix_bytes, chunk->length, error);
        if (result == DRFT_ERROR)
            drft_blame(chunk, error);
        if (result != DRFT_SHORT)
            return result;
        inputs_drop(inputs, chunk->offset, *prefix_bytes);
        *prefix_bytes =
            next_length(inputs, chunk, region->needed_bytes, region->needed_bytes + 2 * (uint64_t)*prefix_bytes);
    }
    return DRFT_SHORT;
}
