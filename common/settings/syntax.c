#include "settings/syntax.h"

#define NO_BREAK_SPACE "\xC2\xA0"

/* libyaml's marks count characters, not bytes. */
static char character_at(const char *text, size_t index)
{
    for (; *text && index > 0; index--)
        do
            text++;
        while ((*text & 0xC0) == 0x80);
    return *text;
}

static size_t line_at(const char *text, size_t offset)
{
    size_t line = 1;
    for (size_t i = 0; i < offset && text[i]; i++)
        line += text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n');
    return line;
}

static const char *syntax_advice(const yaml_parser_t *parser, const char *text)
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
    if (character_at(text, parser->problem_mark.index) == '\t')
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
        error_set(cause, "%s; is this a text file?", parser->problem);
        return line_at(text, parser->problem_offset);
    }
    size_t line = explain_pasting(text, parser->problem_mark.line + 1, cause);
    if (line > 0)
        return line;
    /* A key without its colon is only noticed on the next line. */
    line = (strstr(parser->problem, "expected ':'") ? parser->context_mark : parser->problem_mark).line + 1;
    if (!parser->context || parser->context_mark.line + 1 == line)
        error_set(cause, "%s; %s", parser->problem, syntax_advice(parser, text));
    else
        error_set(cause, "%s %s from line %zu; %s", parser->problem, parser->context, parser->context_mark.line + 1,
                  syntax_advice(parser, text));
    return line;
}
