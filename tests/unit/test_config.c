#include "support/unit.h"

#include <stdio.h>

#include "config/read.h"
#include "worldcache.h"

#define WORLDS "worlds: {city: {url: city.drft}}\n"
#define CITY "worlds:\n  city:\n    url: city.drft\n"

static int forget_environment(UNUSED void **state)
{
    return clearenv();
}

static struct config *parse(const char *text)
{
    struct error error;
    struct config *config = config_parse("/srv/game/worldcache.yaml", text, strlen(text), &error);
    if (!config)
        fail_msg("%s\n%s", error.text, text);
    return config;
}

static struct error refusal(const char *text)
{
    struct error error;
    if (config_parse("/srv/game/worldcache.yaml", text, strlen(text), &error))
        fail_msg("accepted: %s", text);
    return error;
}

TEST(every_key_of_the_daemon_arrives)
{
    struct config *config = parse("socket: ./run/socket\nsocket_mode: 0666\nsocket_group: root\nworkers: 3\n"
                                  "state_dir: ../state\nlog_level: debug\n"
                                  "cache: {memory: 512M, reserve: 1M, inputs: 8MB, disk: off, dir: /c, idle: 2m}\n"
                                  "network: {bandwidth: 12 Mbit/s, connections: 4, stall_timeout: 1.5}\n" WORLDS);
    assert_string_equal(config->socket_path, "/srv/game/run/socket");
    assert_int_equal(config->socket_mode, 0666);
    assert_int_equal(config->socket_group, 0);
    assert_int_equal(config->workers, 3);
    assert_string_equal(config->state_dir, "/srv/game/../state");
    assert_int_equal(config->log_level, LOG_LEVEL_DEBUG);
    assert_int_equal(config->cache.memory_bytes, 536870912);
    assert_int_equal(config->cache.reserve_bytes, 1048576);
    assert_int_equal(config->cache.inputs_bytes, 8000000);
    assert_int_equal(config->cache.disk_bytes, 0);
    assert_string_equal(config->cache.dir, "/c");
    assert_int_equal(config->cache.idle_ms, 120000);
    assert_int_equal(config->network.bytes_per_s, 1500000);
    assert_int_equal(config->network.connections, 4);
    assert_int_equal(config->network.stall_timeout_ms, 1500);
    config_free(config);
}

TEST(every_key_of_a_world_arrives)
{
    struct config *config =
        parse(CITY "    at: [4000, 0, -2500.5]\n    update: manual\n    check_interval: never\n    keep: all\n"
                   "    collision: visible\n    spawn_points:\n"
                   "      - {name: gate, at: [1, 2, 3], radius: 40, need: coarse, delivery: placements,\n"
                   "         priority: -2, hold: disk}\n");
    const struct config_world *world = &config->worlds.items[0];
    assert_string_equal(world->name, "city");
    assert_true(world->files.items[0].at[0] == 4000 && world->files.items[0].at[2] == -2500.5);
    assert_true(world->manual_update && world->keep_all && world->visible_collision);
    assert_int_equal(world->check_interval_ms, 0);
    const struct config_spawn_point *gate = &world->spawn_points.items[0];
    assert_string_equal(gate->name, "gate");
    assert_true(gate->at[1] == 2 && gate->radius_m == 40 && gate->priority == -2 && gate->hold_on_disk);
    assert_int_equal(gate->need, CONFIG_NEED_COARSE);
    assert_int_equal(gate->delivery, WC_DELIVERY_PLACEMENTS);
    config_free(config);
}

