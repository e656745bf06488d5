/* Each level is the box filter of the last, as a GPU would make it, so a small level looks like the same mip of the
 * original. Texels are worked on as floats, and are fitted to bytes only on the way out:
 *
 * - sRGB colours are averaged as light, and weighted by their alpha.
 * - Normals are averaged as vectors, and brought back to a length of 1.
 * - A cut-out's alpha is scaled so that the same share of texels passes the test. Averaging alone thins foliage. */
#include "image/mipmap.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/srgb.h"

/* The weight of a clear texel's colour: enough to keep it where all around is clear too. */
static const float least_weight = 1 / 1024.0f;

enum {
    ALPHA_STEPS = 4096,
    LIGHT_STEPS = 4096, /* so that no step spans two thresholds */
};

/* powf() for each texel would take longer than all the rest. */
static struct {
    float light[256], plain[256];   /* what each byte stands for, as sRGB and otherwise */
    float thresholds[256];          /* the light from which a byte rounds up to the next */
    uint8_t bytes[LIGHT_STEPS + 1]; /* for the start of each step of light */
} tables;

static void fill_tables(void)
{
    for (int i = 0; i < 256; i++) {
        tables.plain[i] = (float)i / 255;
        tables.light[i] = srgb_to_linear(tables.plain[i]);
        tables.thresholds[i] = srgb_to_linear(((float)i + 0.5f) / 255);
    }
    for (int step = 0, byte = 0; step <= LIGHT_STEPS; step++) {
        byte += (float)step / LIGHT_STEPS >= tables.thresholds[byte];
        tables.bytes[step] = (uint8_t)byte;
    }
}

static float weight_of(float alpha)
{
    return least_weight + (1 - least_weight) * alpha;
}

static float saturated(float value)
{
    return value < 1 ? value : 1;
}

struct mipmap mipmap_start(const uint8_t *rgba, uint32_t width, uint32_t height, struct mipmap_filter filter)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    size_t count = (size_t)width * height, opaque = 0, passing = 0;
    for (size_t i = 0; i < count && filter.has_alpha; i++) {
        opaque += rgba[4 * i + 3] == 255;
        passing += (float)rgba[4 * i + 3] >= 255 * filter.cutout;
    }
    filter.has_alpha &= opaque < count;
    return (struct mipmap){filter, (double)passing / (double)count, width, height, rgba, NULL};
}

/* ---- Resizing ---- */

/* The texels of one axis that a texel of the new size covers, from `first` to `last`. Those at its ends may be covered
 * only in part, which keeps the image from shifting. */
struct texel_span {
    uint32_t first, last;
    float first_share, share, last_share;
};

static struct texel_span span_of(uint64_t place, uint64_t before, uint64_t after)
{
    /* In units of 1 / `after` of a texel. */
    uint64_t from = place * before, to = from + before, first = from / after, last = (to - 1) / after;
    return (struct texel_span){(uint32_t)first, (uint32_t)last,
                               (float)(min_u64((first + 1) * after, to) - from) / (float)before,
                               (float)after / (float)before, (float)(to - last * after) / (float)before};
}

static float share_of(const struct texel_span *span, uint32_t place)
{
    return place == span->first ? span->first_share : place == span->last ? span->last_share : span->share;
}

static void add_row(const struct mipmap *mipmap, size_t row, float share, mipmap_texel *sums)
{
    size_t width = mipmap->width;
    if (mipmap->texels) {
        for (size_t x = 0; x < width; x++)
            sums[x] += share * mipmap->texels[row * width + x];
        return;
    }
    const float *values = mipmap->filter.space == TEXELS_SRGB ? tables.light : tables.plain;
    const uint8_t *bytes = mipmap->original + 4 * row * width;
    for (size_t x = 0; x < width; x++, bytes += 4) {
        float alpha = mipmap->filter.has_alpha ? tables.plain[bytes[3]] : 1, weight = weight_of(alpha);
        mipmap_texel texel = {values[bytes[0]], values[bytes[1]], values[bytes[2]], 1};
        sums[x] += share * texel * (mipmap_texel){weight, weight, weight, alpha};
    }
}

/* What resizing works with. `texels` leads the one allocation. */
struct resizing {
    uint32_t width, height;
    mipmap_texel *texels;
    mipmap_texel *sums; /* of the rows that one new row covers */
    struct texel_span *columns;
};

static bool start_resizing(struct resizing *to, const struct mipmap *mipmap, size_t kept_rows)
{
    size_t count = kept_rows * to->width;
    to->texels = malloc((count + mipmap->width) * sizeof *to->texels + to->width * sizeof *to->columns);
    if (!to->texels)
        return false;
    to->sums = to->texels + count;
    to->columns = (struct texel_span *)(to->sums + mipmap->width);
    for (size_t x = 0; x < to->width; x++)
        to->columns[x] = span_of(x, mipmap->width, to->width);
    return true;
}

