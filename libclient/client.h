/* libclient: libworldcache. worldcache.h says who owns what and which threads may call; this header holds what the
 * library's own files share. Nothing here is exported, and nothing is global. */
#ifndef LIBCLIENT_CLIENT_H
#define LIBCLIENT_CLIENT_H

#include <stdbool.h>
#include <sys/un.h>

#include "basics.h"
#include "channel.h"
#include "child.h"
#include "frame.h"
#include "worldcache.h"

/* One daemon's arena. It outlives its connection for as long as frames lie in it. */
struct arena_mapping {
    const unsigned char *bytes;
    size_t byte_count;
    unsigned users;
};

/* The one request that may be waiting for its reply. */
struct call {
    uint32_t ticket; /* 0 for none */
    bool over;
    wc_result result;
    wc_error error;
    char *reply;
    size_t reply_bytes;
    int *fd; /* where a descriptor that comes with the reply goes, or NULL */
};

struct batch_list {
    wc_batch *first, *last;
};

struct wc_client {
    int epoll_fd; /* watches the socket and the timer */
    int timer_fd; /* runs while there is something to try again */
    bool timer_runs;
    struct sockaddr_un address;
    struct child child; /* in place of an address */

    struct channel channel;
    struct arena_mapping *mapping; /* from the WELCOME until the connection is lost */
    int wake_fd;
    bool owes_wake; /* a write to it has failed */
    uint32_t hello_flags;
    uint32_t connections;
    uint32_t last_ticket;
    uint64_t retry_at_ms;
    wc_result result; /* why there is no mapping */
    wc_error error;

    struct wc_view *views;
    struct save_watch *watches;
    struct application *applications; /* of changes, in order */
    struct call call;
    struct batch_list sent, resting; /* those that await an answer, in order; and the others */
    struct traversal traversal;      /* for this processor */
};

/* Sleeps until wc_pump() has work. False once the deadline has passed. */
bool client_sleep(wc_client *client, uint64_t deadline_ms);
void client_wake_daemon(wc_client *client);
uint32_t client_new_ticket(wc_client *client);
/* Sends what views have queued, and keeps the timer running while any has something left to tidy. */
void client_tend(wc_client *client);
void mapping_release(struct arena_mapping *mapping);

/* Sends a request and waits. Leaves the reply in `client->call`, for the caller to free. */
wc_result call_make(wc_client *client, uint32_t type, const void *body, size_t length, int32_t timeout_ms,
                    wc_error *error);
/* The same, where a descriptor may come with the reply: else `*fd` is -1. */
wc_result call_make_file(wc_client *client, uint32_t type, const void *body, size_t length, int *fd, int32_t timeout_ms,
                         wc_error *error);
/* Hands a REPLY or REFUSED to the waiting call. False if it is not for that. */
bool call_receive(struct call *call, struct message *message);

/* Sends the batches that are due. True while one could not be, for want of memory. */
bool batches_tend(wc_client *client);
/* False if the message is for no batch. */
bool batches_receive(wc_client *client, const struct message *message);
/* Those that are unanswered will be sent again. */
void batches_lose_daemon(wc_client *client);
/* They outlive the client, each with an error. */
void batches_orphan(wc_client *client);

/* False if the message is for no wc_changes_wait(). */
bool watches_receive(wc_client *client, const struct message *message);
void watches_free(wc_client *client);
/* For wc_changes_apply(), as for batches. */
bool applications_tend(wc_client *client);
bool applications_receive(wc_client *client, const struct message *message);
/* Frees those of a world that are over, or with NULL every one. */
void applications_forget(wc_client *client, const char *world);

#endif
