#include "drft/material_names.h"

#include <stdlib.h>

#include "drft/cursor.h"

static bool check_name(const struct drft_material_names *found, uint32_t name, const char *what, uint32_t index,
                       struct error *error)
{
    return name < found->name_count ||
           FAIL(error, "%s %u is out of range: it has name %u of %u", what, index, name, found->name_count);
}

static bool read_lists(struct drft_material_names *found, struct cursor *cursor)
{
    for (uint32_t i = 0; i < found->name_count; i++)
        if (!cursor_text(cursor, &found->names[i], "names"))
            return false;
    found->runs = cursor_take(cursor, found->run_count, sizeof *found->runs, "runs");
    found->meshes = found->runs ? cursor_take(cursor, found->mesh_count, sizeof *found->meshes, "meshes") : NULL;
    if (!found->meshes)
        return false;
    for (uint32_t i = 0; i < found->run_count; i++) {
        if (i && found->runs[i].first <= found->runs[i - 1].first)
            return FAIL(cursor->error, "its runs are not in ascending order: %u follows %u", found->runs[i].first,
                        found->runs[i - 1].first);
        if (!check_name(found, found->runs[i].name, "run", i, cursor->error))
            return false;
    }
    for (uint32_t i = 0; i < found->mesh_count; i++)
        if (!check_name(found, found->meshes[i].name, "mesh", found->meshes[i].mesh, cursor->error))
            return false;
    return true;
}

bool drft_material_names_read(struct drft_material_names *found, const void *bytes, size_t length, struct error *error)
{
    struct cursor cursor = cursor_over(bytes, length, error);
    struct drft_material_names read = {0};
    *found = read;
    uint32_t version;
    if (!cursor_u32(&cursor, &version, "version"))
        return false;
    if (version > DRFT_MATERIAL_NAMES_VERSION)
        return true;
    if (!cursor_u32(&cursor, &read.name_count, "name count") || !cursor_u32(&cursor, &read.run_count, "run count") ||
        !cursor_u32(&cursor, &read.mesh_count, "mesh count") ||
        !cursor_has(&cursor, read.name_count, sizeof(uint32_t), "names"))
        return false;
    if (read.name_count > DRFT_MAX_MATERIAL_NAMES)
        return FAIL(error, "claims %u names, and the limit is %d", read.name_count, DRFT_MAX_MATERIAL_NAMES);
    read.names = calloc((size_t)read.name_count + 1, sizeof *read.names);
    if (!read.names)
        return FAIL_TRANSIENT(error, "out of memory for %u names", read.name_count);
    if (!read_lists(&read, &cursor)) {
        drft_material_names_free(&read);
        return false;
    }
    *found = read;
    return true;
}

void drft_material_names_free(struct drft_material_names *found)
{
    free(found->names);
    *found = (struct drft_material_names){0};
}
