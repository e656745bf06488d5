#include "commands/asker.h"

/* It outlives its client while anything is owed. */
struct asker {
    struct attachment attachment;
    struct peer *peer; /* NULL once it has gone */
    unsigned owed[ASKER_SUBJECTS];
};

static void tidy(struct asker *asker)
{
    for (size_t i = 0; i < ASKER_SUBJECTS; i++)
        if (asker->owed[i])
            return;
    if (!asker->peer)
        free(asker);
}

static void drop_asker(struct attachment *attachment)
{
    struct asker *asker = CONTAINER_OF(attachment, struct asker, attachment);
    list_remove(&attachment->link);
    asker->peer = NULL;
    tidy(asker);
}

static struct asker *asker_of(struct peer *peer)
{
    struct attachment *attachment = peer_attachment(peer, drop_asker);
    if (attachment)
        return CONTAINER_OF(attachment, struct asker, attachment);
    struct asker *asker = NEW(struct asker);
    *asker = (struct asker){.attachment.drop = drop_asker, .peer = peer};
    peer_attach(peer, &asker->attachment);
    return asker;
}

unsigned promises_owed(struct peer *peer, enum asking_about subject)
{
    return asker_of(peer)->owed[subject];
}

struct promise promise_make(struct request request, enum asking_about subject)
{
    struct asker *asker = asker_of(request.peer);
    asker->owed[subject]++;
    return (struct promise){asker, subject, request.ticket, -1};
}

void promise_delay(struct promise *promise, const struct error *cause)
{
    promise->asker->owed[promise->subject]--;
    promise->subject = ASKER_DELAYED;
    promise->asker->owed[promise->subject]++;
    if (promise->asker->peer)
        request_refuse((struct request){promise->asker->peer, promise->ticket}, WC_ERROR_TIMED_OUT, "%s", cause->text);
}

void promise_keep(struct promise promise, wc_result result, const void *bytes, size_t length, const struct error *error)
{
    struct request request = {promise.asker->peer, promise.ticket};
    if (request.peer && result != WC_OK)
        request_refuse(request, result, "%s", error->text);
    else if (request.peer && promise.fd >= 0)
        request_reply_with(request, bytes, length, promise.fd);
    else if (request.peer)
        request_reply(request, bytes, length);
    promise.asker->owed[promise.subject]--;
    tidy(promise.asker);
}
