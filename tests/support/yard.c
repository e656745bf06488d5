#include "support/yard.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

struct yard yard_new(const char *world)
{
    struct error error;
    char *text = text_format("worlds: {w: {%s}}", world);
    struct yard yard = {.config = config_parse("/worldcache.yaml", text, strlen(text), &error),
                        .folder = text_format("%s/wcXXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp")};
    free(text);
    assert(yard.config);
    assert_non_null(mkdtemp(yard.folder));
    const struct config_world *config = yard.config->worlds.items;
    yard.rules = (struct edit_rules){
        config->land ? terrain_new(config->land, NULL, &error) : NULL, kinds_new(config->editing.kinds, NULL),
        tile_style_hold(config->editing.tile_style), config->editing.rates, .is_editable = true};
    yard.save = save_new(yard.folder, "w");
    return yard;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind, UNUSED struct FTW *walk)
{
    return remove(path);
}

void yard_free(struct yard *yard)
{
    save_free(yard->save);
    nftw(yard->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    free(yard->folder);
    rules_release(&yard->rules);
    config_free(yard->config);
}

bool yard_try_open(struct yard *yard, struct error *error)
{
    struct save_change change = save_change_empty();
    bool ok = save_open(yard->save, &yard->rules, &change, error);
    save_change_clear(&change);
    return ok;
}

void yard_reopen(struct yard *yard)
{
    struct error error;
    save_free(yard->save);
    yard->save = save_new(yard->folder, "w");
    if (!yard_try_open(yard, &error))
        fail_msg("%s", error.text);
}

struct batch yard_commit(struct yard *yard, uint32_t type, const void *body, size_t length)
{
    struct batch_head head = {0};
    struct edit_head edit = {type, (uint32_t)length};
    snprintf(head.key, sizeof head.key, "%llu", (unsigned long long)yard->keys);
    char *bytes = memory_new(1, sizeof head + sizeof edit + length);
    memcpy(bytes, &head, sizeof head);
    memcpy(bytes + sizeof head, &edit, sizeof edit);
    memcpy(bytes + sizeof head + sizeof edit, body, length);
    struct batch batch = {.bytes = bytes, .length = sizeof head + sizeof edit + length};
    struct save_change change = save_change_empty();
    struct error error;
    if (save_commit(yard->save, (struct batch *[]){&batch}, 1, 0, &change, &error))
        yard->keys++;
    else
        batch = (struct batch){.result = WC_ERROR_FAILED, .error = error};
    save_change_clear(&change);
    free(bytes);
    batch.bytes = NULL;
    return batch;
}

void yard_decide(struct yard *yard, struct batch *batches, size_t count, uint64_t least_sequence)
{
    struct batch **each = memory_new(count, sizeof(struct batch *));
    for (size_t i = 0; i < count; i++)
        each[i] = &batches[i];
    struct save_change change = save_change_empty();
    struct error error;
    if (!save_commit(yard->save, each, count, least_sequence, &change, &error))
        fail_msg("%s", error.text);
    save_change_clear(&change);
    free(each);
}

byte_list yard_changes(struct yard *yard, uint64_t after)
{
    byte_list reply = {0}, changes = {0};
    struct error gap, error;
    struct changes_request request = {.operation = CHANGES_READ, .number = after};
    if (!save_read_log(yard->save, &yard->rules, &request, &reply, &gap, &error))
        fail_msg("%s", error.text);
    if (reply.count)
        bytes_append(&changes, reply.items + sizeof(struct changes_reply), reply.count - sizeof(struct changes_reply));
    VECTOR_FREE(&reply);
    return changes;
}

struct batch yard_follow(struct yard *yard, const byte_list *changes)
{
    struct batch batch = {changes->items, changes->count, BATCH_CHANGES};
    yard_decide(yard, &batch, 1, 0);
    return batch;
}

struct gathering_sink {
    struct snapshot_sink sink;
    byte_list *bytes;
};

static bool gather(struct snapshot_sink *sink, const void *bytes, size_t length, UNUSED struct error *error)
{
    bytes_append(CONTAINER_OF(sink, struct gathering_sink, sink)->bytes, bytes, length);
    return true;
}

bool yard_take_snapshot(struct yard *yard, byte_list *snapshot, struct error *error)
{
    struct gathering_sink gathering = {{gather}, snapshot};
    struct save_totals totals;
    snapshot->count = 0;
    return save_take_snapshot(yard->save, &yard->rules, &gathering.sink, &totals, error);
}

wc_result yard_load_snapshot(struct yard *yard, const void *bytes, size_t length, struct error *error)
{
    uint64_t ticket;
    int fd = save_receive(yard->save, &ticket, error);
    if (fd < 0)
        return WC_ERROR_FAILED;
    assert_int_equal(write(fd, bytes, length), length);
    struct save_change change = save_change_empty();
    wc_result result = save_load_snapshot(yard->save, ticket, &yard->rules, &change, error);
    save_change_clear(&change);
    close(fd);
    return result;
}
