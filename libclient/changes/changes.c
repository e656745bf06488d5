/* Reading and listing changes. */
#include "changes/changes.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

wc_result changes_address(const wc_client *client, const char *world, struct changes_request *request, wc_error *error)
{
    if (!client || !world)
        return fail(error, WC_ERROR_INVALID, "it needs a client and a world");
    if (strlen(world) >= sizeof request->world)
        return fail(error, WC_ERROR_NOT_FOUND, "there is no world '%.40s...'", world);
    memcpy(request->world, world, strlen(world) + 1);
    return WC_OK;
}

wc_result changes_call(wc_client *client, const char *world, struct changes_call call, uint64_t deadline_ms,
                       wc_error *error)
{
    wc_result result = changes_address(client, world, &call.request, error);
    if (result != WC_OK)
        return result;
    int fd = -1;
    result = call_make_file(client, MESSAGE_CHANGES, &call.request, sizeof call.request, &fd,
                            deadline_left_ms(deadline_ms), error);
    if (result == WC_OK && client->call.reply_bytes < call.least_bytes)
        result = fail(error, WC_ERROR_FAILED, "the daemon's answer has the wrong length");
    if (result == WC_OK && call.fd && fd < 0)
        result = fail_errno(error, WC_ERROR_SYSTEM, "cannot receive the daemon's descriptor", EMFILE);
    if (result == WC_OK && call.fd)
        *call.fd = fd;
    else if (fd >= 0)
        close(fd);
    if (result != WC_OK)
        free(client->call.reply);
    return result;
}

/* Gives one allocation with room for a struct of `front_bytes`, and after that the reply less its head. */
static wc_result ask_log(wc_client *client, const char *world, struct changes_call call, void *head, size_t front_bytes,
                         char **answer, int32_t timeout_ms, wc_error *error)
{
    wc_result result = changes_call(client, world, call, deadline_after(timeout_ms), error);
    if (result != WC_OK)
        return result;
    size_t rest_bytes = client->call.reply_bytes - call.least_bytes;
    memcpy(head, client->call.reply, call.least_bytes);
    if ((*answer = malloc(front_bytes + rest_bytes)))
        memcpy(*answer + front_bytes, client->call.reply + call.least_bytes, rest_bytes);
    free(client->call.reply);
    return *answer ? WC_OK : fail_errno(error, WC_ERROR_SYSTEM, "cannot hold the changes", ENOMEM);
}

wc_result wc_changes_read(wc_client *client, const char *world, uint64_t after, const wc_changes **changes,
                          int32_t timeout_ms, wc_error *error)
{
    if (!changes)
        return fail(error, WC_ERROR_INVALID, "wc_changes_read needs somewhere to put the changes");
    struct changes_reply head = {0};
    struct changes_call call = {{.operation = CHANGES_READ, .number = after}, .least_bytes = sizeof head};
    char *answer = NULL;
    wc_result result = ask_log(client, world, call, &head, sizeof **changes, &answer, timeout_ms, error);
    wc_changes *made = (void *)answer;
    if (made)
        *made = (wc_changes){made + 1, client->call.reply_bytes - sizeof head, head.revision, head.latest, head.count};
    *changes = made;
    return result;
}

void wc_changes_free(const wc_changes *changes)
{
    free((void *)changes);
}

wc_result wc_changes_list(wc_client *client, const char *world, uint64_t after, const wc_change_list **list,
                          int32_t timeout_ms, wc_error *error)
{
    if (!list)
        return fail(error, WC_ERROR_INVALID, "wc_changes_list needs somewhere to put the list");
    *list = NULL;
    struct change_list_head head = {0};
    struct changes_call call = {{.operation = CHANGES_LIST, .number = after}, .least_bytes = sizeof head};
    char *answer = NULL;
    wc_result result = ask_log(client, world, call, &head, sizeof **list, &answer, timeout_ms, error);
    if (!answer)
        return result;
    uint64_t changes_bytes = (uint64_t)head.changes.count * head.changes.stride;
    if (client->call.reply_bytes != sizeof head + changes_bytes + (uint64_t)head.touches.count * head.touches.stride) {
        free(answer);
        return fail(error, WC_ERROR_FAILED, "the daemon's answer has the wrong length");
    }
    wc_change_list *made = (void *)answer;
    *made = (wc_change_list){{made + 1, head.changes.count, head.changes.stride},
                             {answer + sizeof *made + changes_bytes, head.touches.count, head.touches.stride}};
    *list = made;
    return WC_OK;
}

void wc_change_list_free(const wc_change_list *list)
{
    free((void *)list);
}
