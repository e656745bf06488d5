/* The command line. See common.h for memory and threads. */
#ifndef VIEW_OPTIONS_H
#define VIEW_OPTIONS_H

#include "settings.h"

struct options {
    const char *world, *socket, *spawn, *screenshot;
    bool has_at, has_look, has_overlays, has_reach, has_shadows, has_until, walk;
    double at[3], look[3];
    double fov_y_rad, timeout_s;
    uint32_t until;   /* the WC_STATE_* that a screenshot waits for, */
    double until_s;   /* and how long at most before it draws what there is; or infinite */
    double upload_ms; /* 0 to choose by the frame time */
    int width, height;
    int antialias; /* 0 to choose by the GPU */
    struct settings settings;
};

/* Exits after --help, --version or bad usage. */
struct options options_parse(int argc, char **argv);

#endif
