/* An engine for the code in docs/integrating.md, whose GPU is a set of ids. It teleports in "town", and prints how many
 * meshes it has and how many triangles it drew at each place. The test builds it together with that code. */
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <worldcache.h>

wc_view *open_view(wc_client *client, const char *world, float height_px, float fov_y_rad);
void tick(wc_client *client, wc_view *view, const double camera[3], const double velocity[3]);
wc_view *teleport_begin(wc_view *view, const double target[3]);
bool teleport_is_ready(wc_view *place);

static wc_id uploaded[1024];
static unsigned triangle_counts[1024], upload_count, triangles;

static unsigned slot_of(wc_id mesh_id)
{
    unsigned slot = 0;
    while (slot < upload_count && uploaded[slot] != mesh_id)
        slot++;
    return slot;
}

bool gpu_has(wc_id mesh_id)
{
    return slot_of(mesh_id) < upload_count;
}

void gpu_upload(wc_id mesh_id, const wc_mesh *mesh)
{
    if (!mesh->bytes || mesh->indices.format != WC_FORMAT_U16 || upload_count == sizeof uploaded / sizeof *uploaded)
        abort();
    triangle_counts[upload_count] = mesh->index_count / 3;
    uploaded[upload_count++] = mesh_id;
}

void gpu_free(wc_id mesh_id)
{
    if (!gpu_has(mesh_id))
        abort();
    unsigned slot = slot_of(mesh_id);
    uploaded[slot] = uploaded[--upload_count];
    triangle_counts[slot] = triangle_counts[upload_count];
}

void gpu_free_all(void)
{
    upload_count = 0;
}

void gpu_draw(wc_id mesh_id, const float offset[3], const wc_instances *instances, const wc_pbr *material)
{
    if (!gpu_has(mesh_id) || offset[1] != -2 || instances->items.count != 0 || !material)
        abort();
    triangles += triangle_counts[slot_of(mesh_id)];
}

static void stay(wc_client *client, wc_view *view, const double camera[3])
{
    do {
        tick(client, view, camera, NULL);
        poll(NULL, 0, 1);
    } while (!(wc_view_progress(view, NULL, 0) & WC_STATE_SETTLED));
    triangles = 0;
    tick(client, view, camera, NULL);
    printf("%u meshes, %u triangles\n", upload_count, triangles);
}

int main(void)
{
    const double home[3] = {0, 2, 0}, away[3] = {1e4, 2, 0};
    wc_client *client;
    wc_view *view = wc_connect(NULL, &client, NULL) == WC_OK ? open_view(client, "town", 1080, 1) : NULL;
    if (!view)
        return 1;
    stay(client, view, home);
    wc_view *place = teleport_begin(view, away);
    while (!teleport_is_ready(place))
        tick(client, view, home, NULL);
    stay(client, view, away);
    wc_disconnect(client);
    return 0;
}
