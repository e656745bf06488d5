/* The world map. Its squares come from smooth fields, which is why neighbours make sense together, and each is worked
 * out when it is asked for, so a map of any size costs nothing to open. Pure. */
#ifndef LAND_SQUARE_H
#define LAND_SQUARE_H

#include "land/land.h"

struct square {
    uint8_t elevation; /* WC_ELEVATION_* */
    uint8_t biome;
    uint8_t water;    /* WC_WATER_* flags */
    uint8_t features; /* WC_FEATURE_* flags */
    float vegetation; /* from 0 to 1 */
    float relief;     /* from 0 to 1: how high it is for its class, or at sea how deep */
};

/* Column and row count from 0 at the least x and z. Those off the map are sea. */
struct square square_at(const struct land *land, int32_t i, int32_t j);

/* A place along x (axis 0) or z, counted in squares from the map's edge. */
static inline double square_place(const struct land *land, int axis, double place_m)
{
    return place_m / land->settings->square_m + land->settings->squares[axis] / 2.0;
}

struct rect square_rect(const struct land *land, int32_t i, int32_t j);

#endif
