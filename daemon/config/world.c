#include "config/world.h"

#include <ctype.h>

#include "base/hash.h"
#include "base/map.h"
#include "base/text.h"
#include "config/editing.h"
#include "config/file.h"
#include "config/land.h"
#include "worldcache.h"

enum {
    MOST_FILES_IN_ALL = 4 * CONFIG_MAX_FILES,
    MOST_PRIORITY = 1000,
    DEFAULT_RADIUS_M = 150,
    /* Looking at a local file costs one system call, and someone who has just baked it is waiting. */
    LOCAL_CHECK_MS = 2000,
    REMOTE_CHECK_MS = 60000,
};

static char *checked_name(struct setting *setting, const char *name)
{
    if (setting && (!*name || strlen(name) >= WC_NAME_BYTES))
        setting_fail(setting, "a name must have from 1 to %d bytes, and this has %zu", WC_NAME_BYTES - 1, strlen(name));
    return text_copy(name);
}

/* `count`, or 0 and an error where that is over `most`. */
static size_t at_most(struct setting *setting, size_t count, size_t most)
{
    if (count <= most)
        return count;
    setting_fail(setting, "has %zu entries; give at most %zu", count, most);
    return 0;
}

/* A choice of two words, of which the second needs the disk cache. */
static bool read_disk_choice(struct setting *setting, const char *const *words, const struct config_cache *cache)
{
    bool chosen = setting_choice(setting, words, 0) == 1;
    if (chosen && cache->disk_bytes == 0)
        setting_fail(setting, "needs the disk cache, which is off; give cache.disk a size");
    return chosen;
}

static struct config_spawn_point read_spawn_point(struct setting *map, const struct config_cache *cache)
{
    static const char *const needs[] = {
        [CONFIG_NEED_COLLISION] = "collision", [CONFIG_NEED_COARSE] = "coarse",   [CONFIG_NEED_FINEST] = "finest",
        [CONFIG_NEED_PLAYABLE] = "playable",   [CONFIG_NEED_SETTLED] = "settled", NULL};
    static const char *const deliveries[] = {
        [WC_DELIVERY_EXPANDED] = "expanded", [WC_DELIVERY_PLACEMENTS] = "placements", NULL};
    static const char *const formats[] = {"plain", "gpu", NULL};
    static const char *const holds[] = {"memory", "disk", NULL};

    struct setting *name = setting_require(map, "name");
    struct config_spawn_point point = {.name = checked_name(name, setting_text(name, ""))};
    struct setting *marker = setting_get(map, "marker");
    bool has_at = setting_numbers(setting_get(map, "at"), 3, -CONFIG_FARTHEST_M, CONFIG_FARTHEST_M, point.at);
    point.marker = setting_text(marker, NULL) ? text_copy(setting_text(marker, NULL)) : NULL;
    if (has_at && point.marker)
        setting_fail(marker, "cannot stand beside \"at\"; keep one");
    else if (!has_at && !point.marker)
        setting_fail_missing(map, "\"at\" or \"marker\"");
    point.radius_m = setting_number(setting_get(map, "radius"), 0, CONFIG_FARTHEST_M, DEFAULT_RADIUS_M);
    point.need = (enum config_need)setting_choice(setting_get(map, "need"), needs, CONFIG_NEED_FINEST);
    point.delivery = (uint32_t)setting_choice(setting_get(map, "delivery"), deliveries, WC_DELIVERY_EXPANDED);
    point.is_for_gpu = setting_choice(setting_get(map, "format"), formats, 0) == 1;
    point.priority = (int)setting_integer(setting_get(map, "priority"), -MOST_PRIORITY, MOST_PRIORITY, 0);
    point.hold_on_disk = read_disk_choice(setting_get(map, "hold"), holds, cache);
    return point;
}

static void read_spawn_points(struct config_world *world, struct setting *list, const struct config_cache *cache)
{
    size_t count = at_most(list, setting_list(list), CONFIG_MAX_SPAWN_POINTS);
    for (size_t i = 0; i < count; i++) {
        struct config_spawn_point point = read_spawn_point(setting_at(list, i), cache);
        VECTOR_EACH (earlier, &world->spawn_points)
            if (strcmp(earlier->name, point.name) == 0)
                setting_fail(setting_at(list, i), "an earlier spawn point has the same name; change one");
        VECTOR_PUSH(&world->spawn_points, point);
    }
}

static void read_box(struct config_file *file, struct setting *setting)
{
    double bounds[6] = {NAN};
    setting_numbers(setting, COUNT_OF(bounds), -CONFIG_FARTHEST_M, CONFIG_FARTHEST_M, bounds);
    file->has_box = !isnan(bounds[0]);
    memcpy(&file->box, bounds, sizeof bounds);
    if (file->has_box && !box_meets(&file->box, &file->box))
        setting_fail(setting, "give the lowest x, y and z, and then the highest");
}

static void read_digest(struct config_file *file, struct setting *setting)
{
    const char *text = setting_text(setting, NULL);
    size_t length = sizeof file->digest - 1;
    if (text && (strlen(text) != length || strspn(text, "0123456789abcdefABCDEF") != length))
        setting_fail(setting, "give the %zu hexadecimal digits that `worldcache-bake inspect` prints", length);
    else
        for (size_t i = 0; text && i < length; i++)
            file->digest[i] = (char)tolower((unsigned char)text[i]);
}

/* `item` is a map with a URL in it, or just the URL. */
static void add_file(struct config_world *world, struct setting *item, const struct config_file *shared)
{
    struct config_file file = config_file_copy_options(shared);
    if (setting_is_map(item)) {
        file.url = setting_location(setting_require(item, "url"));
        config_file_read_options(&file, item);
        read_box(&file, setting_get(item, "box"));
        read_digest(&file, setting_get(item, "digest"));
    } else {
        file.url = setting_location(item);
    }
    VECTOR_PUSH(&world->files, file);
}

