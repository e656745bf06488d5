#include "providers/file/file.h"

#include "base/hash.h"

wc_id drft_id(const struct drft_file *file, enum drft_block kind, uint64_t which, uint64_t variant)
{
    return hash_number(hash_number(hash_number(version_identity(file->reader.version), kind), which), variant) | 1;
}

wc_id drft_image_id(const struct drft_file *file, uint32_t index)
{
    return drft_id(file, DRFT_BLOCK_IMAGE, index, 0);
}

uint64_t drft_name_hash(const char *name)
{
    return hash_bytes(WC_ID_IMAGE, name, strlen(name));
}

struct box drft_region_box(const struct drft_file *file, uint32_t ordinal)
{
    return box_from_bounds(file->catalog.regions[ordinal].bounds, file->origin);
}

struct box drft_image_box(const struct drft_file *file, uint32_t index)
{
    const struct box *box = file->image_boxes ? &file->image_boxes[index] : NULL;
    return !box || file->has_layers || box->min[0] > box->max[0] ? file->source.box : *box;
}

uint32_t drft_outline_count(const struct drft_file *file)
{
    return file->table.regions.count ? 0 : (uint32_t)min_u64(file->table.outlines.count, CELL_MAX_LEVELS - 1);
}
