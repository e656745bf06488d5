#include "stream/contents.h"

#define EACH_LIST(DO) \
    DO(draws);        \
    DO(images);       \
    DO(occluders);    \
    DO(lights);       \
    DO(shapes);       \
    DO(chunks);       \
    DO(obstacle_maps)

void contents_append(struct contents *contents, const struct contents *more)
{
#define APPEND(list)                \
    VECTOR_EACH (item, &more->list) \
    VECTOR_PUSH(&contents->list, *item)
    EACH_LIST(APPEND);
}

static void *trimmed(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
    if (count == *capacity)
        return items;
    *capacity = count;
    return memory_resize(items, count, item_bytes);
}

void contents_trim(struct contents *contents)
{
#define TRIM(list)         \
    contents->list.items = \
        trimmed(contents->list.items, contents->list.count, &contents->list.capacity, sizeof *contents->list.items)
    EACH_LIST(TRIM);
}

void contents_free(struct contents *contents)
{
#define FREE(list) free(contents->list.items)
    EACH_LIST(FREE);
    FREE(maps);
    *contents = (struct contents){0};
}

void fill_compact_meshes(struct fill *fill, const struct compact_meshes *meshes)
{
    uint64_t offset = 0;
    VECTOR_EACH (mesh, &meshes->list) {
        wc_draw draw = mesh->draw;
        draw.material += fill->ref + offset;
        draw.mesh += fill->ref + offset;
        VECTOR_PUSH(&fill->contents->draws, draw);
        memcpy((char *)fill->bytes + offset, mesh->bytes, mesh->byte_count);
        offset += mesh->byte_count;
    }
}
