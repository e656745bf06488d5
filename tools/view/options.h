/* The command line. */
#ifndef VIEW_OPTIONS_H
#define VIEW_OPTIONS_H

#include "settings.h"

struct options {
    const char *world, *socket, *spawn, *screenshot;
    bool has_at, has_look, has_overlays, has_reach, has_shadows, walk;
    double at[3], look[3];
    double fov_y_rad, timeout_s;
    double upload_ms; /* 0 to choose by the frame time */
    int width, height;
    int antialias; /* 0 to choose by the GPU */
    struct settings settings;
};

/* Exits after --help, --version or bad usage. */
struct options options_parse(int argc, char **argv);

#endif
