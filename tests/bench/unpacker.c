/* Prints how many plain bytes a second one core checks and decodes of a packed file, and the length of its root. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bake/load.h"
#include "drftz/pack.h"

static double cpu_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int count, char **arguments)
{
    struct error error = {"give one packed file"};
    struct drftz_index index = {0};
    size_t length;
    uint8_t *file = count == 2 ? load_whole(arguments[1], &length, &error) : NULL;
    bool done = file && drftz_open(&index, file, length, &error) && index.header.kind == DRFTZ_PACKED;
    uint8_t *plain = done ? malloc(index.plain_bytes) : NULL;
    /* The first pass also pays for the pages that it writes to. */
    double best_s = 1e9;
    for (int pass = 0; done && pass < 6; pass++) {
        double start_s = cpu_s();
        done = drftz_unpack(&index, file, plain, &error);
        double taken_s = cpu_s() - start_s;
        best_s = taken_s < best_s ? taken_s : best_s;
    }
    if (done)
        printf("%.0f %u\n", index.plain_bytes / best_s, index.header.length);
    else
        fprintf(stderr, "%s\n", error.text);
    drftz_index_free(&index);
    free(plain);
    free(file);
    return !done;
}
