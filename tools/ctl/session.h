/* Talking to the daemon within --timeout. Only time spent waiting counts against it. The struct ctl owns the client
 * and so its views. The main thread only. */
#ifndef CTL_SESSION_H
#define CTL_SESSION_H

#include "base/box.h"
#include "ctl/ctl.h"

bool ctl_connect(struct ctl *ctl);

/* True for WC_OK. Any other result becomes the error, with its exit code. `error` may be NULL. */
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
struct world_info {
    const char *name;
    wc_world entry;
    VECTOR(wc_file) files;
};

/* Fails if there is none of that name. It does not wait: a world serves its other places while a file is opening or
 * has failed. `world` starts as zeroes, and may be used again. */
bool world_find(struct ctl *ctl, const char *name, struct world_info *world);
/* ctl_pause() for a world that is opening. */
bool world_pause(struct ctl *ctl, const wc_world *entry);
void world_free(struct world_info *world);

/* A place and what is around it, from --at and --radius or from --spawn. */
struct place {
    const char *spawn; /* or NULL */
    double position[3];
    double radius_m;
    bool is_for_gpu; /* its spawn point has `format: gpu` */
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

/* For view_wait(), beside WC_STATE_*: edits keep the view from settling, since they come faster than it is rebuilt. */
#define VIEW_IS_OUTRUN (UINT32_C(1) << 31)
/* And this is no state, but says that an image may fail alone. */
#define VIEW_SPARES_IMAGES (UINT32_C(1) << 30)

/* Waits until the view has any of the WC_STATE_* flags in `any`. It fails as soon as the view does, or is too large
 * to be complete when nothing else would do. A `label` shows the wait as a progress bar. */
bool view_wait(struct ctl *ctl, wc_view *view, uint32_t any, const char *label);

typedef VECTOR(struct box) box_list;

/* What changes_ask() has heard of a world. The caller sets the first two, and clears the next two once it has dealt
 * with them. */
struct world_changes {
    const char *world;
    uint32_t only_file; /* from 1: nothing counts but new versions of that file. 0 for every change */
    box_list boxes;
    bool was_replaced; /* some file or land was, and not only edited */
    unsigned retries;
    uint64_t first_retry_ns;
};

/* Adds what has changed since the last call; the first says everything. With `pause_s`, the world's edits then wait for
 * that long, or until the next call. */
bool changes_ask(struct ctl *ctl, struct world_changes *changes, double pause_s);
/* After an error in reading: whether a file has been replaced, so that it is worth reading again. It asks for the
 * changes, and leaves the error as it was. */
bool changes_explain_error(struct ctl *ctl, struct world_changes *changes);
/* Counts a fresh start. It fails once those have gone on for as long as the timeout. */
bool changes_allow_retry(struct ctl *ctl, struct world_changes *changes);

#endif
