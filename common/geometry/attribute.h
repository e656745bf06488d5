/* Vertex attributes, WC_POSITIONS and the rest, in masks and in messages. Pure. */
#ifndef GEOMETRY_ATTRIBUTE_H
#define GEOMETRY_ATTRIBUTE_H

#include "geometry/mesh_block.h"

static inline bool has_attribute(uint32_t attributes, int attribute)
{
    return attributes >> attribute & 1;
}

/* As the .drft format spells it. */
static inline const char *attribute_name(int attribute)
{
    static const char *const names[ATTRIBUTE_COUNT] = {
        "positions", "normals",  "colors", "emissive", "specular", "uvs",     "emissive_color", "roughness", "grain",
        "relief",    "tangents", "joints", "weights",  "layers",   "channel", "joints2",        "weights2",
    };
    return names[attribute];
}

/* The mask of the arrays that a mesh has. */
static inline uint32_t attributes_of(const struct mesh_arrays *mesh)
{
    uint32_t attributes = 0;
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        attributes |= mesh->attributes[attribute] ? 1u << attribute : 0;
    return attributes;
}

#endif
