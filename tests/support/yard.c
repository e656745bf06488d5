#include "support/yard.h"

#include <ftw.h>
#include <stdio.h>

struct yard yard_new(const char *world)
{
    struct error error;
    char *text = text_format("worlds: {w: {%s}}", world);
    struct yard yard = {.config = config_parse("/worldcache.yaml", text, strlen(text), &error),
                        .folder = text_format("%s/wcXXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp")};
    free(text);
    assert(yard.config);
    assert_non_null(mkdtemp(yard.folder));
    const struct config_world *config = yard.config->worlds.items;
    yard.rules = (struct edit_rules){
        config->land ? terrain_new(config->land, NULL, &error) : NULL, kinds_new(config->editing.kinds, NULL),
        tile_style_hold(config->editing.tile_style), config->editing.rates, .is_editable = true};
    yard.save = save_new(yard.folder, "w");
    return yard;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind, UNUSED struct FTW *walk)
{
    return remove(path);
}

void yard_free(struct yard *yard)
{
    save_free(yard->save);
    nftw(yard->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(yard->folder);
    rules_release(&yard->rules);
    config_free(yard->config);
}

bool yard_try_open(struct yard *yard, struct error *error)
{
    struct save_change change = save_change_empty();
    bool ok = save_open(yard->save, &yard->rules, &change, error);
    save_change_clear(&change);
    return ok;
}

void yard_reopen(struct yard *yard)
{
    struct error error;
    save_free(yard->save);
    yard->save = save_new(yard->folder, "w");
    if (!yard_try_open(yard, &error))
        fail_msg("%s", error.text);
}

struct batch yard_commit(struct yard *yard, uint32_t type, const void *body, size_t length)
{
    struct batch_head head = {0};
    struct edit_head edit = {type, (uint32_t)length};
    snprintf(head.key, sizeof head.key, "%llu", (unsigned long long)yard->keys);
    char *bytes = memory_new(1, sizeof head + sizeof edit + length);
    memcpy(bytes, &head, sizeof head);
    memcpy(bytes + sizeof head, &edit, sizeof edit);
    memcpy(bytes + sizeof head + sizeof edit, body, length);
    struct batch batch = {.bytes = bytes, .length = sizeof head + sizeof edit + length};
    struct save_change change = save_change_empty();
    struct error error;
    if (save_commit(yard->save, (struct batch *[]){&batch}, 1, 0, &change, &error))
        yard->keys++;
    else
        batch = (struct batch){.result = WC_ERROR_FAILED, .error = error};
    save_change_clear(&change);
    free(bytes);
    batch.bytes = NULL;
    return batch;
}
