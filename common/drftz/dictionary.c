/* The dictionary. A new one changes every piece that uses it, so it must outlast edits. It therefore serves only kit
 * pieces, which are small, many and seldom edited, and is trained on the few with the lowest content ids: a new kit
 * piece is seldom among those. */
#include <zdict.h>

#include "base/sort.h"
#include "drftz/cut.h"

enum {
    DICTIONARY_BYTES = 4096, /* it comes with the root, ahead of everything */
    SAMPLES = 32,
    FEWEST_PIECES = 512, /* that repay it */
    SMALL_BYTES = 32 << 10,
};

bool drftz_suits_dictionary(const struct drftz_cut *cut, const struct drftz_cut_piece *piece)
{
    return piece->lane != DRFTZ_RESIDENT && piece->chunk != UINT32_MAX && cut->is_kit_piece[piece->chunk] &&
           cut->table.chunks[piece->chunk].length <= SMALL_BYTES;
}

static void train(const struct drftz_cut *cut, const uint64_t *order, struct drftz_encoder *encoder,
                  drftz_bytes *dictionary)
{
    struct drftz_places places = {0};
    drftz_bytes samples = {0};
    size_t lengths[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        struct drftz_source source = drftz_cut_source(cut, &cut->pieces.items[(uint32_t)order[i]], &places);
        size_t start = samples.count;
        drftz_filter(encoder, &source, &samples);
        lengths[i] = samples.count - start;
    }
    VECTOR_RESERVE(dictionary, DICTIONARY_BYTES);
    size_t length = ZDICT_trainFromBuffer(dictionary->items, DICTIONARY_BYTES, samples.items, lengths, SAMPLES);
    dictionary->count = ZDICT_isError(length) ? 0 : length;
    VECTOR_FREE(&samples);
    map_free(&places.map);
}

void drftz_train_dictionary(const struct drftz_cut *cut, drftz_bytes *dictionary)
{
    VECTOR(uint64_t) order = {0};
    VECTOR_EACH (piece, &cut->pieces)
        if (drftz_suits_dictionary(cut, piece))
            VECTOR_PUSH(&order, cut->content_ids[piece->chunk] << 32 | (uint64_t)(piece - cut->pieces.items));
    struct drftz_encoder *encoder = order.count >= FEWEST_PIECES ? drftz_encoder_new(NULL, 0) : NULL;
    if (encoder) {
        sort_by_high_half(order.items, order.count);
        train(cut, order.items, encoder, dictionary);
    }
    drftz_encoder_free(encoder);
    VECTOR_FREE(&order);
}
