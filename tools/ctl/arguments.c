#include "ctl/arguments.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>

#include "ctl/commands.h"
#include "ctl/output.h"

enum {
    OPERAND = 1,       /* what getopt_long() returns for a word that is no option */
    FIRST_LONG = 1000, /* past every letter */
};

/* An option may stand before its command, so the parser has to know those of every command. */
struct grammar {
    VECTOR(struct option) names;
    VECTOR(char) letters;
};

static void grammar_add(struct grammar *grammar, const struct command_option *options)
{
    for (const struct command_option *option = options; option && option->name; option++) {
        bool known = false;
        VECTOR_EACH (other, &grammar->names)
            known |= strcmp(other->name, option->name) == 0;
        if (known)
            continue;
        int code = option->letter ? option->letter : FIRST_LONG + (int)grammar->names.count;
        VECTOR_PUSH(&grammar->names,
                    (struct option){option->name, option->value ? required_argument : no_argument, NULL, code});
        if (option->letter)
            VECTOR_PUSH(&grammar->letters, option->letter);
        if (option->letter && option->value)
            VECTOR_PUSH(&grammar->letters, ':');
    }
}

static struct grammar grammar_make(void)
{
    struct grammar grammar = {0};
    /* Operands are returned in their place, and a missing value is told from an unknown option. */
    VECTOR_PUSH(&grammar.letters, '-');
    VECTOR_PUSH(&grammar.letters, ':');
    grammar_add(&grammar, common_options);
    for (const struct command *const *command = commands; *command; command++)
        grammar_add(&grammar, (*command)->options);
    VECTOR_PUSH(&grammar.names, (struct option){0});
    VECTOR_PUSH(&grammar.letters, '\0');
    return grammar;
}

static bool sort_words(struct ctl *ctl, const struct grammar *grammar, int count, char **words)
{
    for (;;) {
        const char *word = words[optind];
        int code = getopt_long(count, words, grammar->letters.items, grammar->names.items, NULL);
        if (code == -1)
            break;
        if (code == ':')
            return FAIL_USAGE(ctl, "%s needs a value", word);
        if (code == '?')
            return FAIL_USAGE(ctl, "unknown option %s", word);
        if (code == OPERAND)
            VECTOR_PUSH(&ctl->operands, optarg);
        VECTOR_EACH (option, &grammar->names)
            if (option->val == code)
                VECTOR_PUSH(&ctl->options, (struct given_option){option->name, option->has_arg ? optarg : ""});
    }
    for (; optind < count; optind++)
        VECTOR_PUSH(&ctl->operands, words[optind]);
    return true;
}

/* How many of the first operands spell `name`; 0 when they do not. */
static size_t operands_spelling(const struct ctl *ctl, const char *name)
{
    for (size_t i = 0; i < ctl->operands.count; i++) {
        size_t length = strcspn(name, " ");
        if (strlen(ctl->operands.items[i]) != length || strncmp(ctl->operands.items[i], name, length) != 0)
            return 0;
        if (!name[length])
            return i + 1;
        name += length + 1;
    }
    return 0;
}

bool arguments_read(struct ctl *ctl, int count, char **words)
{
    struct grammar grammar = grammar_make();
    bool sorted = sort_words(ctl, &grammar, count, words);
    VECTOR_FREE(&grammar.names);
    VECTOR_FREE(&grammar.letters);

    size_t longest = 0;
    for (const struct command *const *command = commands; *command; command++) {
        size_t length = operands_spelling(ctl, (*command)->name);
        if (length > longest) {
            longest = length;
            ctl->command = *command;
        }
    }
    while (longest--)
        VECTOR_REMOVE(&ctl->operands, 0);
    return sorted;
}

static bool is_among(const struct command_option *options, const char *name)
{
    for (const struct command_option *option = options; option && option->name; option++)
        if (strcmp(option->name, name) == 0)
            return true;
    return false;
}

bool arguments_check(struct ctl *ctl)
{
    const struct command *command = ctl->command;
    if (!command && ctl->operands.count == 0)
        return FAIL_USAGE(ctl, "no command given");
    if (!command)
        return FAIL_USAGE(ctl, "unknown command '%s'", ctl_operand(ctl, 0));
    VECTOR_EACH (option, &ctl->options)
        if (!is_among(common_options, option->name) && !is_among(command->options, option->name))
            return FAIL_USAGE(ctl, "%s does not take --%s", command->name, option->name);
    if (ctl->operands.count < command->least_operands)
        return FAIL_USAGE(ctl, "%s needs %s", command->name, command->usage);
    if (ctl->operands.count > command->most_operands)
        return FAIL_USAGE(ctl, "%s does not take '%s'", command->name, ctl_operand(ctl, command->most_operands));
    return true;
}

