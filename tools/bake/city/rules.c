#include "bake/city/rules.h"

#include "settings/setting.h"

static vec3 color_from_srgb(const double srgb[3])
{
    double linear[3];
    for (int k = 0; k < 3; k++)
        linear[k] = srgb[k] <= 0.04045 ? srgb[k] / 12.92 : pow((srgb[k] + 0.055) / 1.055, 2.4);
    return (vec3){(float)linear[0], (float)linear[1], (float)linear[2]};
}

vec3 color_from_hex(uint32_t hex)
{
    return color_from_srgb((const double[]){(hex >> 16) / 255.0, (hex >> 8 & 255) / 255.0, (hex & 255) / 255.0});
}

struct city_rules city_rules_default(void)
{
    static const uint32_t paints[] = {0xE8D9BC, 0xDDBF94, 0xD9A566, 0xC9805C, 0xA85A44,
                                      0x8E4B3C, 0xE6E0D4, 0xD8AE9C, 0xA9B5AE, 0xBFB29C};
    struct city_rules rules = {
        .side = 22,
        .seed = 1,
        .lots = {3, 4},
        .storeys = {3, 8},
        .storey_m = 3.4f,
        .bay_m = 3.2f,
        .downtown_x = 100,
        .downtown_z = -350,
        .downtown_radius_m = 380,
        .downtown_storeys = {12, 56},
        .arcade_share = 0.25f,
        .dome_share = 0.08f,
        .square_share = 0.08f,
        .lit_share = 0.12f,
        .paint_count = COUNT_OF(paints),
    };
    for (size_t i = 0; i < COUNT_OF(paints); i++)
        rules.paints[i] = color_from_hex(paints[i]);
    return rules;
}

/* One number, or [least, most]. */
static void read_range(struct setting *setting, int low, int high, struct int_range *range)
{
    if (!setting_is_list(setting)) {
        int both = (int)setting_integer(setting, low, high, 0);
        *range = both ? (struct int_range){both, both} : *range;
        return;
    }
    range->low = (int)setting_integer(setting_at(setting, 0), low, high, range->low);
    range->high = (int)setting_integer(setting_at(setting, 1), low, high, range->high);
    if (setting_list(setting) != 2 || range->low > range->high)
        setting_fail(setting, "give one number, or two as [least, most]");
}

static void read_number(struct setting *map, const char *key, double low, double high, float *number)
{
    *number = (float)setting_number(setting_get(map, key), low, high, *number);
}

static void read_downtown(struct setting *downtown, struct city_rules *rules)
{
    double at[2];
    if (setting_numbers(setting_get(downtown, "at"), 2, -1e5, 1e5, at)) {
        rules->downtown_x = (float)at[0];
        rules->downtown_z = (float)at[1];
    }
    read_number(downtown, "radius", 0, 1e5, &rules->downtown_radius_m);
    read_range(setting_get(downtown, "storeys"), 6, 150, &rules->downtown_storeys);
}

static void read_paints(struct setting *paints, struct city_rules *rules)
{
    size_t count = setting_list(paints);
    if (setting_is_list(paints) && (count < 1 || count > CITY_MAX_PAINTS)) {
        setting_fail(paints, "give from 1 to %d colours", CITY_MAX_PAINTS);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        double srgb[3];
        if (setting_colour(setting_at(paints, i), srgb))
            rules->paints[i] = color_from_srgb(srgb);
        else
            setting_fail(setting_at(paints, i), "give a colour in quotes, such as \"#c9805c\"");
        rules->paint_count = count;
    }
}

bool city_rules_read(struct city_rules *rules, const char *path, struct error *error)
{
    struct document *document = document_read(path, error);
    if (!document)
        return false;
    struct setting *root = document_root(document);
    rules->side = (int)setting_integer(setting_get(root, "side"), 1, CITY_MAX_SIDE, rules->side);
    rules->seed = (uint64_t)setting_integer(setting_get(root, "seed"), 0, INT64_MAX, (int64_t)rules->seed);
    read_range(setting_get(root, "lots"), 2, CITY_MAX_LOTS, &rules->lots);
    read_range(setting_get(root, "storeys"), 2, 40, &rules->storeys);
    read_number(root, "storey_height", 2.8, 6, &rules->storey_m);
    read_number(root, "bay_width", 2, 8, &rules->bay_m);
    read_number(root, "arcades", 0, 1, &rules->arcade_share);
    read_number(root, "domes", 0, 1, &rules->dome_share);
    read_number(root, "squares", 0, 1, &rules->square_share);
    read_number(root, "lit_windows", 0, 1, &rules->lit_share);
    read_downtown(setting_get(root, "downtown"), rules);
    read_paints(setting_get(root, "paints"), rules);
    return document_close(document, error);
}
