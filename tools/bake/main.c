/* worldcache-bake: makes .drft files and inspects them. A file that it makes passes the same checks as one that it
 * inspects before it is saved. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bake/city/city.h"
#include "bake/load.h"
#include "bake/options.h"
#include "bake/summary.h"
#include "base/text.h"
#include "base/whole_file.h"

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

static uint8_t *bake(const struct bake_options *options, size_t *length, double at[3], struct bake_progress *progress,
                     struct error *error)
{
    if (!check_output(options, error))
        return NULL;
    const char *name = options->command == COMMAND_CITY ? "city" : basename(options->inputs[0]);
    struct drft_writer *writer = drft_writer_new(name, NAME_AND_VERSION);
    uint8_t *file = NULL;
    if (build(options, writer, at, progress, error)) {
        progress_show(progress, "laying the file out", 0, 0);
        file = drft_writer_finish(writer, length, error);
    }
    drft_writer_free(writer);
    return file;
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

static bool run(const struct bake_options *options, struct error *error)
{
    if (options->command == COMMAND_HEIGHTS)
        return run_heights(options, error);
    const char *path = options->output ? options->output : options->inputs[0];
    struct bake_progress *progress = progress_start(options->quiet);
    progress_show(progress, "reading", 0, 0);
    size_t length = 0;
    double at[3] = {0};
    uint8_t *file = options->output ? bake(options, &length, at, progress, error) : load_whole(path, &length, error);
    if (!file && !options->output)
        error_prefix(error, "cannot read %s", path);

    struct drft_summary summary;
    progress_show(progress, "checking", 0, 0);
    bool done = file && (drft_validate(file, length, &summary, error) ||
                         FAIL_AT(error, options->output ? "%s would not be valid, and is not written" : "%s", path));
    if (done && options->output) {
        progress_show(progress, "saving", 0, 0);
        done = whole_file_write(path, file, length, error);
    }
    progress_stop(progress);

    if (done && options->json)
        summary_print_json(path, &summary, options->import.recentre ? at : NULL);
    else if (done && !options->quiet)
        summary_print(path, &summary);
    /* Even when quiet, since nothing else says where the model was. It is YAML, to paste into the config. */
    if (done && !options->json && options->import.recentre)
        printf("at: [%.0f, %.0f, %.0f]\n", at[0], at[1], at[2]);
    free(file);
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
