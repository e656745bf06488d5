/* Shares a cut file's chunks out among the index's pages, so that a view needs few of them and an edit changes few. A
 * paging points into its cut, and owns its arrays. One thread at a time. */
#ifndef DRFTZ_PAGING_H
#define DRFTZ_PAGING_H

#include "drftz/cut.h"

struct drftz_paging {
    uint32_t page_count; /* with page 0 */
    uint32_t *pages;     /* by place in the table */
    /* Where each mesh's name starts in MATL, and then where that ends. NULL where MATL stays whole in the root. */
    uint32_t *name_starts;
};

void drftz_page_chunks(struct drftz_paging *paging, const struct drftz_cut *cut);
void drftz_paging_free(struct drftz_paging *paging);

/* Replaces what `index` holds with the header, the root and the pages. Every piece has been stored. */
bool drftz_write_index(const struct drftz_cut *cut, const drftz_bytes *dictionary, drftz_bytes *index,
                       struct error *error);

#endif
