#include "world/worlds.h"

#include "editing/editor.h"
#include "world/spawn.h"

static struct world **place_of(struct world **list, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (list[i] && strcmp(list[i]->config->name, name) == 0)
            return &list[i];
    return NULL;
}

void worlds_configure(struct worlds *worlds, const struct config *config)
{
    struct world **old = worlds->list.items;
    size_t old_count = worlds->list.count;
    memset(&worlds->list, 0, sizeof worlds->list);
    for (size_t i = 0; config && i < config->worlds.count; i++) {
        const struct config_world *wanted = &config->worlds.items[i];
        struct world **kept = place_of(old, old_count, wanted->name);
        struct world *world = kept ? *kept : world_open(&worlds->context, wanted);
        VECTOR_PUSH(&worlds->list, world);
        if (kept) {
            spawns_close(world);
            world_configure(world, wanted);
            *kept = NULL;
        }
        spawns_open(world, config);
    }
    for (size_t i = 0; i < old_count; i++) {
        if (old[i]) {
            spawns_close(old[i]);
            world_close(old[i]);
        }
    }
    free(old);
}

bool worlds_allow(const struct worlds *worlds, const struct config *config, struct error *error)
{
    VECTOR_EACH (wanted, &config->worlds) {
        struct world **kept = place_of(worlds->list.items, worlds->list.count, wanted->name);
        if (kept && (*kept)->host.editor && !editor_allows((*kept)->host.editor, wanted, error))
            return false;
    }
    return true;
}

struct world *worlds_find(const struct worlds *worlds, const char *name, struct error *error)
{
    struct world **place = place_of(worlds->list.items, worlds->list.count, name);
    if (place)
        return *place;
    struct error names = {"no worlds"};
    for (size_t i = 0; i < worlds->list.count; i++) {
        struct error so_far = names;
        error_set(&names, "%s%s%s", i ? so_far.text : "", i ? ", " : "", worlds->list.items[i]->config->name);
    }
    error_set(error, "there is no world \"%s\": the daemon's config has %s", name, names.text);
    return NULL;
}
