#include "config/editing.h"

#include "config/land_file.h"
#include "config/limits.h"
#include "config/tiles.h"
#include "land/maths.h"

enum {
    MOST_KINDS = 1024,
    FINGERPRINT_DIGITS = 16,
    LEAST_SHARED_LINGER_MS = 1000,
};

static void read_look(struct kind_settings *settings, struct object_kind *kind, struct setting *entry)
{
    struct setting *url = setting_get(entry, "url"), *mesh = setting_get(entry, "mesh");
    struct setting *box = setting_get(entry, "box"), *colour = setting_get(entry, "colour");
    if (!url && !box)
        setting_fail_missing(entry, "\"url\" or \"box\"");
    if (url && (box || colour))
        setting_fail(box ? box : colour, "it cannot stand beside \"url\": a file brings its own mesh and materials");
    if (mesh && !url)
        setting_fail(mesh, "it names a mesh of the file at \"url\", and there is none");
    kind->look = url ? LOOK_FILE : LOOK_BOX;
    kind->file = config_land_file(&settings->files, url);
    if (mesh)
        kind->mesh = config_read_replacement(mesh);
    double size_m[3] = {1, 1, 1}, srgb[3] = {0.6, 0.6, 0.6};
    setting_numbers(box, 3, 0.01, 80, size_m);
    setting_colour(colour, srgb);
    for (int k = 0; k < 3; k++) {
        kind->size_m[k] = (float)size_m[k];
        kind->colour[k] = linear_from_srgb(srgb[k]);
    }
}

static void read_kinds(struct kind_settings *settings, struct setting *kinds)
{
    size_t count = setting_entries(kinds);
    if (count > MOST_KINDS)
        setting_fail(kinds, "it has %zu kinds, and the limit is %d", count, MOST_KINDS);
    for (size_t i = 0; i < count && i < MOST_KINDS; i++) {
        struct setting *entry = setting_at(kinds, i);
        struct object_kind kind = {.name = text_copy(setting_key(entry))};
        if (!*kind.name || strlen(kind.name) >= WC_OBJECT_KIND_BYTES)
            setting_fail(entry, "a kind's name must have from 1 to %d bytes", WC_OBJECT_KIND_BYTES - 1);
        if (kind_named(settings, kind.name))
            setting_fail(entry, "that kind is built in; give yours another name");
        read_look(settings, &kind, entry);
        kind.collider = (enum collider)setting_choice(setting_get(entry, "collision"), collider_names, COLLIDER_BOX);
        kind.obstacle =
            (uint32_t)setting_choice(setting_get(entry, "obstacle"), obstacle_names,
                                     kind.collider == COLLIDER_NONE ? WC_OBSTACLE_NONE : WC_OBSTACLE_OBJECT);
        kind.is_shelter = setting_bool(setting_get(entry, "shelter"), false);
        kind.is_transient = setting_bool(setting_get(entry, "transient"), false);
        VECTOR_PUSH(&settings->list, kind);
    }
}

static struct day_rates read_rates(struct setting *rates)
{
    struct day_rates read;
    read.regrowth = (float)setting_number(setting_get(rates, "regrowth"), 0, 1, 0.02);
    read.water = (float)setting_number(setting_get(rates, "water"), 0, 1, 0.0002);
    read.huts_built = (float)setting_number(setting_get(rates, "huts_built"), 0, 1, 0.001);
    read.huts_abandoned = (float)setting_number(setting_get(rates, "huts_abandoned"), 0, 1, 0.001);
    return read;
}

static uint64_t read_fingerprint(struct setting *setting)
{
    const char *text = setting_text(setting, "");
    if (setting && (strlen(text) != FINGERPRINT_DIGITS || text[strspn(text, "0123456789abcdefABCDEF")]))
        setting_fail(setting, "give the save's fingerprint, which is %d hexadecimal digits", FINGERPRINT_DIGITS);
    return strtoull(text, NULL, 16);
}

struct config_editing config_read_editing(struct setting *world)
{
    struct setting *editable = setting_get(world, "editable"), *kinds = setting_get(world, "kinds");
    struct setting *rates = setting_get(world, "rates"), *transient = setting_get(world, "transient");
    struct setting *carry_over = setting_get(world, "carry_over"), *tiles = setting_get(world, "tiles");
    struct config_editing editing = {.has_save = editable != NULL, .is_editable = setting_bool(editable, false)};
    editing.rates = read_rates(rates);
    editing.near_m = setting_number(setting_get(transient, "near"), 0, CONFIG_FARTHEST_M, 250);
    editing.linger_ms = setting_duration_ms(setting_get(transient, "linger"), 10, CONFIG_LONGEST_MS, 5000);
    editing.carry_over = read_fingerprint(carry_over);

    struct setting *const dependants[] = {kinds, rates, transient, carry_over, tiles};
    for (size_t i = 0; i < COUNT_OF(dependants); i++)
        if (dependants[i] && !editable)
            setting_fail(dependants[i], "it is for a world that takes edits; add editable: true");

    struct setting *follower = setting_get(world, "follower"), *replicate = setting_get(world, "replicate");
    editing.is_follower = setting_bool(follower, false);
    editing.replicate = config_read_replicate(replicate);
    if ((editing.is_follower || replicate) && !editing.is_editable)
        setting_fail(replicate ? replicate : follower, "it is for a world whose save changes; add editable: true");
    /* Daemons need that long to tell each other where their players are. */
    editing.linger_ms = max_u64(editing.linger_ms, replicate ? LEAST_SHARED_LINGER_MS : 0);
    if (editable) {
        read_kinds(editing.kinds = kind_settings_new(), kinds);
        editing.tile_style = config_read_tiles(tiles);
    }
    return editing;
}

void config_editing_free(struct config_editing *editing)
{
    config_replicate_free(editing->replicate);
    kind_settings_release(editing->kinds);
    tile_style_release(editing->tile_style);
}
