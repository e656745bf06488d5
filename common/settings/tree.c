/* Builds a document's tree from libyaml's events. libyaml's own loader would put no limit on nesting or aliases. */
#include "settings/tree.h"

#include <stdarg.h>
#include <stdio.h>
#include <yaml.h>

#include "base/hash.h"
#include "base/map.h"
#include "settings/suggest.h"
#include "settings/syntax.h"

struct tree_builder {
    struct document *document;
    struct error *error;
    const char *text;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    struct map anchors; /* the hash of a name, to a finished setting */
    size_t copied_bytes;
};

static unsigned current_line(const struct tree_builder *builder)
{
    return (unsigned)builder->event.start_mark.line + 1;
}

static bool refuse(struct tree_builder *builder, size_t line, const char *format, ...) PRINTF_LIKE(3, 4);

static bool refuse(struct tree_builder *builder, size_t line, const char *format, ...)
{
    char cause[sizeof builder->error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return FAIL(builder->error, "%s:%zu: %s", builder->document->path, line, cause);
}

static bool advance(struct tree_builder *builder)
{
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(&builder->parser, &builder->event))
        return true;
    struct error cause;
    size_t line = syntax_explain(&builder->parser, builder->text, &cause);
    return refuse(builder, line, "%s", cause.text);
}

static struct setting *new_setting(struct tree_builder *builder, enum setting_type type, unsigned depth)
{
    struct document *document = builder->document;
    if (depth > DOCUMENT_MAX_DEPTH) {
        refuse(builder, current_line(builder), "lists and maps nest more than %d deep", DOCUMENT_MAX_DEPTH);
        return NULL;
    }
    if (document->settings.count >= DOCUMENT_MAX_SETTINGS || builder->copied_bytes > DOCUMENT_MAX_BYTES) {
        refuse(builder, current_line(builder), "with its aliases spelled out, the file passes %d settings or %d MiB",
               DOCUMENT_MAX_SETTINGS, DOCUMENT_MAX_BYTES >> 20);
        return NULL;
    }
    struct setting *setting = NEW(struct setting);
    *setting = (struct setting){.document = document, .type = type, .text = "", .line = current_line(builder)};
    VECTOR_PUSH(&document->settings, setting);
    return setting;
}

static void adopt(struct setting *parent, struct setting *child)
{
    child->parent = parent;
    VECTOR_PUSH(&parent->children, child);
}

static uint64_t hash_name(const void *name)
{
    return hash_bytes(0, name, strlen(name));
}

static struct setting *copy_setting(struct tree_builder *builder, const struct setting *original, unsigned depth)
{
    builder->copied_bytes += strlen(original->text) + (original->key ? strlen(original->key) : 0);
    struct setting *copy = new_setting(builder, original->type, depth);
    if (!copy)
        return NULL;
    copy->text = original->text;
    copy->quoted = original->quoted;
    for (size_t i = 0; i < original->children.count; i++) {
        const struct setting *child = original->children.items[i];
        struct setting *child_copy = copy_setting(builder, child, depth + 1);
        if (!child_copy)
            return NULL;
        child_copy->key = child->key;
        child_copy->line = child->line;
        adopt(copy, child_copy);
    }
    return copy;
}

static struct setting *build_alias(struct tree_builder *builder, unsigned depth)
{
    const struct setting *original = map_get(&builder->anchors, hash_name(builder->event.data.alias.anchor));
    if (original)
        return copy_setting(builder, original, depth);
    refuse(builder, current_line(builder),
           "no anchor of this name ends above; put quotes around text that starts with *");
    return NULL;
}

static bool check_scalar(struct tree_builder *builder, const char *text, size_t length)
{
    if (strlen(text) != length)
        return refuse(builder, current_line(builder), "text cannot hold a NUL");
    bool unquoted = builder->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    const char *advice = unquoted ? syntax_pasting_advice(text, length) : NULL;
    return !advice || refuse(builder, current_line(builder), "%s", advice);
}

static struct setting *build_scalar(struct tree_builder *builder, unsigned depth)
{
    const char *text = (const char *)builder->event.data.scalar.value;
    if (!check_scalar(builder, text, builder->event.data.scalar.length))
        return NULL;
    struct setting *scalar = new_setting(builder, SETTING_TEXT, depth);
    if (!scalar)
        return NULL;
    char *copy = text_copy(text);
    VECTOR_PUSH(&builder->document->texts, copy);
    scalar->text = copy;

    const char *tag = (const char *)builder->event.data.scalar.tag;
    scalar->quoted = tag ? strcmp(tag, YAML_STR_TAG) == 0 : builder->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    if (!scalar->quoted && !*text)
        scalar->type = SETTING_BLANK;
    else if (!scalar->quoted && (strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0))
        scalar->type = SETTING_NULL;
    return scalar;
}

static struct setting *build_setting(struct tree_builder *builder, unsigned depth);

static struct setting *build_list(struct tree_builder *builder, unsigned depth)
{
    struct setting *list = new_setting(builder, SETTING_LIST, depth);
    while (list && advance(builder)) {
        if (builder->event.type == YAML_SEQUENCE_END_EVENT)
            return list;
        struct setting *item = build_setting(builder, depth + 1);
        if (!item)
            break;
        adopt(list, item);
    }
    return NULL;
}

struct open_map {
    struct setting *map;
    bool in_brackets;
    struct map keys;                  /* the hash of a key, to its entry */
    VECTOR(struct setting *) sources; /* maps to merge in; the earlier wins */
};

