#include "settings/syntax.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define NO_BREAK_SPACE "\xC2\xA0"

/* libyaml refuses a tab at the start of any line outside brackets, even where indentation means nothing. */
static void blank_idle_tabs(char *text)
{
    for (char *line = text; *line; line += strspn(line, "\r\n")) {
        size_t indent = strspn(line, " \t");
        if (strchr("#{\r\n", line[indent]))
            memset(line, ' ', indent);
        line += strcspn(line, "\r\n");
    }
}

/* The value of a \uXXXX at `text`, or 0. */
static unsigned long escape_value(const char *text)
{
    char digits[5] = "";
    if (strncmp(text, "\\u", 2) != 0 || strspn(text + 2, "0123456789abcdefABCDEF") < 4)
        return 0;
    memcpy(digits, text + 2, 4);
    return strtoul(digits, NULL, 16);
}

/* JSON spells a character past U+FFFF as two escapes, and YAML as one. */
static void join_surrogates(char *text)
{
    char *out = text;
    for (const char *in = text; *in;) {
        unsigned long high = escape_value(in);
        unsigned long low = high >> 10 == 0x36 ? escape_value(in + 6) : 0;
        if (low >> 10 == 0x37) {
            out += snprintf(out, 12, "\\U%08lX", 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF)));
            in += 12;
            continue;
        }
        if (in[0] == '\\' && in[1] == '\\')
            *out++ = *in++;
        *out++ = *in++;
    }
    *out = '\0';
}

size_t syntax_bridge(char *text, size_t length)
{
    /* UTF-16, and what is no text at all, is left as it is. */
    if (strlen(text) != length)
        return length;
    char *start = text + (strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0);
    blank_idle_tabs(start);
    if (start[strspn(start, " \r\n")] == '{')
        join_surrogates(start);
    return strlen(text);
}

static size_t line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

static const char *syntax_advice(const yaml_parser_t *parser)
{
    static const struct {
        const char *problem, *advice;
    } advice[] = {
        {"mapping values", "check the indentation, and put quotes around a value that holds \": \""},
        {"expected ':'", "write \"key: value\", with a space after the colon"},
        {"expected ',' or", "close the bracket, and put quotes around a URL or other punctuation inside brackets"},
        {"unexpected ':'", "put a space after a key's colon, and quotes around a value that holds one"},
        {"escape", "put single quotes around text that holds backslashes"},
        {"hexdecimal", "put single quotes around text that holds backslashes"},
        {"unexpected end", "close the quotes"},
        {"cannot start any token", "put quotes around the value"},
    };
    if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t')
        return "indent with spaces, not tabs";
    for (size_t i = 0; i < COUNT_OF(advice); i++)
        if (strstr(parser->problem, advice[i].problem))
            return advice[i].advice;
    return "check the indentation, quotes and brackets";
}

const char *syntax_pasting_advice(const char *line, size_t length)
{
    const char *start = line + strspn(line, " ");
    if (strncmp(start, "```", 3) == 0)
        return "this line is a Markdown fence; remove it";
    if (strncmp(start, "// ", 3) == 0 || strncmp(start, "/* ", 3) == 0)
        return "a comment starts with #";
    if (strncmp(start, NO_BREAK_SPACE, 2) == 0 || (*start != '#' && memmem(line, length, ":" NO_BREAK_SPACE, 3)))
        return "a no-break space, as web pages have, stands where a space should; type it again";
    return NULL;
}

/* The first such line up to `last_line`, or 0. */
static size_t explain_pasting(const char *text, size_t last_line, struct error *cause)
{
    for (size_t line = 1; *text && line <= last_line; line++) {
        size_t length = strcspn(text, "\n");
        const char *advice = syntax_pasting_advice(text, length);
        if (advice) {
            error_set(cause, "%s", advice);
            return line;
        }
        text += length + (text[length] == '\n');
    }
    return 0;
}

size_t syntax_explain(const yaml_parser_t *parser, const char *text, struct error *cause)
{
    if (!parser->problem) {
        error_set(cause, "out of memory");
        return parser->mark.line + 1;
    }
    if (parser->error == YAML_READER_ERROR) {
        error_set(cause, "%s; save the file as UTF-8 text", parser->problem);
        return line_at(text, parser->problem_offset);
    }
    size_t line = explain_pasting(text, parser->problem_mark.line + 1, cause);
    if (line > 0)
        return line;
    /* A key without its colon is only noticed on the next line. */
    line = (strstr(parser->problem, "expected ':'") ? parser->context_mark : parser->problem_mark).line + 1;
    if (!parser->context || parser->context_mark.line + 1 == line)
        error_set(cause, "%s; %s", parser->problem, syntax_advice(parser));
    else
        error_set(cause, "%s %s from line %zu; %s", parser->problem, parser->context, parser->context_mark.line + 1,
                  syntax_advice(parser));
    return line;
}
