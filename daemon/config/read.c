/* The daemon's own keys, and their defaults. */
#include "config/read.h"

#include <grp.h>
#include <sched.h>
#include <sys/un.h>

#include "base/text.h"
#include "config/world.h"

#define MOST_MEMORY_BYTES (1024 * GIB)
#define MOST_DISK_BYTES (MIB * GIB)
/* Anything less is a number whose unit was forgotten. */
#define LEAST_MEMORY_BYTES MIB
#define LEAST_CACHE_BYTES (64 * KIB)

enum {
    MOST_DEFAULT_WORKERS = 8,
    DEFAULT_IDLE_MS = 60000,
    DEFAULT_STALL_MS = 15000,
    LEAST_STALL_MS = 50,
};

/* The XDG rules ignore a variable that is empty or relative. */
static const char *folder_in_environment(const char *variable)
{
    const char *folder = getenv(variable);
    return folder && folder[0] == '/' ? folder : NULL;
}

/* Where a folder lies by default: the first of these that there is. */
struct default_folders {
    const char *systemd_variable; /* names the folder itself, or several between colons */
    const char *xdg_variable;
    const char *under_home; /* may be NULL */
    const char *system;
};

static const struct default_folders cache_places = {"CACHE_DIRECTORY", "XDG_CACHE_HOME", ".cache", "/var/cache"};
static const struct default_folders state_places = {"STATE_DIRECTORY", "XDG_STATE_HOME", ".local/state", "/var/lib"};
static const struct default_folders runtime_places = {"RUNTIME_DIRECTORY", "XDG_RUNTIME_DIR", NULL, "/run"};

static char *default_folder(const struct default_folders *places)
{
    const char *managed = folder_in_environment(places->systemd_variable);
    const char *base = folder_in_environment(places->xdg_variable), *home = folder_in_environment("HOME");
    if (managed)
        return text_format("%.*s", (int)strcspn(managed, ":"), managed);
    if (!base && home && places->under_home)
        return text_format("%s/%s/worldcache", home, places->under_home);
    return text_format("%s/worldcache", base ? base : places->system);
}

static char *read_folder(struct setting *setting, const struct default_folders *places)
{
    char *given = setting_path(setting);
    return given ? given : default_folder(places);
}

static char *default_socket_path(void)
{
    const char *named = getenv("WORLDCACHE_SOCKET");
    if (named && *named)
        return text_copy(named);
    char *folder = default_folder(&runtime_places);
    char *path = text_format("%s/socket", folder);
    free(folder);
    return path;
}

static char *read_socket_path(struct setting *root)
{
    struct setting *setting = setting_get(root, "socket");
    char *path = setting_path(setting);
    if (!path)
        path = default_socket_path();
    size_t most_bytes = sizeof((struct sockaddr_un){0}.sun_path) - 1;
    if (strlen(path) > most_bytes)
        setting_fail(
            setting ? setting : root,
            "a socket's path may have %zu bytes, and this one has %zu; set \"socket\" to a shorter one than %s",
            most_bytes, strlen(path), path);
    return path;
}

static gid_t read_group(struct setting *setting)
{
    const char *name = setting_text(setting, NULL);
    if (!name)
        return CONFIG_NO_GROUP;
    /* It must hold the names of all the group's members. */
    char *buffer = memory_new(MIB, 1);
    struct group group, *found = NULL;
    getgrnam_r(name, &group, buffer, MIB, &found);
    free(buffer);
    if (found)
        return group.gr_gid;
    if (name[strspn(name, "0123456789")] == '\0')
        return (gid_t)setting_integer(setting, 0, CONFIG_NO_GROUP - 1, CONFIG_NO_GROUP);
    setting_fail(setting, "this machine has no such group; make it with groupadd, or give a number");
    return CONFIG_NO_GROUP;
}

/* Always octal. Asking for the owner's rights also catches a mode that some tool has rewritten in decimal. */
static mode_t read_mode(struct setting *setting, mode_t fallback)
{
    const char *digits = setting_text(setting, NULL);
    if (!digits)
        return fallback;
    if (strncmp(digits, "0o", 2) == 0)
        digits += 2;
    unsigned long mode = strtoul(digits, NULL, 8);
    if (digits[strspn(digits, "01234567")] != '\0' || mode > 0777 || (mode & 0600) != 0600)
        setting_fail(setting, "give an octal mode that lets the owner read and write, such as \"0660\"");
    return (mode_t)mode;
}

static unsigned default_workers(void)
{
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) != 0)
        return MOST_DEFAULT_WORKERS;
    return (unsigned)min_u64((uint64_t)CPU_COUNT(&usable), MOST_DEFAULT_WORKERS);
}

