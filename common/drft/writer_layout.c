/* Numbers the meshes, makes the chunks that speak of the whole file, and lays everything out. */
#include <malloc.h>

#include "drft/writer.h"
#include "drft/writer_state.h"

enum {
    MATERIAL_STRIDE = 100,
    LIGHT_BYTES = 64,
};

typedef VECTOR(struct pending_chunk *) chunk_list;

/* Codes, end to end. */
static const char codes_before_geometry[] = "HEADWCHSLODMLODFMATLSPLTNODEINSTKITSLITESKINANIMDTEXNAVMENTSWCIXWCILTEXS";
static const char codes_after_geometry[] = "LVOLSUBSSDFVNNETNGRFCOLLWCFM";
static const char required_codes[] = "HEADINSTKITSMESHMSHQMSHCREGN";

static bool is_among(const char code[4], const char *codes)
{
    for (; *codes; codes += 4)
        if (!memcmp(code, codes, 4))
            return true;
    return false;
}

/* A piece that a mesh outside the regions copies is needed before any region. */
static void find_first_regions(struct drft_writer *writer)
{
    for (size_t i = writer->regions.count; i-- > 0;)
        VECTOR_EACH (mention, &writer->regions.items[i].chunk.mentions)
            writer->meshes.items[mention->handle].first_region = (uint32_t)i + 1;
    bool *copied = memory_new(writer->meshes.count, sizeof *copied);
    VECTOR_EACH (mesh, &writer->meshes) {
        VECTOR_EACH (mention, &mesh->chunk.mentions) {
            struct pending_mesh *piece = &writer->meshes.items[mention->handle];
            if (!copied[piece - writer->meshes.items] || mesh->first_region < piece->first_region)
                piece->first_region = mesh->first_region;
            copied[piece - writer->meshes.items] = true;
        }
    }
    free(copied);
}

/* Returns the handles by ordinal. Handles keep their order within a region, so pieces stay ahead of assemblies. */
static uint32_t *number_meshes(struct drft_writer *writer)
{
    find_first_regions(writer);
    uint32_t *next = memory_new(writer->regions.count + 2, sizeof *next);
    VECTOR_EACH (mesh, &writer->meshes)
        next[mesh->first_region + 1]++;
    for (size_t i = 1; i <= writer->regions.count; i++)
        next[i] += next[i - 1];
    uint32_t *handles = memory_new(writer->meshes.count, sizeof *handles);
    VECTOR_EACH (mesh, &writer->meshes) {
        mesh->ordinal = next[mesh->first_region]++;
        handles[mesh->ordinal] = (uint32_t)(mesh - writer->meshes.items);
    }
    free(next);
    return handles;
}

static void add_and_free(struct drft_writer *writer, const char code[4], drft_payload *payload)
{
    drft_writer_add_chunk(writer, code, payload->items, payload->count);
    VECTOR_FREE(payload);
}

static void add_head(struct drft_writer *writer)
{
    struct box box = writer->placed_box;
    VECTOR_EACH (mesh, &writer->meshes)
        if (!mesh->is_piece && !mesh->is_instanced)
            box_add(&box, &mesh->box);
    drft_payload payload = {0};
    payload_put_floats(&payload, &writer->unit_scale, 1);
    payload_put_box(&payload, &box);
    payload_put_string(&payload, writer->name);
    payload_put_string(&payload, writer->generator);
    add_and_free(writer, "HEAD", &payload);
}

static void put_material(drft_payload *payload, const wc_material *material)
{
    payload_put_floats(payload, material->color, 3);
    payload_put_floats(payload, (const float[]){material->specular, material->roughness, material->emissive}, 3);
    payload_put_floats(payload, material->emissive_color, 3);
    payload_put_floats(payload, &material->opacity, 1);
    payload_put_u32(payload, (uint32_t)(material->albedo_map - 1));
    payload_put_floats(payload, &material->reflectivity, 1);
    payload_put_u32(payload, (uint32_t)(material->normal_map - 1));
    payload_put_u32(payload, (uint32_t)(material->orm_map - 1));
    payload_put_u32(payload, (uint32_t)(material->emissive_map - 1));
    payload_put_floats(payload, (const float[]){material->roughness_scale, material->metallic_scale}, 2);
    payload_put_floats(payload, (const float[]){material->occlusion_strength, material->cutout}, 2);
    payload_put_u32(payload, material->flags & (WC_MATERIAL_BLEND | WC_MATERIAL_DOUBLE_SIDED));
    payload_put_floats(payload, (const float[]){material->transmission, material->frost}, 2);
    payload_put_floats(payload, material->tint, 3);
}

