#include "config/land_scatter.h"

#include "config/land_file.h"
#include "land/scatter.h"

static bool find_biome(struct setting *setting, const char *name, enum biome *biome)
{
    for (*biome = 0; *biome < BIOME_COUNT; ++*biome)
        if (strcmp(name, biome_names[*biome]) == 0)
            return true;
    *biome = 0;
    setting_fail_unknown(setting, "biome", name, biome_names);
    return false;
}

static struct rule read_rule(struct setting *item)
{
    static const char *const quantities[] = {"height", "slope", "wet", "biome:NAME", NULL};
    static const char prefix[] = "biome:";
    struct rule rule = {QUANTITY_BIOME, 0, 0, 0};
    struct setting *quantity = setting_require(item, "q");
    const char *word = setting_text(quantity, "");
    if (strncmp(word, prefix, strlen(prefix)) == 0)
        find_biome(quantity, word + strlen(prefix), &rule.biome);
    else
        rule.quantity = (enum quantity)setting_choice(quantity, quantities, QUANTITY_HEIGHT);
    rule.low = setting_number(setting_require(item, "lo"), -1e9, 1e9, 0);
    rule.high = setting_number(setting_require(item, "hi"), -1e9, 1e9, 0);
    return rule;
}

static void read_rules(struct scatter_pack *pack, struct setting *rules, struct setting *biomes)
{
    size_t count = setting_list(rules);
    if (count > PACK_MAX_RULES)
        setting_fail(rules, "it has %zu rules, and the limit is %d", count, PACK_MAX_RULES);
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&pack->rules, read_rule(setting_at(rules, i)));

    if (biomes)
        memset(pack->biome_weights, 0, sizeof pack->biome_weights);
    for (size_t i = 0; i < setting_entries(biomes); i++) {
        struct setting *entry = setting_at(biomes, i);
        enum biome biome;
        if (find_biome(entry, setting_key(entry), &biome))
            pack->biome_weights[biome] = (float)setting_number(entry, 0, 1000, 0);
    }
}

static void read_rows(struct scatter_pack *pack, struct setting *rows)
{
    size_t count = setting_entries(rows);
    if (count > PACK_MAX_ROWS)
        setting_fail(rows, "it has %zu rows, and the limit is %d", count, PACK_MAX_ROWS);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        struct setting *entry = setting_at(rows, i);
        struct row row = {.name = text_copy(setting_key(entry))};
        row.weight = setting_number(setting_get(entry, "weight"), 0, 1e9, 1);
        row.solid_m = (float)setting_number(setting_get(entry, "solid"), 0, 100, 0);
        row.tall_m = (float)setting_number(setting_get(entry, "tall"), 0.001, 1000, INFINITY);
        total += row.weight;
        VECTOR_PUSH(&pack->rows, row);
    }
    if (rows && total <= 0)
        setting_fail(rows, "at least one row needs a weight above 0");
}

static bool read_floats(struct setting *setting, double low, double high, float pair[2])
{
    double numbers[2];
    if (!setting_numbers(setting, 2, low, high, numbers))
        return false;
    pair[0] = (float)numbers[0];
    pair[1] = (float)numbers[1];
    return true;
}

static void read_colour(struct setting *setting, float linear[3])
{
    double srgb[3];
    if (setting_colour(setting, srgb))
        for (int k = 0; k < 3; k++)
            linear[k] = linear_from_srgb(srgb[k]);
}

/* `mix` is two colours for the noises to choose between, or two weights with which they shade the pack's colour. */
static void read_surface(struct boulder *boulder, struct setting *surface)
{
    struct setting *pair = setting_require(surface, "mix");
    boulder->cycles_per_m[0] = (float)setting_number(setting_get(surface, "broad"), 0.001, 1000, 0.5);
    boulder->cycles_per_m[1] = (float)setting_number(setting_get(surface, "fine"), 0.001, 1000, 4);
    if (setting_is_list(pair) && setting_list(pair) == 2 && setting_text(setting_at(pair, 0), "")[0] == '#') {
        read_colour(setting_at(pair, 0), boulder->colours[0]);
        read_colour(setting_at(pair, 1), boulder->colours[1]);
        boulder->mix[0] = 0.65f;
        boulder->mix[1] = 0.35f;
    } else if (read_floats(pair, 0, 10, boulder->mix)) {
        for (int k = 0; k < 3; k++) {
            boulder->colours[0][k] *= 0.4f;
            boulder->colours[1][k] *= 1.6f;
        }
    }
}

