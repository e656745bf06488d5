#include "config/replicate.h"

#include <curl/curl.h>
#include <errno.h>
#include <unistd.h>

#include "base/text.h"

enum {
    MOST_SERVERS = 64,
    MOST_STREAM_BYTES = 64,
    MOST_REPLICAS = 5, /* JetStream's limit */
};

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

static char *copy_of(const char *text)
{
    return text ? text_copy(text) : NULL;
}

/* For the caller to free; NULL where it is absent or empty. */
static char *part_of(CURLU *url, CURLUPart which, unsigned flags)
{
    char *part = NULL;
    char *copy = curl_url_get(url, which, &part, flags) == CURLUE_OK && *part ? text_copy(part) : NULL;
    curl_free(part);
    return copy;
}

/* The login is taken out of the URL here, so that no later message can show it. As in NATS's own tools, a user with
 * no password is a token. */
static void add_server(struct config_replicate *replicate, struct setting *setting,
                       const struct config_nats_server *login)
{
    char *text = setting_line(setting);
    CURLU *url = curl_url();
    bool is_url = text && url && curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK;
    char *scheme = is_url ? part_of(url, CURLUPART_SCHEME, 0) : NULL, *host = part_of(url, CURLUPART_HOST, 0);
    char *port = part_of(url, CURLUPART_PORT, 0), *path = part_of(url, CURLUPART_PATH, 0);
    char *user = part_of(url, CURLUPART_USER, CURLU_URLDECODE);
    char *password = part_of(url, CURLUPART_PASSWORD, CURLU_URLDECODE);
    /* A slash, "?" or "#" in a password ends the host early, and would leave a part of the login in its place. */
    if (!(text_equal(scheme, "nats") || text_equal(scheme, "tls")) || !host || !text_equal(path, "/") ||
        strpbrk(text, "?#") || strchr(host, ',')) {
        setting_fail(setting, "give nats://HOST:PORT or tls://HOST:PORT, or a list of them");
    } else {
        bool has_login = user || password;
        struct config_nats_server server = {
            .url = text_format("%s://%s:%s", scheme, host, port ? port : "4222"),
            .user = copy_of(has_login ? (password ? user : NULL) : login->user),
            .password = copy_of(has_login ? password : login->password),
            .token = copy_of(has_login ? (password ? NULL : user) : login->token),
        };
        VECTOR_PUSH(&replicate->servers, server);
    }
    char *texts[] = {text, scheme, host, port, path, user, password};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    curl_url_cleanup(url);
}

static void free_server(struct config_nats_server *server)
{
    free(server->url);
    free(server->user);
    free(server->password);
    free(server->token);
}

static void read_servers(struct config_replicate *replicate, struct setting *map)
{
    struct setting *nats = setting_require(map, "nats"), *token = setting_get(map, "token");
    struct config_nats_server login = {.user = setting_line(setting_get(map, "user")),
                                       .password = setting_line(setting_get(map, "password")),
                                       .token = setting_line(token)};
    if (!login.user != !login.password)
        setting_fail_missing(map, login.user ? "\"password\"" : "\"user\"");
    if (login.token && login.user)
        setting_fail(token, "cannot stand beside \"user\"; keep one");
    size_t count = setting_is_list(nats) ? setting_list(nats) : nats != NULL;
    if (nats && (count == 0 || count > MOST_SERVERS))
        setting_fail(nats, "give from 1 to %d URLs", MOST_SERVERS);
    for (size_t i = 0; i < count && count <= MOST_SERVERS; i++)
        add_server(replicate, setting_is_list(nats) ? setting_at(nats, i) : nats, &login);
    free_server(&login);
}

static char *readable_path(struct setting *setting)
{
    char *path = setting_path(setting), buffer[128];
    if (path && access(path, R_OK) != 0)
        setting_fail(setting, "cannot read %s: %s", path, strerror_r(errno, buffer, sizeof buffer));
    return path;
}

struct config_replicate *config_read_replicate(struct setting *map)
{
    if (!map)
        return NULL;
    struct config_replicate *replicate = NEW(struct config_replicate);
    read_servers(replicate, map);
    struct setting *stream = setting_require(map, "stream");
    char *name = replicate->stream = text_copy(setting_text(stream, ""));
    if (stream && (!*name || strlen(name) > MOST_STREAM_BYTES || name[strspn(name, NAME_CHARACTERS)]))
        setting_fail(stream, "give from 1 to %d letters, digits, hyphens and underscores", MOST_STREAM_BYTES);
    replicate->credentials_file = readable_path(setting_get(map, "credentials_file"));
    replicate->ca_file = readable_path(setting_get(map, "ca_file"));
    replicate->cert_file = readable_path(setting_get(map, "cert_file"));
    replicate->key_file = readable_path(setting_get(map, "key_file"));
    if (!replicate->cert_file != !replicate->key_file)
        setting_fail_missing(map, replicate->cert_file ? "\"key_file\"" : "\"cert_file\"");
    replicate->replicas = (unsigned)setting_integer(setting_get(map, "replicas"), 1, MOST_REPLICAS, 0);
    replicate->snapshot_bytes = setting_bytes(setting_get(map, "snapshot_every"), 4096, 1024 * MIB, 4 * MIB);
#ifndef HAVE_NATS
    setting_fail(map, "this worldcached was built without NATS; install libnats and build it again");
#endif
    return replicate;
}

struct config_replicate *config_replicate_copy(const struct config_replicate *replicate)
{
    struct config_replicate *copy = memory_copy(replicate, sizeof *replicate);
    memset(&copy->servers, 0, sizeof copy->servers);
    VECTOR_EACH (server, &replicate->servers)
        VECTOR_PUSH(&copy->servers, (struct config_nats_server){copy_of(server->url), copy_of(server->user),
                                                                copy_of(server->password), copy_of(server->token)});
    char **texts[] = {&copy->stream, &copy->credentials_file, &copy->ca_file, &copy->cert_file, &copy->key_file};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = copy_of(*texts[i]);
    return copy;
}

bool config_replicate_equal(const struct config_replicate *a, const struct config_replicate *b)
{
    if (!a || !b || a->servers.count != b->servers.count)
        return a == b;
    for (size_t i = 0; i < a->servers.count; i++) {
        const struct config_nats_server *x = &a->servers.items[i], *y = &b->servers.items[i];
        if (!text_equal(x->url, y->url) || !text_equal(x->user, y->user) || !text_equal(x->password, y->password) ||
            !text_equal(x->token, y->token))
            return false;
    }
    return text_equal(a->stream, b->stream) && text_equal(a->credentials_file, b->credentials_file) &&
           text_equal(a->ca_file, b->ca_file) && text_equal(a->cert_file, b->cert_file) &&
           text_equal(a->key_file, b->key_file) && a->replicas == b->replicas && a->snapshot_bytes == b->snapshot_bytes;
}

void config_replicate_free(struct config_replicate *replicate)
{
    if (!replicate)
        return;
    VECTOR_EACH (server, &replicate->servers)
        free_server(server);
    VECTOR_FREE(&replicate->servers);
    free(replicate->stream);
    free(replicate->credentials_file);
    free(replicate->ca_file);
    free(replicate->cert_file);
    free(replicate->key_file);
    free(replicate);
}
