/* A question about a save, and then the edits of a batch. Any batch is applied or refused, and what is on disk then
 * opens as what was in memory. A save serves some inputs in a row, so that they meet each other's edits. */
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "config/read.h"
#include "fuzz/fuzz.h"
#include "save/file.h"

enum {
    INPUTS_PER_SAVE = 200
};

static const char config_text[] = "worlds: {w: {editable: true, terrain: {seed: 7, map: {squares: 8}}}}";

static struct land land;
static struct save_terms terms;
static struct save *save;
static char *folder;
static uint64_t input_count;

static void open_save(void)
{
    struct error error;
    save = save_new(folder, "w");
    bool is_open = save_open(save, &terms, &error);
    assert(is_open);
    database_script(&save->database, "PRAGMA synchronous = OFF");
}

static void delete_save(void)
{
    file_delete(save->path);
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
    const struct land_settings *settings = config->worlds.items[0].land;
    land = land_make(settings, NULL, cpu_simd());
    terms = (struct save_terms){.backdrop = {&land, library_new(settings, NULL, &error), 0}, .is_editable = true};
    folder = text_format("%s/wcXXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    folder = mkdtemp(folder);
    assert(folder);
    open_save();
    atexit(finish);
}

static void check_and_start_afresh(void)
{
    uint64_t hash = edition_records_hash(save->edition), revision = save->edition->tally.revision;
    save_free(save);
    open_save();
    assert(edition_records_hash(save->edition) == hash && save->edition->tally.revision == revision);
    delete_save();
    open_save();
}

static void apply(const uint8_t *edits, size_t length)
{
    struct batch_head *head = memory_new(1, sizeof *head + length);
    snprintf(head->key, sizeof head->key, "%" PRIu64, input_count);
    memcpy(head + 1, edits, length);
    struct batch batch = {.bytes = head, .length = sizeof *head + length};
    uint64_t revision = save->edition->tally.revision;
    struct commit commit = {.rates = {0.5f, 0.5f, 0.5f, 0.5f}, .revision = revision};
    save_commit(save, (struct batch *[]){&batch}, 1, &commit);
    assert(batch.result != WC_ERROR_FAILED);
    assert(save->edition->tally.revision == revision + (batch.result == WC_OK));
    VECTOR_FREE(&commit.quarters);
    free(head);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct saved_question question = {0};
    const size_t question_bytes = sizeof question - sizeof question.world;
    if (length < question_bytes)
        return 0;
    if (!save)
        start();
    if (++input_count % INPUTS_PER_SAVE == 0)
        check_and_start_afresh();
    apply(bytes + question_bytes, length - question_bytes);

    memcpy((char *)&question + sizeof question.world, bytes, question_bytes);
    struct error error;
    void *reply = NULL;
    size_t reply_bytes;
    wc_result result = save_answer(save, &question, &reply, &reply_bytes, &error);
    assert(result != WC_ERROR_FAILED);
    free(reply);
    return 0;
}
