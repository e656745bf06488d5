/* Answers to MESSAGE_SAVED, which is untrusted. Any thread. */
#ifndef SAVE_ANSWER_H
#define SAVE_ANSWER_H

#include "private/edits.h"
#include "save/database.h"
#include "save/rules.h"
#include "save/state.h"

/* It owns nothing. */
struct answer_inputs {
    const struct saved_question *question;
    const struct edit_rules *rules;
    const struct save_state *state;
};

struct save_answer {
    void *bytes; /* for the caller to free; NULL for a question that makes no sense, with `error` */
    size_t length;
    struct error error;
};

/* Objects come from the file, and all else from the state. */
bool answer_needs_file(const struct answer_inputs *inputs);
/* `database` may be NULL unless it needs the file. */
struct save_answer answer_of(const struct answer_inputs *inputs, struct database *database);

#endif
