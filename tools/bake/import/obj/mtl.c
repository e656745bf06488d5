#include "bake/import/obj/mtl.h"

#include <ctype.h>
#include <strings.h>

#include "bake/import/files.h"
#include "bake/import/phong.h"
#include "bake/import/words.h"
#include "base/hash.h"
#include "base/text.h"

enum mtl_key {
    MTL_DIFFUSE,
    MTL_SPECULAR,
    MTL_EMISSIVE,
    MTL_SHININESS,
    MTL_DISSOLVE,
    MTL_TRANSPARENCY,
    MTL_ROUGHNESS,
    MTL_METAL,
    MTL_KEYS
};

static const char *const key_names[MTL_KEYS] = {"Kd", "Ks", "Ke", "Ns", "d", "Tr", "Pr", "Pm"};

struct mtl_map {
    char *reference; /* as image_from_file() takes it */
    struct source_texture texture;
    bool has_channel;
    float strength;
};

struct mtl_material {
    char *name;
    size_t library; /* the number of the file that defined it */
    bool is_given[MTL_KEYS];
    float values[MTL_KEYS][3];
    struct mtl_map maps[TEXTURE_ROLES];
    VECTOR(char *) unused_maps;

    bool is_resolved;
    struct source_material resolved;
};

struct mtl_file {
    struct mtl_set *set;
    const char *path;
    struct text_lines lines;
    struct mtl_material *material; /* NULL before the first, and within one that an earlier library has */
};

static uint64_t name_key(const char *name)
{
    return hash_bytes(0, name, strlen(name));
}

static void start_material(struct mtl_file *file, const char *name)
{
    struct mtl_set *set = file->set;
    struct mtl_material *material = map_get(&set->by_name, name_key(name));
    if (!material) {
        material = NEW(struct mtl_material);
        material->name = text_copy(name);
        material->library = set->loaded_paths.count;
        map_put(&set->by_name, name_key(name), material);
    }
    /* Libraries are searched in the order in which they are named. */
    file->material = material->library == set->loaded_paths.count ? material : NULL;
}

static void read_value(struct mtl_file *file, enum mtl_key key, char *line)
{
    /* A halo fades a surface where it faces the eye; the number is its opacity there. */
    if (key == MTL_DISSOLVE && !strncmp(line, "-halo", strlen("-halo")))
        words_take(&line);
    double numbers[3] = {0};
    size_t count = words_take_numbers(&line, numbers, 3);
    if (!count || !(fabs(numbers[0]) + fabs(numbers[1]) + fabs(numbers[2]) < 1e30)) {
        progress_warn(file->set->builder->progress, "%s: line %zu is left out: %s takes plain, finite numbers",
                      files_last_name(file->path), file->lines.number, key_names[key]);
        return;
    }
    file->material->is_given[key] = true;
    for (size_t k = 0; k < 3; k++)
        file->material->values[key][k] = (float)fmax(0, numbers[k < count ? k : 0]);
}

