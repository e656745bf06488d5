/* Finds an FBX file's hidden nodes and LOD groups, of which Assimp says nothing. Both are a few fixed words after a
 * model's name, in text and in binary alike, so a search is enough, and Assimp's nodes are then known by their names.
 */
#include <ctype.h>
#include <strings.h>

#include "bake/import/assimp/reading.h"
#include "bake/import/files.h"
#include "base/hash.h"

enum {
    LONGEST_NAME_BYTES = 1023, /* that Assimp keeps */
    FBX_KNOWN = 1 << 8,
    FBX_AMBIGUOUS = 1 << 9, /* nodes of this name differ */
};

#define FIND(from, end, words) memmem(from, (size_t)((end) - (from)), words, sizeof(words) - 1)

static const char binary_model[] = "\0\1ModelS", text_model[] = "\"Model::";
static const char binary_visibility[] = "VisibilityS\12\0\0\0VisibilityS", text_visibility[] = "\"Visibility\",";

/* `at` is at the end of its name, which comes after its length. */
static uint64_t binary_name_key(const char *start, const char *at)
{
    for (uint32_t length = 0; length <= LONGEST_NAME_BYTES && start + 4 + length <= at; length++)
        if (!memcmp(at - length - 4, &(uint32_t){length + 7}, 4))
            return hash_bytes(0, at - length, length);
    return 0;
}

/* A property is its name, its type, a label, flags and a value. */
static uint32_t binary_traits(const char *at, const char *end)
{
    static const char group[] = "\0\1ModelS\10\0\0\0LodGroup";
    const char *property = FIND(at, end, binary_visibility);
    const char *value = property ? memchr(property, 'D', min_u64(48, (size_t)(end - property))) : NULL;
    return (FIND(at, end, group) == at ? FBX_LOD_GROUP : 0) |
           (value && end - value > 8 && !memcmp(value + 1, &(uint64_t){0}, 8) ? FBX_HIDDEN : 0);
}

static uint32_t text_traits(const char *at, const char *end)
{
    const char *property = FIND(at, end, text_visibility);
    const char *comma = property ? memrchr(property, ',', strcspn(property, "\r\n")) : NULL;
    char *after = NULL;
    bool is_hidden = comma && strtod(comma + 1, &after) == 0 && after > comma + 1;
    return (FIND(at, at + strcspn(at, "{\n"), "\"LodGroup\"") ? FBX_LOD_GROUP : 0) | (is_hidden ? FBX_HIDDEN : 0);
}

bool fbx_nodes_find(struct assimp_reading *reading, struct error *error)
{
    size_t length;
    char *bytes = files_read(reading->builder->path, &length, error);
    if (!bytes)
        return false;
    const char *end = bytes + length;
    bool is_binary = !strncmp(bytes, "Kaydara FBX Binary", strlen("Kaydara FBX Binary"));
    for (const char *at = is_binary ? FIND(bytes, end, binary_model) : FIND(bytes, end, text_model), *next; at;
         at = next) {
        next = is_binary ? FIND(at + 1, end, binary_model) : FIND(at + 1, end, text_model);
        const char *name = at + sizeof text_model - 1;
        uint64_t key = is_binary ? binary_name_key(bytes, at) : hash_bytes(0, name, strcspn(name, "\""));
        uint32_t traits = FBX_KNOWN | (is_binary ? binary_traits : text_traits)(at, next ? next : end);
        uintptr_t before = map_get_number(&reading->fbx_traits, key);
        if (before && before != traits)
            progress_warn(reading->builder->progress, "some hidden nodes or LOD groups are imported as ordinary ones: "
                                                      "other nodes have the same names");
        map_put_number(&reading->fbx_traits, key, before && before != traits ? FBX_AMBIGUOUS : traits);
    }
    free(bytes);
    return true;
}

uint32_t fbx_node_traits(const struct assimp_reading *reading, const char *name)
{
    size_t length = strlen(name);
    uint32_t traits = (uint32_t)map_get_number(&reading->fbx_traits, hash_bytes(0, name, length));
    /* Assimp adds three digits to a name that it has met before. */
    if (!traits && length > 3)
        traits = (uint32_t)map_get_number(&reading->fbx_traits, hash_bytes(0, name, length -= 3));
    if (length > 5 && !strncasecmp(name + length - 5, "_LOD", 4) && isdigit((uint8_t)name[length - 1]) &&
        name[length - 1] != '0') {
        char *finest = text_format("%.*s0", (int)length - 1, name);
        traits |= map_get_number(&reading->fbx_traits, hash_bytes(0, finest, length)) ? FBX_COARSER : 0;
        free(finest);
    }
    return traits;
}