/* For an amount that 0 turns off. */
static uint64_t zero_or_at_least(struct setting *setting, uint64_t bytes, uint64_t least_bytes)
{
    char given[TEXT_SIZE_BYTES], least[TEXT_SIZE_BYTES];
    if (setting && bytes > 0 && bytes < least_bytes)
        setting_fail(setting, "%s is too little; add a unit, and give at least %s, or else 0", text_size(given, bytes),
                     text_size(least, least_bytes));
    return bytes;
}

static void read_cache(struct config_cache *cache, struct setting *map)
{
    cache->memory_bytes = setting_bytes(setting_get(map, "memory"), LEAST_MEMORY_BYTES, MOST_MEMORY_BYTES, GIB);
    struct setting *reserve = setting_get(map, "reserve"), *disk = setting_get(map, "disk");
    cache->reserve_bytes = zero_or_at_least(
        reserve, setting_bytes(reserve, 0, MOST_MEMORY_BYTES, cache->memory_bytes / 4), LEAST_CACHE_BYTES);
    if (cache->reserve_bytes >= cache->memory_bytes)
        setting_fail(reserve, "is a part of cache.memory; make it smaller than that");
    cache->inputs_bytes = setting_bytes(setting_get(map, "inputs"), LEAST_CACHE_BYTES, MOST_MEMORY_BYTES, 64 * MIB);
    cache->disk_bytes = zero_or_at_least(disk, setting_bytes(disk, 0, MOST_DISK_BYTES, 4 * GIB), LEAST_CACHE_BYTES);
    cache->dir = read_folder(setting_get(map, "dir"), &cache_places);
    cache->idle_ms = setting_duration_ms(setting_get(map, "idle"), 0, CONFIG_LONGEST_MS, DEFAULT_IDLE_MS);
}

static void read_network(struct config_network *network, struct setting *map)
{
    struct setting *bandwidth = setting_get(map, "bandwidth");
    network->bytes_per_s = zero_or_at_least(bandwidth, setting_bytes_per_s(bandwidth, 0, 1024 * GIB, 0), KIB);
    network->connections =
        (unsigned)setting_integer(setting_get(map, "connections"), 1, CONFIG_MAX_CONNECTIONS, CONFIG_MAX_CONNECTIONS);
    network->stall_timeout_ms =
        setting_duration_ms(setting_get(map, "stall_timeout"), LEAST_STALL_MS, CONFIG_LONGEST_MS, DEFAULT_STALL_MS);
}

static struct config *from_document(struct document *document, struct error *error)
{
    static const char *const log_levels[] = {[LOG_LEVEL_ERROR] = "error",
                                             [LOG_LEVEL_WARNING] = "warning",
                                             [LOG_LEVEL_INFO] = "info",
                                             [LOG_LEVEL_DEBUG] = "debug",
                                             NULL};
    if (!document)
        return NULL;
    struct setting *root = document_root(document), *worlds = setting_require(root, "worlds");
    struct config *config = NEW(struct config);
    config->socket_path = read_socket_path(root);
    config->has_socket_key = setting_text(setting_get(root, "socket"), NULL) != NULL;
    config->private_socket = setting_bool(setting_get(root, "private_socket"), false);
    if (config->private_socket && !config->has_socket_key)
        setting_fail(setting_get(root, "private_socket"),
                     "give \"socket\" too, so that other programs do not find a game's daemon in the usual place");
    config->socket_group = read_group(setting_get(root, "socket_group"));
    config->socket_mode =
        read_mode(setting_get(root, "socket_mode"), config->socket_group == CONFIG_NO_GROUP ? 0600 : 0660);
    config->workers = (unsigned)setting_integer(setting_get(root, "workers"), 1, CONFIG_MAX_WORKERS, default_workers());
    config->state_dir = read_folder(setting_get(root, "state_dir"), &state_places);
    config->log_level = (enum log_level)setting_choice(setting_get(root, "log_level"), log_levels, LOG_LEVEL_INFO);
    read_cache(&config->cache, setting_get(root, "cache"));
    read_network(&config->network, setting_get(root, "network"));
    worlds_read(config, worlds, setting_get(root, "network"));
    if (document_close(document, error))
        return config;
    config_free(config);
    return NULL;
}

struct config *config_read(const char *path, struct error *error)
{
    return from_document(document_read(path, error), error);
}

struct config *config_parse(const char *path, const void *bytes, size_t length, struct error *error)
{
    return from_document(document_parse(path, bytes, length, error), error);
}

void config_free(struct config *config)
{
    if (!config)
        return;
    worlds_free(config);
    free(config->socket_path);
    free(config->state_dir);
    free(config->cache.dir);
    free(config);
}