/* Takes one of a map's options, if the line starts with one. The second and third number of any may be left out. */
static bool read_map_option(struct mtl_file *file, char **line, struct mtl_map *map, double scale[3], double offset[3])
{
    static const char *const options[] = {"-s",      "-o",      "-t",  "-mm",      "-bm",    "-boost", "-texres",
                                          "-blendu", "-blendv", "-cc", "-imfchan", "-clamp", "-type",  "-colorspace"};
    enum {
        FIRST_WITH_A_WORD = 7
    };
    size_t which = 0, length = strcspn(*line, " \t");
    while (which < COUNT_OF(options) &&
           (strlen(options[which]) != length || strncasecmp(*line, options[which], length) != 0))
        which++;
    if (which == COUNT_OF(options))
        return false;
    words_take(line);
    const char *option = options[which], *word = which >= FIRST_WITH_A_WORD ? words_take(line) : NULL;
    double numbers[3] = {0, !strcmp(option, "-mm"), 0};
    bool is_scale = !strcmp(option, "-s"), is_offset = !strcmp(option, "-o");
    if (which < FIRST_WITH_A_WORD)
        words_take_numbers(line, is_scale ? scale : is_offset ? offset : numbers, which < 3 ? 3 : which == 3 ? 2 : 1);

    const char *channel = word && !strcmp(option, "-imfchan") ? strchr("rgbm", *word) : NULL;
    if (channel) {
        map->texture.channel = *word == 'r' ? 0 : *word == 'g' ? 1 : *word == 'b' ? 2 : 3;
        map->has_channel = true;
    } else if (word && !strcmp(option, "-clamp")) {
        map->texture.wrap[0] = map->texture.wrap[1] = strcasecmp(word, "on") ? WRAP_REPEAT : WRAP_CLAMP;
    } else if (!strcmp(option, "-bm")) {
        map->strength = fabs(numbers[0]) < 1e6 ? (float)numbers[0] : 1;
    } else if ((!strcmp(option, "-mm") && (numbers[0] != 0 || numbers[1] != 1)) ||
               (!strcmp(option, "-t") && (numbers[0] != 0 || numbers[1] != 0))) {
        progress_warn(file->set->builder->progress, "material \"%s\": a map's option %s is left out",
                      file->material->name, option);
    }
    return true;
}

/* A library in another folder than the model names its pictures from there. For free(). */
static char *locate_picture(const struct mtl_file *file, const char *reference)
{
    char *found = files_find(file->path, reference), *from_model = files_find(file->set->builder->path, reference);
    char *absolute = found && !text_equal(found, from_model) ? realpath(found, NULL) : NULL;
    free(found);
    free(from_model);
    return absolute ? absolute : text_copy(reference);
}

/* A map that the format has no place for has the role TEXTURE_ROLES. */
static void read_map(struct mtl_file *file, enum texture_role role, char *line)
{
    struct mtl_map map = {.strength = 1};
    double scale[3] = {1, 1, 1}, offset[3] = {0};
    while (read_map_option(file, &line, &map, scale, offset))
        continue;
    const char *reference = words_take_rest(&line);
    if (!*reference)
        return;
    map.reference = locate_picture(file, reference);
    if (role == TEXTURE_ROLES) {
        VECTOR_PUSH(&file->material->unused_maps, map.reference);
        return;
    }
    /* The options are for a v that runs up from the bottom. */
    const double rows[2][3] = {{scale[0], 0, offset[0]}, {0, scale[1], 1 - scale[1] - offset[1]}};
    memcpy(map.texture.transform, rows, sizeof rows);
    map.texture.has_transform = scale[0] != 1 || scale[1] != 1 || offset[0] != 0 || offset[1] != 0;
    free(file->material->maps[role].reference);
    file->material->maps[role] = map;
}

static void read_statement(struct mtl_file *file, const char *keyword, char *line)
{
    static const struct {
        const char *keyword;
        enum texture_role role;
    } maps[] = {
        {"map_Kd", TEXTURE_COLOR},     {"map_Ke", TEXTURE_EMISSIVE}, {"map_emissive", TEXTURE_EMISSIVE},
        {"norm", TEXTURE_NORMAL},      {"map_Kn", TEXTURE_NORMAL},   {"map_d", TEXTURE_OPACITY},
        {"map_Pr", TEXTURE_ROUGHNESS}, {"map_Pm", TEXTURE_METAL},    {"bump", TEXTURE_ROLES},
        {"disp", TEXTURE_ROLES},       {"decal", TEXTURE_ROLES},     {"refl", TEXTURE_ROLES},
    };
    for (enum mtl_key key = 0; key < MTL_KEYS; key++)
        if (!strcasecmp(keyword, key_names[key]))
            read_value(file, key, line);
    size_t which = 0;
    while (which < COUNT_OF(maps) && strcasecmp(keyword, maps[which].keyword) != 0)
        which++;
    if (which < COUNT_OF(maps))
        read_map(file, maps[which].role, line);
    else if (!strncasecmp(keyword, "map_", strlen("map_")))
        read_map(file, TEXTURE_ROLES, line);
}

