/* Any bytes, under either kind of name, are a height map whose ground keeps within its stated bounds, or an error. */
#include <math.h>

#include "fuzz/fuzz.h"
#include "land/heightmap.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const struct land_settings settings = {.heightmap = {.spacing_m = 1, .high_m = 1000}};
    for (int is_srtm = 0; is_srtm < 2; is_srtm++) {
        struct heightmap heightmap;
        struct error error = {0};
        if (!heightmap_read(&heightmap, &settings, is_srtm ? "N46E007.hgt" : "map", bytes, length, &error)) {
            assert(*error.text);
            continue;
        }
        for (int i = -8; i <= 8; i++) {
            float height_m = heightmap_at(&heightmap, heightmap.half_m[0] * i / 7, heightmap.half_m[1] * (i % 3) / 2.5);
            assert(height_m >= heightmap.lowest_m - 0.01f && height_m <= heightmap.highest_m + 0.01f);
        }
        assert(isfinite(heightmap.steepest));
        heightmap_free(&heightmap);
    }
    return 0;
}
