/* worldcache-bake: makes, packs and inspects .drft files. A file that it makes passes the same checks as one that it
 * inspects before it is saved. */
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "bake/city/city.h"
#include "bake/load.h"
#include "bake/options.h"
#include "bake/summary.h"
#include "bake/town/town.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "drftz/pack.h"

#define NAME_AND_VERSION "worldcache-bake " PACKAGE_VERSION

static bool build_city(const struct bake_options *options, struct drft_writer *writer, struct bake_progress *progress,
                       struct error *error)
{
    struct city_rules rules = city_rules_default();
    if (options->rules && !city_rules_read(&rules, options->rules, error))
        return false;
    rules.side = options->side < 0 ? rules.side : (int)options->side;
    rules.seed = options->seed < 0 ? rules.seed : (uint64_t)options->seed;
    return city_build(&rules, writer, progress, error);
}

/* `at` is for import_models(). */
static bool build(const struct bake_options *options, struct drft_writer *writer, UNUSED double at[3],
                  struct bake_progress *progress, struct error *error)
{
    if (options->command == COMMAND_CITY)
        return build_city(options, writer, progress, error);
#ifdef HAVE_IMPORT
    return import_models(options->inputs, options->input_count, &options->import, writer, at, progress, error);
#else
    return FAIL(error, "this build cannot import; install the libraries that configure names, and configure again");
#endif
}

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return path && !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool check_output(const struct bake_options *options, struct error *error)
{
    bool is_input = is_same_file(options->rules, options->output);
    for (size_t i = 0; i < options->input_count; i++)
        is_input |= is_same_file(options->inputs[i], options->output);
    if (is_input)
        return FAIL(error, "cannot write %s: it is the file to read", options->output);
    return whole_file_is_writable(options->output, error);
}

static bool run_heights(UNUSED const struct bake_options *options, struct error *error)
{
#ifdef HAVE_HEIGHTS
    struct heights_summary summary;
    struct bake_progress *progress = progress_start(options->quiet);
    bool done = check_output(options, error) &&
                heights_convert(options->inputs[0], options->output, &options->heights, &summary, progress, error);
    progress_stop(progress);
    if (done && (options->json || !options->quiet))
        heights_summary_print(options->output, &summary, options->json);
    return done;
#else
    return FAIL(error, "this build cannot convert height maps; install libtiff, and configure again");
#endif
}

static bool run_town(UNUSED const struct bake_options *options, struct error *error)
{
#ifdef HAVE_IMPORT
    const char *suffix = strrchr(options->output, '.');
    if (!suffix || strcasecmp(suffix, ".glb") != 0)
        return FAIL(error, "a town is a model: name it FILE.glb, and then import that");
    struct bake_progress *progress = progress_start(options->quiet);
    bool done = check_output(options, error) &&
                town_write(options->output, options->side < 0 ? TOWN_DEFAULT_SIDE : (int)options->side,
                           options->seed < 0 ? 1 : (uint64_t)options->seed, progress, error);
    progress_stop(progress);
    return done;
#else
    return FAIL(error, "this build cannot make a town; install the libraries that import needs, and configure again");
#endif
}

/* A world on its way from where it was made or read to where it is saved. */
struct world_file {
    uint8_t *bytes; /* the plain file */
    size_t length;
    struct file_summary summary;
};

/* Notes the digest of a file that is known to be sound. */
static void summarise_index(struct file_summary *summary, const uint8_t *bytes, size_t length)
{
    struct drftz_header *index = &summary->index;
    struct error ignored;
    *index = drftz_find(bytes, length);
    if (index->offset > length ||
        !drftz_header_read(index, bytes + index->offset, length - index->offset, length, &ignored))
        index->kind = DRFTZ_NO_INDEX;
    summary->packed_bytes = index->kind == DRFTZ_PACKED ? length : 0;
}

/* The rules of the format come before a plain file's hashes, as they say more of what is wrong. */
static bool check_input(const struct bake_options *options, struct world_file *file, struct bake_progress *progress,
                        struct error *error)
{
    summarise_index(&file->summary, file->bytes, file->length);
    bool is_packed = drftz_find(file->bytes, file->length).kind == DRFTZ_PACKED;
    if (options->command == COMMAND_UNPACK && !is_packed)
        return FAIL(error, "it is not packed");
    if (!is_packed && !drft_validate(file->bytes, file->length, &file->summary.plain, error))
        return false;
    uint8_t *unpacked;
    bool is_sound = drftz_read_whole(file->bytes, &file->length, UINT32_MAX, &unpacked, error);
    if (unpacked) {
        free(file->bytes);
        file->bytes = unpacked;
        return drft_validate(file->bytes, file->length, &file->summary.plain, error);
    }
    if (is_sound || is_packed || options->command != COMMAND_PACK)
        return is_sound;
    /* A tool that knows nothing of the hashes may have edited it. It is valid, and packing gives it new ones. */
    progress_warn(progress, "%s: %s; it is packed as it is", options->inputs[0], error->text);
    return true;
}

