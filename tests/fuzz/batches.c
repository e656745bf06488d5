/* A question about a save, and then the edits of a batch. Any batch is applied or refused, and what is on disk then
 * opens as what was in memory. A save serves some inputs in a row, so that they meet each other's edits. */
#include <inttypes.h>
#include <stdio.h>

#include "fuzz/fuzz.h"
#include "fuzz/scratch_save.h"

static uint64_t input_count;

static void apply(struct save *save, const uint8_t *edits, size_t length)
{
    struct batch_head *head = memory_new(1, sizeof *head + length);
    snprintf(head->key, sizeof head->key, "%" PRIu64, input_count);
    memcpy(head + 1, edits, length);
    struct batch batch = {.bytes = head, .length = sizeof *head + length};
    uint64_t sequence = save->state->totals.sequence;
    struct save_change change = save_change_empty();
    struct error error;
    bool is_saved = save_commit(save, (struct batch *[]){&batch}, 1, 0, &change, &error);
    assert(is_saved && batch.result != WC_ERROR_FAILED);
    assert(save->state->totals.sequence == sequence + (batch.result == WC_OK));
    save_change_clear(&change);
    free(head);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct saved_question question = {0};
    const size_t question_bytes = sizeof question - sizeof question.world;
    if (length < question_bytes || length > WC_MAX_BATCH_BYTES / 2)
        return 0;
    struct save *save = scratch_save();
    input_count++;
    apply(save, bytes + question_bytes, length - question_bytes);

    memcpy((char *)&question + sizeof question.world, bytes, question_bytes);
    struct error error;
    struct save_answer answer;
    bool is_answered =
        save_answer(save, &(struct answer_inputs){&question, &save->rules, save->state}, &answer, &error);
    assert(is_answered);
    free(answer.bytes);
    return 0;
}