static void read_look(struct land_settings *settings, struct scatter_pack *pack, struct setting *entry)
{
    struct setting *asset = setting_get(entry, "asset");
    struct setting *shape = setting_get(entry, "shape");
    struct setting *colour = setting_get(entry, "colour");
    struct setting *surface = setting_get(entry, "surface");
    if (!asset == !shape)
        setting_fail(entry, "a pack needs either an asset or a shape, and this has %s", asset ? "both" : "neither");
    if (asset && (colour || surface))
        setting_fail(colour ? colour : surface, "it is for a shape; an asset brings its own materials");
    pack->asset = config_land_file(&settings->files, asset);

    pack->obstacle = (uint32_t)setting_choice(setting_get(entry, "obstacle"), obstacle_names,
                                              asset ? WC_OBSTACLE_TREE : WC_OBSTACLE_ROCK);

    struct boulder *boulder = &pack->boulder;
    struct setting *lumpy = setting_get(shape, "lumpy");
    boulder->detail = (uint32_t)setting_integer(setting_get(shape, "detail"), 0, 5, boulder->detail);
    if (read_floats(lumpy, 0, 10, boulder->lumpy) && boulder->lumpy[0] + boulder->lumpy[1] < 0.001f)
        setting_fail(lumpy, "a boulder with a base and a range of 0 has no size");
    boulder->squash = (float)setting_number(setting_get(shape, "squash"), 0.01, 10, boulder->squash);
    read_colour(colour, boulder->colours[0]);
    memcpy(boulder->colours[1], boulder->colours[0], sizeof boulder->colours[1]);
    if (surface)
        read_surface(boulder, surface);
}

static void read_lods(struct scatter_pack *pack, struct setting *lods)
{
    for (size_t i = 0; i < setting_list(lods); i++) {
        struct setting *item = setting_at(lods, i);
        float distance_m = (float)setting_number(item, 0, 1e6, 0);
        if (i == 0 && distance_m == 0)
            continue;
        if (distance_m <= pack->lods_m[pack->lod_count - 1])
            setting_fail(item, "each distance must be greater than the one before");
        else if (pack->lod_count == PACK_MAX_LODS)
            setting_fail(item, "a pack has at most %d LODs", PACK_MAX_LODS);
        else
            pack->lods_m[pack->lod_count++] = distance_m;
    }
}

static void notice_unused(struct setting *map)
{
    static const char *const keys[] = {"budget", "remember", "mods"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        setting_notice(setting_get(map, keys[i]), "it has no effect, since cache.memory governs what is kept");
}

static struct scatter_pack read_pack(struct land_settings *settings, struct setting *entry)
{
    struct scatter_pack pack = pack_default(text_copy(setting_key(entry)));
    read_look(settings, &pack, entry);
    read_rows(&pack, setting_require(entry, "rows"));
    read_rules(&pack, setting_get(entry, "rules"), setting_get(entry, "biomes"));
    read_lods(&pack, setting_get(entry, "lods"));
    notice_unused(entry);

    pack.seed = (uint64_t)setting_integer(setting_get(entry, "seed"), INT64_MIN, INT64_MAX, (int64_t)pack.seed);
    pack.cell_m = setting_number(setting_get(entry, "cell"), 0.1, 10000, pack.cell_m);
    pack.density = setting_number(setting_get(entry, "density"), 0, 1000, pack.density);
    pack.clearing_m = setting_number(setting_get(entry, "clearing"), 0, 1e9, 0);
    pack.vary = (float)setting_number(setting_get(entry, "vary"), 0, 1, 0);
    pack.leaf = (float)setting_number(setting_get(entry, "leaf"), 0, 1, 0);
    pack.shadow_m = (float)setting_number(setting_get(entry, "shadow"), 0, 1e9, INFINITY);

    struct setting *size = setting_get(entry, "size");
    if (read_floats(size, 0, 100, pack.size) && pack.size[0] + pack.size[1] <= 0)
        setting_fail(size, "instances with a least size and a range of 0 cannot be seen");

    double widest_m = fmin(pack.cell_m * PACK_MAX_SOLID_CELLS, PACK_MAX_SOLID_M);
    if (scatter_widest_solid_m(&pack) > widest_m)
        setting_fail(entry, "its largest solid has a radius of %g m, and with this cell the limit is %g m",
                     scatter_widest_solid_m(&pack), widest_m);

    double most_m = pack.cell_m * PACK_MAX_CELLS_IN_REACH;
    struct setting *reach = setting_get(entry, "reach");
    pack.reach_m = (float)setting_number(reach, 1, 100000, fmin(pack.reach_m, most_m));
    if (reach && pack.reach_m > (float)most_m)
        setting_fail(reach, "it spans more than %d cells; use at most %g, or a larger cell", PACK_MAX_CELLS_IN_REACH,
                     most_m);
    return pack;
}

void config_read_scatter(struct land_settings *settings, struct setting *scatter)
{
    settings->cutout = (float)setting_number(setting_get(scatter, "cutout"), 0, 1, settings->cutout);
    settings->coverage = (float)setting_number(setting_get(scatter, "coverage"), 0, 10, settings->coverage);
    settings->hollows =
        (uint32_t)setting_integer(setting_get(scatter, "hollows"), 0, LAND_MAX_HOLLOWS, settings->hollows);
    notice_unused(scatter);

    struct setting *packs = setting_get(scatter, "packs");
    size_t count = setting_entries(packs);
    if (count > LAND_MAX_PACKS)
        setting_fail(packs, "it has %zu packs, and the limit is %d", count, LAND_MAX_PACKS);
    for (size_t i = 0; i < count; i++)
        VECTOR_PUSH(&settings->packs, read_pack(settings, setting_at(packs, i)));
}
