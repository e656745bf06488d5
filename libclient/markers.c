/* wc_markers_get(): asks each of a world's files for its markers, as an asset, and joins the answers. */
#include "private/markers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client.h"

enum {
    FILES_AT_ONCE = 8 /* each is a view, and a client may have only so many */
};

/* A copy of one file's block. */
struct file_markers {
    struct markers_record *record;
    size_t bytes;
};

struct marker_request {
    wc_client *client;
    const char *world;
    uint64_t deadline_ms;
    const wc_catalog *catalog;
    uint32_t world_index, source_count;
    struct file_markers *files; /* by source */
};

static wc_result out_of_memory(wc_error *error)
{
    return fail_errno(error, WC_ERROR_SYSTEM, "cannot hold the markers", ENOMEM);
}

static wc_result find_world(struct marker_request *request, wc_error *error)
{
    for (uint32_t i = 0; i < request->catalog->worlds.count; i++) {
        const wc_world *world = wc_list_at(&request->catalog->worlds, i);
        if (strcmp(world->name, request->world) != 0)
            continue;
        request->world_index = i;
        request->files = calloc((size_t)world->source_count + 1, sizeof *request->files);
        request->source_count = request->files ? world->source_count : 0;
        return request->files ? WC_OK : out_of_memory(error);
    }
    return fail(error, WC_ERROR_NOT_FOUND, "there is no world '%.128s'", request->world);
}

static bool is_open_file(const struct marker_request *request, uint32_t source)
{
    for (uint32_t i = 0; i < request->catalog->files.count; i++) {
        const wc_file *file = wc_list_at(&request->catalog->files, i);
        if (file->world == request->world_index && file->source == source)
            return true;
    }
    return false;
}

static wc_result receive_file(struct marker_request *request, wc_view *view, uint32_t source, wc_error *error)
{
    wc_result result = wc_view_wait(view, WC_STATE_COMPLETE, deadline_left_ms(request->deadline_ms), error);
    /* Generated sources have no assets. A file has this one always, unless the daemon is too old to know of it. */
    if (result != WC_OK)
        return result == WC_ERROR_NOT_FOUND && !is_open_file(request, source) ? WC_OK : result;
    const wc_frame *frame;
    wc_view_take(view, &frame);
    const wc_chunk *chunk = wc_list_at(&frame->chunks, 0);
    void *copy = chunk ? malloc(chunk->byte_count) : NULL;
    if (copy)
        request->files[source] =
            (struct file_markers){memcpy(copy, wc_frame_at(frame, chunk->bytes), chunk->byte_count), chunk->byte_count};
    else
        result = chunk ? out_of_memory(error) : fail(error, WC_ERROR_FAILED, "the daemon's answer has no markers");
    wc_frame_release(frame);
    return result;
}

static wc_result receive_files(struct marker_request *request, wc_error *error)
{
    wc_asset_options options;
    wc_asset_defaults(&options, sizeof options);
    options.kind = ASSET_MARKERS;
    wc_view *views[FILES_AT_ONCE] = {0};
    wc_result result = WC_OK;
    for (uint32_t source = 0; source < request->source_count && result == WC_OK; source++) {
        for (; options.source < request->source_count && options.source < source + FILES_AT_ONCE && result == WC_OK;
             options.source++)
            result = wc_view_open_asset(request->client, request->world, &options,
                                        &views[options.source % FILES_AT_ONCE], error);
        if (result == WC_OK)
            result = receive_file(request, views[source % FILES_AT_ONCE], source, error);
        wc_view_close(views[source % FILES_AT_ONCE]);
        views[source % FILES_AT_ONCE] = NULL;
    }
    for (int i = 0; i < FILES_AT_ONCE; i++)
        wc_view_close(views[i]);
    return result;
}

static size_t text_offset_of(const struct markers_record *record)
{
    return sizeof *record + (size_t)record->count * record->stride;
}

/* One allocation holds the list, its items and their text. */
static wc_result join_files(const struct marker_request *request, const wc_list **joined, wc_error *error)
{
    size_t count = 0, text_bytes = 0;
    for (const struct file_markers *file = request->files; file < request->files + request->source_count; file++) {
        count += file->record ? file->record->count : 0;
        text_bytes += file->record ? file->bytes - text_offset_of(file->record) : 0;
    }
    struct {
        wc_list list;
        wc_marker items[];
    } *all = count <= UINT32_MAX ? malloc(sizeof *all + count * sizeof *all->items + text_bytes) : NULL;
    if (!all)
        return out_of_memory(error);
    all->list = (wc_list){all->items, (uint32_t)count, sizeof *all->items};
    wc_marker *marker = all->items;
    char *text = (char *)(all->items + count);
    for (uint32_t source = 0; source < request->source_count; source++) {
        const struct markers_record *record = request->files[source].record;
        if (!record)
            continue;
        for (size_t i = 0; i < record->count; i++, marker++) {
            const struct marker_record *stored = (const void *)((const char *)(record + 1) + i * record->stride);
            *marker = (wc_marker){
                .name = text + stored->name_offset, .extras = text + stored->extras_offset, .source = source};
            memcpy(marker->position, stored->position, sizeof marker->position);
            memcpy(marker->axes, stored->axes, sizeof marker->axes);
        }
        size_t offset = text_offset_of(record);
        text = mempcpy(text, (const char *)record + offset, request->files[source].bytes - offset);
    }
    *joined = &all->list;
    return WC_OK;
}

wc_result wc_markers_get(wc_client *client, const char *world, const wc_list **markers, int32_t timeout_ms,
                         wc_error *error)
{
    if (markers)
        *markers = NULL;
    if (!client || !world || !markers)
        return fail(error, WC_ERROR_INVALID, "wc_markers_get needs a client, a world, and somewhere to put the list");
    struct marker_request request = {.client = client, .world = world, .deadline_ms = deadline_after(timeout_ms)};
    wc_result result = wc_catalog_get(client, &request.catalog, timeout_ms, error);
    if (result == WC_OK)
        result = find_world(&request, error);
    if (result == WC_OK)
        result = receive_files(&request, error);
    if (result == WC_OK)
        result = join_files(&request, markers, error);
    for (uint32_t source = 0; source < request.source_count; source++)
        free(request.files[source].record);
    free(request.files);
    wc_catalog_free(request.catalog);
    return result;
}

void wc_markers_free(const wc_list *markers)
{
    free((void *)markers);
}
