/* stb_dxt encodes. Debian has no C library that decodes, so that is here, after the Khronos Data Format Specification.
 */
#include "image/blocks.h"

#include <stb_dxt.h>
#include <string.h>

typedef uint8_t block_texels[16][4];

/* Takes a block's fields, from the lowest bit up. */
static unsigned take_bits(unsigned __int128 *bits, unsigned count)
{
    unsigned field = (unsigned)*bits & ((1u << count) - 1);
    *bits >>= count;
    return field;
}

/* From `bits` bits, at least 4, to 8. */
static unsigned widen(unsigned value, unsigned bits)
{
    return value << (8 - bits) | value >> (2 * bits - 8);
}

/* ---- BC1 to BC5 ---- */

static void decode_colours(unsigned __int128 *bits, bool may_be_clear, block_texels texels)
{
    unsigned first = take_bits(bits, 16), second = take_bits(bits, 16);
    bool has_four = first > second || !may_be_clear;
    uint8_t colours[4][4] = {{[3] = 255}, {[3] = 255}, {[3] = 255}, {[3] = has_four ? 255 : 0}};
    for (int k = 0; k < 3; k++) {
        unsigned width = k == 1 ? 6 : 5, shift = (unsigned[]){11, 5, 0}[k], mask = (1u << width) - 1;
        unsigned a = widen(first >> shift & mask, width), b = widen(second >> shift & mask, width);
        colours[0][k] = (uint8_t)a;
        colours[1][k] = (uint8_t)b;
        colours[2][k] = (uint8_t)(has_four ? (2 * a + b) / 3 : (a + b) / 2);
        colours[3][k] = (uint8_t)(has_four ? (a + 2 * b) / 3 : 0);
    }
    for (int i = 0; i < 16; i++)
        memcpy(texels[i], colours[take_bits(bits, 2)], may_be_clear ? 4 : 3);
}

static void decode_channel(unsigned __int128 *bits, int channel, block_texels texels)
{
    unsigned a = take_bits(bits, 8), b = take_bits(bits, 8), steps = a > b ? 7 : 5;
    unsigned values[8] = {a, b, [7] = 255};
    for (unsigned step = 1; step < steps; step++)
        values[step + 1] = ((steps - step) * a + step * b) / steps;
    for (int i = 0; i < 16; i++)
        texels[i][channel] = (uint8_t)values[take_bits(bits, 3)];
}

/* ---- BC7 ---- */

