/* Works out what lies in no region of a file, and where that and each image are wanted. The file owns the
 * results. The loop's thread. The file owns the result. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_MODEL_H
#define PROVIDERS_FILE_MODEL_H

#include "providers/file/file.h"

/* Once every mesh has its role. `head` and `hulls` are the bytes of those chunks; the second may be NULL. */
bool drft_model_find(struct drft_file *file, const void *head, const void *hulls, struct error *error);

#endif
