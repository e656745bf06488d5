#include "save/entry.h"

_Static_assert(LAND_MAX_PACKS <= 64 && sizeof(struct entry_head) == 104, "the head is a format");

const struct edit_head *edits_next(struct byte_cursor *edits)
{
    struct byte_cursor rest = *edits;
    const struct edit_head *head = cursor_skip(&rest, sizeof *head);
    if (!head || !cursor_skip(&rest, head->body_bytes))
        return NULL;
    cursor_skip(&rest, min_u64(rest.left, round_up(head->body_bytes, EDIT_ALIGNMENT) - head->body_bytes));
    *edits = rest;
    return head;
}

static void settle_transience(const struct edit_rules *rules, struct edit_add *add)
{
    char name[sizeof add->kind] = "";
    memcpy(name, add->kind, sizeof name - 1);
    const struct object_kind *kind = kind_named(rules->kinds->settings, name);
    add->flags |= kind && kind->is_transient ? WC_OBJECT_TRANSIENT : 0;
}

static void settle_shape(const struct edit_rules *rules, struct edit_head *head)
{
    struct edit_named_tiles *edit = (void *)(head + 1);
    VECTOR_EACH (named, &rules->tile_style->composites) {
        if (strncmp(named->name, edit->name, sizeof edit->name) == 0) {
            edit->tile.shape = named->shape;
            memset(edit->name, 0, sizeof edit->name);
            *head = (struct edit_head){EDIT_TILES, offsetof(struct edit_named_tiles, name)};
            return;
        }
    }
}

/* A pack that is made from a file is taken for plants, and one that is carved for boulders. */
static void settle_days(const struct edit_rules *rules, struct entry_head *head)
{
    head->rates = rules->rates;
    for (size_t i = 0; rules->terrain && i < rules->terrain->settings->packs.count; i++)
        head->plant_packs |= (uint64_t)(rules->terrain->settings->packs.items[i].asset != NO_FILE) << i;
}

void entry_make(byte_list *entry, const struct edit_rules *rules, const void *batch, size_t length, bool is_expiry)
{
    const struct batch_head *sent = batch;
    assert(length >= sizeof *sent && length <= WC_MAX_BATCH_BYTES);
    struct byte_cursor edits = {(const char *)(sent + 1), length - sizeof *sent};
    struct entry_head head = {.digest = hash_bytes(0, edits.at, edits.left), .flags = is_expiry ? ENTRY_IS_EXPIRY : 0};
    memcpy(head.key, sent->key, strnlen(sent->key, sizeof sent->key));
    VECTOR_RESERVE(entry, sizeof head + edits.left + EDIT_ALIGNMENT);
    entry->count = sizeof head;
    for (const struct edit_head *edit; (edit = edits_next(&edits));) {
        struct edit_head *copy = (void *)(entry->items + entry->count);
        memset(copy, 0, sizeof *edit + round_up(edit->body_bytes, EDIT_ALIGNMENT));
        memcpy(copy, edit, sizeof *edit + edit->body_bytes);
        if ((edit->type == EDIT_ADD || edit->type == EDIT_ADD_POSED) && edit->body_bytes >= sizeof(struct edit_add))
            settle_transience(rules, (void *)(copy + 1));
        else if (edit->type == EDIT_NAMED_TILES && edit->body_bytes >= sizeof(struct edit_named_tiles))
            settle_shape(rules, copy);
        else if (edit->type == EDIT_DAYS)
            settle_days(rules, &head);
        entry->count += sizeof *copy + round_up(copy->body_bytes, EDIT_ALIGNMENT);
    }
    bytes_append(entry, edits.at, edits.left);
    memcpy(entry->items, &head, sizeof head);
}
