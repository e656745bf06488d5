/* One version of a .drft file as a source (stream/source.h): which cells it has, and which block each of their levels
 * is. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_SOURCE_H
#define PROVIDERS_FILE_SOURCE_H

#include "providers/file/file.h"

struct drft_placing {
    const char *name; /* for messages */
    double origin[3];
    bool visible_collision;
};

/* It has read nothing yet: see opener.h. Until the stream has it, free it with its `destroy`. */
struct drft_file *drft_file_new(struct input_cache *inputs, struct version *version,
                                const struct drft_placing *placing);

#endif
