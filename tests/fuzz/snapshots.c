/* A snapshot before it is packed: its head less the fingerprint, and then for each packet a byte for its table, two for
 * its length, and its rows. It is refused and changes nothing, or gives a save that can be edited and copied. */
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "fuzz/scratch_save.h"

enum {
    TABLES = 4
};

static byte_list pack(const struct save *save, struct byte_cursor input)
{
    struct snapshot_head head = {.fingerprint = save->fingerprint};
    byte_list bytes = {0};
    cursor_copy(&input, (char *)&head + sizeof head.fingerprint, sizeof head - sizeof head.fingerprint);
    bytes_append(&bytes, &(struct envelope){0}, sizeof(struct envelope));
    bytes_append(&bytes, &head, sizeof head);
    envelope_close(SNAPSHOT_FORMAT, bytes.items, sizeof head);
    uint32_t number = 0;
    for (uint8_t start[3]; cursor_copy(&input, start, sizeof start); number++) {
        byte_list rows = {0};
        size_t length = min_u64(start[1] | start[2] << 8, input.left);
        bytes_append(&rows, cursor_skip(&input, length), length);
        packet_write(&bytes, SNAPSHOT_FORMAT, (uint32_t[]){number, start[0]}, 2 * sizeof number, &rows);
        VECTOR_FREE(&rows);
    }
    packet_write(&bytes, SNAPSHOT_FORMAT, (uint32_t[]){number, TABLES}, 2 * sizeof number, &(byte_list){0});
    return bytes;
}

static bool discard(UNUSED struct snapshot_sink *sink, UNUSED const void *bytes, UNUSED size_t length,
                    UNUSED struct error *error)
{
    return true;
}

static void use(struct save *save)
{
    static const struct {
        struct batch_head head;
        struct edit_head adding;
        struct edit_add add;
        struct edit_head stroking;
        wc_stroke stroke;
    } edits = {{.key = "k"},
               {EDIT_ADD, sizeof edits.add},
               {.kind = "crate"},
               {EDIT_STROKE, sizeof edits.stroke},
               {.type = WC_STROKE_RAISE, .radius_m = 9, .amount = 1}};
    struct batch batch = {&edits, sizeof edits};
    struct save_change change = save_change_empty();
    struct save_totals totals;
    struct error error;
    bool ok = save_commit(save, (struct batch *[]){&batch}, 1, 0, &change, &error) &&
              save_take_snapshot(save, &save->rules, &(struct snapshot_sink){discard}, &totals, &error);
    assert(ok && totals.log_hash == save->state->totals.log_hash);
    save_change_clear(&change);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct save *save = scratch_save();
    struct edit_rules rules = save->rules;
    struct save_totals before = save->state->totals;
    byte_list snapshot = pack(save, (struct byte_cursor){(const char *)bytes, length});
    struct error error;
    uint64_t ticket;
    int fd = save_receive(save, &ticket, &error);
    bool is_written = fd >= 0 && write(fd, snapshot.items, snapshot.count) == (ssize_t)snapshot.count;
    assert(is_written);
    struct save_change change = save_change_empty();
    wc_result result = save_load_snapshot(save, ticket, &rules, &change, &error);
    save_change_clear(&change);
    close(fd);
    VECTOR_FREE(&snapshot);
    if (result == WC_OK)
        use(save);
    else
        assert(result == WC_ERROR_INVALID && memcmp(&before, &save->state->totals, sizeof before) == 0);
    return 0;
}
