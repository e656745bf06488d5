/* Makes the format's four maps from a material's textures. An image that is already right goes in unchanged. One
 * thread. */
#ifndef BAKE_IMPORT_MAPS_H
#define BAKE_IMPORT_MAPS_H

#include "bake/import/uv_layout.h"

/* Gives the maps to the writer, and returns the layout's material in the format's terms. */
wc_material maps_write(struct image_set *images, const struct uv_layout *layout, struct bake_progress *progress);

#endif
