/* Rounds vertices, so that they compress well. Positions go to a grid whose step is a power of two. The step depends
 * only on the point, whichever mesh or region asks, so points that coincided still do. Any thread. */
#ifndef BAKE_IMPORT_SNAP_H
#define BAKE_IMPORT_SNAP_H

#include "bake/import/cut.h"

/* What is known of the points of a cell's meshes that are not repeats. All zeroes is an empty one. */
struct point_survey {
    struct map points;
    VECTOR(vec3) positions;
};

/* `surface` is all or part of `placement`, in world space. */
void survey_add(struct point_survey *survey, const struct import_surface *surface,
                const struct model_placement *placement);
/* Looks for those points in the cell's repeats and in its neighbours. Call it once they are all added. */
void survey_finish(struct point_survey *survey, const struct imported_model *model, const struct cut_cell *cell);
void survey_free(struct point_survey *survey);

/* Whether another cell has this point too. */
bool survey_is_shared(const struct point_survey *survey, const float position[3]);
void snap_positions(struct import_surface *surface, const struct point_survey *survey);

/* Rounds normals and tangents, by about 0.1 degrees, and uvs, by an eighth of a texel of a 4K image. */
void snap_attributes(struct import_surface *surface);

#endif
