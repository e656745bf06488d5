/* Reading a file's meshes, images or chunks in order, with a few asked for ahead to hide the round trips. Part of
 * ctl.h. */
#ifndef CTL_ASSETS_H
#define CTL_ASSETS_H

#include "ctl/session.h"

#define ASSETS_UNCOUNTED UINT32_MAX

struct asset_run {
    uint32_t source;
    uint32_t kind;     /* WC_ASSET_* */
    const char *code;  /* for chunks */
    uint32_t count;    /* or ASSETS_UNCOUNTED, for as many as there are */
    const char *label; /* for a progress bar; may be NULL */
    /* The frame holds just that asset, and lasts for the call. May be NULL. */
    bool (*visit)(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context);
    void *context;
};

bool assets_each(struct ctl *ctl, const struct world_info *world, const struct asset_run *run);

#endif