static void add_materials(struct drft_writer *writer, const uint32_t *handles)
{
    bool any = false;
    VECTOR_EACH (mesh, &writer->meshes)
        any = any || mesh->material_name;
    if (!any)
        return;
    const wc_material plain = material_default();
    drft_payload payload = {0};
    payload_put_u32(&payload, (uint32_t)writer->meshes.count);
    payload_put_u32(&payload, MATERIAL_STRIDE);
    for (size_t i = 0; i < writer->meshes.count; i++) {
        const struct pending_mesh *mesh = &writer->meshes.items[handles[i]];
        put_material(&payload, mesh->material_name ? &mesh->material : &plain);
    }
    for (size_t i = 0; i < writer->meshes.count; i++) {
        const char *name = writer->meshes.items[handles[i]].material_name;
        payload_put_string(&payload, name ? name : "");
    }
    add_and_free(writer, "MATL", &payload);
}

static void add_kit(struct drft_writer *writer, const uint32_t *handles)
{
    uint32_t count = 0;
    VECTOR_EACH (mesh, &writer->meshes)
        count += mesh->is_piece;
    if (!count)
        return;
    drft_payload payload = {0};
    payload_put_u32(&payload, count);
    for (uint32_t ordinal = 0; ordinal < writer->meshes.count; ordinal++)
        if (writer->meshes.items[handles[ordinal]].is_piece)
            payload_put_u32(&payload, ordinal);
    add_and_free(writer, "KITS", &payload);
}

static void add_lights(struct drft_writer *writer)
{
    if (!writer->lights.count)
        return;
    drft_payload payload = {0};
    payload_put_u32(&payload, (uint32_t)(writer->lights.count / LIGHT_BYTES));
    payload_put_u32(&payload, (uint32_t)writer->light_names.indices.count);
    payload_put(&payload, writer->light_names.payload.items, writer->light_names.payload.count);
    payload_put(&payload, writer->lights.items, writer->lights.count);
    add_and_free(writer, "LITE", &payload);
}

static void add_hulls(struct drft_writer *writer)
{
    size_t count = writer->hull_ends.count;
    if (!count)
        return;
    drft_payload payload = {0};
    const uint32_t head[] = {(uint32_t)count, writer->hull_ends.items[count - 1], 0};
    payload_put(&payload, head, sizeof head);
    payload_put(&payload, writer->hull_ends.items, count * sizeof(uint32_t));
    payload_put(&payload, writer->hull_points.items, writer->hull_points.count);
    add_and_free(writer, "COLL", &payload);
}

static void add_markers(struct drft_writer *writer)
{
    if (!writer->marker_count)
        return;
    drft_payload payload = {0};
    payload_put_u32(&payload, DRFT_MARKERS_VERSION);
    payload_put_u32(&payload, writer->marker_count);
    payload_put(&payload, writer->markers.items, writer->markers.count);
    add_and_free(writer, "WCMK", &payload);
}

static void list_region(chunk_list *list, struct pending_region *region)
{
    VECTOR_PUSH(list, &region->chunk);
    if (region->material_names.payload.count)
        VECTOR_PUSH(list, &region->material_names);
}

static void list_codes(struct drft_writer *writer, chunk_list *list, const char *codes)
{
    for (; *codes; codes += 4)
        VECTOR_EACH (chunk, &writer->others)
            if (!memcmp(chunk->code, codes, 4))
                VECTOR_PUSH(list, chunk);
}

static void list_chunks(struct drft_writer *writer, chunk_list *list, const uint32_t *handles)
{
    list_codes(writer, list, codes_before_geometry);
    size_t ordinal = 0;
    for (size_t region = 0; region <= writer->regions.count; region++) {
        if (region)
            list_region(list, &writer->regions.items[region - 1]);
        while (ordinal < writer->meshes.count && writer->meshes.items[handles[ordinal]].first_region == region)
            VECTOR_PUSH(list, &writer->meshes.items[handles[ordinal++]].chunk);
    }
    list_codes(writer, list, codes_after_geometry);
    VECTOR_EACH (chunk, &writer->others)
        if (!is_among(chunk->code, codes_before_geometry) && !is_among(chunk->code, codes_after_geometry))
            VECTOR_PUSH(list, chunk);
}

