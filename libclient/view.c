/* Opening views, and saying what they want. */
#include "view.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void wc_view_defaults(wc_view_options *options, size_t size)
{
    wc_view_options defaults = view_default_options();
    copy_defaults(options, size, &defaults, sizeof defaults);
}

void wc_view_gpu_defaults(wc_view_options *options, size_t size)
{
    wc_view_options defaults = view_gpu_options();
    copy_defaults(options, size, &defaults, sizeof defaults);
}

void wc_asset_defaults(wc_asset_options *options, size_t size)
{
    wc_asset_options defaults = {.kind = WC_ASSET_MESH, .attributes = UINT32_MAX};
    copy_defaults(options, size, &defaults, sizeof defaults);
}

static wc_result read_options(const wc_view_options *given, wc_view_options *options, wc_error *error)
{
    wc_view_defaults(options, sizeof *options);
    wc_result result = copy_options(options, sizeof *options, given, error);
    const char *cause = view_options_error(options);
    return result == WC_OK && cause ? fail(error, WC_ERROR_INVALID, "view options: %s", cause) : result;
}

static wc_result start_request(const wc_client *client, const char *world, wc_view **view, struct open_view *request,
                               wc_error *error)
{
    memset(request, 0, sizeof *request);
    if (view)
        *view = NULL;
    if (!client || !world || !view)
        return fail(error, WC_ERROR_INVALID, "a view needs a client, a world's name, and somewhere to put it");
    if (strlen(world) >= sizeof request->world)
        return fail(error, WC_ERROR_INVALID, "a world's name has at most %zu bytes", sizeof request->world - 1);
    memcpy(request->world, world, strlen(world) + 1);
    return WC_OK;
}

wc_result view_create(wc_client *client, const struct open_view *request, const wc_view_options *options,
                      wc_view **view, wc_error *error)
{
    wc_view *made = calloc(1, sizeof *made);
    wc_focus *foci = malloc(sizeof *foci);
    if (!made || !foci) {
        free(made);
        free(foci);
        return fail_errno(error, WC_ERROR_SYSTEM, "cannot create a view", ENOMEM);
    }
    made->client = client;
    made->request = *request;
    made->interest = (struct interest){.move_count = 1, .options = *options};
    made->foci = foci;
    made->focus_capacity = 1;
    made->next = client->views;
    client->views = *view = made;
    client_tend(client);
    return WC_OK;
}

wc_result wc_view_open(wc_client *client, const char *world, const wc_view_options *options, wc_view **view,
                       wc_error *error)
{
    struct open_view request;
    wc_view_options chosen;
    wc_result result = start_request(client, world, view, &request, error);
    if (result == WC_OK)
        result = read_options(options, &chosen, error);
    return result == WC_OK ? view_create(client, &request, &chosen, view, error) : result;
}

wc_result wc_view_open_asset(wc_client *client, const char *world, const wc_asset_options *options, wc_view **view,
                             wc_error *error)
{
    struct open_view request;
    wc_asset_options asset;
    wc_asset_defaults(&asset, sizeof asset);
    wc_result result = start_request(client, world, view, &request, error);
    if (result == WC_OK)
        result = copy_options(&asset, sizeof asset, options, error);
    if (result != WC_OK)
        return result;
    const char *name = asset.name ? asset.name : "";
    if (asset.kind == 0 || strlen(name) >= sizeof request.asset_name)
        return fail(error, WC_ERROR_INVALID, "an asset needs a WC_ASSET_ kind, and a name of at most %zu bytes",
                    sizeof request.asset_name - 1);
    request.asset_kind = asset.kind;
    request.asset_source = asset.source;
    request.asset_index = asset.index;
    request.asset_attributes = asset.attributes;
    memcpy(request.asset_name, name, strlen(name) + 1);
    wc_view_options formats = view_default_options();
    formats.geometry_format = asset.geometry_format;
    formats.image_format = asset.image_format;
    const char *cause = view_options_error(&formats);
    return cause ? fail(error, WC_ERROR_INVALID, "asset options: %s", cause)
                 : view_create(client, &request, &formats, view, error);
}

