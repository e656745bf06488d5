/* One edited world over a game's own TCP. The server commits what players propose, and sends each the changes.
 *
 *     cc multiplayer.c $(pkg-config --cflags --libs worldcache) -o multiplayer
 *     ./multiplayer server valley 7777     # its daemon's world is `editable: true`
 *     ./multiplayer player valley 7777     # and each player's also `follower: true`
 *
 * A player types "add X Z" to place a crate, or "remove ID". To stay short, this uses loopback and blocking calls: a
 * real server queues what it sends, and gives snapshots a thread of their own. */
#define _POSIX_C_SOURCE 200809L
#include <arpa/inet.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <worldcache.h>

enum {
    MOST_PLAYERS = 16,
    TIMEOUT_MS = 60000,
};

enum type {
    PROPOSAL,      /* from a player: a batch */
    VERDICT,       /* from the server: text */
    CHANGES,       /* from the server */
    SNAPSHOT_PART, /* from the server; an empty one ends the snapshot */
};

static wc_client *client;
static const char *world;
static wc_error error;
static char message[WC_MAX_CHANGES_BYTES];

static void require(bool ok)
{
    if (ok)
        return;
    fprintf(stderr, "%s\n", error.message[0] ? error.message : "the connection failed");
    exit(1);
}

static bool send_message(int peer, enum type type, const void *bytes, size_t length)
{
    uint32_t head[2] = {htonl(type), htonl((uint32_t)length)};
    return send(peer, head, sizeof head, MSG_NOSIGNAL) == sizeof head &&
           send(peer, bytes, length, MSG_NOSIGNAL) == (ssize_t)length;
}

/* Fills `message`. */
static bool receive_message(int peer, enum type *type, size_t *length)
{
    uint32_t head[2];
    if (recv(peer, head, sizeof head, MSG_WAITALL) != sizeof head)
        return false;
    *type = ntohl(head[0]);
    *length = ntohl(head[1]);
    return *length <= sizeof message && (!*length || recv(peer, message, *length, MSG_WAITALL) == (ssize_t)*length);
}

/* ---- The server ---- */

/* These two move `sent`, the revision that the player has been sent. */
static bool send_snapshot(int player, uint64_t *sent)
{
    FILE *file = tmpfile();
    require(file && wc_snapshot_take(client, world, fileno(file), sent, TIMEOUT_MS, &error) == WC_OK);
    bool ok = fseek(file, 0, SEEK_SET) == 0;
    for (size_t length = 1; ok && length;) {
        length = fread(message, 1, sizeof message, file);
        ok = send_message(player, SNAPSHOT_PART, message, length);
    }
    fclose(file);
    return ok;
}

static bool send_changes(int player, uint64_t *sent)
{
    const wc_changes *changes;
    wc_result result = wc_changes_read(client, world, *sent, &changes, TIMEOUT_MS, &error);
    if (result == WC_ERROR_GAP)
        return send_snapshot(player, sent);
    require(result == WC_OK);
    bool ok = send_message(player, CHANGES, changes->bytes, changes->byte_count);
    *sent = changes->revision;
    wc_changes_free(changes);
    return ok;
}

/* The game's rules go here. This one lets players build only near the origin. */
static bool is_allowed(const wc_batch *batch)
{
    wc_edit edit;
    for (size_t cursor = 0; wc_batch_next_edit(batch, &cursor, &edit, sizeof edit);) {
        bool is_near = edit.position[0] * edit.position[0] + edit.position[2] * edit.position[2] < 100 * 100;
        if (edit.type != WC_EDIT_REMOVE && !(edit.type == WC_EDIT_ADD && is_near))
            return false;
    }
    return true;
}

static bool judge_proposal(int player)
{
    enum type type;
    size_t length;
    wc_batch *batch;
    if (!receive_message(player, &type, &length) || type != PROPOSAL ||
        wc_batch_from_bytes(client, world, message, length, &batch, &error) != WC_OK)
        return false;
    const char *verdict = "not allowed";
    if (is_allowed(batch))
        verdict = wc_batch_commit(batch, NULL, 0, -1, &error) == WC_OK ? "accepted" : error.message;
    wc_batch_free(batch);
    return send_message(player, VERDICT, verdict, strlen(verdict));
}

