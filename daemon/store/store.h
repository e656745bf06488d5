/* store: the disk cache. It holds ranges of versions of files, each file and version known only by a 64-bit number,
 * compressed and checksummed, within a limit. An error in reading or writing is retried until it heals.
 *
 * Its parts, each of which uses only those before it: index.h, batch.h, space.h, loader.h, scan.h, trimmer.h, writer.h
 * and this. A user opens a handle here, and then finds bytes with index.h, keeps them with space.h, loads them with
 * loader.h and adds them with writer.h.
 *
 * Only the loop's thread may call it, and no call waits for the disk but store_drain() and store_free(). Callers own
 * their handles. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "store/index.h"

struct store *store_new(const struct store_options *options, struct error *error);
/* Writes out all that it can, and returns once nothing is running. */
void store_drain(struct store *store);
/* Close every handle first. */
void store_free(struct store *store);
void store_set_limit(struct store *store, uint64_t limit_bytes);
struct store_status store_status(const struct store *store);

/* The store must be `listed`. */
void store_open(struct store *store, uint64_t file_key, uint64_t identity, struct store_handle *handle);
/* No load may be running. */
void store_close(struct store_handle *handle);

/* What all versions of a file take on disk. */
uint64_t store_file_bytes(const struct store *store, uint64_t file_key);
/* Forgets one file, or all for NULL, and starts to remove them. False where the folder is not ours to change. */
bool store_clear(struct store *store, const uint64_t *file_key, uint64_t *freed_bytes);

/* A label is a few bytes that stay on disk for as long as any of the file does. NULL where there is none. */
const void *store_label(const struct store *store, uint64_t file_key, size_t *length);
/* Of the handle's file. */
void store_set_label(struct store_handle *handle, const void *bytes, size_t length);

#endif
