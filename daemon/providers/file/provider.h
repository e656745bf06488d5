/* providers/file: the adapter for .drft files. A provider follows one file through all its versions: it opens each new
 * one, and serves the newest that is sound as one source, a `struct drft_file`.
 *
 * Everything here belongs to the loop's thread, apart from tasks' `plan` and `fill`. */
#ifndef PROVIDERS_FILE_PROVIDER_H
#define PROVIDERS_FILE_PROVIDER_H

#include "providers/file/file.h"
#include "providers/provider.h"

extern const struct provider_kind file_provider_kind;

/* For those who report on files or prefetch them. It lasts until the provider next changes. */
struct file_status {
    struct drft_file *open;  /* the version in service, if all of it has opened; else NULL */
    struct version *version; /* in service, or that an unopened file has in the disk cache; or NULL */
    struct origin *origin;
    bool update_waits; /* under `update: manual`, there is a newer version */
};

/* False for another kind of provider. */
bool file_provider_status(const struct provider *provider, struct file_status *status);

#endif
