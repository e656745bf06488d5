#include "fuzz/scratch_save.h"

#include <stdio.h>
#include <unistd.h>

#include "config/read.h"
#include "save/file.h"

enum {
    INPUTS_PER_SAVE = 200
};

static const char config_text[] = "worlds: {w: {editable: true, terrain: {seed: 7, map: {squares: 8}}}}";

static struct edit_rules rules;
static struct save *save;
static char *folder;
static uint64_t input_count;

static void open_save(void)
{
    struct error error;
    save = save_new(folder, "w");
    struct save_change change = save_change_empty();
    bool is_open = save_open(save, &rules, &change, &error);
    save_change_clear(&change);
    assert(is_open);
    database_script(&save->database, "PRAGMA synchronous = OFF");
}

static void delete_save(void)
{
    struct error error;
    char *kept = save_path_of(save, SAVE_KEPT_NAME);
    file_delete(kept, &error);
    free(kept);
    file_delete(save->path, &error);
    rmdir(save->folder);
    save_free(save);
}

static void finish(void)
{
    delete_save();
    rmdir(folder);
}

static void start(void)
{
    static struct config *config;
    struct error error;
    config = config_parse("/worldcache.yaml", config_text, strlen(config_text), &error);
    assert(config);
    const struct config_world *world = config->worlds.items;
    rules = (struct edit_rules){terrain_new(world->land, NULL, &error),
                                kinds_new(world->editing.kinds, NULL),
                                world->editing.tile_style,
                                {0.5f, 0.5f, 0.5f, 0.5f},
                                .is_editable = true};
    folder = text_format("%s/wcXXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    folder = mkdtemp(folder);
    assert(folder);
    open_save();
    atexit(finish);
}

static void check_and_start_afresh(void)
{
    struct save_totals totals = save->state->totals;
    save_free(save);
    open_save();
    assert(memcmp(&totals, &save->state->totals, sizeof totals) == 0);
    delete_save();
    open_save();
}

struct save *scratch_save(void)
{
    if (!save)
        start();
    if (++input_count % INPUTS_PER_SAVE == 0)
        check_and_start_afresh();
    return save;
}
