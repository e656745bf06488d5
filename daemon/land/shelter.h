/* Caves, rock shelters and huts. Each map square has a list of them, worked out from the square when it is asked for.
 * Pure; the caller owns the results. */
#ifndef LAND_SHELTER_H
#define LAND_SHELTER_H

#include "land/growth.h"

enum {
    SHELTER_CLEARING_M = 12, /* no pattern puts anything this near, and it lies within the shelter's own chunk */
};

typedef VECTOR(wc_shelter) shelter_list;

/* Adds those within a rectangle, square by square. */
void shelters_in(const struct land *land, const struct rect *rect, shelter_list *list);

/* Fills an empty list with the nearest `most` of some kinds, nearest first. */
void shelters_near(const struct land *land, double x, double z, double radius_m, uint32_t kinds, size_t most,
                   shelter_list *list);

/* A map square is cut into plots, each with a place for one shelter. Its kind is 0 where none belongs there. */
uint64_t shelter_plot_count(const struct land *land);
wc_shelter shelter_of_plot(const struct land *land, const struct square *square, int32_t i, int32_t j, uint64_t plot);
/* Puts it on the ground, if the ground there will have it. */
bool shelter_settle(const struct land *land, wc_shelter *shelter);

struct standing shelter_standing(const wc_shelter *shelter);

#endif
