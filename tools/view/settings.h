/* What the user chooses about the picture, on the command line or with keys. See common.h for memory and threads. */
#ifndef VIEW_SETTINGS_H
#define VIEW_SETTINGS_H

#include "camera.h"

enum {
    OVERLAY_LEVELS = 1 << 0,
    OVERLAY_PIECES = 1 << 1,
    OVERLAY_CELLS = 1 << 2,
    OVERLAY_COLLISION = 1 << 3,
    OVERLAY_FIGURES = 1 << 4,
    OVERLAY_KEYS = 1 << 5,
};

struct settings {
    uint32_t overlays;
    uint32_t detail; /* WC_DETAIL_* */
    uint64_t max_bytes;
    double reach_m, tolerance_px;
    double shadows_m; /* 0 for none */
    struct orientation to_sun;
};

#endif
