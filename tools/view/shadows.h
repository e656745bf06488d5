/* The sun's shadow maps: nested cubes ahead of the camera, each four times as large as the one before. See common.h for
 * memory and threads. */
#ifndef VIEW_SHADOWS_H
#define VIEW_SHADOWS_H

#include "surfaces.h"

/* All zeroes until it is first used. */
struct shadows {
    GLuint maps, framebuffer;
    int side;
};

/* Draws the maps, for a picture of the given height, and fills in what `pass` says of them. */
void shadows_draw(struct shadows *shadows, struct surfaces surfaces, struct pass *pass, int height);
void shadows_close(struct shadows *shadows);

#endif
