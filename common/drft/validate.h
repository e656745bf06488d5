/* Checks a whole file in memory against every rule, without expanding it. Its time grows with the file's size, and
 * its memory with the number of chunks and the size of INST and MATL. drft.h says who owns the bytes. Any thread. */
#ifndef DRFT_VALIDATE_H
#define DRFT_VALIDATE_H

#include "drft/chunks.h"

struct drft_summary {
    struct drft_header header;
    struct drft_head head; /* a view of the file's bytes */
    uint32_t meshes;       /* pieces and assemblies included */
    uint32_t pieces, assemblies, outlines, regions, materials, textures, hulls, lights, markers;
    uint32_t collision_materials; /* distinct names that a hit can give, by WCRM and WCFM */
    uint64_t copies;              /* in assemblies */
    uint64_t instances;           /* matrices in INST */
    uint64_t props;               /* matrices in regions */
    uint64_t levels, occluders, collision_triangles;
    /* Of each mesh that is not a piece, once, decoded or expanded with all its attributes. */
    uint64_t vertices, triangles, expanded_bytes;
    uint64_t image_bytes;
};

/* The error names the chunk and the cause. */
bool drft_validate(const void *bytes, size_t length, struct drft_summary *summary, struct error *error);

#endif
