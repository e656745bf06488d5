/* The first step in opening a file: finds whether it has an index, and if so reads and verifies the root and gives it
 * to the file's reader, with those pages that are at hand or that an update needs. The caller owns it. Only the loop's
 * thread may call it. */
#ifndef PROVIDERS_FILE_ROOT_H
#define PROVIDERS_FILE_ROOT_H

#include "providers/context.h"

struct root_reader;

/* `last` is the index of the version that this one is to replace, or NULL. `wake` is started whenever
 * root_reader_check() has something new to say. */
struct root_reader *root_reader_new(const struct context *context, struct input_reader *reader,
                                    struct indexed_file *last, struct timer *wake);
/* The first call starts it. An error, which names the file, is told once: after that, asking again tries again. */
enum gathering root_reader_check(struct root_reader *root, struct error *error);
/* Takes NULL. */
void root_reader_free(struct root_reader *root);

#endif
