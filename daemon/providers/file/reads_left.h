/* Says how many bytes some blocks of a file have yet to read, as the origin has them, and whether from the link or the
 * disk. It owns nothing. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_READS_LEFT_H
#define PROVIDERS_FILE_READS_LEFT_H

#include "stream/source.h"

/* For struct source_ops. */
struct reads drft_reads_left(struct source *source, const struct unbuilt *blocks, size_t count);

#endif