TEST(every_key_but_worlds_has_a_default)
{
    struct config *config = parse(CITY "    spawn_points: [{name: a, at: [0, 0, 0]}]\n"
                                       "  far: {url: 'https://example.org/a.drft'}\n");
    assert_int_equal(config->socket_mode, 0600);
    assert_int_equal(config->socket_group, CONFIG_NO_GROUP);
    assert_in_range(config->workers, 1, 8);
    assert_int_equal(config->cache.memory_bytes, GIB);
    assert_int_equal(config->cache.inputs_bytes, 64 * MIB);
    assert_int_equal(config->cache.disk_bytes, 4 * GIB);
    assert_int_equal(config->network.bytes_per_s, 0);
    const struct config_world *world = &config->worlds.items[0];
    assert_false(world->manual_update || world->keep_all || world->visible_collision);
    assert_int_equal(world->check_interval_ms, 2000);
    assert_int_equal(config->worlds.items[1].check_interval_ms, 60000);
    const struct config_spawn_point *point = &world->spawn_points.items[0];
    assert_true(point->radius_m == 150 && point->need == CONFIG_NEED_FINEST && !point->hold_on_disk);
    config_free(config);

    config = parse("socket_group: 54321\ncache: {memory: 256MiB}\nworlds: {}");
    assert_int_equal(config->socket_group, 54321);
    assert_int_equal(config->socket_mode, 0660);
    assert_int_equal(config->cache.reserve_bytes, 64 * MIB);
    config_free(config);
}

static void assert_places(const char *socket_path, const char *cache_dir, const char *state_dir)
{
    struct config *config = parse(WORLDS);
    assert_string_equal(config->socket_path, socket_path);
    assert_string_equal(config->cache.dir, cache_dir);
    assert_string_equal(config->state_dir, state_dir);
    config_free(config);
}

TEST(default_places_follow_the_environment)
{
    assert_places("/run/worldcache/socket", "/var/cache/worldcache", "/var/lib/worldcache");
    setenv("HOME", "/home/ada", 1);
    setenv("XDG_RUNTIME_DIR", "/run/user/7", 1);
    setenv("XDG_CACHE_HOME", "relative", 1);
    setenv("WORLDCACHE_SOCKET", "", 1);
    assert_places("/run/user/7/worldcache/socket", "/home/ada/.cache/worldcache", "/home/ada/.local/state/worldcache");
    setenv("XDG_CACHE_HOME", "/c", 1);
    setenv("XDG_STATE_HOME", "/s", 1);
    setenv("WORLDCACHE_SOCKET", "/w.sock", 1);
    assert_places("/w.sock", "/c/worldcache", "/s/worldcache");
    unsetenv("WORLDCACHE_SOCKET");
    setenv("RUNTIME_DIRECTORY", "/unit/run", 1);
    setenv("CACHE_DIRECTORY", "/unit/cache:/unit/second", 1);
    setenv("STATE_DIRECTORY", "/unit/state", 1);
    assert_places("/unit/run/socket", "/unit/cache", "/unit/state");
    clearenv();
}

TEST(locations_become_urls_or_absolute_paths)
{
    static const char *const cases[][2] = {
        {"./a//b.drft", "/srv/game/a/b.drft"},
        {"/data/100%.drft", "/data/100%.drft"},
        {"~/a.drft", "/home/ada/a.drft"},
        {"file:///data/my%20city.drft", "/data/my city.drft"},
        {"file://localhost/a.drft", "/a.drft"},
        {"file://worlds/a.drft", "/srv/game/worlds/a.drft"},
        {"file:a.drft", "/srv/game/a.drft"},
        {" HTTPS://example.org/A.drft?sig=a%2Fb ", "https://example.org/A.drft?sig=a%2Fb"},
        {"http://[::1]:8080/my caf\u00E9.drft", "http://[::1]:8080/my%20caf%C3%A9.drft"},
    };
    setenv("HOME", "/home/ada", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text, "worlds: {city: {url: '%s'}}", cases[i][0]);
        struct config *config = parse(text);
        assert_string_equal(config->worlds.items[0].files.items[0].url, cases[i][1]);
        config_free(config);
    }
    clearenv();
}

