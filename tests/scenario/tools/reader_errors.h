#ifndef TOOLS_READER_ERRORS_H
#define TOOLS_READER_ERRORS_H

/* The next `count` calls fail: "read" with EIO, "write" with ENOSPC, or "zstd" with no memory for a decompressor. */
void errors_plan(const char *kind, long count);

#endif
