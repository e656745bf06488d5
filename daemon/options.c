#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char help[] =
    "Usage: worldcached --config FILE [--check-config]\n"
    "\n"
    "Streams worlds into shared memory for programs that link libworldcache. It stays in the\n"
    "foreground and logs to standard error. SIGHUP reloads the config, and SIGTERM stops it.\n"
    "\n"
    "Options:\n"
    "  --config FILE    the YAML file that lists the worlds\n"
    "  --check-config   check that file and exit\n"
    "  --client-fd N    serve only the connection on descriptor N, and exit when it closes; this is\n"
    "                   how the library starts a private daemon\n"
    "  --help           show this and exit\n"
    "  --version        show the version and exit\n";

static int bad_usage(const char *complaint)
{
    fprintf(stderr, "%sTry worldcached --help.\n", complaint);
    return 2;
}

static bool read_socket(const char *text, int *fd)
{
    char *end;
    long number = strtol(text, &end, 10);
    struct stat status;
    *fd = (int)number;
    return end != text && !*end && number == *fd && fstat(*fd, &status) == 0 && S_ISSOCK(status.st_mode);
}

int options_read(struct daemon_options *options, int argc, char **argv)
{
    static const struct option known[] = {
        {"config", required_argument, NULL, 'c'},    {"check-config", no_argument, NULL, 'k'},
        {"client-fd", required_argument, NULL, 'f'}, {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},         {0},
    };
    *options = (struct daemon_options){.client_fd = -1};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        if (option == 'c')
            options->config_path = optarg;
        else if (option == 'k')
            options->checks_config = true;
        else if (option == 'f' && !read_socket(optarg, &options->client_fd))
            return bad_usage("worldcached: --client-fd needs the number of an open socket\n");
        else if (option == '?')
            return bad_usage("");
        else if (option != 'f')
            return fputs(option == 'h' ? help : "worldcached " PACKAGE_VERSION "\n", stdout) < 0;
    }
    if (options->checks_config && !options->config_path && optind < argc)
        options->config_path = argv[optind++];
    if (optind < argc)
        return bad_usage("worldcached: it takes options only; name the config with --config FILE\n");
    return options->config_path ? -1 : bad_usage("worldcached: --config FILE is needed\n");
}