static void serve(int listener)
{
    struct pollfd polled[2 + MOST_PLAYERS] = {{listener, POLLIN, 0}}, *players = polled + 2;
    uint64_t sent[MOST_PLAYERS];
    for (int count = 0;;) {
        /* Changes also come from elsewhere: the server's own logic, worldcachectl, and transient objects that go. */
        uint64_t least = UINT64_MAX;
        for (int i = 0; i < count; i++)
            least = sent[i] < least ? sent[i] : least;
        bool has_changes = wc_changes_wait(client, world, least, 0, &error) == WC_OK;
        polled[1] = (struct pollfd){wc_client_fd(client), POLLIN, 0};
        poll(polled, 2 + (nfds_t)count, has_changes ? 0 : 1000);

        for (int i = count; i-- > 0;) {
            if ((players[i].revents && !judge_proposal(players[i].fd)) ||
                (has_changes && !send_changes(players[i].fd, &sent[i]))) {
                close(players[i].fd);
                players[i] = players[--count];
                sent[i] = sent[count];
            }
        }
        int player = polled[0].revents ? accept(listener, NULL, NULL) : -1;
        if (player >= 0 && count < MOST_PLAYERS && send_snapshot(player, &sent[count]))
            players[count++] = (struct pollfd){player, POLLIN, 0};
        else if (player >= 0)
            close(player);
    }
}

/* ---- A player ---- */

static void propose(int server, char *line)
{
    wc_batch *batch;
    wc_object_options crate;
    size_t length;
    require(wc_batch_new(client, world, &batch, &error) == WC_OK);
    if (strncmp(line, "add ", 4) == 0) {
        wc_object_defaults(&crate, sizeof crate);
        crate.position[0] = strtod(line + 4, &line);
        crate.position[2] = strtod(line, NULL);
        wc_batch_add_object(batch, &crate);
    } else if (strncmp(line, "remove ", 7) == 0) {
        wc_batch_remove(batch, strtoull(line + 7, NULL, 10));
    }
    require(wc_batch_to_bytes(batch, message, sizeof message, &length, &error) == WC_OK &&
            send_message(server, PROPOSAL, message, length));
    wc_batch_free(batch);
}

/* Views follow by themselves. This is for a game's own logic, such as playing a sound. */
static void show_touches(uint64_t *shown, uint64_t revision)
{
    const wc_change_list *list;
    while (*shown < revision && wc_changes_list(client, world, *shown, &list, TIMEOUT_MS, &error) == WC_OK) {
        for (uint32_t i = 0; i < list->touches.count; i++) {
            const wc_touch *touch = wc_list_at(&list->touches, i);
            if (touch->type == WC_TOUCH_ADDED || touch->type == WC_TOUCH_REMOVED)
                printf("%s %llu\n", touch->type == WC_TOUCH_ADDED ? "added" : "removed", (unsigned long long)touch->id);
        }
        const wc_log_entry *last = wc_list_at(&list->changes, list->changes.count - 1);
        *shown = last ? last->revision : revision;
        wc_change_list_free(list);
    }
}

static void load_snapshot(int server, size_t length, uint64_t *revision)
{
    FILE *file = tmpfile();
    for (enum type type; length;)
        require(file && fwrite(message, length, 1, file) == 1 && receive_message(server, &type, &length));
    require(file && fflush(file) == 0 && lseek(fileno(file), 0, SEEK_SET) == 0 &&
            wc_snapshot_load(client, world, fileno(file), revision, TIMEOUT_MS, &error) == WC_OK);
    fclose(file);
    puts("joined");
}

static void play(int server)
{
    struct pollfd polled[] = {{server, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    uint64_t shown = 0;
    setvbuf(stdin, NULL, _IONBF, 0);
    while (poll(polled, 2, -1) > 0) {
        char line[100];
        enum type type;
        size_t length;
        wc_applied applied;
        if (polled[1].revents && !fgets(line, sizeof line, stdin))
            return;
        if (polled[1].revents)
            propose(server, line);
        if (!polled[0].revents)
            continue;
        require(receive_message(server, &type, &length));
        if (type == VERDICT) {
            printf("verdict: %.*s\n", (int)length, message);
        } else if (type == SNAPSHOT_PART) {
            load_snapshot(server, length, &shown);
        } else {
            require(wc_changes_apply(client, world, message, length, &applied, sizeof applied, TIMEOUT_MS, &error) ==
                    WC_OK);
            show_touches(&shown, applied.revision);
        }
    }
}

int main(int count, char **words)
{
    if (count != 4) {
        fputs("usage: multiplayer server|player WORLD PORT\n", stderr);
        return 2;
    }
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtoul(words[3], NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int tcp = socket(AF_INET, SOCK_STREAM, 0);
    world = words[2];
    setvbuf(stdout, NULL, _IOLBF, 0);
    require(tcp >= 0 && wc_connect(NULL, &client, &error) == WC_OK);
    if (strcmp(words[1], "server") == 0) {
        require(bind(tcp, (struct sockaddr *)&address, size) == 0 && listen(tcp, MOST_PLAYERS) == 0 &&
                getsockname(tcp, (struct sockaddr *)&address, &size) == 0);
        printf("listening on port %u\n", ntohs(address.sin_port));
        serve(tcp);
    }
    require(connect(tcp, (struct sockaddr *)&address, size) == 0);
    play(tcp);
    wc_disconnect(client);
    return 0;
}
