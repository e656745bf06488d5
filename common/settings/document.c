/* A document's life: reading it, wording its errors, and finding the keys that nobody asked for. */
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "settings/setting.h"
#include "settings/suggest.h"
#include "settings/tree.h"

enum {
    ADVICE_BYTES = 320,
};

static void free_document(struct document *document)
{
    VECTOR_EACH (setting, &document->settings) {
        VECTOR_FREE(&(*setting)->children);
        VECTOR_FREE(&(*setting)->known_keys);
        free(*setting);
    }
    VECTOR_EACH (text, &document->texts)
        free(*text);
    VECTOR_FREE(&document->settings);
    VECTOR_FREE(&document->texts);
    free(document->path);
    free(document->folder);
    free(document);
}

static char *absolute_folder(const char *path, struct error *error)
{
    char *copy = text_copy(path);
    const char *given = dirname(copy);
    char *folder = given[0] == '/' ? text_copy(given) : realpath(given, NULL);
    if (!folder)
        error_set_errno(error, "%s: cannot find its folder", path);
    free(copy);
    return folder;
}

struct document *document_parse(const char *path, const void *bytes, size_t length, struct error *error)
{
    if (length > DOCUMENT_MAX_BYTES) {
        error_set(error, "%s: is over %d MiB, which is too large for a file of settings", path,
                  DOCUMENT_MAX_BYTES >> 20);
        return NULL;
    }
    struct document *document = NEW(struct document);
    document->path = text_copy(path);
    document->folder = absolute_folder(path, error);
    if (!document->folder || !document_build(document, bytes, length, error)) {
        free_document(document);
        return NULL;
    }
    VECTOR_EACH (entry, &document->root->children)
        (*entry)->asked_for = (*entry)->key && strncmp((*entry)->key, "x-", 2) == 0;
    return document;
}

struct document *document_read(const char *path, struct error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        error_set_errno(error, "%s", path);
        return NULL;
    }
    char *bytes = memory_new(DOCUMENT_MAX_BYTES + 1, 1);
    size_t length = fread(bytes, 1, DOCUMENT_MAX_BYTES + 1, file);
    struct document *document = NULL;
    if (ferror(file))
        error_set_errno(error, "%s", path);
    else
        document = document_parse(path, bytes, length, error);
    fclose(file);
    free(bytes);
    return document;
}

struct setting *document_root(struct document *document)
{
    return document->root;
}

bool document_is_sound(const struct document *document)
{
    return !document->has_error;
}

/* Such as "worlds.city.files[0].url". */
static void write_trail(char *out, size_t capacity, const struct setting *setting)
{
    out[0] = '\0';
    if (!setting->parent)
        return;
    write_trail(out, capacity, setting->parent);
    size_t used = strlen(out), index = 0;
    if (setting->key) {
        char key[QUOTE_BYTES];
        text_printable(key, sizeof key, may_be_secret(setting->key) ? "(...)" : setting->key);
        snprintf(out + used, capacity - used, "%s%s", used ? "." : "", key);
        return;
    }
    while (setting->parent->children.items[index] != setting)
        index++;
    snprintf(out + used, capacity - used, "[%zu]", index);
}

static void word_error(struct error *error, const struct setting *setting, unsigned line, const char *cause)
{
    char trail[256];
    write_trail(trail, sizeof trail, setting);
    error_set(error, "%s:%u: %s%s%s", setting->document->path, line, trail, *trail ? ": " : "", cause);
}

void setting_fail(struct setting *setting, const char *format, ...)
{
    struct document *document = setting->document;
    if (document->has_error)
        return;
    char cause[sizeof document->error.text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    word_error(&document->error, setting, setting->line, cause);
    document->has_error = true;
}

void setting_fail_unknown(struct setting *setting, const char *noun, const char *word, const char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    char quote[QUOTE_BYTES], advice[ADVICE_BYTES];
    setting_fail(setting, "%s is not a known %s; %s", quote_unless_secret(quote, word), noun,
                 suggest_advice(advice, sizeof advice, word, words, count));
}

void setting_notice(const struct setting *setting, const char *format, ...)
{
    if (!setting)
        return;
    struct error notice;
    char cause[sizeof notice.text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    word_error(&notice, setting, setting->line, cause);
    log_info("%s", notice.text);
}

/* The first in the file, within `top`. Maps that nobody read a key of are not looked into. */
static const struct setting *find_unknown_key(const struct setting *top)
{
    for (size_t i = 0; i < top->children.count; i++) {
        const struct setting *child = top->children.items[i];
        const struct setting *unknown = top->known_keys.count && !child->asked_for ? child : find_unknown_key(child);
        if (unknown)
            return unknown;
    }
    return NULL;
}

static bool knows_key(const struct setting *map, const char *key)
{
    for (size_t i = 0; i < map->known_keys.count; i++)
        if (strcmp(map->known_keys.items[i], key) == 0)
            return true;
    return false;
}

/* A right key at the wrong depth belongs to a map further out, or to one beside it. */
static const struct setting *find_home(const struct setting *entry)
{
    for (const struct setting *outer = entry->parent->parent; outer; outer = outer->parent)
        if (knows_key(outer, entry->key))
            return outer;
    VECTOR_EACH (sibling, &entry->parent->children)
        if (knows_key(*sibling, entry->key))
            return *sibling;
    return NULL;
}

static void blame_unknown_key(const struct setting *entry)
{
    const struct setting *map = entry->parent, *home = find_home(entry);
    char quote[QUOTE_BYTES], trail[256], advice[ADVICE_BYTES], cause[QUOTE_BYTES + ADVICE_BYTES + 32];
    if (home && !suggest_nearest(entry->key, map->known_keys.items, map->known_keys.count)) {
        write_trail(trail, sizeof trail, home);
        snprintf(advice, sizeof advice, "check the indentation: it belongs %s%s", *trail ? "in " : "at the top level",
                 trail);
    } else {
        suggest_advice(advice, sizeof advice, entry->key, map->known_keys.items, map->known_keys.count);
    }
    if (may_be_secret(entry->key))
        snprintf(cause, sizeof cause, "unknown key; %s", advice);
    else
        snprintf(cause, sizeof cause, "unknown key %s; %s", quote_unless_secret(quote, entry->key), advice);
    word_error(&map->document->error, map, entry->line, cause);
    map->document->has_error = true;
}

bool document_close(struct document *document, struct error *error)
{
    const struct setting *top = document->has_error ? document->incomplete_map : document->root;
    const struct setting *unknown = top ? find_unknown_key(top) : NULL;
    if (unknown)
        blame_unknown_key(unknown);
    bool sound = !document->has_error;
    if (!sound)
        *error = document->error;
    free_document(document);
    return sound;
}