TEST(a_file_overrides_its_world_which_overrides_the_network)
{
    struct config *config = parse("network: {proxy: 'http://proxy.example:3128', ca_file: /dev/null}\n"
                                  "worlds:\n  city:\n    headers: {Authorization: Bearer a, X-Team: 7}\n    files:\n"
                                  "      - a.drft\n"
                                  "      - {url: b.drft, proxy: none, headers: {authorization: Bearer b}}\n"
                                  "      - {url: c.drft, ca_file: /dev/zero, headers: {Authorization: null}}\n");
    const struct config_file *files = config->worlds.items[0].files.items;
    assert_string_equal(files[0].proxy, "http://proxy.example:3128");
    assert_string_equal(files[0].ca_file, "/dev/null");
    assert_string_equal(files[0].headers.items[0], "Authorization: Bearer a");
    assert_string_equal(files[1].proxy, "");
    assert_int_equal(files[1].headers.count, 2);
    assert_string_equal(files[1].headers.items[1], "authorization: Bearer b");
    assert_string_equal(files[2].ca_file, "/dev/zero");
    assert_int_equal(files[2].headers.count, 1);
    assert_string_equal(files[2].headers.items[0], "X-Team: 7");
    config_free(config);
}

TEST(names_and_socket_paths_may_be_as_long_as_they_can_be_stored)
{
    char text[512];
    snprintf(text, sizeof text, "socket: /%0106d\nworlds: {\"\\n%0126d\": {url: a}}", 0, 0);
    struct config *config = parse(text);
    assert_int_equal(strlen(config->worlds.items[0].name), 127);
    config_free(config);

    snprintf(text, sizeof text, "worlds: {%0128d: {url: a}}", 0);
    struct error error = refusal(text);
    assert_contains(error.text, "from 1 to 127 bytes, and this has 128");
    snprintf(text, sizeof text, "socket: /%0107d\n" WORLDS, 0);
    error = refusal(text);
    assert_contains(error.text, ":1: socket: a socket's path may have 107 bytes, and this one has 108");
}

