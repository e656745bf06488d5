/* What the commands about land share. One thread. */
#ifndef CTL_LAND_H
#define CTL_LAND_H

#include "ctl/ctl.h"
#include "land/ask.h"

/* Asks about the world that is the command's first operand, and gives the daemon the whole timeout for each answer. The
 * reply is for the caller to free, and has at least `least_bytes`. */
bool ask_about_land(struct ctl *ctl, struct land_question question, size_t least_bytes, struct land_reply *reply);

/* Connects, and once that world's land has opened gets its struct land_outline, with the names after it. */
bool land_outline_get(struct ctl *ctl, struct land_reply *outline);

/* X0,Z0,X1,Z1: two opposite corners in either order, as the least and then the greatest. */
bool option_rect(struct ctl *ctl, const char *name, double rect[4]);

/* By bit of WC_WATER_* and WC_FEATURE_*. */
extern const char *const water_names[3];
extern const char *const feature_names[4];

#endif
