/* What blocks add to frames, as whole sets of lists.
 *
 * The caller owns them. One thread at a time. */
#ifndef STREAM_CONTENTS_H
#define STREAM_CONTENTS_H

#include "geometry/compact.h"
#include "stream/source.h"

/* `more` must have no BVH. */
void contents_append(struct contents *contents, const struct contents *more);
/* Gives back the room that its lists had to grow in. */
void contents_trim(struct contents *contents);
void contents_free(struct contents *contents);

/* Copies the meshes to the start of a block, and adds their draws. */
void fill_compact_meshes(struct fill *fill, const struct compact_meshes *meshes);

#endif
