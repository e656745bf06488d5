#include "bake/spawn_cost.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"

enum {
    LISTED_NAMES = 10 /* of each kind */
};

/* Those in which the link stands idle: to connect, to read the file's start and then the rest of its index, and for a
 * page of hashes and a piece. Images are known only once their meshes are in, which takes one more. */
static const int round_trips[SPAWN_STAGES] = {5, 6, 6};

static const char *const stage_names[SPAWN_STAGES] = {"collision", "playable", "settled"};
static const char *const kind_names[NEED_KINDS] = {"index", "collision", "proxies", "meshes", "images"};

struct spawn_pricing {
    struct spawn_cost *cost;
    const struct drftz_index *index;
    struct map fetched; /* how much, by the offset of a piece or, with no index, of a chunk */
    struct map pages;   /* the set of those that are fetched */
    struct map names;   /* to a place in `named`, plus 1 */
};

static void add_from(uint64_t bytes[SPAWN_STAGES], enum spawn_stage stage, uint64_t more)
{
    for (unsigned later = stage; later < SPAWN_STAGES; later++)
        bytes[later] += more;
}

/* Returns the bytes that were not fetched yet. */
static uint64_t fetch(struct spawn_pricing *pricing, uint64_t offset, uint64_t length)
{
    uint64_t before = map_get_number(&pricing->fetched, offset);
    if (length <= before)
        return 0;
    map_put_number(&pricing->fetched, offset, length);
    return length - before;
}

static uint64_t fetch_pieces(struct spawn_pricing *pricing, const struct spawn_need *need)
{
    const struct drftz_index *index = pricing->index;
    uint64_t bytes = 0;
    for (uint64_t at = need->offset; at < (uint64_t)need->offset + need->length;) {
        const struct drftz_piece *piece = drftz_piece_at(index, (uint32_t)at);
        at = (uint64_t)piece->offset + piece->length;
        bytes += fetch(pricing, piece->offset, piece->stored.length);
        if (!piece->stored.length || map_get_number(&pricing->pages, piece->page))
            continue;
        map_put_number(&pricing->pages, piece->page, 1);
        add_from(pricing->cost->bytes[NEED_INDEX], need->stage, index->pages[piece->page].stored.length);
    }
    return bytes;
}

/* One that has no name stands alone. */
static struct named_cost *named_cost_of(struct spawn_pricing *pricing, const struct spawn_need *need)
{
    struct spawn_cost *cost = pricing->cost;
    uint64_t key = need->name.length ? hash_bytes(need->kind, need->name.bytes, need->name.length)
                                     : hash_number(need->kind, need->ordinal);
    if (!map_get_number(&pricing->names, key)) {
        VECTOR_PUSH(&cost->named, (struct named_cost){drft_text_clean(need->name), need->kind, need->ordinal});
        map_put_number(&pricing->names, key, cost->named.count);
    }
    return &cost->named.items[map_get_number(&pricing->names, key) - 1];
}

static int compare_costs(const void *left, const void *right)
{
    const struct named_cost *a = left, *b = right;
    return a->bytes[SPAWN_SETTLED] != b->bytes[SPAWN_SETTLED]
               ? COMPARE(b->bytes[SPAWN_SETTLED], a->bytes[SPAWN_SETTLED])
               : COMPARE(a->ordinal, b->ordinal);
}

bool spawn_cost_measure(struct spawn_cost *cost, const struct spawn_options *options, const uint8_t *plain,
                        size_t length, const struct drftz_index *index, struct error *error)
{
    *cost = (struct spawn_cost){*options};
    spawn_needs needs = {0};
    bool is_listed = spawn_needs_list(&needs, plain, length, index->header.kind == DRFTZ_PACKED, options->at,
                                      options->radius_m, error);
    struct spawn_pricing pricing = {cost, index};
    bool has_index = index->header.kind != DRFTZ_NO_INDEX;
    add_from(cost->bytes[NEED_INDEX], SPAWN_COLLISION, has_index ? index->header.length : 0);
    for (enum spawn_stage stage = 0; stage < SPAWN_STAGES && is_listed; stage++) {
        VECTOR_EACH (need, &needs) {
            if (need->stage != stage)
                continue;
            uint64_t bytes = has_index ? fetch_pieces(&pricing, need) : fetch(&pricing, need->offset, need->length);
            add_from(cost->bytes[need->kind], stage, bytes);
            if (bytes && need->ordinal != UINT32_MAX)
                add_from(named_cost_of(&pricing, need)->bytes, stage, bytes);
        }
    }
    VECTOR_SORT(&cost->named, compare_costs);
    VECTOR_FREE(&needs);
    map_free(&pricing.fetched);
    map_free(&pricing.pages);
    map_free(&pricing.names);
    return is_listed;
}

