/* A small .drft file with one of everything, and ways to get at its bytes. */
#ifndef SUPPORT_SPECIMEN_H
#define SUPPORT_SPECIMEN_H

#include "drft/drft.h"
#include "geometry/mesh_block.h"

/* Its meshes, by ordinal. Each stored one is specimen_mesh(), with the attributes that are given here. */
enum {
    MESH_PLAIN,      /* MESH: all */
    MESH_QUANTISED,  /* MSHQ: all */
    MESH_PROTOTYPE,  /* MESH: positions; twice in INST */
    MESH_BARE_PIECE, /* MESH: positions; copied by nothing */
    MESH_PIECE,      /* MSHQ: all */
    MESH_ASSEMBLY,   /* MSHC: 2 surfaces and 3 copies of MESH_PIECE; region 7's finest level */
    MESH_COARSE,     /* MESH: positions; region 7's other level, with an error of 4 m */
    MESH_PROP,       /* MESH: positions; once in both regions */
    MESH_OTHER_PROP, /* MESH: positions; once in region 7 */
    MESH_FAR,        /* MESH: positions; the one level of region 2001004 */
    MESH_COUNT,
};

enum {
    SPECIMEN_VERTICES = 5,
    SPECIMEN_INDICES = 9,
};

struct specimen {
    uint8_t *bytes;
    size_t length;
    struct drft_table table; /* as written, whatever is changed afterwards */
};

/* Positions lie within 10 m of the origin, and directions have length 1. Free it by its positions. */
struct mesh_arrays specimen_mesh(uint32_t vertex_count, uint32_t index_count, uint32_t attributes);

/* Beside the meshes, it has two outlines of 3 and 4 vertices, two images, two hulls of 4 and 1 points, a light, a
 * material on MESH_PLAIN, ENTS, two markers and a WCFM. Region 7 has an occluder, collision triangles like a mesh's,
 * and a WCRM. */
struct specimen specimen_new(void);
void specimen_free(struct specimen *specimen);

/* The n-th chunk with a code. */
uint8_t *specimen_chunk(const struct specimen *specimen, const char *code, uint32_t n);
/* Its entry in the table: code, offset, length, and flags with index. */
uint32_t *specimen_entry(const struct specimen *specimen, const char *code, uint32_t n);

#endif
