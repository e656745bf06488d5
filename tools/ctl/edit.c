/* Sending edits, one at a time or as `batch`. */
#include "ctl/edit.h"

#include <errno.h>
#include <inttypes.h>

#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

enum {
    GENERATED_ID_DIGITS = 16
};

static bool parse_whole(const char *text, int base, uint64_t *number)
{
    errno = 0;
    *number = strtoull(text, NULL, base);
    return *text && !text[strspn(text, base == 16 ? "0123456789abcdefABCDEF" : "0123456789")] && errno == 0;
}

bool operand_id(struct ctl *ctl, wc_id *id)
{
    const char *text = ctl_operand(ctl, 1);
    return parse_whole(text, strlen(text) == GENERATED_ID_DIGITS ? 16 : 10, id) ||
           FAIL_USAGE(ctl, "an id is an object's number, or a generated thing's %d hexadecimal digits, not '%s'",
                      GENERATED_ID_DIGITS, text);
}

bool option_owner(struct ctl *ctl, uint64_t *owner)
{
    const char *text;
    return option_required(ctl, "owner", &text) &&
           (parse_whole(text, 10, owner) || FAIL_USAGE(ctl, "--owner needs a whole number of 64 bits, not '%s'", text));
}

json_t *json_owner(uint64_t owner)
{
    return owner <= INT64_MAX ? json_integer((json_int_t)owner) : json_sprintf("%" PRIu64, owner);
}

static void print_receipt(json_t *receipt)
{
    const json_t *ids = json_object_get(receipt, "ids");
    if (json_object_get(receipt, "id"))
        printf("%" PRIu64 "\n", field_count(receipt, "id"));
    else
        printf("saved as revision %" PRIu64 "\n", field_count(receipt, "revision"));
    for (size_t i = 0; i < json_array_size(ids); i++)
        printf("%" JSON_INTEGER_FORMAT "\n", json_integer_value(json_array_get(ids, i)));
}

static json_t *receipt_json(const struct ctl *ctl, const wc_receipt *receipt)
{
    json_t *reply = json_object();
    if (ctl->command == &batch_command) {
        json_t *ids = json_array();
        for (uint32_t i = 0; i < receipt->added; i++)
            json_array_append_new(ids, json_integer((json_int_t)receipt->first_id + i));
        json_object_set_new(reply, "ids", ids);
    } else if (receipt->added) {
        json_object_set_new(reply, "id", json_integer((json_int_t)receipt->first_id));
    }
    json_object_set_new(reply, "revision", json_integer((json_int_t)receipt->revision));
    json_object_set_new(reply, "repeated", json_boolean(receipt->flags & WC_RECEIPT_REPEATED));
    return reply;
}

bool send_batch(struct ctl *ctl, bool (*fill)(struct ctl *ctl, wc_batch *batch))
{
    wc_batch *batch = NULL;
    wc_receipt receipt;
    wc_error error;
    bool ok = ctl_connect(ctl) &&
              ctl_check(ctl, wc_batch_new(ctl->client, ctl_operand(ctl, 0), &batch, &error), &error) &&
              fill(ctl, batch);
    if (ok && option_text(ctl, "key"))
        wc_batch_set_key(batch, option_text(ctl, "key"));
    ok = ok && ctl_check(ctl, wc_batch_commit(batch, &receipt, sizeof receipt, ctl_time_left_ms(ctl), &error), &error);
    wc_batch_free(batch);
    return ok && output_reply(ctl, receipt_json(ctl, &receipt), print_receipt);
}

/* The first call, with no batch, finds bad usage before anything is connected. */
bool run_edit(struct ctl *ctl)
{
    return ctl->command->edit(ctl, NULL) && send_batch(ctl, ctl->command->edit);
}

/* ---- batch ---- */

/* A value as it would be typed, for the caller to free. A list has commas between its items. */
static char *spell(const json_t *value)
{
    if (json_is_string(value) || json_is_true(value))
        return text_copy(json_is_true(value) ? "" : json_string_value(value));
    if (!json_is_array(value)) {
        char *text = json_dumps(value, JSON_ENCODE_ANY);
        return text ? text : text_copy("");
    }
    char *list = text_copy("");
    for (size_t i = 0; i < json_array_size(value); i++) {
        char *item = spell(json_array_get(value, i)), *longer = text_format("%s%s%s", list, i ? "," : "", item);
        free(item);
        free(list);
        list = longer;
    }
    return list;
}

/* A line names a command, and has its id and options as fields. */
static bool add_line(struct ctl *ctl, json_t *line, wc_batch *batch)
{
    struct ctl inner = {.exit_code = EXIT_FAILED};
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->edit && strcmp((*command)->name, field_text(line, "edit")) == 0)
            inner.command = *command;
    if (!inner.command)
        return FAIL(&ctl->error, "\"edit\" must name a command that edits, such as \"object add\"");
    VECTOR_PUSH(&inner.operands, ctl_operand(ctl, 0));
    VECTOR(char *) texts = {0};
    const char *name;
    json_t *value;
    json_object_foreach (line, name, value) {
        if (strcmp(name, "edit") == 0 || json_is_false(value) || json_is_null(value))
            continue;
        char *text = spell(value);
        VECTOR_PUSH(&texts, text);
        if (strcmp(name, "id") == 0)
            VECTOR_PUSH(&inner.operands, text);
        else
            VECTOR_PUSH(&inner.options, (struct given_option){name, text});
    }
    bool ok = (!option_text(&inner, "key") || FAIL(&inner.error, "a key is for the whole batch: use --key")) &&
              arguments_check(&inner) && inner.command->edit(&inner, batch);
    if (!ok)
        ctl->error = inner.error;
    VECTOR_EACH (text, &texts)
        free(*text);
    VECTOR_FREE(&texts);
    VECTOR_FREE(&inner.operands);
    VECTOR_FREE(&inner.options);
    return ok;
}

static bool add_lines(struct ctl *ctl, wc_batch *batch)
{
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (size_t number = 1; ok && getline(&line, &capacity, stdin) >= 0; number++) {
        const char *text = strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? line + 3 : line;
        if (!text[strspn(text, " \t\r\n")])
            continue;
        json_error_t syntax;
        json_t *edit = json_loads(text, JSON_REJECT_DUPLICATES, &syntax);
        ok = (edit ? add_line(ctl, edit, batch) : FAIL(&ctl->error, "it is not JSON: %s", syntax.text)) ||
             FAIL_AT(&ctl->error, "nothing is changed: line %zu", number);
        json_decref(edit);
    }
    free(line);
    return ok && (!ferror(stdin) || FAIL_ERRNO(&ctl->error, "cannot read standard input"));
}

static bool run_batch(struct ctl *ctl)
{
    return send_batch(ctl, add_lines);
}

const struct command batch_command = {
    .name = "batch",
    .usage = "WORLD",
    .summary =
        "Applies every input line, or none. A line is like {\"edit\": \"object move\", \"id\": 7, \"at\": [1, 0, 2]}.",
    .least_operands = 1,
    .most_operands = 1,
    .options = (const struct command_option[]){KEY_OPTION, {0}},
    .run = run_batch,
};
