/* The source of placed objects: a cell of drawing and one of collision for each chunk that has any, and a cell for each
 * of their images. It holds its editor and its kinds, and is called as stream/source.h says. */
#ifndef PROVIDERS_OBJECTS_SOURCE_H
#define PROVIDERS_OBJECTS_SOURCE_H

#include "providers/models.h"
#include "providers/object_cache.h"

struct objects_source {
    struct generated_source generated;
    struct object_cache cache; /* with the kinds */
    struct model_set models;
};

static inline wc_id objects_identity(const struct kinds *kinds)
{
    return kinds->hash | 1;
}

struct objects_source *objects_source_new(struct editor *editor, struct kinds *kinds);
void objects_source_follow(struct objects_source *source, const struct world_change *change);

#endif