static void make_row(const struct resizing *to, const struct mipmap *mipmap, size_t y, mipmap_texel *out)
{
    struct texel_span rows = span_of(y, mipmap->height, to->height);
    memset(to->sums, 0, mipmap->width * sizeof *to->sums);
    for (uint32_t row = rows.first; row <= rows.last; row++)
        add_row(mipmap, row, share_of(&rows, row), to->sums);
    for (size_t x = 0; x < to->width; x++) {
        mipmap_texel sum = {0};
        for (uint32_t column = to->columns[x].first; column <= to->columns[x].last; column++)
            sum += share_of(&to->columns[x], column) * to->sums[column];
        out[x] = sum;
    }
}

bool mipmap_resize(struct mipmap *mipmap, uint32_t width, uint32_t height)
{
    struct resizing to = {width, height};
    if (!start_resizing(&to, mipmap, height))
        return false;
    for (size_t y = 0; y < height; y++)
        make_row(&to, mipmap, y, to.texels + y * width);
    free(mipmap->texels);
    *mipmap = (struct mipmap){mipmap->filter, mipmap->coverage, width, height, NULL, to.texels};
    return true;
}

/* ---- Back to bytes ---- */

/* What to multiply alpha by, so that the share of texels that pass the cut-out comes nearest to the original's. */
static float alpha_scale(const struct mipmap *mipmap)
{
    if (!mipmap->filter.has_alpha || mipmap->filter.cutout <= 0)
        return 1;
    size_t count = (size_t)mipmap->width * mipmap->height, counts[ALPHA_STEPS + 1] = {0}, passing = 0;
    for (size_t i = 0; i < count; i++) {
        float alpha = mipmap->texels ? mipmap->texels[i][3] : tables.plain[mipmap->original[4 * i + 3]];
        counts[(size_t)(saturated(alpha) * ALPHA_STEPS)]++;
    }
    /* Of thresholds that do equally well, the one nearest to the cut-out changes least. */
    double least_miss = INFINITY;
    float cutout = mipmap->filter.cutout, best = cutout;
    for (int step = ALPHA_STEPS; step > 0; step--) {
        passing += counts[step];
        float threshold = (float)step / ALPHA_STEPS;
        double miss = fabs((double)passing - mipmap->coverage * (double)count) + fabsf(threshold - cutout);
        if (miss < least_miss) {
            least_miss = miss;
            /* Where alpha is so even that no texel at all comes nearest, plain averaging may keep more. */
            best = passing ? threshold : cutout;
        }
    }
    return cutout / best;
}

static mipmap_texel normalised(mipmap_texel texel)
{
    mipmap_texel normal = texel - 0.5f;
    float length = sqrtf(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
    return length > 1e-3f ? 0.5f + normal * (0.5f / length) : (mipmap_texel){0.5f, 0.5f, 1};
}

static uint8_t plain_byte(float value)
{
    return (uint8_t)(255 * saturated(value) + 0.5f);
}

static uint8_t srgb_byte_of(float light)
{
    uint8_t byte = tables.bytes[(size_t)(saturated(light) * LIGHT_STEPS)];
    return (uint8_t)(byte + (saturated(light) >= tables.thresholds[byte]));
}

static void write_texels(struct mipmap_filter filter, const mipmap_texel *texel, size_t count, float scale,
                         uint8_t *rgba)
{
    for (; count; count--, texel++, rgba += 4) {
        mipmap_texel colour = *texel / weight_of((*texel)[3]);
        if (filter.space == TEXELS_NORMALS)
            colour = normalised(colour);
        for (int k = 0; k < 3; k++)
            rgba[k] = filter.space == TEXELS_SRGB ? srgb_byte_of(colour[k]) : plain_byte(colour[k]);
        rgba[3] = plain_byte((*texel)[3] * scale);
    }
}

void mipmap_write(const struct mipmap *mipmap, uint8_t *rgba)
{
    size_t count = (size_t)mipmap->width * mipmap->height;
    if (mipmap->texels)
        write_texels(mipmap->filter, mipmap->texels, count, alpha_scale(mipmap), rgba);
    else
        memcpy(rgba, mipmap->original, 4 * count);
}

/* It shrinks from the top and grows from the bottom, so that no row is overwritten while it is still to be read. */
bool mipmap_resize_in_place(struct mipmap *mipmap, uint8_t *rgba, uint32_t width, uint32_t height)
{
    bool grows = width >= mipmap->width && height >= mipmap->height;
    assert(rgba == mipmap->original && (grows || (width <= mipmap->width && height <= mipmap->height)));
    struct resizing to = {width, height};
    if (!start_resizing(&to, mipmap, 1))
        return false;
    for (size_t n = 0; n < height; n++) {
        size_t y = grows ? height - 1 - n : n;
        make_row(&to, mipmap, y, to.texels);
        write_texels(mipmap->filter, to.texels, width, 1, rgba + 4 * y * width);
    }
    free(to.texels);
    mipmap->width = width;
    mipmap->height = height;
    float scale = alpha_scale(mipmap);
    for (size_t i = 0; scale != 1 && i < (size_t)width * height; i++)
        rgba[4 * i + 3] = plain_byte(tables.plain[rgba[4 * i + 3]] * scale);
    return true;
}

void mipmap_free(struct mipmap *mipmap)
{
    free(mipmap->texels);
    mipmap->texels = NULL;
}
