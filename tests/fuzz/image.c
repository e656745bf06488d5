/* Any image, for any use, is a mip chain that fills just the room planned for it, or an error that says why. The first
 * five bytes are its codec, its declared width and height, its use, and its halvings and format. */
#include <stdlib.h>

#include "fuzz/fuzz.h"
#include "image/chain.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    if (length < 5)
        return 0;
    struct stored_image stored = {bytes[0], bytes[1], bytes[2], bytes + 5, length - 5};
    struct image_usage usage = {bytes[3] & 1, bytes[3] & 2, bytes[3] & 4, bytes[3] & 8, (float)(bytes[3] >> 4) / 12};
    struct error error = {0};
    if (!stored_image_measure(&stored, &error)) {
        assert(*error.text);
        return 0;
    }
    struct mip_chain chain = mip_chain_plan(&stored, &usage, bytes[4] & 7, bytes[4] & 8);
    assert(chain.format == WC_TEXELS_RGBA8 || (chain.width % 4 == 0 && chain.height % 4 == 0));
    /* A larger one would only take longer. */
    if (stored.width * stored.height > 1 << 16)
        return 0;
    uint8_t *out = malloc(chain.bytes);
    assert(mip_chain_write(&chain, out, &error) || *error.text);
    free(out);
    return 0;
}
