#include "providers/tiles/mirror.h"

#include "base/hash.h"
#include "save/tiles.h"

void palette_release(struct held_palette *palette)
{
    if (!palette || --palette->holds)
        return;
    map_free(&palette->palette.composites);
    free(palette);
}

static void add_composite(struct held_palette *palette, uint64_t shape, struct composite *composite)
{
    map_put(&palette->palette.composites, shape, composite);
    palette->hash = hash_number(palette->hash + shape, composite->hash);
}

/* The save's come last, since tiles were placed with those. */
static void make_palette(struct tiles_mirror *mirror)
{
    palette_release(mirror->palette);
    struct held_palette *palette = mirror->palette = NEW(struct held_palette);
    palette->holds = 1;
    for (int i = 0; i < TILE_MATERIALS; i++)
        palette->palette.is_clear[i] = mirror->style->materials[i].opacity < 1;
    VECTOR_EACH (named, &mirror->style->composites)
        add_composite(palette, named->shape, named->composite);
    for (const struct index *record = index_from(mirror->composites, 0); record;
         record = index_from(mirror->composites, record->first + 1)) {
        if (!map_get(&mirror->loaded, record->hash))
            map_put(&mirror->loaded, record->hash, composite_of_record(record));
        add_composite(palette, record->first, map_get(&mirror->loaded, record->hash));
    }
}

void mirror_init(struct tiles_mirror *mirror, struct tile_style *style)
{
    *mirror = (struct tiles_mirror){.style = tile_style_hold(style)};
    make_palette(mirror);
}

/* The least part of an index that has all its keys from `first` to `last`. */
static const struct index *narrowed(const struct index *index, uint64_t first, uint64_t last)
{
    while (index && index->first != index->last) {
        if (last < index->halves[1]->first)
            index = index->halves[0];
        else if (first > index->halves[0]->last)
            index = index->halves[1];
        else
            break;
    }
    return index;
}

/* Editions share what has not changed, so only the paths to what has are walked. */
static void follow_beyond(struct tiles_mirror *mirror, const struct index *index, const struct index *other,
                          bool is_new)
{
    other = index ? narrowed(other, index->first, index->last) : NULL;
    if (index == other)
        return;
    if (index->first != index->last) {
        follow_beyond(mirror, index->halves[0], other, is_new);
        follow_beyond(mirror, index->halves[1], other, is_new);
    } else if (is_new || !index_get(other, index->first)) {
        octree_set(&mirror->tree, index->first, is_new ? chunk_of_record(index) : NULL);
    }
}

void mirror_follow(struct tiles_mirror *mirror, const struct edition *edition)
{
    struct index *chunks = edition->layers[RECORDS_TILES], *composites = edition->layers[RECORDS_COMPOSITES];
    if (chunks != mirror->chunks) {
        follow_beyond(mirror, chunks, mirror->chunks, true);
        follow_beyond(mirror, mirror->chunks, chunks, false);
        index_release(mirror->chunks);
        mirror->chunks = index_hold(chunks);
    }
    if (composites != mirror->composites) {
        index_release(mirror->composites);
        mirror->composites = index_hold(composites);
        make_palette(mirror);
    }
}

void mirror_free(struct tiles_mirror *mirror)
{
    palette_release(mirror->palette);
    MAP_EACH (slot, &mirror->loaded)
        free(slot->pointer);
    map_free(&mirror->loaded);
    octree_free(&mirror->tree);
    index_release(mirror->chunks);
    index_release(mirror->composites);
    tile_style_release(mirror->style);
}
