#include "fetch/url.h"

#include <curl/curl.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/hash.h"
#include "base/memory.h"

bool is_url(const char *location)
{
    return strncasecmp(location, "http://", 7) == 0 || strncasecmp(location, "https://", 8) == 0;
}

/* NULL where the URL has no such part. */
static char *copy_part(CURLU *parsed, CURLUPart which, unsigned flags)
{
    char *part = NULL;
    char *copy = curl_url_get(parsed, which, &part, flags) == CURLUE_OK ? text_copy(part) : NULL;
    curl_free(part);
    return copy;
}

static bool take_apart(struct url *url, CURLU *parsed)
{
    *url = (struct url){.user = copy_part(parsed, CURLUPART_USER, CURLU_URLDECODE),
                        .password = copy_part(parsed, CURLUPART_PASSWORD, CURLU_URLDECODE),
                        .host = copy_part(parsed, CURLUPART_HOST, 0)};
    char *port = copy_part(parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT);
    url->port = port ? (unsigned)strtoul(port, NULL, 10) : 0;
    free(port);
    curl_url_set(parsed, CURLUPART_USER, NULL, 0);
    curl_url_set(parsed, CURLUPART_PASSWORD, NULL, 0);
    curl_url_set(parsed, CURLUPART_FRAGMENT, NULL, 0);
    url->text = copy_part(parsed, CURLUPART_URL, 0);
    if (!url->text || !url->host || !is_url(url->text)) {
        url_free(url);
        return false;
    }
    url->shown = text_format("%.*s", (int)strcspn(url->text, "?;"), url->text);
    url->is_secure = strncasecmp(url->text, "https", 5) == 0;
    return true;
}

/* `relative` may be NULL. */
static bool resolve(struct url *url, const char *base, const char *relative)
{
    *url = (struct url){0};
    CURLU *parsed = curl_url();
    bool good = parsed && curl_url_set(parsed, CURLUPART_URL, base, 0) == CURLUE_OK &&
                (!relative || curl_url_set(parsed, CURLUPART_URL, relative, 0) == CURLUE_OK) && take_apart(url, parsed);
    curl_url_cleanup(parsed);
    return good;
}

bool url_parse(struct url *url, const char *text, struct error *error)
{
    return resolve(url, text, NULL) || FAIL(error, "it is not a well-formed http or https URL");
}

/* Servers do send spaces and UTF-8 in a Location. */
static char *escape(const char *location)
{
    char *escaped = memory_new(strlen(location) + 1, 3);
    char *out = escaped;
    for (const unsigned char *in = (const unsigned char *)location; *in; in++)
        out += snprintf(out, 4, *in <= ' ' || *in >= 0x7F ? "%%%02X" : "%c", *in);
    return escaped;
}

bool url_follow(struct url *url, const struct url *from, const char *location, struct error *error)
{
    char *escaped = escape(location);
    bool good = resolve(url, from->text, escaped);
    free(escaped);
    if (!good)
        return FAIL(error, "the server redirects to something that is not an http or https URL");
    if (from->is_secure && !url->is_secure) {
        url_free(url);
        return FAIL(error, "the server redirects from HTTPS down to HTTP, which is never followed");
    }
    return true;
}

static char *copy_or_null(const char *text)
{
    return text ? text_copy(text) : NULL;
}

struct url url_copy(const struct url *url)
{
    struct url copy = *url;
    copy.text = text_copy(url->text);
    copy.user = copy_or_null(url->user);
    copy.password = copy_or_null(url->password);
    copy.shown = text_copy(url->shown);
    copy.host = text_copy(url->host);
    return copy;
}

void url_free(struct url *url)
{
    free(url->text);
    free(url->user);
    free(url->password);
    free(url->shown);
    free(url->host);
    *url = (struct url){0};
}

bool url_shares_secrets(const struct url *home, const struct url *url)
{
    bool is_upgrade = !home->is_secure && home->port == 80 && url->is_secure && url->port == 443;
    return strcasecmp(home->host, url->host) == 0 &&
           (is_upgrade || (home->port == url->port && home->is_secure == url->is_secure));
}

uint64_t url_host_key(const struct url *url)
{
    return hash_bytes(hash_number(url->is_secure, url->port), url->host, strlen(url->host));
}
