#include "bake/import/ply/elements.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

enum {
    /* So that a row costs little more than its bytes, though its lists may be left out. */
    MOST_PROPERTIES = 256,
};

static const struct ply_type types[] = {
    {"char", "int8", 1, true},           {"uchar", "uint8", 1},
    {"short", "int16", 2, true},         {"ushort", "uint16", 2},
    {"int", "int32", 4, true},           {"uint", "uint32", 4},
    {"long", "int64", 8, true},          {"ulong", "uint64", 8},
    {"float", "float32", 4, true, true}, {"double", "float64", 8, true, true},
};

static bool is_word(const char *word, const char *expected)
{
    return word && !strcasecmp(word, expected);
}

static bool find_type(const char *name, const struct ply_type **type, struct error *error)
{
    for (*type = types; *type < types + COUNT_OF(types); ++*type)
        if (is_word(name, (*type)->name) || is_word(name, (*type)->other_name))
            return true;
    return FAIL(error, "PLY has no type \"%.40s\"", name ? name : "");
}

static bool read_property(struct ply_file *file, char *line, struct error *error)
{
    struct ply_property property = {0};
    const char *type = words_take(&line);
    if (is_word(type, "list")) {
        if (!find_type(words_take(&line), &property.count_type, error))
            return false;
        type = words_take(&line);
    }
    if (!find_type(type, &property.type, error))
        return false;
    property.name = words_take_rest(&line);
    if (!file->elements.count)
        return FAIL(error, "a property comes before any element");
    struct ply_element *element = &file->elements.items[file->elements.count - 1];
    if (element->properties.count == MOST_PROPERTIES)
        return FAIL(error, "an element has more than %d properties, which is the limit", MOST_PROPERTIES);
    VECTOR_PUSH(&element->properties, property);
    return true;
}

static bool read_declaration(struct ply_file *file, const char *keyword, char *line, struct error *error)
{
    if (is_word(keyword, "property"))
        return read_property(file, line, error);
    const char *name = words_take(&line);
    if (is_word(keyword, "format")) {
        file->is_text = is_word(name, "ascii");
        file->is_big_endian = is_word(name, "binary_big_endian");
        return file->is_text || file->is_big_endian || is_word(name, "binary_little_endian") ||
               FAIL(error, "PLY has no format \"%.40s\"", name ? name : "");
    }
    if (is_word(keyword, "element")) {
        double count;
        if (!name || !words_take_numbers(&line, &count, 1) || !(count >= 0 && count < 1e18) || count != floor(count))
            return FAIL(error, "an element needs a name and a count");
        VECTOR_PUSH(&file->elements, (struct ply_element){name, (uint64_t)count});
    }
    if (is_word(keyword, "comment") && is_word(name, "TextureFile"))
        VECTOR_PUSH(&file->textures, words_take_rest(&line));
    /* Writers put remarks here without "comment". But a declaration that is passed over would shift every row. */
    return is_word(keyword, "element") || !(strcasestr(keyword, "element") || strcasestr(keyword, "property")) ||
           FAIL(error, "\"%.40s\" is no declaration", keyword);
}

/* Counts are untrusted, so each row is charged the least that it can take. */
static bool check_counts(struct ply_file *file, struct error *error)
{
    uint64_t left = (uint64_t)(file->end - file->lines.next) + file->is_text;
    VECTOR_EACH (element, &file->elements) {
        uint64_t row_bytes = 0;
        VECTOR_EACH (property, &element->properties)
            row_bytes += file->is_text ? 2 * !property->count_type
                                       : (property->count_type ? property->count_type : property->type)->bytes;
        element->count = element->properties.count ? element->count : 0;
        if (element->count > left / max_u64(row_bytes, 1))
            return FAIL(error, "it is cut short: it has no room for its %" PRIu64 " of element \"%.40s\"",
                        element->count, element->name);
        left -= element->count * max_u64(row_bytes, 1);
    }
    return true;
}

