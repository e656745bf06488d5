/* worldcache-bake: makes .drft files. */
#include <stdio.h>

#include "bake/city.h"
#include "bake/options.h"
#include "bake/save.h"
#include "base/text.h"

static bool bake_city(const struct options *options, struct error *error)
{
    struct city_rules rules = city_rules_default();
    if (!save_is_possible(options->output, error) ||
        (options->rules && !city_rules_read(&rules, options->rules, error)))
        return false;
    rules.side = options->side < 0 ? rules.side : (int)options->side;
    rules.seed = options->seed < 0 ? rules.seed : (uint64_t)options->seed;
    struct progress progress = progress_start(options->quiet);
    struct drft_writer *writer = drft_writer_new("city", "worldcache-bake " PACKAGE_VERSION);
    size_t length = 0;
    uint8_t *file = city_build(&rules, writer, &progress, error) ? drft_writer_finish(writer, &length, error) : NULL;
    drft_writer_free(writer);
    progress_clear(&progress);
    bool saved = file && save_whole(options->output, file, length, error);
    free(file);
    char size[TEXT_SIZE_BYTES];
    if (saved && !options->quiet)
        printf("%s: %s\n", options->output, text_size(size, length));
    return saved;
}

int main(int count, char **arguments)
{
    struct options options;
    struct error error;
    if (!options_read(&options, count, arguments, &error)) {
        fprintf(stderr, "worldcache-bake: %s\n%s", error.text, options_help);
        return 2;
    }
    if (options.command != COMMAND_CITY) {
        fputs(options.command == COMMAND_HELP ? options_help : "worldcache-bake " PACKAGE_VERSION "\n", stdout);
    } else if (!bake_city(&options, &error)) {
        fprintf(stderr, "worldcache-bake: %s\n", error.text);
        return 1;
    }
    return 0;
}