/* Returns whether there is such a file. */
static bool load_library(struct mtl_set *set, const char *name)
{
    char *path = files_find(set->builder->path, name), *real = path ? realpath(path, NULL) : NULL;
    bool is_new = real && !map_get_number(&set->loaded_paths, name_key(real));
    struct error error;
    char *text = is_new ? files_read_text(path, &error) : NULL;
    if (is_new)
        map_put_number(&set->loaded_paths, name_key(real), 1);
    if (is_new && !text) {
        progress_warn(set->builder->progress, "material file \"%s\" is left out: %s", name, error.text);
        set->lacks_a_file = true;
    }
    struct mtl_file file = {set, path, {text}};
    for (char *line; text && (line = lines_take(&file.lines));) {
        const char *keyword = words_take(&line);
        if (keyword && !strcasecmp(keyword, "newmtl"))
            start_material(&file, words_take_rest(&line));
        else if (keyword && file.material)
            read_statement(&file, keyword, line);
    }
    free(text);
    free(real);
    bool is_found = path != NULL;
    free(path);
    return is_found;
}

/* A model that was renamed along with its library still names the old one. */
static void miss_library(struct mtl_set *set, const char *name)
{
    const char *model = files_last_name(set->builder->path), *dot = strrchr(model, '.');
    char *namesake = text_format("%.*s.mtl", (int)(dot ? (size_t)(dot - model) : strlen(model)), model);
    if (load_library(set, namesake))
        progress_warn(set->builder->progress, "material file \"%s\" is not found; \"%s\" is used", name, namesake);
    else
        progress_warn(set->builder->progress, "material file \"%s\" is not found", name);
    set->lacks_a_file = true;
    free(namesake);
}

/* Blanks part the names, says the format, but exporters also write names that hold blanks, with no quotes. So an
 * unquoted name runs on to the word that ends in .mtl, unless the words are files by themselves. */
void mtl_load(struct mtl_set *set, char *names)
{
    while (!words_are_over(names)) {
        char *end = *names == '"' ? NULL : strcasestr(names, ".mtl");
        while (end && end[4] && !isblank((uint8_t)end[4]))
            end = strcasestr(end + 4, ".mtl");
        if (*names == '"') {
            const char *name = words_take_quoted(&names);
            if (!load_library(set, name))
                miss_library(set, name);
            continue;
        }
        size_t length = end ? (size_t)(end + 4 - names) : strlen(names);
        char *name = text_format("%.*s", (int)length, names), *words = names;
        names += length + strspn(names + length, " \t");
        words[length] = '\0';
        bool is_found = load_library(set, name), has_parts = !is_found;
        for (const char *word; has_parts && (word = words_take(&words));)
            is_found = has_parts = load_library(set, word);
        if (!is_found)
            miss_library(set, name);
        free(name);
    }
}

static float share(float number)
{
    return fminf(number, 1);
}

static float brightest(const float color[3])
{
    return fmaxf(color[0], fmaxf(color[1], color[2]));
}

static bool is_used(const struct mtl_material *material, const char *reference)
{
    for (int role = 0; role < TEXTURE_ROLES; role++)
        if (text_equal(material->maps[role].reference, reference))
            return true;
    return false;
}

static void resolve_textures(struct model_builder *builder, struct mtl_material *material)
{
    struct source_material *source = &material->resolved;
    for (int role = 0; role < TEXTURE_ROLES; role++) {
        const struct mtl_map *map = &material->maps[role];
        struct source_image *image = map->reference ? image_from_file(builder->images, map->reference) : NULL;
        if (!image)
            continue;
        source->textures[role] = map->texture;
        source->textures[role].image = image;
        source->normal_scale = role == TEXTURE_NORMAL ? map->strength : source->normal_scale;
    }
    if (source->textures[TEXTURE_OPACITY].image)
        phong_take_mask(source, material->maps[TEXTURE_OPACITY].has_channel);
    VECTOR_EACH (reference, &material->unused_maps)
        if (!is_used(material, *reference))
            phong_leave_out(builder->progress, files_last_name(*reference));
}

