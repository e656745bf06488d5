/* What a traversal needs in order to test a ray against triangles itself.
 *
 * Corners are sheared so that the ray is the z axis, and each edge is then tested in two dimensions. Triangles that
 * share an edge compute the same number for it, so no ray passes between them. Neighbouring trees may round
 * differently, so an edge also counts when it is missed by less than the search's `touch_m`. */
#ifndef QUERY_RAY_H
#define QUERY_RAY_H

#include "query/search.h"

struct ray {
    struct search search;
    unsigned axes[3];        /* which become x, y and z; the direction is longest along the last */
    double shear_x, shear_y; /* of x and y for each metre of z */
    double metres_a_z;
};

/* Takes a hit that lies no more than `touch_m` outside the path. `normal` may face either way. */
static inline void ray_offer(struct search *search, double distance_m, vec normal, uint32_t number)
{
    struct find find;
    find.distance_m = greater(distance_m, 0);
    find.depth_m = 0;
    find.point = (vec){0};
    find.normal = vec_scale(normal, copysign(1, -vec_dot(normal, search->direction)));
    find.tree = search->tree;
    find.number = number;
    search_offer(search, &find);
}

#endif