/* All but `subsets` are widths of fields, in bits. A p-bit is one more, lowest, bit for an endpoint's channels. */
static const struct bc7_mode {
    uint8_t subsets, partition, rotation, selector, colour, alpha, own_p_bit, shared_p_bit, index, second_index;
} bc7_modes[8] = {
    {3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0}, {3, 6, 0, 0, 5, 0, 0, 0, 2, 0},
    {2, 6, 0, 0, 7, 0, 1, 0, 2, 0}, {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
    {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0},
};

/* For two subsets and for three, by partition: each texel's subset, in one bit or in two. */
static const uint32_t bc7_partitions[2][64] = {
    {0xCCCC, 0x8888, 0xEEEE, 0xECC8, 0xC880, 0xFEEC, 0xFEC8, 0xEC80, 0xC800, 0xFFEC, 0xFE80, 0xE800, 0xFFE8,
     0xFF00, 0xFFF0, 0xF000, 0xF710, 0x008E, 0x7100, 0x08CE, 0x008C, 0x7310, 0x3100, 0x8CCE, 0x088C, 0x3110,
     0x6666, 0x366C, 0x17E8, 0x0FF0, 0x718E, 0x399C, 0xAAAA, 0xF0F0, 0x5A5A, 0x33CC, 0x3C3C, 0x55AA, 0x9696,
     0xA55A, 0x73CE, 0x13C8, 0x324C, 0x3BDC, 0x6996, 0xC33C, 0x9966, 0x0660, 0x0272, 0x04E4, 0x4E40, 0x2720,
     0xC936, 0x936C, 0x39C6, 0x639C, 0x9336, 0x9CC6, 0x817E, 0xE718, 0xCCF0, 0x0FCC, 0x7744, 0xEE22},
    {0xAA685050, 0x6A5A5040, 0x5A5A4200, 0x5450A0A8, 0xA5A50000, 0xA0A05050, 0x5555A0A0, 0x5A5A5050,
     0xAA550000, 0xAA555500, 0xAAAA5500, 0x90909090, 0x94949494, 0xA4A4A4A4, 0xA9A59450, 0x2A0A4250,
     0xA5945040, 0x0A425054, 0xA5A5A500, 0x55A0A0A0, 0xA8A85454, 0x6A6A4040, 0xA4A45000, 0x1A1A0500,
     0x0050A4A4, 0xAAA59090, 0x14696914, 0x69691400, 0xA08585A0, 0xAA821414, 0x50A4A450, 0x6A5A0200,
     0xA9A58000, 0x5090A0A8, 0xA8A09050, 0x24242424, 0x00AA5500, 0x24924924, 0x24499224, 0x50A50A50,
     0x500AA550, 0xAAAA4444, 0x66660000, 0xA5A0A5A0, 0x50A050A0, 0x69286928, 0x44AAAA44, 0x66666600,
     0xAA444444, 0x54A854A8, 0x95809580, 0x96969600, 0xA85454A8, 0x80959580, 0xAA141414, 0x96960000,
     0xAAAA1414, 0xA05050A0, 0xA0A5A5A0, 0x96000000, 0x40804080, 0xA9A8A9A8, 0xAAAAAA44, 0x2A4A5254},
};

/* The same for the texels beside the first whose index is one bit short, in four bits each. */
static const uint8_t bc7_anchors[2][64] = {
    {15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 2,  8, 2, 2, 8,
     8,  15, 2,  8,  2,  2,  8,  8,  2,  2,  15, 15, 6,  8,  2,  8,  15, 15, 2, 8, 2, 2,
     2,  15, 15, 6,  6,  2,  6,  8,  15, 15, 2,  2,  15, 15, 15, 15, 15, 2,  2, 15},
    {0xF3, 0x83, 0xF8, 0xF3, 0xF8, 0xF3, 0xF3, 0xF8, 0xF8, 0xF8, 0xF6, 0xF6, 0xF6, 0xF5, 0xF3, 0x83,
     0xF3, 0x83, 0xF8, 0xF3, 0xF3, 0x83, 0xF6, 0xA8, 0x53, 0xF8, 0x86, 0xA6, 0xF8, 0xF5, 0xFA, 0xF8,
     0xF8, 0xF3, 0xF3, 0xA5, 0xA6, 0xA8, 0x98, 0xFA, 0xF6, 0xF3, 0xF8, 0xF5, 0xF3, 0xF6, 0xF6, 0xF8,
     0xF3, 0xF3, 0xF5, 0xF5, 0xF5, 0xF8, 0xF5, 0xFA, 0xF5, 0xFA, 0xF8, 0xFD, 0xF3, 0xFC, 0xF3, 0x83},
};

static void take_endpoints(unsigned __int128 *bits, const struct bc7_mode *mode, unsigned endpoints[6][4])
{
    unsigned count = 2u * mode->subsets, p_width = mode->own_p_bit + mode->shared_p_bit, p_bit = 0;
    for (int k = 0; k < 4; k++)
        for (unsigned n = 0; n < count; n++)
            endpoints[n][k] = take_bits(bits, k < 3 ? mode->colour : mode->alpha);
    for (unsigned n = 0; n < count; n++) {
        if (n % 2 == 0 || mode->own_p_bit)
            p_bit = take_bits(bits, p_width);
        for (int k = 0; k < 4; k++) {
            unsigned width = k < 3 ? mode->colour : mode->alpha;
            endpoints[n][k] = width ? widen(endpoints[n][k] << p_width | p_bit, width + p_width) : 255;
        }
    }
}

/* Of the second endpoint, in 64ths. */
static void take_weights(unsigned __int128 *bits, unsigned width, unsigned anchors, unsigned weights[16])
{
    unsigned most = (1u << width) - 1;
    for (unsigned i = 0; i < 16; i++) {
        bool is_anchor = i == 0 || i == (anchors & 15) || i == anchors >> 4;
        weights[i] = (64 * take_bits(bits, width - is_anchor) + most / 2) / most;
    }
}

static void decode_bc7(unsigned __int128 *bits, block_texels texels)
{
    const struct bc7_mode *mode = bc7_modes;
    while (!take_bits(bits, 1))
        if (++mode == bc7_modes + COUNT_OF(bc7_modes))
            return;
    unsigned partition = take_bits(bits, mode->partition), rotation = take_bits(bits, mode->rotation);
    unsigned selector = take_bits(bits, mode->selector), subset_width = mode->subsets - 1u;
    unsigned __int128 subsets = subset_width ? bc7_partitions[subset_width - 1][partition] : 0;
    unsigned endpoints[6][4] = {0}, weights[2][16];
    take_endpoints(bits, mode, endpoints);
    take_weights(bits, mode->index, subset_width ? bc7_anchors[subset_width - 1][partition] : 0, weights[0]);
    if (mode->second_index)
        take_weights(bits, mode->second_index, 0, weights[1]);
    for (int i = 0; i < 16; i++) {
        size_t first = 2 * (size_t)take_bits(&subsets, subset_width);
        for (unsigned k = 0; k < 4; k++) {
            unsigned weight = weights[mode->second_index ? (k == 3) ^ selector : 0][i];
            unsigned place = !rotation ? k : k == 3 ? rotation - 1 : k == rotation - 1 ? 3 : k;
            texels[i][place] =
                (uint8_t)(((64 - weight) * endpoints[first][k] + weight * endpoints[first + 1][k] + 32) >> 6);
        }
    }
}

/* ---- Whole images ---- */

/* `texels` start as zeroes. */
static void decode_block(uint32_t format, unsigned __int128 *bits, block_texels texels)
{
    if (format == 7) {
        decode_bc7(bits, texels);
        return;
    }
    for (int i = 0; i < 16; i++)
        texels[i][3] = (uint8_t)(format == 2 ? 17 * take_bits(bits, 4) : 255);
    if (format >= 3)
        decode_channel(bits, format == 3 ? 3 : 0, texels);
    if (format == 5)
        decode_channel(bits, 1, texels);
    if (format <= 3)
        decode_colours(bits, format == 1, texels);
    for (int i = 0; i < 16 && format == 4; i++)
        texels[i][1] = texels[i][2] = texels[i][0];
}

void bc_decode(uint32_t format, const uint8_t *blocks, uint32_t width, uint32_t height, uint8_t *rgba)
{
    size_t block_bytes = bc_bytes(format, 4, 4);
    for (size_t y = 0; y < height; y += 4) {
        for (size_t x = 0; x < width; x += 4, blocks += block_bytes) {
            unsigned __int128 bits = 0;
            block_texels texels = {0};
            memcpy(&bits, blocks, block_bytes);
            decode_block(format, &bits, texels);
            for (size_t row = 0; row < 4 && y + row < height; row++)
                memcpy(rgba + 4 * ((y + row) * width + x), (uint8_t *)texels + 16 * row, 4 * min_u64(4, width - x));
        }
    }
}

void bc_encode(uint32_t format, const uint8_t *rgba, uint32_t width, uint32_t height, uint8_t *blocks)
{
    size_t block_bytes = bc_bytes(format, 4, 4);
    for (size_t y = 0; y < height; y += 4) {
        for (size_t x = 0; x < width; x += 4, blocks += block_bytes) {
            _Alignas(4) uint8_t texels[64];
            /* Past an edge, the last texel repeats. BC5 takes two channels of each. */
            for (size_t i = 0; i < 16; i++)
                memcpy(texels + (format == 5 ? 2 : 4) * i,
                       rgba + 4 * (min_u64(y + i / 4, height - 1) * width + min_u64(x + i % 4, width - 1)), 4);
            if (format == 5)
                stb_compress_bc5_block(blocks, texels);
            else
                stb_compress_dxt_block(blocks, texels, format == 3, STB_DXT_HIGHQUAL);
        }
    }
}
