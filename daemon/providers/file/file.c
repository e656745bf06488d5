#include "providers/file/file.h"

#include "base/hash.h"

uint64_t drft_name_hash(const char *name)
{
    return hash_bytes(WC_ID_IMAGE, name, strlen(name));
}

const struct drft_chunk *drft_mesh_chunk(const struct drft_file *file, struct drft_key key)
{
    if (key.kind != DRFT_BLOCK_PROXY)
        return (key.kind == DRFT_BLOCK_OUTLINE ? file->table.outlines : file->table.meshes).items[key.which];
    uint32_t proxy = file->groups.nodes[key.which / DRFT_PROXY_KINDS].proxies[key.which % DRFT_PROXY_KINDS];
    return proxy == DRFT_NO_PROXY ? NULL : file->groups.proxies.items[proxy];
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