TEST(bad_values_are_refused_with_their_cause)
{
    static const char *const cases[][2] = {
        {"workers: 2", "add \"worlds\""},
        {"world: {}", ":1: unknown key \"world\"; did you mean \"worlds\"?"},
        {WORLDS "workers: 0", ":2: workers: \"0\" is not a whole number from 1 to 256"},
        {WORLDS "socket_mode: 432", "give an octal mode"},
        {WORLDS "socket_mode: rw", "give an octal mode"},
        {WORLDS "socket_group: no such group", "make it with groupadd"},
        {WORLDS "socket: ''", "socket: is empty"},
        {WORLDS "socket: ~/s", "$HOME is not set"},
        {WORLDS "cache: {memory: 512}", "cache.memory: \"512\" is too little; give at least 1.0 MiB"},
        {WORLDS "cache: {memory: 1e29}", "is too much"},
        {WORLDS "cache: {memory: lots}", "is not a size such as 512 MiB"},
        {WORLDS "cache: {disk: 4}", "4 B is too little; add a unit"},
        {WORLDS "cache: {disk: unlimited}", "is not a size"},
        {WORLDS "cache: {memory: 64M, reserve: 64M}", "cache.reserve: is a part of cache.memory"},
        {WORLDS "network: {bandwidth: 12}", "add a unit"},
        {WORLDS "network: {connections: 17}", "from 1 to 16"},
        {WORLDS "network: {proxy: 'ftp://proxy.example'}", "is not a proxy"},
        {WORLDS "network: {ca_file: absent.pem}", "cannot read /srv/game/absent.pem: No such file"},
        {"worlds:\n  city:", ":2: worlds.city: a key is missing; add \"url\""},
        {"worlds:\n  city:\n    ulr: a", ":3: worlds.city: unknown key \"ulr\"; did you mean \"url\"?"},
        {"worlds: {city: {url: 's3://bucket/a'}}", "use https://, http://, file:// or a path"},
        {"worlds: {city: {url: 'https:/example.org/a'}}", "is not a well-formed URL"},
        {"worlds: {city: {url: 'file:///a%00b'}}", "cannot hold %00"},
        {"worlds: {city: {files: [{at: [0, 0, 0]}]}}", "worlds.city.files[0]: a key is missing; add \"url\""},
        {"worlds: {city: {files: [null]}}", "cannot be null"},
        {CITY "    files: [b.drft]", "cannot stand beside \"files\""},
        {CITY "    workers: 2", "it belongs at the top level"},
        {CITY "    keep: all\ncache: {disk: 0}", ":4: worlds.city.keep: needs the disk cache"},
        {CITY "    headers: {range: bytes}", "the daemon decides this header itself"},
        {CITY "    headers: {A: b, a: c}", "already given, in other capitals"},
        {CITY "    headers: {A: ''}", "is empty"},
        {CITY "    spawn_points: {name: a}", "is a map; give a list"},
        {CITY "    spawn_points: [{name: a, at: [0, 2e9, 0]}]", "spawn_points[0].at[1]"},
        {CITY "    spawn_points: [{name: a, at: [0, 0, 0], need: fine}]", "did you mean \"finest\"?"},
        {CITY "    spawn_points: [&p {name: a, at: [0, 0, 0]}, *p]", "spawn_points[1]: an earlier spawn point has"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = refusal(cases[i][0]);
        assert_contains(error.text, cases[i][1]);
    }
}

TEST(lines_cannot_be_smuggled_and_faults_show_no_secret)
{
    static const char *const cases[] = {
        CITY "    headers: {A: \"hunter2\\r\\nB: c\"}",
        CITY "    headers: {A: \"hunter2\\nB: c\"}",
        CITY "    headers: {\"A\\r\\nB\": hunter2}",
        CITY "    headers: {\"A: hunter2\": b}",
        CITY "    headers: {A: [hunter2]}",
        CITY "    headers: {A: a,hunter2}",
        CITY "    headers: {A:hunter2}",
        CITY "    headers: {A: *hunter2}",
        CITY "    headers: {A: !hunter2 }",
        CITY "    headers: ['A: hunter2']",
        CITY "    headers: A hunter2",
        CITY "    Authorization: hunter2",
        CITY "    proxy: 'ftp://u:hunter2@h'",
        CITY "    update: http://u:hunter2@h",
        CITY "    https://h/a?hunter2: b",
        "worlds: {city: 'https://u:hunter2@h/a'}",
        "worlds: {'https://u:hunter2@h/a': {}}",
        "worlds: {city: {url: https://h/a,hunter2}}",
        "worlds: {city: {url: 'https://u:hunter2@h:port/a'}}",
        "worlds: {city: {url: 'ftp://h/a?hunter2'}}",
        "worlds: {city: {url: \"https://h/a?hunter2\\r\\nB: c\"}}",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = refusal(cases[i]);
        if (strstr(error.text, "hunter2"))
            fail_msg("%s", error.text);
    }
}

#define YARD "worlds:\n  yard:\n    editable: true\n"

#ifdef HAVE_NATS
TEST(a_login_is_taken_out_of_a_nats_url)
{
    struct config *config =
        parse(YARD "    follower: true\n    replicate:\n      stream: a-1\n      user: u\n"
                   "      password: p\n      nats: ['NATS://a:b%40@one', 'tls://t@[::1]:9/', 'nats://three:1']\n");
    const struct config_replicate *replicate = config->worlds.items[0].editing.replicate;
    const struct config_nats_server *servers = replicate->servers.items;
    assert_true(config->worlds.items[0].editing.is_follower);
    assert_string_equal(servers[0].url, "nats://one:4222");
    assert_string_equal(servers[0].password, "b@");
    assert_string_equal(servers[1].url, "tls://[::1]:9");
    assert_string_equal(servers[1].token, "t");
    assert_null(servers[1].user);
    assert_string_equal(servers[2].user, "u");
    struct config_replicate *copy = config_replicate_copy(replicate);
    assert_true(config_replicate_equal(copy, replicate));
    copy->servers.items[2].password[0] = 'q';
    assert_false(config_replicate_equal(copy, replicate));
    config_replicate_free(copy);
    config_free(config);
}
#else
TEST(a_login_is_taken_out_of_a_nats_url)
{
    skip();
}
#endif

TEST(a_bad_replicate_is_refused_without_its_secrets)
{
    static const char *const cases[][2] = {
        {YARD "    replicate: {nats: 'http://u:hunter2@h', stream: a}", "give nats://HOST:PORT"},
        {YARD "    replicate: {nats: 'u:hunter2@h', stream: a}", "give nats://HOST:PORT"},
        {YARD "    replicate: {nats: 'nats://hunter2/x@h', stream: a}", "give nats://HOST:PORT"},
        {YARD "    replicate: {nats: 'nats://hunter2#x@h', stream: a}", "give nats://HOST:PORT"},
        {YARD "    replicate: {nats: 'nats://u:hunter2@h,nats://u:hunter2@g', stream: a}", "or a list"},
        {YARD "    replicate: 'nats://u:hunter2@h'", "replicate"},
        {YARD "    replicate: {nats: [], stream: a}", "from 1 to 64 URLs"},
        {YARD "    replicate: {nats: 'nats://h'}", "stream"},
        {YARD "    replicate: {nats: 'nats://h', stream: a.b}", "letters, digits"},
        {YARD "    replicate: {nats: 'nats://h', stream: a, password: hunter2}", "\"user\""},
        {YARD "    replicate: {nats: 'nats://h', stream: a, ca_file: absent.pem}", "cannot read"},
        {CITY "    follower: true", "add editable: true"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = refusal(cases[i][0]);
        assert_contains(error.text, cases[i][1]);
        assert_null(strstr(error.text, "hunter2"));
    }
}

TEST(a_damaged_config_is_whole_or_refused_with_its_file_named)
{
    static const char good[] = "x-h: &h {A: b}\ncache: {memory: 64M, reserve: 1M}\nworlds:\n  a:\n    files:\n"
                               "    - {url: 'http://h/a', at: [1, 2, 3], headers: {<<: *h}}\n    - b\n"
                               "    spawn_points:\n    - {name: p, at: [0, 0, 0], hold: disk}\n";
    static const char marks[] = " \n\t:-,[]{}&*!#'\"~%?|>0\xFF";
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        char text[sizeof good];
        memcpy(text, good, sizeof good);
        for (int i = 0; i <= round % 3; i++)
            text[random_below(&seed, sizeof good - 1)] = marks[random_below(&seed, sizeof marks)];
        struct error error;
        struct config *config = config_parse("/a.yaml", text, sizeof good - 1, &error);
        if (!config) {
            assert_contains(error.text, "/a.yaml:");
            continue;
        }
        VECTOR_EACH (world, &config->worlds)
            VECTOR_EACH (file, &world->files)
                assert_true(file->url[0] == '/' || file->url[0] == 'h');
        config_free(config);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_of_the_daemon_arrives),
        cmocka_unit_test(every_key_of_a_world_arrives),
        cmocka_unit_test(every_key_but_worlds_has_a_default),
        cmocka_unit_test(default_places_follow_the_environment),
        cmocka_unit_test(locations_become_urls_or_absolute_paths),
        cmocka_unit_test(a_file_overrides_its_world_which_overrides_the_network),
        cmocka_unit_test(names_and_socket_paths_may_be_as_long_as_they_can_be_stored),
        cmocka_unit_test(bad_values_are_refused_with_their_cause),
        cmocka_unit_test(lines_cannot_be_smuggled_and_faults_show_no_secret),
        cmocka_unit_test(a_login_is_taken_out_of_a_nats_url),
        cmocka_unit_test(a_bad_replicate_is_refused_without_its_secrets),
        cmocka_unit_test(a_damaged_config_is_whole_or_refused_with_its_file_named),
    };
    return cmocka_run_group_tests(tests, forget_environment, NULL);
}