wc_result wc_view_prepare(wc_view *view, const double position[3], double reach_m, wc_view **place, wc_error *error)
{
    if (place)
        *place = NULL;
    if (!view || !place || view->request.asset_kind)
        return fail(error, WC_ERROR_INVALID, "wc_view_prepare needs a view with foci, and somewhere to put the place");
    struct open_view request = view->request;
    request.flags = OPEN_FRAMELESS;
    wc_result result = view_create(view->client, &request, &view->interest.options, place, error);
    if (result != WC_OK || wc_view_move(*place, position, NULL, reach_m) == WC_OK)
        return result;
    wc_view_close(*place);
    *place = NULL;
    return fail(error, WC_ERROR_INVALID, "the place's position or reach is not finite, or out of range");
}

static void mark_closed(wc_view *view)
{
    view->closed = true;
    wc_view_set_foci(view, NULL, 0);
    lease_drop(view->newest);
    view->newest = NULL;
}

void wc_view_close(wc_view *view)
{
    if (!view)
        return;
    if (view->probe)
        mark_closed(view->probe);
    mark_closed(view);
    client_tend(view->client);
}

void view_announce(wc_view *view)
{
    if (!view->live)
        return;
    struct view_page *page = view->live->page;
    sequence_begin_write(&page->interest_sequence);
    page->interest = view->interest;
    memcpy(page->foci, view->foci, view->interest.focus_count * sizeof *view->foci);
    sequence_end_write(&page->interest_sequence);
    if (atomic_exchange(&page->daemon_sleeps, 0))
        client_wake_daemon(view->client);
}

wc_result wc_view_set_options(wc_view *view, const wc_view_options *options, wc_error *error)
{
    if (!view)
        return fail(error, WC_ERROR_INVALID, "wc_view_set_options needs a view");
    wc_view_options chosen;
    wc_result result = read_options(options, &chosen, error);
    if (result != WC_OK)
        return result;
    view->interest.options = chosen;
    view->interest.move_count++;
    view_announce(view);
    return WC_OK;
}

static bool same_bytes(const void *a, const void *b, size_t byte_count)
{
    return byte_count == 0 || memcmp(a, b, byte_count) == 0;
}

wc_result wc_view_set_foci(wc_view *view, const wc_focus *foci, uint32_t count)
{
    if (!view || (count && (!foci || view->request.asset_kind)))
        return WC_ERROR_INVALID;
    if (count > WC_MAX_FOCI)
        return WC_ERROR_LIMIT;
    for (uint32_t i = 0; i < count; i++)
        if (!focus_is_valid(&foci[i]))
            return WC_ERROR_INVALID;
    /* A view that stands still costs the daemon nothing, however often it is told where it is. */
    if (count == view->interest.focus_count && same_bytes(foci, view->foci, count * sizeof *foci))
        return WC_OK;
    if (count > view->focus_capacity) {
        wc_focus *room = realloc(view->foci, WC_MAX_FOCI * sizeof *room);
        if (!room)
            return WC_ERROR_SYSTEM;
        view->foci = room;
        view->focus_capacity = WC_MAX_FOCI;
    }
    if (count)
        memcpy(view->foci, foci, count * sizeof *foci);
    view->interest.focus_count = count;
    view->interest.move_count++;
    view_announce(view);
    return WC_OK;
}

wc_result wc_view_move(wc_view *view, const double position[3], const double velocity[3], double reach_m)
{
    if (!position)
        return WC_ERROR_INVALID;
    wc_focus focus = {.reach_m = reach_m};
    memcpy(focus.position, position, sizeof focus.position);
    if (velocity)
        memcpy(focus.velocity, velocity, sizeof focus.velocity);
    return wc_view_set_foci(view, &focus, 1);
}
