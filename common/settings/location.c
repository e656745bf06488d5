/* Reading settings that are paths or URLs. A URL can hold a secret, so no error here shows any part of one. */
#include <ctype.h>
#include <curl/curl.h>
#include <limits.h>
#include <stdio.h>

#include "settings/setting.h"
#include "settings/tree.h"

enum {
    LONGEST_URL_BYTES = 16384
};

/* Drops "." and doubled slashes. ".." stays, since what comes before it may be a link. */
static void tidy(char *path)
{
    char *out = path;
    for (const char *in = path + strspn(path, "/"); *in; in += strspn(in, "/")) {
        size_t length = strcspn(in, "/");
        if (length != 1 || in[0] != '.') {
            *out++ = '/';
            memmove(out, in, length);
            out += length;
        }
        in += length;
    }
    if (out == path)
        *out++ = '/';
    *out = '\0';
}

static char *path_resolve(struct setting *setting, const char *given)
{
    const char *start = given[0] == '/' ? "" : setting->document->folder;
    if (!*given) {
        setting_fail(setting, "is empty; give a path");
        return NULL;
    }
    if (strcmp(given, "~") == 0 || strncmp(given, "~/", 2) == 0) {
        start = getenv("HOME");
        given++;
        if (!start || start[0] != '/') {
            setting_fail(setting, "starts with ~, but $HOME is not set; give the whole path");
            return NULL;
        }
    }
    char *path = text_format("%s/%s", start, given);
    tidy(path);
    if (strlen(path) < PATH_MAX)
        return path;
    setting_fail(setting, "is longer than the %d bytes that a path may have", PATH_MAX - 1);
    free(path);
    return NULL;
}

char *setting_path(struct setting *setting)
{
    const char *given = setting_text(setting, NULL);
    return given ? path_resolve(setting, given) : NULL;
}

static bool has_prefix(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static bool url_is_well_formed(const char *url)
{
    CURLU *parsed = curl_url();
    bool good = parsed && strlen(url) <= LONGEST_URL_BYTES &&
                curl_url_set(parsed, CURLUPART_URL, url, CURLU_NON_SUPPORT_SCHEME | CURLU_DEFAULT_SCHEME) == CURLUE_OK;
    curl_url_cleanup(parsed);
    return good;
}

/* Spaces and letters outside ASCII are escaped after the host, as a browser would do. */
static char *web_location(struct setting *setting, const char *given)
{
    size_t colon_at = strcspn(given, ":");
    bool has_host = strspn(given + colon_at + 1, "/") == 2;
    size_t path_at = has_host ? colon_at + 3 + strcspn(given + colon_at + 3, "/?#") : 0;
    char *url = memory_new(strlen(given) + 1, 3), *out = url;
    for (size_t i = 0; given[i]; i++) {
        unsigned char byte = (unsigned char)given[i];
        if (i >= path_at && (byte == ' ' || byte >= 0x80))
            out += snprintf(out, 4, "%%%02X", byte);
        else
            *out++ = (char)(i < colon_at ? tolower(byte) : byte);
    }
    if (has_host && url_is_well_formed(url))
        return url;
    setting_fail(setting, "is not a well-formed URL; write it as https://HOST/PATH or http://HOST:PORT/PATH");
    free(url);
    return NULL;
}

/* `rest` follows "file:". What stands where a host would is the start of a relative path. */
static char *file_location(struct setting *setting, const char *rest)
{
    if (has_prefix(rest, "//localhost/"))
        rest += strlen("//localhost");
    else if (has_prefix(rest, "//"))
        rest += 2;
    int length = 0;
    char *decoded = curl_easy_unescape(NULL, rest, 0, &length), *path = NULL;
    if (decoded && strlen(decoded) == (size_t)length)
        path = path_resolve(setting, decoded);
    else
        setting_fail(setting, "a path cannot hold %%00");
    curl_free(decoded);
    return path;
}

static char *any_location(struct setting *setting, const char *given)
{
    if (has_prefix(given, "http:") || has_prefix(given, "https:"))
        return web_location(setting, given);
    if (has_prefix(given, "file:"))
        return file_location(setting, given + strlen("file:"));
    if (!strstr(given, "://"))
        return path_resolve(setting, given);
    setting_fail(setting, "is a kind of URL that cannot be fetched; use https://, http://, file:// or a path");
    return NULL;
}

char *setting_location(struct setting *setting)
{
    char *given = setting_line(setting);
    char *location = given ? any_location(setting, given) : NULL;
    free(given);
    return location;
}

char *setting_proxy(struct setting *setting)
{
    static const char *const schemes[] = {"http://", "https://", "socks4://", "socks4a://", "socks5://", "socks5h://"};
    if (setting_is_word(setting, "none") || setting_is_word(setting, "off") || setting_is_word(setting, "false") ||
        setting_is_word(setting, ""))
        return text_copy("");
    char *proxy = setting_line(setting);
    if (!proxy)
        return NULL;
    bool known = !strstr(proxy, "://") && strchr(proxy, ':');
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        known |= has_prefix(proxy, schemes[i]);
    if (known && url_is_well_formed(proxy))
        return proxy;
    setting_fail(setting, "is not a proxy; give http://HOST:PORT, https://HOST:PORT, socks5h://HOST:PORT or none");
    free(proxy);
    return NULL;
}