static void read_files(struct config_world *world, struct setting *map, const struct config_file *route)
{
    struct setting *url = setting_get(map, "url"), *files = setting_get(map, "files");
    struct config_file shared = config_file_copy_options(route);
    config_file_read_options(&shared, map);

    size_t count = at_most(files, setting_list(files), CONFIG_MAX_FILES);
    for (size_t i = 0; i < count; i++)
        add_file(world, setting_at(files, i), &shared);
    if (setting_text(url, NULL) && count > 0)
        setting_fail(url, "cannot stand beside \"files\"; move it into that list");
    else if (setting_text(url, NULL))
        add_file(world, url, &shared);
    if (world->files.count == 1 && count == 0) {
        read_box(world->files.items, setting_get(map, "box"));
        read_digest(world->files.items, setting_get(map, "digest"));
    }
    world->land_route = shared;
}

/* A URL's path, without the login before it and the query after it, where the secrets are. */
static char *path_of(const char *url)
{
    const char *host = strstr(url, "://"), *path = url[0] == '/' || !host ? url : host + 3 + strcspn(host + 3, "/?");
    return text_format("%.*s", (int)strcspn(path, "?#"), path);
}

/* A file is known by its world and its path, so that the list may be rearranged. Only where those are not enough do
 * its place and its order among its twins count too. */
static void name_entries(struct config_world *world, const struct config_file *route)
{
    struct map twins = {0}, named = {0};
    for (int pass = 0; pass < 2; pass++) {
        VECTOR_EACH (file, &world->files) {
            char *path = path_of(file->url ? file->url : "");
            uint64_t key = hash_bytes(0, path, strlen(path));
            struct map *counts = pass == 0 ? &twins : &named;
            map_put_number(counts, key, map_get_number(counts, key) + 1);
            if (pass == 1 && map_get_number(&twins, key) == 1)
                file->entry = text_format("%s\n%s", world->name, path);
            else if (pass == 1)
                file->entry = text_format("%s\n%s\n%zu %a %a %a", world->name, path,
                                          (size_t)map_get_number(&named, key), file->at[0], file->at[1], file->at[2]);
            file->has_own_proxy = !text_equal(file->proxy, route->proxy);
            free(path);
        }
    }
    map_free(&twins);
    map_free(&named);
    world->land_route.has_own_proxy = !text_equal(world->land_route.proxy, route->proxy);
}

static bool has_url(const location_list *locations)
{
    VECTOR_EACH (location, locations)
        if (**location != '/')
            return true;
    return false;
}

static uint64_t default_check_interval_ms(const struct config_world *world)
{
    for (size_t i = 0; i < world->files.count; i++)
        if (world->files.items[i].url && world->files.items[i].url[0] != '/')
            return REMOTE_CHECK_MS;
    if ((world->land && has_url(&world->land->files)) ||
        (world->editing.kinds && has_url(&world->editing.kinds->files)))
        return REMOTE_CHECK_MS;
    return LOCAL_CHECK_MS;
}

static struct config_world read_world(struct setting *map, const struct config_file *route,
                                      const struct config_cache *cache)
{
    static const char *const updates[] = {"auto", "manual", NULL};
    static const char *const keeps[] = {"recent", "all", NULL};
    static const char *const collisions[] = {"file", "visible", NULL};

    struct config_world world = {.name = checked_name(map, setting_key(map))};
    read_files(&world, map, route);
    name_entries(&world, route);
    world.land = config_read_land(map);
    world.editing = config_read_editing(map);
    read_spawn_points(&world, setting_get(map, "spawn_points"), cache);
    world.manual_update = setting_choice(setting_get(map, "update"), updates, 0) == 1;
    world.check_interval_ms = setting_duration_ms(setting_get(map, "check_interval"), 0, CONFIG_LONGEST_MS,
                                                  default_check_interval_ms(&world));
    world.keep_all = read_disk_choice(setting_get(map, "keep"), keeps, cache);
    world.must_store = world.keep_all;
    VECTOR_EACH (point, &world.spawn_points)
        world.must_store |= point->hold_on_disk;
    world.visible_collision = setting_choice(setting_get(map, "collision"), collisions, 0) == 1;
    if (world.files.count == 0 && !world.land && !world.editing.has_save)
        setting_fail_missing(map, "\"url\", \"files\", \"terrain\" or \"editable\"");
    return world;
}

void worlds_read(struct config *config, struct setting *worlds, struct setting *network)
{
    struct config_file route = {0};
    config_file_read_route(&route, network);
    size_t count = at_most(worlds, setting_entries(worlds), CONFIG_MAX_WORLDS), file_count = 0;
    for (size_t i = 0; i < count && file_count <= MOST_FILES_IN_ALL; i++) {
        VECTOR_PUSH(&config->worlds, read_world(setting_at(worlds, i), &route, &config->cache));
        file_count += config->worlds.items[i].files.count;
    }
    if (file_count > MOST_FILES_IN_ALL)
        setting_fail(worlds, "together they may have at most %d files", MOST_FILES_IN_ALL);
    config_file_free(&route);
}

void worlds_free(struct config *config)
{
    VECTOR_EACH (world, &config->worlds) {
        VECTOR_EACH (file, &world->files)
            config_file_free(file);
        VECTOR_EACH (point, &world->spawn_points) {
            free(point->name);
            free(point->marker);
        }
        VECTOR_FREE(&world->files);
        VECTOR_FREE(&world->spawn_points);
        land_settings_release(world->land);
        config_editing_free(&world->editing);
        config_file_free(&world->land_route);
        free(world->name);
    }
    VECTOR_FREE(&config->worlds);
}