static bool note_merge(struct tree_builder *builder, struct open_map *open, struct setting *value, unsigned line)
{
    bool many = value->type == SETTING_LIST;
    for (size_t i = 0; i < (many ? value->children.count : 1); i++) {
        struct setting *source = many ? value->children.items[i] : value;
        if (source->type != SETTING_MAP)
            return refuse(builder, line, "<< takes a map or a list of maps, as in \"<<: *name\"");
        VECTOR_PUSH(&open->sources, source);
    }
    return true;
}

static bool build_entry(struct tree_builder *builder, struct open_map *open, unsigned depth)
{
    const struct setting *key = build_setting(builder, depth);
    if (!key)
        return false;
    if (key->type == SETTING_LIST || key->type == SETTING_MAP)
        return refuse(builder, key->line, "a key must be text; put quotes around one that starts with a bracket");
    struct setting *value = advance(builder) ? build_setting(builder, depth) : NULL;
    if (!value)
        return false;
    /* Such a "key" is often the tail of a value, and perhaps of a secret, so it is not shown. */
    if (open->in_brackets && value->type == SETTING_BLANK)
        return refuse(builder, key->line,
                      "a key inside { } has no value; put a space after each colon, and quotes around a value that "
                      "holds a comma or starts with #");
    if (!key->quoted && strcmp(key->text, "<<") == 0)
        return note_merge(builder, open, value, key->line);

    char quote[QUOTE_BYTES];
    const struct setting *earlier = map_get(&open->keys, hash_name(key->text));
    if (earlier)
        return refuse(builder, key->line, "%s is already given on line %u; keep one, or join the two",
                      quote_unless_secret(quote, key->text), earlier->line);
    value->key = key->text;
    value->line = key->line;
    map_put(&open->keys, hash_name(value->key), value);
    adopt(open->map, value);
    return true;
}

/* Nothing else in the tree leads to a source, so its entries can change parents. */
static void merge_sources(struct open_map *open)
{
    VECTOR_EACH (source, &open->sources) {
        VECTOR_EACH (entry, &(*source)->children) {
            uint64_t key = hash_name((*entry)->key);
            if (map_get(&open->keys, key))
                continue;
            map_put(&open->keys, key, *entry);
            adopt(open->map, *entry);
        }
    }
}

static struct setting *build_map(struct tree_builder *builder, unsigned depth)
{
    struct open_map open = {
        .map = new_setting(builder, SETTING_MAP, depth),
        .in_brackets = builder->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE,
    };
    bool good = open.map && advance(builder);
    while (good && builder->event.type != YAML_MAPPING_END_EVENT)
        good = build_entry(builder, &open, depth + 1) && advance(builder);
    if (good)
        merge_sources(&open);
    map_free(&open.keys);
    VECTOR_FREE(&open.sources);
    return good ? open.map : NULL;
}

static bool check_tag(struct tree_builder *builder, const char *tag)
{
    static const char *const harmless[] = {"!",           YAML_STR_TAG, YAML_INT_TAG, YAML_FLOAT_TAG,
                                           YAML_BOOL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG, YAML_NULL_TAG};
    for (size_t i = 0; tag && i < COUNT_OF(harmless); i++)
        if (strcmp(tag, harmless[i]) == 0)
            return true;
    return !tag || refuse(builder, current_line(builder), "unknown tag; put quotes around text that starts with !");
}

/* Builds the setting that starts at the current event, and stops at its last event. */
static struct setting *build_setting(struct tree_builder *builder, unsigned depth)
{
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT)
        return build_alias(builder, depth);

    struct setting *(*build)(struct tree_builder *, unsigned) = build_scalar;
    const yaml_char_t *anchor = event->data.scalar.anchor, *tag = event->data.scalar.tag;
    if (event->type == YAML_SEQUENCE_START_EVENT) {
        build = build_list;
        anchor = event->data.sequence_start.anchor;
        tag = event->data.sequence_start.tag;
    } else if (event->type == YAML_MAPPING_START_EVENT) {
        build = build_map;
        anchor = event->data.mapping_start.anchor;
        tag = event->data.mapping_start.tag;
    }
    bool anchored = anchor != NULL;
    uint64_t name = anchored ? hash_name(anchor) : 0;
    struct setting *setting = check_tag(builder, (const char *)tag) ? build(builder, depth) : NULL;
    if (setting && anchored)
        map_put(&builder->anchors, name, setting);
    return setting;
}

/* Empty documents, as a stray "---" makes, do not count. */
static bool build_stream(struct tree_builder *builder)
{
    struct document *document = builder->document;
    document->root = new_setting(builder, SETTING_BLANK, 0);
    while (advance(builder)) {
        if (builder->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (builder->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        struct setting *root = advance(builder) ? build_setting(builder, 0) : NULL;
        if (!root)
            return false;
        if (root->type == SETTING_BLANK)
            continue;
        if (document->root->type != SETTING_BLANK)
            return refuse(builder, root->line, "a second document starts here; remove the \"---\" above it");
        document->root = root;
    }
    return false;
}

bool document_build(struct document *document, const void *bytes, size_t length, struct error *error)
{
    struct tree_builder builder = {.document = document, .error = error};
    if (!yaml_parser_initialize(&builder.parser))
        return FAIL_TRANSIENT(error, "%s: out of memory", document->path);
    char *text = memcpy(memory_new(length + 1, 1), bytes, length);
    builder.text = text;
    yaml_parser_set_input_string(&builder.parser, (const unsigned char *)text, syntax_bridge(text, length));
    bool built = build_stream(&builder);
    yaml_event_delete(&builder.event);
    yaml_parser_delete(&builder.parser);
    map_free(&builder.anchors);
    free(text);
    return built;
}