void spawn_cost_free(struct spawn_cost *cost)
{
    VECTOR_EACH (named, &cost->named)
        free(named->name);
    VECTOR_FREE(&cost->named);
}

static uint64_t bytes_by(const struct spawn_cost *cost, enum spawn_stage stage)
{
    uint64_t bytes = 0;
    for (int kind = 0; kind < NEED_KINDS; kind++)
        bytes += cost->bytes[kind][stage];
    return bytes;
}

static double seconds_to(const struct spawn_cost *cost, enum spawn_stage stage)
{
    return (double)bytes_by(cost, stage) * 8 / (cost->options.link_mbit_per_s * 1e6) +
           round_trips[stage] * cost->options.round_trip_ms / 1000;
}

static void print_sizes(const uint64_t bytes[SPAWN_STAGES], enum spawn_stage first)
{
    char size[TEXT_SIZE_BYTES];
    for (unsigned stage = first; stage < SPAWN_STAGES; stage++)
        printf("%12s", bytes[stage] ? text_size(size, bytes[stage]) : "-");
}

static void print_costliest(const struct spawn_cost *cost, enum need_kind kind)
{
    int count = 0;
    VECTOR_EACH (named, &cost->named) {
        if (named->kind != kind || count++ >= LISTED_NAMES)
            continue;
        if (count == 1)
            printf("\n%12s%12s  the %s that cost most\n", "playable", "settled", kind_names[kind]);
        print_sizes(named->bytes, SPAWN_PLAYABLE);
        char printable[256];
        if (*named->name)
            printf("  %s\n", text_printable(printable, sizeof printable, named->name));
        else
            printf("  (number %u, with no name)\n", named->ordinal);
    }
}

void spawn_cost_print(const struct spawn_cost *cost)
{
    const struct spawn_options *options = &cost->options;
    printf("\nA spawn at %g,%g,%g that sees %g m, from a cold cache, at %g Mbit/s and %g ms:\n\n%-12s", options->at[0],
           options->at[1], options->at[2], options->radius_m, options->link_mbit_per_s, options->round_trip_ms, "");
    uint64_t totals[SPAWN_STAGES];
    for (enum spawn_stage stage = 0; stage < SPAWN_STAGES; stage++) {
        printf("%12s", stage_names[stage]);
        totals[stage] = bytes_by(cost, stage);
    }
    printf("\n%-12s", "after");
    for (enum spawn_stage stage = 0; stage < SPAWN_STAGES; stage++)
        printf("%10.2f s", seconds_to(cost, stage));
    printf("\n%-12s", "fetched");
    print_sizes(totals, SPAWN_COLLISION);
    for (int kind = 0; kind < NEED_KINDS; kind++) {
        printf("\n  %-10s", kind_names[kind]);
        print_sizes(cost->bytes[kind], SPAWN_COLLISION);
    }
    putchar('\n');
    print_costliest(cost, NEED_MESHES);
    print_costliest(cost, NEED_IMAGES);
}

json_t *spawn_cost_json(const struct spawn_cost *cost)
{
    const struct spawn_options *options = &cost->options;
    json_t *object = json_pack("{s[fff] sf sf sf s[] s[]}", "at", options->at[0], options->at[1], options->at[2],
                               "radius", options->radius_m, "link", options->link_mbit_per_s, "rtt",
                               options->round_trip_ms, kind_names[NEED_MESHES], kind_names[NEED_IMAGES]);
    for (enum spawn_stage stage = 0; stage < SPAWN_STAGES; stage++) {
        json_t *parts = json_object();
        for (int kind = 0; kind < NEED_KINDS; kind++)
            json_object_set_new(parts, kind_names[kind], json_integer((json_int_t)cost->bytes[kind][stage]));
        json_object_set_new(object, stage_names[stage],
                            json_pack("{sI sf so}", "bytes", (json_int_t)bytes_by(cost, stage), "seconds",
                                      seconds_to(cost, stage), "parts", parts));
    }
    VECTOR_EACH (named, &cost->named)
        json_array_append_new(json_object_get(object, kind_names[named->kind]),
                              json_pack("{ss sI sI sI}", "name", named->name, "ordinal", (json_int_t)named->ordinal,
                                        "playable_bytes", (json_int_t)named->bytes[SPAWN_PLAYABLE], "settled_bytes",
                                        (json_int_t)named->bytes[SPAWN_SETTLED]));
    return object;
}
