/* What a version of a file keeps of the one that it replaces. With hashes, that is every block whose content is the
 * same, wherever its chunks now lie in the table. Without, it is only ids: see ids.h. Only the loop's thread may call
 * it. */
#ifndef PROVIDERS_FILE_SUCCESSION_H
#define PROVIDERS_FILE_SUCCESSION_H

#include "providers/file/file.h"

/* For struct source_ops. */
void drft_succeed(struct source *source, struct source *last);

#endif
