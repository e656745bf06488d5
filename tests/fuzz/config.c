/* Any bytes are either a config that keeps config.h's promises, or a fault of one line that names the file. */
#include <assert.h>
#include <string.h>
#include <sys/un.h>

#include "config/read.h"
#include "fuzz/fuzz.h"
#include "worldcache.h"

#define PATH "/etc/worldcache/worldcache.yaml"

static void check_world(const struct config_world *world)
{
    assert(world->name[0] && strlen(world->name) < WC_NAME_BYTES);
    for (size_t i = 0; i < world->files.count; i++) {
        const struct config_file *file = &world->files.items[i];
        assert(file->url[0] == '/' || strncmp(file->url, "http://", 7) == 0 || strncmp(file->url, "https://", 8) == 0);
        for (size_t j = 0; j < file->headers.count; j++)
            assert(!strpbrk(file->headers.items[j], "\r\n"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    log_set_level(LOG_LEVEL_ERROR);
    struct error error;
    struct config *config = config_parse(PATH, bytes, length, &error);
    if (!config) {
        assert(strncmp(error.text, PATH ":", strlen(PATH ":")) == 0 && !strchr(error.text, '\n'));
        return 0;
    }
    assert(strlen(config->socket_path) < sizeof((struct sockaddr_un){0}.sun_path));
    assert(config->workers >= 1 && config->cache.reserve_bytes < config->cache.memory_bytes);
    VECTOR_EACH (world, &config->worlds)
        check_world(world);
    config_free(config);
    return 0;
}
