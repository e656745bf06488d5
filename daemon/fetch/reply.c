#include "fetch/reply.h"

#include <ctype.h>
#include <curl/curl.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/hash.h"

void reply_init(struct http_reply *reply)
{
    *reply = (struct http_reply){.stamp.size = SIZE_UNKNOWN, .content_length = SIZE_UNKNOWN};
}

void reply_free(struct http_reply *reply)
{
    free(reply->location);
    reply_init(reply);
}

/* Steps over `word`, in any case, and the blanks after it. */
static bool take_word(const char **text, const char *word)
{
    if (strncasecmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    *text += strspn(*text, " \t");
    return true;
}

/* At most 18 digits, so that sums of two cannot overflow. */
static bool take_number(const char **text, uint64_t *number)
{
    size_t digits = strspn(*text, "0123456789");
    if (!digits || digits > 18)
        return false;
    *number = strtoull(*text, NULL, 10);
    *text += digits;
    return true;
}

static void take_content_range(struct http_reply *reply, const char *value)
{
    struct byte_range range = {0, 0};
    uint64_t total = SIZE_UNKNOWN;
    reply->range = range;
    reply->stamp.size = total;
    if (!take_word(&value, "bytes"))
        return;
    take_word(&value, "=");
    if (!take_word(&value, "*")) {
        if (!take_number(&value, &range.start) || !take_word(&value, "-") || !take_number(&value, &range.end))
            return;
        range.end++;
    }
    if (take_word(&value, "/") && (take_word(&value, "*") || take_number(&value, &total)) && !*value &&
        range.end <= total) {
        reply->range = range;
        reply->stamp.size = total;
    }
}

static void take_content_type(struct http_reply *reply, const char *value)
{
    reply->is_html = take_word(&value, "text/html") || take_word(&value, "application/xhtml");
    if (!take_word(&value, "multipart/byteranges") && !take_word(&value, "multipart/x-byteranges"))
        return;
    while ((value = strchr(value, ';'))) {
        take_word(&value, ";");
        if (take_word(&value, "boundary") && take_word(&value, "=")) {
            bool quoted = *value == '"';
            size_t length = strcspn(value + quoted, quoted ? "\"" : "; \t");
            if (length < sizeof reply->boundary)
                snprintf(reply->boundary, sizeof reply->boundary, "%.*s", (int)length, value + quoted);
        }
    }
}

static void take_cache_control(struct http_reply *reply, const char *value)
{
    for (bool is_quoted = false; *value; value += *value != '\0') {
        value += strspn(value, " \t");
        if (!is_quoted && take_word(&value, "no-store"))
            reply->forbids_storing |= !*value || *value == ',' || *value == ';';
        value += strcspn(value, ",\"");
        is_quoted ^= *value == '"';
    }
}

/* A validator that could not be sent back as it is becomes a weak one that changes when it does. */
static void take_validator(char *out, size_t capacity, const char *value)
{
    size_t length = strlen(value);
    bool plain = length < capacity;
    for (size_t i = 0; i < length; i++)
        plain &= (unsigned char)value[i] >= ' ' && value[i] != 0x7F;
    memset(out, 0, capacity);
    if (plain)
        memcpy(out, value, length + 1);
    else
        snprintf(out, capacity, "W/\"%016" PRIx64 "\"", hash_bytes(0, value, length));
}

static time_t date_of(const char *value)
{
    time_t date = curl_getdate(value, NULL);
    return date > 0 ? date : 0;
}

static void take_header(struct http_reply *reply, const char *text)
{
    if (take_word(&text, "content-range:")) {
        take_content_range(reply, text);
    } else if (take_word(&text, "content-type:")) {
        take_content_type(reply, text);
    } else if (take_word(&text, "content-length:")) {
        take_number(&text, &reply->content_length);
    } else if (take_word(&text, "content-encoding:")) {
        /* S3 leaves the second on objects that were uploaded in pieces. */
        reply->compressed |= *text && strcasecmp(text, "identity") != 0 && strcasecmp(text, "aws-chunked") != 0;
    } else if (take_word(&text, "transfer-encoding:")) {
        reply->chunked |= strcasecmp(text, "chunked") == 0;
        reply->compressed |= strcasecmp(text, "chunked") != 0 && strcasecmp(text, "identity") != 0;
    } else if (take_word(&text, "cache-control:")) {
        take_cache_control(reply, text);
    } else if (take_word(&text, "etag:")) {
        take_validator(reply->stamp.etag, sizeof reply->stamp.etag, text);
    } else if (take_word(&text, "last-modified:")) {
        take_validator(reply->stamp.modified, sizeof reply->stamp.modified, text);
    } else if (take_word(&text, "date:")) {
        reply->date = date_of(text);
    } else if (take_word(&text, "retry-after:")) {
        if (text[strspn(text, "0123456789.")])
            reply->retry_at = date_of(text);
        else
            take_number(&text, &reply->retry_after_s);
    } else if (take_word(&text, "location:")) {
        free(reply->location);
        reply->location = text_copy(text);
    }
}

void reply_take_line(struct http_reply *reply, const char *line, size_t length)
{
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    char *text = memory_new(length + 1, 1);
    memcpy(text, line, length);
    if (strncmp(text, "HTTP/", 5) == 0) {
        reply_free(reply);
        const char *code = text + strcspn(text, " ");
        uint64_t status;
        if (take_word(&code, " ") && take_number(&code, &status) && status < 1000)
            reply->status = (int)status;
    } else {
        take_header(reply, text);
    }
    free(text);
}

uint64_t reply_length(const struct http_reply *reply)
{
    return reply->chunked ? SIZE_UNKNOWN : reply->content_length;
}

uint64_t reply_wait_s(const struct http_reply *reply, time_t now)
{
    if (!reply->retry_at)
        return reply->retry_after_s;
    return less_or_zero((uint64_t)reply->retry_at, (uint64_t)(reply->date ? reply->date : now));
}

/* Some servers call every unknown file HTML, and some portals give no type, so the bytes have the last word. */
bool reply_is_web_page(const struct http_reply *reply, const uint8_t *bytes, size_t length)
{
    char text[REPLY_SNIFF_BYTES + 1] = "";
    for (size_t i = 0; i < min_u64(length, REPLY_SNIFF_BYTES); i++) {
        if (bytes[i] < ' ' && !isspace(bytes[i]))
            return false;
        text[i] = (char)bytes[i];
    }
    return reply->is_html || strcasestr(text, "<!doctype html") || strcasestr(text, "<html");
}
