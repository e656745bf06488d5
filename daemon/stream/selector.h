/* Makes a view's selections, in steps. The view owns its selector. The loop's thread only. */
#ifndef STREAM_SELECTOR_H
#define STREAM_SELECTOR_H

#include "stream/selection.h"

struct selector;

struct selector *selector_new(void);
void selector_free(struct selector *selector);
/* Begins to fill `selection` anew. `last` is the view's one before, and gives the hysteresis. What `input` points to
 * must stay still until the selection is finished or started again. `keeps_cuts` saves finding those again. */
void selector_start(struct selector *selector, struct selection *selection, struct selection *last,
                    const struct selection_input *input, bool keeps_cuts);
/* Goes on for about `effort`, and sets that to what it took. True once the selection is finished. */
bool selector_run(struct selector *selector, uint64_t *effort);

/* Fills `selection` with one asset, at once. */
bool select_asset(struct selection *selection, const struct open_view *request, const wc_view_options *options,
                  const struct member *member, struct error *error);

#endif
