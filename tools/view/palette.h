/* The overlays' colours, which are linear. See common.h for memory and threads. */
#ifndef VIEW_PALETTE_H
#define VIEW_PALETTE_H

#include <worldcache.h>

struct color {
    float red, green, blue, alpha;
};

/* Green for the finest level, and then yellow, red, violet, blue and cyan, over and over. */
struct color color_of_cell(const wc_cell *cell);
struct color color_of_id(wc_id id);
struct color color_of_shape(const wc_shape *shape);

#endif
