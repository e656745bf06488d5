#include "bake/summary.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct summary_row {
    const char *key, *label;
    uint64_t value;
};

enum {
    COUNT_ROWS = 19
};

static void list_counts(const struct drft_summary *summary, struct summary_row counts[COUNT_ROWS])
{
    const struct summary_row rows[COUNT_ROWS] = {
        {"chunks", "chunks", summary->header.chunk_count},
        {"regions", "regions", summary->regions},
        {"levels", "levels", summary->levels},
        {"meshes", "meshes", summary->meshes},
        {"pieces", "kit pieces", summary->pieces},
        {"assemblies", "assemblies", summary->assemblies},
        {"copies", "copies of pieces", summary->copies},
        {"props", "props", summary->props},
        {"instances", "instances", summary->instances},
        {"outlines", "outlines", summary->outlines},
        {"vertices", "vertices", summary->vertices},
        {"triangles", "triangles", summary->triangles},
        {"collision_triangles", "collision triangles", summary->collision_triangles},
        {"hulls", "hulls", summary->hulls},
        {"occluders", "occluders", summary->occluders},
        {"lights", "lights", summary->lights},
        {"markers", "markers", summary->markers},
        {"materials", "materials", summary->materials},
        {"collision_materials", "collision materials", summary->collision_materials},
    };
    memcpy(counts, rows, sizeof rows);
}

static struct drft_text text_of(const char *text)
{
    return (struct drft_text){text, (uint32_t)strlen(text)};
}

static void print_text(const char *label, struct drft_text text)
{
    char *clean = drft_text_clean(text), printable[4096];
    printf("%-21s%s\n", label, text_printable(printable, sizeof printable, clean));
    free(clean);
}

void summary_print(const char *path, const struct file_summary *file)
{
    const struct drft_summary *summary = &file->plain;
    print_text("file", text_of(path));
    printf("%-21s%u.%u, valid\n", "format", summary->header.version_major, summary->header.version_minor);
    print_text("name", summary->head.name);
    print_text("generator", summary->head.generator);
    const float *bounds = summary->head.bounds;
    printf("%-21s%g,%g,%g to %g,%g,%g\n", "bounds", bounds[0], bounds[1], bounds[2], bounds[3], bounds[4], bounds[5]);
    struct summary_row counts[COUNT_ROWS];
    list_counts(summary, counts);
    for (int i = 0; i < COUNT_ROWS; i++)
        if (counts[i].value)
            printf("%-21s%" PRIu64 "\n", counts[i].label, counts[i].value);
    char size[TEXT_SIZE_BYTES];
    if (summary->textures)
        printf("%-21s%u (%s)\n", "textures", summary->textures, text_size(size, summary->image_bytes));
    printf("%-21s%s\n", summary->copies ? "size as placements" : "size", text_size(size, summary->header.total_bytes));
    printf("%-21s%s\n", "size as vertices", text_size(size, summary->expanded_bytes));
    if (file->packed_bytes)
        printf("%-21s%s (%.1f times smaller)\n", "size packed", text_size(size, file->packed_bytes),
               summary->header.total_bytes / (double)file->packed_bytes);
    char digest[DRFTZ_DIGEST_TEXT_BYTES];
    if (file->index.kind != DRFTZ_NO_INDEX)
        printf("%-21s%s\n", "digest", drftz_digest_text(digest, file->index.digest));
    if (file->spawn.options.has_place)
        spawn_cost_print(&file->spawn);
}

static json_t *json_from_text(struct drft_text text)
{
    char *clean = drft_text_clean(text);
    json_t *string = json_string(clean);
    free(clean);
    return string;
}

/* JSON has no NaN or infinity, and a file's head may. */
static json_t *json_from_float(float number)
{
    json_t *real = json_real(number);
    return real ? real : json_null();
}

void summary_print_json(const char *path, const struct file_summary *file, const double *at)
{
    const struct drft_summary *summary = &file->plain;
    json_t *bounds = json_array();
    for (int k = 0; k < 6; k++)
        json_array_append_new(bounds, json_from_float(summary->head.bounds[k]));
    json_t *object = json_pack("{so s[ii] so so so so}", "file", json_from_text(text_of(path)), "version",
                               summary->header.version_major, summary->header.version_minor, "name",
                               json_from_text(summary->head.name), "generator", json_from_text(summary->head.generator),
                               "unit_scale", json_from_float(summary->head.unit_scale), "bounds", bounds);
    struct summary_row counts[COUNT_ROWS];
    list_counts(summary, counts);
    for (int i = 0; i < COUNT_ROWS; i++)
        json_object_set_new(object, counts[i].key, json_integer((json_int_t)counts[i].value));
    json_object_set_new(object, "textures", json_integer(summary->textures));
    json_object_set_new(object, "image_bytes", json_integer((json_int_t)summary->image_bytes));
    json_object_set_new(
        object, "file_bytes",
        json_integer(file->packed_bytes ? (json_int_t)file->packed_bytes : summary->header.total_bytes));
    if (file->packed_bytes)
        json_object_set_new(object, "unpacked_bytes", json_integer(summary->header.total_bytes));
    char digest[DRFTZ_DIGEST_TEXT_BYTES];
    if (file->index.kind != DRFTZ_NO_INDEX)
        json_object_set_new(object, "digest", json_string(drftz_digest_text(digest, file->index.digest)));
    json_object_set_new(object, "expanded_bytes", json_integer((json_int_t)summary->expanded_bytes));
    /* Whole metres, as integers: the precision below is that of floats. */
    if (at)
        json_object_set_new(object, "at", json_pack("[III]", (json_int_t)at[0], (json_int_t)at[1], (json_int_t)at[2]));
    if (file->spawn.options.has_place)
        json_object_set_new(object, "spawn", spawn_cost_json(&file->spawn));
    json_dumpf(object, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(object);
}
