#include "bake/load.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Sets errno where it fails. Nothing that we read can use more than 4 GiB, so it stops past that. */
static uint8_t *read_all(FILE *file, size_t *length)
{
    struct stat status;
    if (fstat(fileno(file), &status))
        return NULL;
    uint8_t *bytes = NULL;
    *length = 0;
    for (uint64_t capacity = min_u64((uint64_t)status.st_size, 4 * GIB) + 4 * KIB;; capacity *= 2) {
        uint8_t *grown = realloc(bytes, capacity);
        if (grown)
            *length += fread(grown + *length, 1, capacity - *length, file);
        bytes = grown ? grown : bytes;
        if (!grown || ferror(file))
            break;
        if (*length < capacity || capacity >= 4 * GIB)
            return bytes;
    }
    free(bytes);
    return NULL;
}

uint8_t *load_whole(const char *path, size_t *length, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    uint8_t *bytes = file ? read_all(file, length) : NULL;
    if (!bytes)
        error_set(error, "%s", strerror(errno));
    if (file)
        fclose(file);
    return bytes;
}
