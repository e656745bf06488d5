#include <stdlib.h>

#include "screenshot.h"
#include "window.h"

int main(int argc, char **argv)
{
    struct options options = options_parse(argc, argv);

    wc_client_options connection;
    wc_client_defaults(&connection, sizeof connection);
    connection.socket_path = options.socket;
    wc_client *client;
    wc_error error;
    wc_result result = wc_connect(&connection, &client, &error);
    if (result != WC_OK)
        return give_up(result, &error);

    struct start start;
    int code = start_find(client, &options, &start);
    if (code == EXIT_SUCCESS)
        code = options.screenshot ? screenshot_run(client, &options, &start) : window_run(client, &options, &start);
    wc_disconnect(client);
    return code;
}
