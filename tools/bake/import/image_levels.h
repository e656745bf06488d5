/* Gives every image smaller levels, for views that ask for images by screen size. It uses every core, and the result
 * does not depend on how many there are. One thread calls it. */
#ifndef BAKE_IMPORT_IMAGE_LEVELS_H
#define BAKE_IMPORT_IMAGE_LEVELS_H

#include "bake/progress.h"
#include "drft/writer.h"

/* Once the writer has all its images and materials. An image that cannot be decoded gets none. */
void image_levels_write(struct drft_writer *writer, struct bake_progress *progress);

#endif
