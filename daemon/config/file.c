#include "config/file.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

enum {
    MOST_HEADER_BYTES = 16384 /* for a file, together */
};

static void replace_text(char **text, char *replacement)
{
    if (!replacement)
        return;
    free(*text);
    *text = replacement;
}

void config_file_read_route(struct config_file *file, struct setting *map)
{
    replace_text(&file->proxy, setting_proxy(setting_get(map, "proxy")));

    struct setting *ca_file = setting_get(map, "ca_file");
    char *path = setting_path(ca_file), buffer[128];
    if (path && access(path, R_OK) != 0)
        setting_fail(ca_file, "cannot read %s: %s", path, strerror_r(errno, buffer, sizeof buffer));
    replace_text(&file->ca_file, path);
}

/* A token, as RFC 9110 has it. */
static bool is_header_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("!#$%&'*+-.^_`|~", *at))
            return false;
    return *name != '\0';
}

/* These would change which bytes come back, or how a request is framed. */
static bool is_reserved_header(const char *name)
{
    static const char *const reserved[] = {
        "Range",           "If-Range",       "If-Match",          "If-None-Match", "If-Modified-Since",   "Upgrade",
        "Accept-Encoding", "Content-Length", "Transfer-Encoding", "Connection",    "If-Unmodified-Since",
    };
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (strcasecmp(name, reserved[i]) == 0)
            return true;
    return false;
}

static void remove_header(struct config_file *file, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < file->headers.count; i++) {
        char *line = file->headers.items[i];
        if (strncasecmp(line, name, length) == 0 && line[length] == ':') {
            VECTOR_REMOVE(&file->headers, i);
            free(line);
            return;
        }
    }
}

static void read_header(struct config_file *file, struct setting *headers, size_t index)
{
    struct setting *header = setting_at(headers, index);
    const char *name = setting_key(header);
    if (!is_header_name(name)) {
        /* The "name" may be a whole header with its secret, so the error goes to the map. */
        setting_fail(headers, "the name of header %zu is not valid; use letters, digits and hyphens", index + 1);
        return;
    }
    if (is_reserved_header(name))
        setting_fail(header, "the daemon decides this header itself; remove it");
    for (size_t earlier = 0; earlier < index; earlier++)
        if (strcasecmp(name, setting_key(setting_at(headers, earlier))) == 0)
            setting_fail(header, "is already given, in other capitals; keep one");

    remove_header(file, name);
    char *value = setting_line(header);
    if (value && !*value)
        setting_fail(header, "is empty; give a value, or null to leave out the world's header");
    else if (value)
        VECTOR_PUSH(&file->headers, text_format("%s: %s", name, value));
    free(value);
}

static void read_headers(struct config_file *file, struct setting *headers)
{
    size_t count = setting_entries(headers), bytes = 0;
    for (size_t i = 0; i < count && count <= CONFIG_MAX_HEADERS; i++)
        read_header(file, headers, i);
    VECTOR_EACH (line, &file->headers)
        bytes += strlen(*line);
    if (count > CONFIG_MAX_HEADERS || file->headers.count > CONFIG_MAX_HEADERS || bytes > MOST_HEADER_BYTES) {
        setting_fail(headers, "a file may have at most %d headers, of %d bytes in all", CONFIG_MAX_HEADERS,
                     MOST_HEADER_BYTES);
        while (file->headers.count > 0)
            free(file->headers.items[--file->headers.count]);
    }
}

void config_file_read_options(struct config_file *file, struct setting *map)
{
    setting_numbers(setting_get(map, "at"), 3, -CONFIG_FARTHEST_M, CONFIG_FARTHEST_M, file->at);
    read_headers(file, setting_get(map, "headers"));
    config_file_read_route(file, map);
}

struct config_file config_file_copy_options(const struct config_file *file)
{
    struct config_file copy = {
        .ca_file = file->ca_file ? text_copy(file->ca_file) : NULL,
        .proxy = file->proxy ? text_copy(file->proxy) : NULL,
    };
    memcpy(copy.at, file->at, sizeof copy.at);
    for (size_t i = 0; i < file->headers.count; i++)
        VECTOR_PUSH(&copy.headers, text_copy(file->headers.items[i]));
    return copy;
}

void config_file_free(struct config_file *file)
{
    VECTOR_EACH (line, &file->headers)
        free(*line);
    VECTOR_FREE(&file->headers);
    free(file->url);
    free(file->entry);
    free(file->ca_file);
    free(file->proxy);
}
