/* Inside dump: each of these prints one asset's share of the JSON, as an asset_run's `visit` whose context is a
 * struct dump. Those of a list print its items, with the commas between them. Part of ctl.h. */
#ifndef CTL_DUMP_H
#define CTL_DUMP_H

#include <stdio.h>

#include "ctl/ctl.h"

struct dump {
    FILE *out; /* temporary */
    const wc_file *file;
};

bool dump_head(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context);
bool dump_kit(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context);
bool dump_mesh(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context);
bool dump_region(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context);
bool dump_instances(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context);
bool dump_materials(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context);
bool dump_texture(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context);
bool dump_hulls(struct ctl *ctl, const wc_frame *frame, uint32_t index, void *context);

#endif
