#include "save/fingerprint.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "tiles/style.h"

#define KINDS_PREFIX "kinds."
#define COMPOSITES_PREFIX "tiles.composites."
/* Both take over their text. */
#define ADD_LINE(lines, key, ...) VECTOR_PUSH(lines, ((struct fingerprint_line){key, text_format(__VA_ARGS__)}))
#define ADD(lines, key, ...) ADD_LINE(lines, text_copy(key), __VA_ARGS__)

enum {
    NUMBER_BYTES = 32
};

struct spelled_number {
    char text[NUMBER_BYTES];
};

/* As short as a person would write it, where that reads back the same. */
static struct spelled_number spell(double number, bool is_float)
{
    struct spelled_number spelling;
    snprintf(spelling.text, sizeof spelling.text, "%.*g", is_float ? 6 : 15, number + 0.0);
    double read = strtod(spelling.text, NULL);
    if (is_float ? (float)read != (float)number : read != number)
        snprintf(spelling.text, sizeof spelling.text, "%.*g", is_float ? 9 : 17, number);
    return spelling;
}

#define SPELL(number) spell(number, sizeof(number) == sizeof(float)).text

static void add_terrain(fingerprint_lines *lines, const struct land_settings *settings, wc_id heightmap_id)
{
    const struct heightmap_settings *map = &settings->heightmap;
    ADD(lines, "terrain.generator", "%u", settings->generator);
    ADD(lines, "terrain.seed", "%" PRId64, (int64_t)settings->seed);
    ADD(lines, "terrain.map", "%u x %u squares of %s m", settings->squares[0], settings->squares[1],
        SPELL(settings->square_m));
    ADD(lines, "terrain.sea_level", "%s", SPELL(settings->sea_level_m));
    ADD(lines, "terrain.pattern_size", "%u", settings->pattern_m);
    if (settings->flat)
        ADD(lines, "terrain.flat", "%s", SPELL(settings->flat_m));
    if (map->file != NO_FILE) {
        ADD(lines, "terrain.heightmap", "%u x %u samples %s m apart, from %s to %s", map->columns, map->rows,
            SPELL(map->spacing_m), SPELL(map->low_m), SPELL(map->high_m));
        ADD(lines, "terrain.heightmap.url", "a file with the hash %016" PRIx64, heightmap_id);
    }
    VECTOR_EACH (level, &settings->levels)
        ADD_LINE(lines, text_format("terrain.level[%td]", level - settings->levels.items),
                 "%s,%s,%s,%s at %s, blend %s%s", SPELL(level->min[0]), SPELL(level->min[1]), SPELL(level->max[0]),
                 SPELL(level->max[1]), SPELL(level->height_m), SPELL(level->blend_m), level->bare ? ", bare" : "");
}

#define PACK_KEY(pack, format, ...) text_format("scatter.packs.%s" format, (pack)->name, __VA_ARGS__)

static void add_pack(fingerprint_lines *lines, const struct scatter_pack *pack, size_t index)
{
    static const char *const quantities[] = {"height", "slope", "wet", "biome:"};
    ADD_LINE(lines, PACK_KEY(pack, "%s", ""), "pack number %zu", index + 1);
    ADD_LINE(lines, PACK_KEY(pack, ".%s", "seed"), "%" PRId64, (int64_t)pack->seed);
    ADD_LINE(lines, PACK_KEY(pack, ".%s", "cell"), "%s", SPELL(pack->cell_m));
    ADD_LINE(lines, PACK_KEY(pack, ".%s", "density"), "%s", SPELL(pack->density));
    ADD_LINE(lines, PACK_KEY(pack, ".%s", "clearing"), "%s", SPELL(pack->clearing_m));
    ADD_LINE(lines, PACK_KEY(pack, ".%s", "size"), "%s, %s", SPELL(pack->size[0]), SPELL(pack->size[1]));
    for (int biome = 0; biome < BIOME_COUNT; biome++)
        if (pack->biome_weights[biome] != 1)
            ADD_LINE(lines, PACK_KEY(pack, ".biomes.%s", biome_names[biome]), "%s", SPELL(pack->biome_weights[biome]));
    VECTOR_EACH (row, &pack->rows)
        ADD_LINE(lines, PACK_KEY(pack, ".rows[%td]", row - pack->rows.items), "%s with weight %s", row->name,
                 SPELL(row->weight));
    VECTOR_EACH (rule, &pack->rules)
        ADD_LINE(lines, PACK_KEY(pack, ".rules[%td]", rule - pack->rules.items), "%s%s from %s to %s",
                 quantities[rule->quantity], rule->quantity == QUANTITY_BIOME ? biome_names[rule->biome] : "",
                 SPELL(rule->low), SPELL(rule->high));
}

static void add_kind(fingerprint_lines *lines, const struct object_kind *kind)
{
    char *look = kind->look == LOOK_BOX ? text_format("box %s x %s x %s", SPELL(kind->size_m[0]),
                                                      SPELL(kind->size_m[1]), SPELL(kind->size_m[2]))
                 : kind->mesh.material  ? text_format("mesh \"%s\"", kind->mesh.material)
                                        : text_format("mesh %u", kind->mesh.ordinal);
    ADD_LINE(lines, text_format(KINDS_PREFIX "%s", kind->name), "%s, collision %s, obstacle %s%s", look,
             collider_names[kind->collider], obstacle_names[kind->obstacle], kind->is_shelter ? ", shelter" : "");
    free(look);
}

