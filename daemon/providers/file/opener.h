/* Opens a .drft file by reading as little of it as tells where everything lies: the table, the chunks that give
 * meshes their roles, and the head of each region. In a file with an index, its root holds all of those. The caller
 * owns the opener and the file. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_OPENER_H
#define PROVIDERS_FILE_OPENER_H

#include "providers/context.h"
#include "providers/file/source.h"

struct drft_opener;

enum opener_event {
    OPENING_PARTLY,  /* it is taking long, and the file can serve the regions that it has so far */
    OPENING_STALLED, /* the origin cannot be reached; drft_opener_resume() tries again */
    OPENING_DONE,
    OPENING_FAILED,
};

struct opener_listener {
    /* It may free the opener, and must after the last two. `error` is for STALLED and FAILED. */
    void (*tell)(struct opener_listener *listener, enum opener_event opening, const struct error *error);
};

/* `digest` is the one that the file must have, in hexadecimal, or empty. It is copied. `last` is the version in
 * service, or NULL; it need not outlast the call. */
struct drft_opener *drft_opener_new(const struct context *context, struct drft_file *file, const struct drft_file *last,
                                    const char *digest, struct opener_listener *listener);
void drft_opener_resume(struct drft_opener *opener);
/* Leaves the file. Takes NULL. */
void drft_opener_free(struct drft_opener *opener);

#endif
