/* Any bytes are a question about land that gets an answer, or a refusal with a cause. */
#include <assert.h>
#include <string.h>

#include "config/read.h"
#include "fuzz/fuzz.h"
#include "land/answer.h"
#include "land/terrain.h"

static const char text[] = "worlds: {w: {terrain: {seed: 7, level: [{rect: [0, 0, 50, 50]}]},"
                           "scatter: {packs: {p: {shape: {}, rows: {a: {}}, cell: 3, density: 0.02}}}}}";

/* The input starts at the topic, since the world's name is not for land_answer() to read. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static struct config *config;
    static struct terrain *terrain;
    struct error error = {""};
    if (!config) {
        config = config_parse("/worldcache.yaml", text, strlen(text), &error);
        terrain = terrain_new(config->worlds.items[0].land, NULL, &error);
    }
    char *request = memory_new(WC_NAME_BYTES + length, 1);
    memcpy(request + WC_NAME_BYTES, bytes, length);
    struct land_answer answer;
    bool answered =
        land_answer(&terrain->land, terrain->library, request, WC_NAME_BYTES + length, &answer, &error) == WC_OK;
    assert(answered ? answer.bytes || answer.length == 0 : error.text[0] && !answer.bytes);
    free(answer.bytes);
    free(request);
    return 0;
}