static bool load(const struct bake_options *options, struct world_file *file, struct bake_progress *progress,
                 struct error *error)
{
    const char *path = options->inputs[0];
    file->bytes = load_whole(path, &file->length, error);
    if (!file->bytes)
        return FAIL_AT(error, "cannot read %s", path);
    progress_show(progress, "checking", 0, 0);
    if (!options->spawn.has_place)
        return check_input(options, file, progress, error) || FAIL_AT(error, "%s", path);
    /* Before the check, which leaves only the plain bytes. */
    struct drftz_index index = {0};
    bool done = drftz_open(&index, file->bytes, file->length, error) && check_input(options, file, progress, error) &&
                spawn_cost_measure(&file->summary.spawn, &options->spawn, file->bytes, file->length, &index, error);
    drftz_index_free(&index);
    return done || FAIL_AT(error, "%s", path);
}

/* Each step frees about as much as the next takes, but in parts too small for it to use, unless they go back to the
 * system first. */
static bool make(const struct bake_options *options, struct world_file *file, double at[3],
                 struct bake_progress *progress, struct error *error)
{
    const char *name = options->command == COMMAND_CITY ? "city" : basename(options->inputs[0]);
    struct drft_writer *writer = drft_writer_new(name, NAME_AND_VERSION);
    if (build(options, writer, at, progress, error)) {
        malloc_trim(0);
        progress_show(progress, "laying the file out", 0, 0);
        file->bytes = drftz_writer_finish(writer, &file->length, error);
    }
    drft_writer_free(writer);
    malloc_trim(0);
    progress_show(progress, "checking", 0, 0);
    return file->bytes && (drft_validate(file->bytes, file->length, &file->summary.plain, error) ||
                           FAIL_AT(error, "%s would not be valid, and is not written", options->output));
}

static bool should_pack(const struct bake_options *options)
{
    const char *suffix = strrchr(options->output, '.');
    return options->command == COMMAND_PACK ||
           (options->command != COMMAND_UNPACK && suffix && strcasecmp(suffix, ".drftz") == 0);
}

static void show_packing(void *progress, uint64_t done, uint64_t total)
{
    progress_show(progress, "packing", done / MIB, total / MIB);
}

static bool save(const struct bake_options *options, struct world_file *file, struct bake_progress *progress,
                 struct error *error)
{
    size_t length = file->length;
    uint8_t *bytes = file->bytes;
    if (should_pack(options))
        bytes = drftz_pack(file->bytes, file->length, &length, &(struct drftz_progress){show_packing, progress}, error);
    if (!bytes)
        return FAIL_AT(error, "cannot pack %s", options->output);
    summarise_index(&file->summary, bytes, length);
    progress_show(progress, "saving", 0, 0);
    bool done = whole_file_write(options->output, bytes, length, error);
    if (bytes != file->bytes)
        free(bytes);
    return done;
}

static bool run(const struct bake_options *options, struct error *error)
{
    if (options->command == COMMAND_HEIGHTS)
        return run_heights(options, error);
    if (options->command == COMMAND_TOWN)
        return run_town(options, error);
    if (options->output && !check_output(options, error))
        return false;
    struct bake_progress *progress = progress_start(options->quiet);
    progress_show(progress, "reading", 0, 0);
    struct world_file file = {0};
    double at[3] = {0};
    bool makes = options->command == COMMAND_CITY || options->command == COMMAND_IMPORT;
    bool done = (makes ? make(options, &file, at, progress, error) : load(options, &file, progress, error)) &&
                (!options->output || save(options, &file, progress, error));
    progress_stop(progress);

    const char *path = options->output ? options->output : options->inputs[0];
    if (done && options->json)
        summary_print_json(path, &file.summary, options->import.recentre ? at : NULL);
    else if (done && !options->quiet)
        summary_print(path, &file.summary);
    /* Even when quiet, since nothing else says where the model was. It is YAML, to paste into the config. */
    if (done && !options->json && options->import.recentre)
        printf("at: [%.0f, %.0f, %.0f]\n", at[0], at[1], at[2]);
    spawn_cost_free(&file.summary.spawn);
    free(file.bytes);
    return done;
}

static int complain(const struct error *error, int exit_code)
{
    char printable[4 * sizeof error->text];
    fprintf(stderr, "worldcache-bake: %s\n%s", text_printable(printable, sizeof printable, error->text),
            exit_code == 2 ? "Try worldcache-bake --help.\n" : "");
    return exit_code;
}

int main(int count, char **arguments)
{
    /* A limit on the size of files is then an error like any other. */
    signal(SIGXFSZ, SIG_IGN);
    struct bake_options options;
    struct error error;
    if (!options_read(&options, count, arguments, &error))
        return complain(&error, 2);
    if (options.command == COMMAND_HELP)
        fputs(options_help, stdout);
    else if (options.command == COMMAND_VERSION)
        puts(NAME_AND_VERSION);
    else if (!run(&options, &error))
        return complain(&error, 1);
    if (!fflush(stdout))
        return 0;
    error_set_errno(&error, "cannot print");
    return complain(&error, 1);
}
