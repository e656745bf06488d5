/* Reads a REGN chunk only as far as a stage needs, by fetching longer and longer prefixes of it. The inputs own the
 * bytes. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_PREFIX_H
#define PROVIDERS_FILE_PREFIX_H

#include "drft/region.h"
#include "providers/inputs.h"

/* `prefix_bytes` starts as 0, and is the caller's to keep between calls. DRFT_SHORT says to wait for the inputs. */
enum drft_result drft_prefix_read(struct input_set *inputs, const struct drft_chunk *chunk, enum drft_stage stage,
                                  uint32_t *prefix_bytes, struct drft_region *region, struct error *error);

#endif