/* `d` is the format's own key. `Tr` came later, as 1 - d, but some programs write it as d. */
static float opacity_of(const struct mtl_material *material, struct bake_progress *progress)
{
    if (material->is_given[MTL_DISSOLVE]) {
        if (material->values[MTL_DISSOLVE][0] == 0 && !material->maps[TEXTURE_OPACITY].reference)
            progress_warn(progress, "material \"%s\" is invisible, as it has d 0", material->name);
        /* Some exporters write d 0 beside a map, which then gives the opacity. */
        bool defers = material->values[MTL_DISSOLVE][0] == 0 && material->maps[TEXTURE_OPACITY].reference;
        return defers ? 1 : share(material->values[MTL_DISSOLVE][0]);
    }
    float transparency = share(material->values[MTL_TRANSPARENCY][0]);
    if (transparency == 1)
        progress_warn(progress, "material \"%s\" is taken as opaque: Tr 1 would make it invisible; give d to be sure",
                      material->name);
    return transparency == 1 ? 1 : 1 - transparency;
}

static void resolve(struct model_builder *builder, struct mtl_material *material)
{
    struct source_material *source = &material->resolved;
    *source = source_material_default();
    source->name = material->name;
    resolve_textures(builder, material);
    wc_material *values = &source->values;
    const bool *is_given = material->is_given;
    float(*given)[3] = material->values;
    /* Programs that write MTL mean a picture to replace its number. */
    for (int k = 0; k < 3; k++)
        values->color[k] = is_given[MTL_DIFFUSE] && !source->textures[TEXTURE_COLOR].image ? given[MTL_DIFFUSE][k] : 1;
    if (brightest(given[MTL_EMISSIVE]) > 0 || source->textures[TEXTURE_EMISSIVE].image) {
        values->emissive = 1;
        for (int k = 0; k < 3; k++)
            values->emissive_color[k] = brightest(given[MTL_EMISSIVE]) > 0 ? given[MTL_EMISSIVE][k] : 1;
    }
    values->specular = share(brightest(given[MTL_SPECULAR]));
    values->roughness = values->roughness_scale = source->textures[TEXTURE_ROUGHNESS].image ? 1
                                                  : is_given[MTL_ROUGHNESS] ? share(given[MTL_ROUGHNESS][0])
                                                                            : phong_roughness(given[MTL_SHININESS][0]);
    values->metallic_scale = source->textures[TEXTURE_METAL].image ? 1 : share(given[MTL_METAL][0]);
    values->opacity = opacity_of(material, builder->progress);
    values->flags |= values->opacity < 1 ? WC_MATERIAL_BLEND : 0;
    material->is_resolved = true;
}

struct source_material mtl_material(struct mtl_set *set, const char *name, bool *has_color)
{
    struct mtl_material *material = map_get(&set->by_name, name_key(name)), plain = {.name = (char *)name};
    /* Blender writes "(null)" for a face with no material. */
    if (!material && *name && !set->lacks_a_file && set->loaded_paths.count && strcmp(name, "(null)") != 0)
        progress_warn(set->builder->progress, "material \"%s\" is in none of the material files", name);
    else if (!material && *name && !set->lacks_a_file && !set->loaded_paths.count)
        progress_warn(set->builder->progress, "its materials are grey, as no mtllib line names a file for them");
    material = material ? material : &plain;
    if (!material->is_resolved)
        resolve(set->builder, material);
    *has_color = material->is_given[MTL_DIFFUSE] || material->resolved.textures[TEXTURE_COLOR].image;
    return material->resolved;
}

void mtl_free(struct mtl_set *set)
{
    MAP_EACH (slot, &set->by_name) {
        struct mtl_material *material = slot->pointer;
        for (int role = 0; role < TEXTURE_ROLES; role++)
            free(material->maps[role].reference);
        VECTOR_EACH (reference, &material->unused_maps)
            free(*reference);
        VECTOR_FREE(&material->unused_maps);
        free(material->name);
        free(material);
    }
    map_free(&set->by_name);
    map_free(&set->loaded_paths);
}
