/* Inside export, which has two halves. The first reads the box out of the daemon's frames into a spool, a file of
 * draws. The second prints the spool in a format. Neither holds more than one draw in memory. One thread. */
#ifndef CTL_EXPORT_H
#define CTL_EXPORT_H

#include <stdio.h>

#include "base/box.h"
#include "base/map.h"
#include "ctl/session.h"

/* ---- Draws ---- */

enum {
    EXPORT_NAME_BYTES = 64
};

/* A draw, with its instances laid end to end as one mesh. It points into a frame, or into the spool's buffer. */
struct export_draw {
    char name[EXPORT_NAME_BYTES]; /* of letters, digits, - and _ */
    wc_draw draw;
    wc_material material;
    const char *material_name;
    wc_array positions, normals, colors;
    const uint32_t *indices; /* the draw's own range */
    wc_instances instances;
    uint64_t vertex_count, triangle_count;
};

struct export_vertex {
    double position[3]; /* in the world */
    float normal[3];    /* of unit length */
    float color[3];     /* from 0 to 1 */
};

struct export_vertex export_vertex(const struct export_draw *draw, uint64_t index);
/* Counter-clockwise from the front, also where the draw is mirrored. */
void export_corners(const struct export_draw *draw, uint64_t index, uint64_t corners[3]);

/* ---- The spool ---- */

/* The cells that meet `box`, among the first `end` bytes, have changed since they were added. */
struct stale_cells {
    struct box box;
    off_t end;
};

struct export_spool {
    FILE *file; /* an error in writing or reading shows in its flag */
    VECTOR(struct stale_cells) stale;
    VECTOR(char) buffer;
    uint64_t cell_count; /* that spool_next() has passed since spool_rewind() */
};

/* Counts a cell, which need have no draws. */
void spool_add_cell(struct export_spool *spool, const struct box *cell);
void spool_add_draw(struct export_spool *spool, const struct box *cell, const struct export_draw *draw);
/* Takes back all that has been added of the cells that meet the box. */
void spool_drop(struct export_spool *spool, const struct box *box);
/* Ends the adding. */
void spool_rewind(struct export_spool *spool);
/* The next draw, which lasts until the next call; false at the end. Without `with_arrays`, only its name and counts. */
bool spool_next(struct export_spool *spool, struct export_draw *draw, bool with_arrays);
void spool_free(struct export_spool *spool);

/* ---- An export in the making ---- */

struct export_format;

struct export_job {
    struct ctl *ctl;
    const struct export_format *format;
    const char *path;
    const char *folder; /* of `path`, where there must be room anyway, for temporary files */
    struct box box;     /* that was asked for */
    struct box hull;    /* around that and every cell that has been read */
    struct world_info world;
    struct world_changes changes; /* that have yet to be read again */
    struct export_spool spool;
    FILE *tiles_file;       /* temporary, with the runs of the chunks that have been read; or NULL */
    struct map tile_chunks; /* by number: where each lies in that file */
};

struct export_format {
    const char *extension;
    uint32_t attributes;                 /* that it needs of a view */
    double vertex_bytes, triangle_bytes; /* that each takes at least */
    double most_bytes;
    /* The spool has been rewound. It gives up, with true, once `out` has its error flag set. */
    bool (*print)(FILE *out, struct export_job *job, struct error *error);
};

extern const struct export_format obj_format, glb_format, drft_format;

/* Adds to the spool each cell that meets both the job's box and one of `places`. Tiles are left out. */
bool export_read_cells(struct export_job *job, const box_list *places);
/* Brings the job's tiles up to date within `places`. */
bool export_read_tiles(struct export_job *job, const box_list *places);
/* Adds those tiles to the spool, as one closed surface. */
bool export_mesh_tiles(struct export_job *job);

#endif
