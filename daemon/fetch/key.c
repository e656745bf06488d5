#include "fetch/key.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/hash.h"

/* Lists of names are words between spaces, in which "*" at either end stands for anything. Case does not count. */
#define TOKENS "token *_token *-token jwt api_key apikey"

/* A query is signed by a scheme if it has one of `signatures` and one of `proofs`. Names such as "se" or "policy" could
 * mean anything on their own. */
static const struct signing_scheme {
    const char *signatures, *proofs, *parts;
} SCHEMES[] = {
    {"x-amz-signature", "*", "x-amz-*"},
    {"x-goog-signature", "*", "x-goog-*"},
    /* CloudFront, and the older schemes of S3 and Google Cloud Storage. */
    {"signature", "expires policy", "signature expires policy key-pair-id awsaccesskeyid googleaccessid x-amz-*"},
    /* Azure. */
    {"sig", "sv se si",
     "sig sv ss srt sr sp st se si sip spr sdd ses skoid sktid skt ske sks skv saoid suoid scid skdutid sduoid"},
    /* nginx's secure_link. */
    {"md5", "expires", "md5 expires"},
    {TOKENS, "*", TOKENS " expires"},
};

static const char LIKE_A_SIGNATURE[] = "s e ts exp expir* sig *signature* *token* *hmac* *auth* nonce hdnts verify";
static const char SECRET_NAMES[] = "*auth* *token* *secret* *password* *session* *signature* *credential* *jwt* sid "
                                   "*api-key *api_key *apikey *access-key *subscription-key x-key x-amz-date "
                                   "cloudfront-*";

static bool is_listed(const char *name, size_t length, const char *list)
{
    for (size_t word_length; *list; list += word_length + (list[word_length] == ' ')) {
        word_length = strcspn(list, " ");
        bool is_open_in_front = list[0] == '*';
        bool is_open_behind = word_length > 1 && list[word_length - 1] == '*';
        size_t core = word_length - is_open_in_front - is_open_behind;
        for (size_t at = 0; at + core <= length && (is_open_in_front || at == 0); at++)
            if ((is_open_behind || at + core == length) && strncasecmp(name + at, list + is_open_in_front, core) == 0)
                return true;
    }
    return false;
}

/* ---- Queries ---- */

static const char *first_parameter(const struct url *url)
{
    const char *mark = strchr(url->text, '?');
    return mark ? mark + 1 : NULL;
}

static const char *next_parameter(const char *parameter)
{
    const char *mark = strchr(parameter, '&');
    return mark ? mark + 1 : NULL;
}

static bool is_named(const char *parameter, const char *list)
{
    return is_listed(parameter, strcspn(parameter, "=&"), list);
}

static bool has_parameter(const struct url *url, const char *list)
{
    for (const char *parameter = first_parameter(url); parameter; parameter = next_parameter(parameter))
        if (is_named(parameter, list))
            return true;
    return false;
}

/* A bit for each of SCHEMES. */
static unsigned schemes_of(const struct url *url)
{
    unsigned schemes = 0;
    for (size_t i = 0; i < COUNT_OF(SCHEMES); i++)
        schemes |= has_parameter(url, SCHEMES[i].signatures) && has_parameter(url, SCHEMES[i].proofs) ? 1u << i : 0;
    return schemes;
}

/* Signers put parameters in any order, so with a signature the order does not count. */
static uint64_t hash_query(uint64_t key, const struct url *url, const char *also_left_out)
{
    unsigned schemes = schemes_of(url);
    uint64_t sum = 0;
    for (const char *parameter = first_parameter(url); parameter; parameter = next_parameter(parameter)) {
        bool is_left_out = is_named(parameter, also_left_out);
        for (size_t i = 0; i < COUNT_OF(SCHEMES); i++)
            is_left_out |= (schemes >> i & 1) && is_named(parameter, SCHEMES[i].parts);
        if (!is_left_out && schemes)
            sum += hash_bytes(0, parameter, strcspn(parameter, "&"));
        else if (!is_left_out)
            key = hash_bytes(key, parameter, strcspn(parameter, "&"));
    }
    return key + sum;
}

static uint64_t hash_path(const struct url *url)
{
    const char *path = strstr(url->text, "//") + 2;
    path += strcspn(path, "/?");
    return hash_bytes(0, path, strcspn(path, "?"));
}

uint64_t key_of_path(const struct url *url)
{
    return hash_query(hash_path(url), url, "");
}

uint64_t key_of_target(const struct url *url)
{
    return hash_query(hash_path(url), url, LIKE_A_SIGNATURE);
}

/* ---- Headers ---- */

static uint64_t hash_name(const char *name, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash_number(hash, (uint64_t)tolower((unsigned char)name[i]));
    return hash;
}

/* The user's name in the base64 of "user:password". */
static uint64_t hash_basic_user(uint64_t hash, const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    unsigned bits = 0, bit_count = 0;
    for (const char *digit; *text && (digit = strchr(digits, *text)); text++) {
        bits = (bits & 0xFF) << 6 | (unsigned)(digit - digits);
        bit_count += 6;
        if (bit_count < 8)
            continue;
        bit_count -= 8;
        if ((bits >> bit_count & 0xFF) == ':')
            break;
        hash = hash_number(hash, bits >> bit_count & 0xFF);
    }
    return hash;
}

/* A header or a cookie, of `length` bytes, whose name ends at the first of `separator`. */
static uint64_t hash_field(const char *field, size_t length, const char *separator, bool *has_secret)
{
    size_t name_length = min_u64(strcspn(field, separator), length);
    uint64_t hash = hash_name(field, name_length);
    const char *value = field + name_length + (name_length < length);
    value += strspn(value, " \t");
    if (!is_listed(field, name_length, SECRET_NAMES))
        return hash_bytes(hash, value, less_or_zero(length, (size_t)(value - field)));
    *has_secret = true;
    return strncasecmp(value, "Basic ", 6) == 0 ? hash_basic_user(hash, value + 6) : hash;
}

static uint64_t hash_header(const char *header, bool *has_secret)
{
    if (strncasecmp(header, "Cookie:", 7) != 0)
        return hash_field(header, strlen(header), ":", has_secret);
    uint64_t sum = 0;
    for (const char *cookie = header + 7; *(cookie += strspn(cookie, "; \t")); cookie += strcspn(cookie, ";"))
        sum += hash_field(cookie, strcspn(cookie, ";"), "=", has_secret);
    return hash_number(sum, ';');
}

/* ---- Origins ---- */

static uint64_t hash_key_text(uint64_t seed, const char *text)
{
    return hash_bytes(seed, text ? text : "", text ? strlen(text) : 0);
}

struct cache_key key_of_origin(const struct url *url, const struct origin_options *options)
{
    struct cache_key key = {
        .value = hash_query(hash_bytes(0, url->text, strcspn(url->text, "?")), url, ""),
        .has_secret = url->user || url->password || schemes_of(url) || options->has_own_proxy,
    };
    /* A name with no password is a token. */
    if (url->password && url->password[0])
        key.value = hash_key_text(hash_number(key.value, ':'), url->user);
    uint64_t sum = 0;
    for (size_t i = 0; i < options->header_count; i++)
        sum += hash_header(options->headers[i], &key.has_secret);
    if (options->header_count)
        key.value = hash_number(key.value, sum);
    if (options->has_own_proxy) {
        const char *after_login = options->proxy ? strrchr(options->proxy, '@') : NULL;
        key.value = hash_key_text(key.value, after_login ? after_login : options->proxy);
    }
    if (key.has_secret)
        key.value = hash_key_text(hash_number(key.value, '@'), options->entry);
    return key;
}
