/* Each level is the box filter of the last, as a GPU would make it, so a small level looks like the same mip of the
 * original. Texels stay floats from level to level, and are fitted to bytes only on the way out:
 *
 * - sRGB colours are averaged as light, and weighted by their alpha.
 * - Normals are averaged as vectors, and brought back to a length of 1.
 * - A cut-out's alpha is scaled so that the same share of texels passes the test. Averaging alone thins foliage. */
#include "bake/import/mipmap.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/srgb.h"

/* The weight of a clear texel's colour: enough to keep it where all around is clear too. */
static const float least_weight = 1 / 1024.0f;

enum {
    ALPHA_STEPS = 4096
};

static float weight_of(float alpha)
{
    return least_weight + (1 - least_weight) * alpha;
}

struct mipmap mipmap_start(const uint8_t *rgba, uint32_t width, uint32_t height, struct mipmap_filter filter)
{
    size_t count = (size_t)width * height, opaque = 0, passing = 0;
    for (size_t i = 0; i < count && filter.has_alpha; i++) {
        opaque += rgba[4 * i + 3] == 255;
        passing += (float)rgba[4 * i + 3] >= 255 * filter.cutout;
    }
    filter.has_alpha &= opaque < count;
    filter.coverage = (double)passing / (double)count;
    return (struct mipmap){filter, width, height, rgba, NULL};
}

/* `values` says what each byte stands for. */
static void load_row(const struct mipmap *mipmap, size_t row, const float values[256], float *out)
{
    size_t length = 4 * (size_t)mipmap->width;
    if (mipmap->texels) {
        memcpy(out, mipmap->texels + row * length, length * sizeof *out);
        return;
    }
    const uint8_t *bytes = mipmap->original + row * length;
    for (size_t i = 0; i < length; i += 4) {
        out[i + 3] = mipmap->filter.has_alpha ? (float)bytes[i + 3] / 255 : 1;
        for (size_t k = 0; k < 3; k++)
            out[i + k] = values[bytes[i + k]] * weight_of(out[i + 3]);
    }
}

/* The texels of one axis that a texel of the next level covers, and its share of each. Where a side is odd they are not
 * whole, which keeps the image from shifting. */
struct texel_span {
    size_t first, count;
    float shares[3];
};

static struct texel_span span_of(uint64_t place, uint64_t before, uint64_t after)
{
    /* In units of 1 / `after` of a texel. */
    uint64_t from = place * before, to = from + before;
    struct texel_span span = {.first = from / after};
    for (uint64_t edge = span.first * after; edge < to; edge += after)
        span.shares[span.count++] = (float)(min_u64(edge + after, to) - max_u64(edge, from)) / (float)before;
    return span;
}

void mipmap_halve(struct mipmap *mipmap)
{
    float values[256];
    for (int i = 0; i < 256; i++)
        values[i] = mipmap->filter.space == TEXELS_SRGB ? srgb_to_linear((float)i / 255) : (float)i / 255;
    uint32_t width = (mipmap->width + 1) / 2, height = (mipmap->height + 1) / 2;
    float *texels = memory_new((size_t)width * height, sizeof(float[4]));
    float *row = memory_new(mipmap->width, sizeof(float[4]));
    struct texel_span *columns = memory_new(width, sizeof *columns);
    for (size_t x = 0; x < width; x++)
        columns[x] = span_of(x, mipmap->width, width);
    for (size_t y = 0; y < height; y++) {
        struct texel_span rows = span_of(y, mipmap->height, height);
        for (size_t j = 0; j < rows.count; j++) {
            load_row(mipmap, rows.first + j, values, row);
            for (size_t x = 0; x < width; x++)
                for (size_t i = 0; i < columns[x].count; i++)
                    for (size_t k = 0; k < 4; k++)
                        texels[4 * (y * width + x) + k] +=
                            rows.shares[j] * columns[x].shares[i] * row[4 * (columns[x].first + i) + k];
        }
    }
    free(columns);
    free(row);
    free(mipmap->texels);
    *mipmap = (struct mipmap){mipmap->filter, width, height, NULL, texels};
}

/* What to multiply alpha by, so that the share of texels that pass the cut-out comes nearest to the original's. */
static float alpha_scale(const struct mipmap *mipmap)
{
    if (!mipmap->filter.has_alpha || mipmap->filter.cutout <= 0)
        return 1;
    size_t count = (size_t)mipmap->width * mipmap->height, counts[ALPHA_STEPS + 1] = {0}, passing = 0;
    for (size_t i = 0; i < count; i++)
        counts[(size_t)(fminf(mipmap->texels[4 * i + 3], 1) * ALPHA_STEPS)]++;
    /* Of thresholds that do equally well, the one nearest to the cut-out changes least. */
    double least_miss = INFINITY;
    float cutout = mipmap->filter.cutout, best = cutout;
    for (int step = ALPHA_STEPS; step > 0; step--) {
        passing += counts[step];
        float threshold = (float)step / ALPHA_STEPS;
        double miss = fabs((double)passing - mipmap->filter.coverage * (double)count) + fabsf(threshold - cutout);
        if (miss < least_miss) {
            least_miss = miss;
            best = threshold;
        }
    }
    return cutout / best;
}

static void normalise(float rgb[3])
{
    float x = rgb[0] - 0.5f, y = rgb[1] - 0.5f, z = rgb[2] - 0.5f, length = sqrtf(x * x + y * y + z * z);
    for (int k = 0; k < 3; k++)
        rgb[k] = length > 1e-3f ? 0.5f + 0.5f * (rgb[k] - 0.5f) / length : k == 2 ? 1 : 0.5f;
}

uint8_t *mipmap_pixels(const struct mipmap *mipmap)
{
    size_t length = 4 * (size_t)mipmap->width * mipmap->height;
    if (!mipmap->texels)
        return memory_copy(mipmap->original, length);
    uint8_t *pixels = memory_new(length, 1);
    float scale = alpha_scale(mipmap);
    for (size_t i = 0; i < length; i += 4) {
        const float *texel = mipmap->texels + i;
        float weight = weight_of(texel[3]);
        float out[4] = {texel[0] / weight, texel[1] / weight, texel[2] / weight, texel[3] * scale};
        if (mipmap->filter.space == TEXELS_NORMALS)
            normalise(out);
        for (size_t k = 0; k < 4; k++) {
            float value = k < 3 && mipmap->filter.space == TEXELS_SRGB ? linear_to_srgb(out[k]) : out[k];
            pixels[i + k] = (uint8_t)(255 * (value < 1 ? value : 1) + 0.5f);
        }
    }
    return pixels;
}

void mipmap_free(struct mipmap *mipmap)
{
    free(mipmap->texels);
    mipmap->texels = NULL;
}
