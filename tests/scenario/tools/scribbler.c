/* A client with a memory bug: scribbler WORLD page|socket SEED writes seeded garbage into its own view's page, or
 * sends it over its own connection. It prints how many rounds it got through. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/hash.h"
#include "view.h"

enum {
    ROUNDS = 200,
    PATIENCE_MS = 120 * 1000,
};

static uint64_t seed;

static uint64_t below(uint64_t limit)
{
    return hash_number(1, seed++) % limit;
}

/* Small and extreme words get past more checks than random ones do. */
static void scribble(void *bytes, size_t length, size_t word_count)
{
    static const uint32_t words[] = {0,          1,          2,          15,         1024,       1025,
                                     0x7FFFFFFF, 0xFFFFFFFF, 0x7FC00000, 0x7FF00000, 0xFFF80000, 0x41CDCD65};
    for (size_t i = 0; i < word_count && length >= sizeof(uint32_t); i++) {
        uint32_t word = below(4) ? words[below(COUNT_OF(words))] : (uint32_t)below(UINT32_MAX);
        memcpy((char *)bytes + below(length / sizeof word) * sizeof word, &word, sizeof word);
    }
}

static void scribble_on_page(wc_view *view)
{
    struct view_page *page = view->live->page;
    wc_view_move(view, (const double[]){(double)below(200), 2, 0}, NULL, 300);
    switch (below(8)) {
    case 0:
        scribble(page, sizeof *page, sizeof *page);
        break;
    case 1:
        scribble(page, offsetof(struct view_page, report_sequence), 2);
        break;
    case 2:
    case 3:
    case 4:
        scribble(&page->interest, sizeof page->interest, 1);
        break;
    default:
        scribble(page->foci, sizeof *page->foci, 1);
    }
    eventfd_write(view->client->wake_fd, 1);
}

static void scribble_on_socket(wc_view *view)
{
    static const char *const commands[] = {
        "{",
        "[]",
        "{\"command\": 7}",
        "{\"command\": \"\\u001b\"}",
        "{\"command\": \"refresh\", \"world\": []}",
        "{\"command\": \"prefetch\"}",
        "{\"command\": \"prefetch\", \"world\": \"town\", \"at\": [1e308, \"\"], \"radius\": -1}",
    };
    struct channel *channel = &view->client->channel;
    struct open_view request = view->request;
    const char *command = commands[below(COUNT_OF(commands))];
    uint32_t ticket = (uint32_t)below(8) + 2;
    if (below(8) == 0)
        memset(&request, 'x', sizeof request);
    scribble(&request.flags, offsetof(struct open_view, asset_name) - offsetof(struct open_view, flags), below(4));
    if (below(4) == 0)
        channel_send(channel, MESSAGE_COMMAND, ticket, command, strlen(command));
    else if (below(2) == 0)
        channel_send(channel, MESSAGE_OPEN, ticket, &request, sizeof request);
    else
        channel_send(channel, (uint32_t)below(8), ticket, &request, below(2) * below(sizeof request));
    channel_flush(channel);
}

/* The daemon may hang up on garbage, so each round starts by waiting to be served again. */
static bool await_link(wc_view *view)
{
    for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms++) {
        poll(NULL, 0, 1);
        view->client->retry_at_ms = 0;
        wc_pump(view->client);
        if (view->live)
            return true;
    }
    return false;
}

int main(int count, char **words)
{
    wc_client *client;
    wc_view *view;
    if (count != 4 || wc_connect(NULL, &client, NULL) != WC_OK)
        return 1;
    seed = strtoull(words[3], NULL, 10) << 32;
    int round = 0;
    if (wc_view_open(client, words[1], NULL, &view, NULL) == WC_OK)
        for (; round < ROUNDS && await_link(view); round++)
            (strcmp(words[2], "page") == 0 ? scribble_on_page : scribble_on_socket)(view);
    printf("%d\n", round);
    wc_disconnect(client);
    return 0;
}