static int by_key(const void *left, const void *right)
{
    const struct fingerprint_line *a = left, *b = right;
    int order = strcmp(a->key, b->key);
    return order ? order : strcmp(a->value, b->value);
}

fingerprint_lines fingerprint_of_settings(const struct land_settings *terrain, wc_id heightmap_id,
                                          const struct kind_settings *kinds, const struct tile_style *tile_style)
{
    fingerprint_lines lines = {0};
    ADD(&lines, "terrain", "%s", terrain ? "present" : "none");
    if (terrain)
        add_terrain(&lines, terrain, heightmap_id);
    for (size_t i = 0; terrain && i < terrain->packs.count; i++)
        add_pack(&lines, &terrain->packs.items[i], i);
    for (size_t i = BUILT_IN_KINDS; i < kinds->list.count; i++)
        add_kind(&lines, &kinds->list.items[i]);
    VECTOR_EACH (named, &tile_style->composites)
        ADD_LINE(&lines, text_format(COMPOSITES_PREFIX "%u", named->shape), "size %u, blocks %016" PRIx64,
                 1u << named->composite->level, named->composite->hash);
    VECTOR_SORT(&lines, by_key);
    return lines;
}

wc_id fingerprint_heightmap_id(const struct terrain *terrain)
{
    if (!terrain || !terrain->land.heightmap)
        return 0;
    const double *spacing_m = terrain->land.heightmap->spacing_m, given_m = terrain->settings->heightmap.spacing_m;
    return spacing_m[0] == given_m && spacing_m[1] == given_m
               ? terrain->heightmap_id
               : hash_bytes(terrain->heightmap_id, spacing_m, 2 * sizeof *spacing_m);
}

fingerprint_lines fingerprint_of_rules(const struct edit_rules *rules)
{
    const struct terrain *terrain = rules->terrain;
    return fingerprint_of_settings(terrain ? terrain->settings : NULL, fingerprint_heightmap_id(terrain),
                                   rules->kinds->settings, rules->tile_style);
}

uint64_t fingerprint_hash_rules(const struct edit_rules *rules)
{
    fingerprint_lines lines = fingerprint_of_rules(rules);
    uint64_t hash = fingerprint_hash(&lines);
    fingerprint_free(&lines);
    return hash;
}

void fingerprint_free(fingerprint_lines *lines)
{
    VECTOR_EACH (line, lines) {
        free(line->key);
        free(line->value);
    }
    VECTOR_FREE(lines);
}

uint64_t fingerprint_hash(const fingerprint_lines *lines)
{
    uint64_t hash = 0;
    VECTOR_EACH (line, lines)
        hash = hash_bytes(hash_bytes(hash, line->key, strlen(line->key)), line->value, strlen(line->value));
    return hash ? hash : 1;
}

bool fingerprint_is_ours(uint64_t theirs, uint64_t ours, struct error *error)
{
    return theirs == ours || FAIL(error,
                                  "the sender has another world, with the fingerprint %016" PRIx64
                                  " where this has %016" PRIx64 "; give both the same terrain, scatter, kinds and "
                                  "composites",
                                  theirs, ours);
}

bool fingerprint_suits_stream(uint64_t saved, uint64_t wanted, struct error *error)
{
    return saved == wanted ||
           FAIL(error,
                "it is replicated with the fingerprint %016" PRIx64 ", and the config now gives %016" PRIx64
                ". Put its terrain, scatter, kinds and composites back; or make the change without replicate, and "
                "then give every daemon a new stream",
                saved, wanted);
}

static bool fail_on(const fingerprint_lines *saved, const char *key, const char *was, const char *is,
                    struct error *error)
{
    return FAIL(error,
                "its edits were made with %.60s: %.60s, and the config now has %.60s. Put that back; or rename the "
                "world, or move its save away, to start afresh; or keep the edits over the change with carry_over: "
                "\"%016" PRIx64 "\"",
                key, was, is, fingerprint_hash(saved));
}

bool fingerprint_allows(const fingerprint_lines *saved, const fingerprint_lines *wanted, uint64_t carry_over,
                        struct error *error)
{
    if (carry_over == fingerprint_hash(saved))
        return true;
    for (size_t s = 0, w = 0; s < saved->count || w < wanted->count;) {
        int order = s == saved->count ? 1 : w == wanted->count ? -1 : strcmp(saved->items[s].key, wanted->items[w].key);
        if (order < 0)
            return fail_on(saved, saved->items[s].key, saved->items[s].value, "none", error);
        const struct fingerprint_line *line = &wanted->items[w++];
        if (order > 0 && strncmp(line->key, KINDS_PREFIX, strlen(KINDS_PREFIX)) != 0 &&
            strncmp(line->key, COMPOSITES_PREFIX, strlen(COMPOSITES_PREFIX)) != 0)
            return fail_on(saved, line->key, "none", line->value, error);
        if (order == 0 && strcmp(saved->items[s++].value, line->value) != 0)
            return fail_on(saved, line->key, saved->items[s - 1].value, line->value, error);
    }
    return true;
}

bool fingerprint_allows_rules(const fingerprint_lines *saved, const struct edit_rules *rules, struct error *error)
{
    fingerprint_lines wanted = fingerprint_of_rules(rules);
    bool allows = !saved->count || fingerprint_allows(saved, &wanted, rules->carry_over, error);
    fingerprint_free(&wanted);
    return allows;
}