const char *option_text(const struct ctl *ctl, const char *name)
{
    const char *value = NULL;
    VECTOR_EACH (option, &ctl->options)
        if (strcmp(option->name, name) == 0)
            value = option->value;
    return value;
}

bool option_required(struct ctl *ctl, const char *name, const char **text)
{
    *text = option_text(ctl, name);
    return *text ? true : FAIL_USAGE(ctl, "%s needs --%s", ctl->command->name, name);
}

static const char *skip_spaces(const char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

/* Whether `text` is just `count` numbers, with `separator` between them; ' ' stands for any white space. */
static bool parse_numbers(const char *text, char separator, size_t count, double *numbers)
{
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || isnan(numbers[i]))
            return false;
        text = skip_spaces(end);
        if (i + 1 < count && (separator == ' ' ? text == end : *text++ != separator))
            return false;
    }
    return *text == '\0';
}

bool option_number(struct ctl *ctl, const char *name, double least, double most, double *number)
{
    const char *text;
    if (!option_required(ctl, name, &text))
        return false;
    if (!parse_numbers(text, ',', 1, number) || *number < least || *number > most)
        return FAIL_USAGE(ctl, "--%s needs a number from %g to %g, not '%s'", name, least, most, text);
    return true;
}

bool option_whole(struct ctl *ctl, const char *name, double least, double most, uint32_t *whole)
{
    double number;
    if (!option_number(ctl, name, least, most, &number))
        return false;
    *whole = (uint32_t)number;
    return number == *whole || FAIL_USAGE(ctl, "--%s needs a whole number, not %s", name, option_text(ctl, name));
}

bool option_coordinates(struct ctl *ctl, const char *name, size_t count, double *coordinates)
{
    const char *text;
    if (!option_required(ctl, name, &text))
        return false;
    if (!parse_numbers(text, ',', count, coordinates))
        return FAIL_USAGE(ctl, "--%s needs %zu numbers with commas between them, not '%s'", name, count, text);
    for (size_t i = 0; i < count; i++)
        if (fabs(coordinates[i]) > FARTHEST_M)
            return FAIL_USAGE(ctl, "--%s must lie within %g m of the origin, and '%s' does not", name, FARTHEST_M,
                              text);
    return true;
}

bool option_box(struct ctl *ctl, const char *name, struct box *box)
{
    double corners[6];
    if (!option_coordinates(ctl, name, 6, corners))
        return false;
    for (int k = 0; k < 3; k++) {
        box->min[k] = fmin(corners[k], corners[k + 3]);
        box->max[k] = fmax(corners[k], corners[k + 3]);
    }
    return true;
}

bool option_choice(struct ctl *ctl, const char *name, const char *const *choices, unsigned *index)
{
    const char *text;
    if (!option_required(ctl, name, &text))
        return false;
    char list[256] = "";
    for (unsigned i = 0; choices[i]; i++) {
        if (strcmp(choices[i], text) == 0) {
            *index = i;
            return true;
        }
        size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    return FAIL_USAGE(ctl, "--%s needs %s, not '%s'", name, list, text);
}

bool input_each_line(struct ctl *ctl, size_t count, const char *form,
                     bool (*answer)(struct ctl *ctl, const double *numbers, void *context), void *context)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (size_t number = 1; ok && getline(&line, &capacity, stdin) >= 0; number++) {
        line[strcspn(line, "\r\n")] = '\0';
        const char *text = skip_spaces(strncmp(line, byte_order_mark, 3) == 0 ? line + 3 : line);
        if (!*text)
            continue;
        double numbers[LINE_MOST_NUMBERS];
        ctl->waited_s = 0;
        if (parse_numbers(text, ' ', count, numbers))
            ok = answer(ctl, numbers, context) && output_flush(ctl);
        else
            ok = FAIL(&ctl->error, "expected the %zu numbers '%s', not '%.100s'", count, form, text);
        if (!ok)
            error_prefix(&ctl->error, "line %zu", number);
    }
    free(line);
    return ok && (!ferror(stdin) || FAIL_ERRNO(&ctl->error, "cannot read standard input"));
}