bool ply_open(struct ply_file *file, char *bytes, size_t length, struct error *error)
{
    *file = (struct ply_file){.lines = {bytes}, .line = bytes + length, .end = bytes + length};
    /* Binary rows may start with any byte, so the header's last line must not take an LF after a lone CR. */
    size_t first_length = strcspn(bytes, "\r\n");
    bool ends_in_cr = bytes[first_length] == '\r' && bytes[first_length + 1] != '\n', has_format = false;
    char *line;
    while ((line = lines_take(&file->lines)) && !*line)
        continue;
    if (!is_word(line, "ply"))
        return FAIL(error, "it does not start with \"ply\"");
    while ((line = lines_take(&file->lines))) {
        const char *keyword = words_take(&line);
        if (is_word(keyword, "end_header")) {
            file->lines.next -= ends_in_cr && file->lines.next[-1] == '\n';
            return (has_format || FAIL(error, "its header has no format")) && check_counts(file, error);
        }
        has_format |= is_word(keyword, "format");
        if (keyword && !read_declaration(file, keyword, line, error))
            return FAIL_AT(error, "line %zu", file->lines.number);
    }
    return FAIL(error, "its header has no end_header");
}

void ply_close(struct ply_file *file)
{
    VECTOR_EACH (element, &file->elements) {
        VECTOR_EACH (property, &element->properties)
            VECTOR_FREE(&property->values);
        VECTOR_FREE(&element->properties);
    }
    VECTOR_FREE(&file->elements);
    VECTOR_FREE(&file->textures);
}

static bool read_text_number(struct ply_file *file, double *number, struct error *error)
{
    while (words_are_over(file->line) || !strncmp(file->line, "comment", strlen("comment"))) {
        char *line = lines_take(&file->lines);
        if (!line)
            return FAIL(error, "it is cut short");
        file->line = line;
    }
    return words_take_numbers(&file->line, number, 1) ||
           FAIL(error, "line %zu: \"%.40s\" is not a number", file->lines.number, words_take(&file->line));
}

static bool read_number(struct ply_file *file, const struct ply_type *type, double *number, struct error *error)
{
    if (file->is_text)
        return read_text_number(file, number, error);
    if ((size_t)(file->end - file->lines.next) < type->bytes)
        return FAIL(error, "it is cut short");
    const uint8_t *bytes = (const uint8_t *)file->lines.next;
    file->lines.next += type->bytes;
    union {
        uint64_t bits;
        int64_t whole;
        float single;
        double wide;
    } value = {type->is_signed && bytes[file->is_big_endian ? 0 : type->bytes - 1] >= 128 ? UINT64_MAX : 0};
    for (unsigned i = 0; i < type->bytes; i++)
        value.bits = value.bits << 8 | bytes[file->is_big_endian ? i : type->bytes - 1 - i];
    if (type->is_float)
        *number = type->bytes == 4 ? value.single : value.wide;
    else
        *number = type->is_signed ? (double)value.whole : (double)value.bits;
    return true;
}

bool ply_read_row(struct ply_file *file, struct ply_element *element, struct error *error)
{
    size_t first_line = 0;
    VECTOR_EACH (property, &element->properties) {
        double count = 1, number;
        /* Some writers end a row before an empty list. */
        if (property->count_type && first_line && words_are_over(file->line))
            count = 0;
        else if (property->count_type && !read_number(file, property->count_type, &count, error))
            return false;
        if (!(count >= 0 && count <= UINT32_MAX) || count != floor(count))
            return FAIL(error, "its list \"%.40s\" has a length of %g", property->name, count);
        for (property->values.count = 0; (double)property->values.count < count;) {
            if (!read_number(file, property->type, &number, error))
                return false;
            VECTOR_PUSH(&property->values, number);
        }
        first_line = first_line || !file->is_text ? first_line : file->lines.number;
    }
    /* A row is a line. One with more or fewer numbers than declared would shift all that follow. */
    return !file->is_text || words_are_over(file->line) ||
           FAIL(error, "line %zu does not have the numbers that the header declares", first_line);
}

const struct ply_property *ply_find(const struct ply_element *element, const char *names, bool is_list)
{
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' '))
        VECTOR_EACH (property, &element->properties)
            if (strlen(property->name) == length && !strncasecmp(property->name, names, length) &&
                is_list == (property->count_type != NULL))
                return property;
    return NULL;
}
