/* A question about a save, and then the edits of a batch. Any batch is applied or refused, and what is on disk then
 * opens as what was in memory. A save serves some inputs in a row, so that they meet each other's edits. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "config/read.h"
#include "fuzz/fuzz.h"
#include "save/file.h"
#include "save/save.h"

enum {
    INPUTS_PER_SAVE = 200
};

static const char config_text[] = "worlds: {w: {editable: true, terrain: {seed: 7, map: {squares: 8}}}}";

static struct edit_rules rules;
static struct save *save;
static char *folder;
static uint64_t input_count;

static void open_save(void)
{
    struct error error;
    save = save_new(folder, "w");
    struct save_change change = save_change_empty();
    bool is_open = save_open(save, &rules, &change, &error);
    save_change_clear(&change);
    assert(is_open);
    database_script(&save->database, "PRAGMA synchronous = OFF");
}

static void delete_save(void)
{
    struct error error;
    file_delete(save->path, &error);
    rmdir(save->folder);
    save_free(save);
}

static void finish(void)
{
    delete_save();
    rmdir(folder);
}

static void start(void)
{
    static struct config *config;
    struct error error;
    config = config_parse("/worldcache.yaml", config_text, strlen(config_text), &error);
    assert(config);
    const struct config_world *world = config->worlds.items;
    rules = (struct edit_rules){terrain_new(world->land, NULL, &error),
                                kinds_new(world->editing.kinds, NULL),
                                world->editing.tile_style,
                                {0.5f, 0.5f, 0.5f, 0.5f},
                                .is_editable = true};
    folder = text_format("%s/wcXXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    folder = mkdtemp(folder);
    assert(folder);
    open_save();
    atexit(finish);
}

static void check_and_start_afresh(void)
{
    struct save_totals totals = save->state->totals;
    save_free(save);
    open_save();
    assert(memcmp(&totals, &save->state->totals, sizeof totals) == 0);
    delete_save();
    open_save();
}

static void apply(const uint8_t *edits, size_t length)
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
    if (!save)
        start();
    if (++input_count % INPUTS_PER_SAVE == 0)
        check_and_start_afresh();
    apply(bytes + question_bytes, length - question_bytes);

    memcpy((char *)&question + sizeof question.world, bytes, question_bytes);
    struct error error;
    struct save_answer answer;
    bool is_answered = save_answer(save, &(struct answer_inputs){&question, &rules, save->state}, &answer, &error);
    assert(is_answered);
    free(answer.bytes);
    return 0;
}
