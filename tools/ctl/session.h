/* Talking to the daemon within --timeout. Only time spent waiting counts against it. */
#ifndef CTL_SESSION_H
#define CTL_SESSION_H

#include "ctl/ctl.h"

bool ctl_connect(struct ctl *ctl);

/* True for WC_OK. Any other result becomes the failure, with its exit code. `error` may be NULL. */
bool ctl_check(struct ctl *ctl, wc_result result, const wc_error *error);

/* For a call that waits. It is never so short that a daemon with the answer at hand could not give it. */
int32_t ctl_time_left_ms(const struct ctl *ctl);
/* Notes that the work has moved on. */
void ctl_made_progress(struct ctl *ctl);
/* Sleeps briefly before something is asked again. Fails when time is up, saying that it was `waiting_for` that. */
bool ctl_pause(struct ctl *ctl, const char *waiting_for);

/* Sends an administrative request, taking over the reference to it, and returns the reply. With `world`, the request
 * names that. */
json_t *ctl_request(struct ctl *ctl, const char *world, json_t *request);

/* What the catalog says of one world. */
struct world {
    const char *name;
    wc_world entry;
    VECTOR(wc_file) files;
};

/* Waits until the world has opened; fails if there is none of that name, or if it has failed. */
bool world_find(struct ctl *ctl, const char *name, struct world *world);
void world_free(struct world *world);

/* A place and what is around it, from --at and --radius or from --spawn. */
struct place {
    const char *spawn; /* or NULL */
    double position[3];
    double radius_m;
};

/* clang-format off */
#define PLACE_OPTIONS                                            \
    {"at", "X,Y,Z", "the place", 0},                             \
    {"radius", "R", "how far around it, in metres", 0},          \
    {"spawn", "NAME", "the place and radius of a spawn point", 0}
/* clang-format on */

bool place_read(struct ctl *ctl, struct place *place);
/* Looks up its spawn point, if it names one. */
bool place_find(struct ctl *ctl, const char *world, struct place *place);

bool view_open(struct ctl *ctl, const char *world, const wc_view_options *options, wc_view **view);

/* Waits until the view has any of the WC_STATE_* flags in `any`. It fails as soon as the view does, or is too large
 * to be complete when nothing else would do. A `label` shows the wait as a progress bar. */
bool view_wait(struct ctl *ctl, wc_view *view, uint32_t any, const char *label);

/* Takes a frame, which must be of the revision that `world` was found at. */
bool view_take(struct ctl *ctl, wc_view *view, const struct world *world, const wc_frame **frame);

#endif