static void print_table(const chunk_list *list, uint32_t total_bytes, FILE *out)
{
    const uint16_t versions_and_flags[] = {1, 24, 1, 1};
    const uint32_t sizes[] = {(uint32_t)list->count, total_bytes};
    uint8_t header[DRFT_HEADER_BYTES] = {'D', 'R', 'F', 'T'};
    memcpy(header + 4, versions_and_flags, sizeof versions_and_flags);
    memcpy(header + 12, sizes, sizeof sizes);
    fwrite(header, sizeof header, 1, out);

    struct map counts_by_code = {0};
    size_t offset = DRFT_HEADER_BYTES + list->count * sizeof(struct drft_entry);
    VECTOR_EACH (chunk, list) {
        uint32_t code;
        memcpy(&code, (*chunk)->code, sizeof code);
        uintptr_t index = map_get_number(&counts_by_code, code);
        map_put_number(&counts_by_code, code, index + 1);
        struct drft_entry entry = {.code = code,
                                   .offset = (uint32_t)offset,
                                   .length = (uint32_t)(*chunk)->payload.count,
                                   .flags = is_among((*chunk)->code, required_codes),
                                   .index = (uint16_t)index};
        fwrite(&entry, sizeof entry, 1, out);
        offset += round_up(entry.length, 4);
    }
    map_free(&counts_by_code);
}

/* Its payload is freed once it is out, so that the file is never in memory twice. */
static bool print_chunk(struct drft_writer *writer, struct pending_chunk *chunk, FILE *out, struct error *error)
{
    size_t length = chunk->payload.count;
    if (length == 0)
        return true;
    if (!chunk->payload.items) {
        VECTOR_RESERVE(&chunk->payload, length);
        if (fseeko(writer->spill, chunk->spilled_at, SEEK_SET) != 0 || ferror(writer->spill) ||
            fread(chunk->payload.items, length, 1, writer->spill) != 1)
            return FAIL_ERRNO(error, "cannot use a temporary file");
    }
    VECTOR_EACH (mention, &chunk->mentions)
        memcpy(chunk->payload.items + mention->offset, &writer->meshes.items[mention->handle].ordinal,
               sizeof(uint32_t));
    fwrite(chunk->payload.items, length, 1, out);
    fwrite("\0\0", 1, -length & 3, out);
    pending_chunk_free(chunk);
    return true;
}

/* Gives the file's length, or 0 where the format cannot hold it. */
static uint32_t lay_out(struct drft_writer *writer, chunk_list *list, struct error *error)
{
    uint32_t *handles = number_meshes(writer);
    add_head(writer);
    add_materials(writer, handles);
    add_kit(writer, handles);
    writer_add_image_chunks(writer, handles);
    add_lights(writer);
    add_hulls(writer);
    add_markers(writer);

    list_chunks(writer, list, handles);
    free(handles);
    uint64_t total_bytes = DRFT_HEADER_BYTES;
    VECTOR_EACH (chunk, list)
        total_bytes += sizeof(struct drft_entry) + round_up((*chunk)->payload.count, 4);
    if (total_bytes <= UINT32_MAX)
        return (uint32_t)total_bytes;
    error_set(error, "the file would be %.1f GiB, and the format ends at 4 GiB", (double)total_bytes / GIB);
    return 0;
}

static bool print_file(struct drft_writer *writer, const chunk_list *list, uint32_t total_bytes, FILE *out,
                       struct error *error)
{
    print_table(list, total_bytes, out);
    for (size_t i = 0; i < list->count && !ferror(out); i++) {
        if (!print_chunk(writer, list->items[i], out, error))
            return false;
        /* Freed payloads are too small to go back to the system by themselves. */
        if (i % 256 == 255)
            malloc_trim(0);
    }
    return true;
}

bool drft_writer_print(struct drft_writer *writer, FILE *out, struct error *error)
{
    chunk_list list = {0};
    uint32_t total_bytes = lay_out(writer, &list, error);
    bool ok = total_bytes && print_file(writer, &list, total_bytes, out, error);
    VECTOR_FREE(&list);
    return ok;
}

uint8_t *drft_writer_finish(struct drft_writer *writer, size_t *length, struct error *error)
{
    chunk_list list = {0};
    *length = lay_out(writer, &list, error);
    /* fmemopen() ends what it writes with a NUL. */
    uint8_t *file = *length ? malloc(*length + 1) : NULL;
    FILE *out = file ? fmemopen(file, *length + 1, "w") : NULL;
    if (*length && !out)
        error_set(error, "the file would be %.1f GiB, and memory is short", (double)*length / GIB);
    bool ok = out && print_file(writer, &list, (uint32_t)*length, out, error);
    if (out)
        fclose(out);
    VECTOR_FREE(&list);
    if (ok)
        return file;
    free(file);
    *length = 0;
    return NULL;
}
