#include "options.h"

#include <getopt.h>
#include <stdio.h>

static const char help[] = "Usage: worldcached --config FILE [--check-config]\n"
                           "\n"
                           "Streams worlds into shared memory for programs that link libworldcache. It stays in the\n"
                           "foreground and logs to standard error. SIGHUP reloads the config, and SIGTERM stops it.\n"
                           "\n"
                           "Options:\n"
                           "  --config FILE    the YAML file that lists the worlds\n"
                           "  --check-config   check that file and exit\n"
                           "  --help           show this and exit\n"
                           "  --version        show the version and exit\n";

static int bad_usage(const char *complaint)
{
    fprintf(stderr, "%sTry worldcached --help.\n", complaint);
    return 2;
}

int options_read(struct options *options, int argc, char **argv)
{
    static const struct option known[] = {
        {"config", required_argument, NULL, 'c'},
        {"check-config", no_argument, NULL, 'k'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    *options = (struct options){0};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'c')
            options->config_path = optarg;
        else if (option == 'k')
            options->checks_config = true;
        else if (option == '?')
            return bad_usage("");
        else
            return fputs(option == 'h' ? help : "worldcached " PACKAGE_VERSION "\n", stdout) < 0;
    }
    if (options->checks_config && !options->config_path && optind < argc)
        options->config_path = argv[optind++];
    if (optind < argc)
        return bad_usage("worldcached: it takes options only; name the config with --config FILE\n");
    return options->config_path ? -1 : bad_usage("worldcached: --config FILE is needed\n");
}
