/* The reply to wc_catalog_get(). */
#include "base/text.h"
#include "commands/commands.h"
#include "providers/file/provider.h"
#include "world/spawn.h"

struct catalog {
    VECTOR(wc_world) worlds;
    VECTOR(wc_spawn_point) spawn_points;
    VECTOR(wc_file) files;
};

static void copy_text(char *out, size_t capacity, const char *text)
{
    text_to_utf8(out, capacity, text ? text : "", text ? strlen(text) : 0);
}

static void add_spawn_point(struct catalog *catalog, struct spawn_status status)
{
    if (!status.at)
        return;
    wc_spawn_point point = {
        .radius_m = (float)status.config->radius_m,
        .world = (uint32_t)catalog->worlds.count,
        .state = status.state,
        .delivery = status.config->delivery,
        .geometry_format = status.config->is_for_gpu ? WC_GEOMETRY_COMPACT : WC_GEOMETRY_FLOAT,
        .image_format = status.config->is_for_gpu ? WC_IMAGES_BLOCK_COMPRESSED : WC_IMAGES_STORED,
    };
    copy_text(point.name, sizeof point.name, status.config->name);
    memcpy(point.position, status.at, sizeof point.position);
    VECTOR_PUSH(&catalog->spawn_points, point);
}

static void add_file(struct catalog *catalog, const struct drft_file *file, size_t source)
{
    const struct drft_table *table = &file->table;
    wc_file listed = {
        .world = (uint32_t)catalog->worlds.count,
        .source = (uint32_t)source,
        .byte_count = table->header.total_bytes,
        .version_major = table->header.version_major,
        .version_minor = table->header.version_minor,
        .mesh_count = table->meshes.count,
        .outline_count = table->outlines.count,
        .image_count = table->textures.count,
        .region_count = table->regions.count,
    };
    const struct drftz_index *index = input_reader_index(&file->reader);
    if (index)
        drftz_digest_text(listed.digest, index->header.digest);
    memcpy(listed.origin, file->origin, sizeof listed.origin);
    VECTOR_PUSH(&catalog->files, listed);
}

static void add_world(struct catalog *catalog, const struct world *world)
{
    VECTOR_EACH (spawn, &world->spawns)
        add_spawn_point(catalog, spawn_status(*spawn));
    struct file_status file;
    VECTOR_EACH (part, &world->parts)
        if (file_provider_status(part->provider, &file) && file.open)
            add_file(catalog, file.open, part->first_member);
    struct provider_status status = spawns_world_status(world);
    wc_world listed = {
        .state = status.state,
        .source_count = (uint32_t)world_source_count(world),
        .revision = stream_world_revision(world->host.streamed),
    };
    struct box box = world_box(world);
    memcpy(listed.box, &box, sizeof listed.box);
    copy_text(listed.name, sizeof listed.name, world->config->name);
    copy_text(listed.error, sizeof listed.error, status.error);
    VECTOR_PUSH(&catalog->worlds, listed);
}

void send_catalog(struct service *service, struct request request)
{
    struct catalog catalog = {0};
    VECTOR_EACH (world, &CONTAINER_OF(service, struct commands, service)->worlds->list)
        add_world(&catalog, *world);
    struct catalog_head head = {
        .worlds = {(uint32_t)catalog.worlds.count, sizeof(wc_world)},
        .spawn_points = {(uint32_t)catalog.spawn_points.count, sizeof(wc_spawn_point)},
        .files = {(uint32_t)catalog.files.count, sizeof(wc_file)},
    };
    const void *parts[] = {&head, catalog.worlds.items, catalog.spawn_points.items, catalog.files.items};
    const size_t lengths[] = {sizeof head, catalog.worlds.count * sizeof(wc_world),
                              catalog.spawn_points.count * sizeof(wc_spawn_point),
                              catalog.files.count * sizeof(wc_file)};
    char *reply = memory_new(lengths[0] + lengths[1] + lengths[2] + lengths[3], 1);
    char *end = reply;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        end = lengths[i] ? mempcpy(end, parts[i], lengths[i]) : end;
    request_reply(request, reply, (size_t)(end - reply));
    free(reply);
    VECTOR_FREE(&catalog.worlds);
    VECTOR_FREE(&catalog.spawn_points);
    VECTOR_FREE(&catalog.files);
}
