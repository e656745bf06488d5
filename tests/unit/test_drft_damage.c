/* Damaged .drft files are refused with the chunk and the cause, and harm nothing. */
#include "support/unit.h"

#include <stdlib.h>

#include "base/memory.h"
#include "drft/mesh.h"
#include "drft/validate.h"
#include "fuzz/fuzz.h"
#include "support/specimen.h"

/* Floats, by their bits. */
#define F_NAN 0x7FC00000u
#define F_INFINITY 0x7F800000u
#define F_LARGEST 0x7F7FFFFFu
#define F_MINUS_ONE 0xBF800000u
#define F_HALF 0x3F000000u
#define F_HUNDRED 0x42C80000u

/* Offsets in the specimen's chunks, worked out from the format. */
enum {
    V = SPECIMEN_VERTICES,
    PLAIN_LAYERS = 16 + 4 * V * 31,
    PLAIN_INDICES = 16 + 4 * V * 44,
    QUANTISED_NORMALS = 16 + 4 + 24 + 32,
    COPY_1 = 8 + 2 * 48 + 4 + 88,
    LEVEL_0 = 32,
    LEVEL_1 = LEVEL_0 + 12,
    GROUP_0 = LEVEL_1 + 12 + 4,
    GROUP_1 = GROUP_0 + 72,
    OCCLUDERS = GROUP_1 + 72,
    COLLISION = OCCLUDERS + 28,
    /* These stand for words of the chunk's entry in the table. */
    CODE = -4,
    OFFSET = -3,
    LENGTH = -2,
};

/* One word of the n-th chunk with a code, or of the header. The error must start with that code. */
static const struct damage {
    const char *code;
    uint32_t n;
    int offset;
    uint32_t value;
    const char *cause;
} damages[] = {
    {"header", 0, 0, DRFT_CODE('<', '!', 'D', '\n'), "not a .drft file: it starts with \"<!D\\x0a\""},
    {"header", 0, 8, 2, "version 1.24 and needs a reader of version 2; this one is version 1"},
    {"header", 0, 12, 1 << 28, "a table of 268435456 chunks runs past the end"},
    {"header", 0, 16, 1 << 20, "truncated"},

    {"MESH", 1, OFFSET, 1002, "mesh 2: is not aligned"},
    {"MESH", 1, OFFSET, 0xFFFFFFFC, "run past the end"},
    {"ENTS", 0, LENGTH, 0xFFFFFFFF, "run past the end"},
    {"HEAD", 0, 28, 0xFFFFFFFF, "too short for its name"},

    {"MESH", 0, 0, 0x40000000 + V, "claims 1073741829 vertices"},
    {"MESH", 0, 0, V + 1, "too short"},
    {"MESH", 0, 4, 8, "8 indices, which is not a multiple of 3"},
    {"MESH", 0, 4, 0xC0000009, "claims 3221225481 indices"},
    {"MESH", 0, 8, 0x3FFF, "unknown attribute bits 0x2000"},
    {"MESH", 0, 8, 0x200, "layers without uvs"},
    {"MESH", 0, 8, 0x80, "joints without weights"},
    {"MESH", 0, 8, 0x100, "weights without joints"},
    {"MESH", 0, 8, 0x980, "joints2 without weights2"},
    {"MESH", 0, 8, 0x1180, "weights2 without joints2"},
    {"MESH", 0, 8, 0x1800, "joints2 without joints"},
    {"MESH", 0, 16 + 4 * 13, F_INFINITY, "position 4 has a number that is not finite"},
    {"MESH", 0, PLAIN_LAYERS + 4, F_HALF, "vertex 1 has layer 0.5"},
    {"MESH", 0, PLAIN_LAYERS, F_MINUS_ONE, "vertex 0 has layer -1"},
    {"MESH", 0, PLAIN_LAYERS, F_INFINITY, "vertex 0 has layer inf"},
    {"MESH", 0, PLAIN_INDICES + 32, V, "mesh 0: index 8 is out of range: it names vertex 5 of 5"},
    {"LODM", 1, 16, F_NAN, "position 0"},

    {"WCMK", 0, 4, 1 << 21, "claims 2097152 markers"},
    {"WCMK", 0, 4, 3, "marker 2: too short for its position"},
    {"WCMK", 0, 8 + 4, 0x7FF80000, "marker 0: its position is not finite"},
    {"WCMK", 0, 8 + 24 + 16, F_INFINITY, "marker 0: axis 1 has a number that is not finite"},
    {"WCMK", 0, 8 + 60 + 12, 0xFFFFFFFF, "too short for its extras"},
    {"WCRM", 0, 4, 0x40000000, "too short for its names"},
    {"WCRM", 0, 8, 0x20000003, "too short for its runs"},
    {"WCRM", 0, 16 + 20 + 8, 0, "its runs are not in ascending order: 0 follows 0"},
    {"WCRM", 0, 16 + 20 + 12, 2, "run 1 is out of range: it has name 2 of 2"},
    {"WCFM", 0, 16 + 24 + 8 + 4, 2, "mesh 0 is out of range: it has name 2 of 2"},

    {"MSHQ", 0, 0, 60000000, "claims 60000000 vertices in only"},
    {"MSHQ", 0, 16, 0x305, "positions: unknown encoding 5"},
    {"MSHQ", 0, 16, 0x402, "positions: the width is 4, and must be 3"},
    {"MSHQ", 0, 20, F_NAN, "position 0"},
    {"MSHQ", 0, QUANTISED_NORMALS, 0x304, "normals: encoding 4 does not suit a width of 3"},
    {"MSHQ", 0, QUANTISED_NORMALS + 4 + 4 * V + 16, 0x103, "emissive: encoding 3 does not suit a width of 1"},

    {"KITS", 0, 0, 0x40000002, "too short for its pieces"},
    {"KITS", 0, 8, MESH_BARE_PIECE, "not in ascending order"},
    {"KITS", 0, 8, MESH_COUNT, "out of range"},
    {"KITS", 0, 8, MESH_ASSEMBLY, "is an MSHC, so it cannot be a piece"},

    {"MSHC", 0, 0, 0x1FF, "unknown attribute bits 0x180"},
    {"MSHC", 0, 0, 0x240, "layers without uvs"},
    {"MSHC", 0, 0, 0x2, "uvs without tangents"},
    {"MSHC", 0, 4, 0x10000002, "too short for its surfaces"},
    {"MSHC", 0, 8 + 48, F_NAN, "surface 1 has a number that is not finite"},
    {"MSHC", 0, 8 + 44, F_HALF, "surface 0 has layer 0.5"},
    {"MSHC", 0, 8 + 96, 0x20000003, "too short for its copies"},
    {"MSHC", 0, COPY_1, MESH_PLAIN, "copy 1 names mesh 0, which is not a piece"},
    {"MSHC", 0, COPY_1, 0xFFFFFFFF, "which is not a piece"},
    {"MSHC", 0, COPY_1, MESH_BARE_PIECE, "copy 1 names piece 3, which has no uvs"},
    {"MSHC", 0, COPY_1 + 4, 2, "names surface 2 of 2"},
    {"MSHC", 0, COPY_1 + 8, 0, "copy 1 has a flat matrix"},
    {"MSHC", 0, COPY_1 + 8, F_LARGEST, "copy 1 puts piece 4 at positions that are not finite"},
    {"MSHC", 0, COPY_1 + 84, F_INFINITY, "copy 1 has a number that is not finite"},

    {"REGN", 1, 0, 7, "region id 7 is used twice"},
    {"REGN", 0, 8, F_HUNDRED, "region 7: its bounds are inside out: min y"},
    {"REGN", 0, 24, F_NAN, "bounds hold NaN"},
    {"REGN", 0, 28, 0, "has 0 levels"},
    {"REGN", 0, 28, 255, "has 255 levels"},
    {"REGN", 0, LEVEL_0, F_MINUS_ONE, "level 0 has an error of -1 m"},
    {"REGN", 0, LEVEL_1, F_INFINITY, "level 1 has an error of inf m"},
    {"REGN", 0, LEVEL_1, 0, "errors decrease"},
    {"REGN", 0, LEVEL_0 + 4, 0x40000001, "too short"},
    {"REGN", 0, LEVEL_0 + 8, MESH_COUNT, "mesh 10, which is in level 0 of region 7, is out of range"},
    {"REGN", 0, LEVEL_1 + 8, MESH_ASSEMBLY, "is in level 0 of region 7, so it cannot also be in level 1 of region 7"},
    {"REGN", 1, LEVEL_0 + 8, MESH_COARSE,
     "is in level 1 of region 7, so it cannot also be in level 0 of region 2001004"},
    {"REGN", 1, LEVEL_0 + 8, MESH_OTHER_PROP, "is a prop of region 7, so"},
    {"REGN", 0, LEVEL_0 + 8, MESH_PIECE, "is a piece in KITS, so"},
    {"REGN", 0, LEVEL_0 + 8, MESH_PROTOTYPE, "is instanced by INST, so"},
    {"REGN", 0, GROUP_0, MESH_COARSE, "cannot also be a prop"},
    {"REGN", 0, GROUP_0, MESH_PIECE, "cannot also be a prop"},
    {"REGN", 0, GROUP_0, MESH_PROTOTYPE, "cannot also be a prop"},
    {"REGN", 0, GROUP_0, MESH_COUNT, "out of range"},
    {"REGN", 0, GROUP_1, MESH_PROP, "is in two groups of region 7"},
    {"REGN", 0, GROUP_1 + 4, 0, "group 1 has no matrix"},
    {"REGN", 0, GROUP_1 + 4, 0x04000001, "too short for its matrices"},
    {"REGN", 0, GROUP_1 + 8, F_NAN, "group 1: matrix 0 has a number that is not finite"},
    {"REGN", 0, GROUP_1 + 8, F_LARGEST, "at positions that are not finite"},
    {"REGN", 0, OCCLUDERS + 24, F_INFINITY, "occluder 0"},
    {"REGN", 0, COLLISION + 4, 7, "collision: has 7 indices"},
    {"REGN", 0, COLLISION + 8, F_NAN, "collision: position 0"},
    {"REGN", 0, COLLISION + 8 + 12 * V, V, "collision: index 0 is out of range"},

    {"INST", 0, 0, 0x20000001, "too short for its groups"},
    {"INST", 0, 4, MESH_COUNT, "out of range"},
    {"INST", 0, 4, MESH_PIECE, "is a piece in KITS, so it cannot also be instanced"},
    {"INST", 0, 12 + 64, F_NAN, "matrix 1 has a number that is not finite"},
    {"INST", 0, 12 + 64, F_LARGEST, "matrix 1 puts mesh 2 at positions that are not finite"},

    {"COLL", 0, 0, 33, "33 hulls"},
    {"COLL", 0, 4, 6, "not from 0 up to 6"},
    {"COLL", 0, 8, 1, "from 1 up to 5"},
    {"COLL", 0, 12, 0, "hull 0 takes the points from 0 up to 0"},
    {"COLL", 0, 12, 65, "hull 0 takes the points from 0 up to 65"},
    {"COLL", 0, 20 + 12, F_NAN, "point 1"},

    {"LITE", 0, 0, 0x04000001, "too short for its lights"},
    {"LITE", 0, 4, 0x40000001, "too short for its names"},
    {"LITE", 0, 16 + 8, F_NAN, "the position of light 0"},

    {"MATL", 0, 0, MESH_COUNT - 1, "must be 0 or the mesh count, 10"},
    {"MATL", 0, 4, 3, "stride is 3"},
    {"MATL", 0, 4, 0x80000064, "too short for its materials"},
    {"MATL", 0, 8 + 40, 2, "albedo map of material 0 is out of range: it names texture 2 of 2"},
    {"MATL", 0, 8 + 48, 2, "normal map"},
    {"MATL", 0, 8 + 52, 2, "ORM map"},
    {"MATL", 0, 108 + 56, 2, "emissive map of material 1"},
    {"TEXS", 1, 12, 0xFFFFFFFF, "image 1: too short for its image"},
};

/* Frees the file. */
static void assert_refused(struct specimen *file, const char *start, const char *cause)
{
    struct drft_summary summary;
    struct error error;
    if (drft_validate(file->bytes, file->length, &summary, &error))
        fail_msg("accepted a file that should give \"%s\"", cause);
    assert_contains(error.text, cause);
    assert_memory_equal(error.text, start, strlen(start));
    LLVMFuzzerTestOneInput(file->bytes, file->length);
    specimen_free(file);
}

TEST(each_broken_rule_is_refused_with_its_chunk_and_cause)
{
    for (const struct damage *damage = damages; damage < damages + COUNT_OF(damages); damage++) {
        struct specimen file = specimen_new();
        if (strcmp(damage->code, "header") == 0)
            memcpy(file.bytes + damage->offset, &damage->value, sizeof damage->value);
        else if (damage->offset < 0)
            specimen_entry(&file, damage->code, damage->n)[damage->offset - CODE] = damage->value;
        else
            memcpy(specimen_chunk(&file, damage->code, damage->n) + damage->offset, &damage->value,
                   sizeof damage->value);
        assert_refused(&file, damage->code, damage->cause);
    }
}

static struct specimen with_code(const char *old_code, const char *new_code, uint32_t flags)
{
    struct specimen file = specimen_new();
    uint32_t *entry = specimen_entry(&file, old_code, 0);
    memcpy(entry, new_code, sizeof *entry);
    entry[3] = flags;
    return file;
}

TEST(the_table_must_have_the_right_chunks)
{
    struct specimen file = with_code("ENTS", "Z\033[2", 1);
    assert_refused(&file, "Z\\x1b[2 at byte", "is required, but unknown");
    file = with_code("ENTS", "KITS", 0);
    assert_refused(&file, "KITS at byte", "second of its kind");
    file = with_code("HEAD", "NODE", 1);
    assert_refused(&file, "table", "no HEAD");
    file = specimen_new();
    file.bytes[12] = 1;
    assert_refused(&file, "table", "no mesh");

    file = with_code("LODM", "SPLT", 1);
    file.bytes[12] = 2;
    assert_true(drft_validate(file.bytes, file.length, &(struct drft_summary){0}, &(struct error){0}));
    specimen_free(&file);
}

TEST(a_piece_must_come_before_its_assembly)
{
    struct specimen file = specimen_new();
    uint32_t *piece = specimen_entry(&file, "MSHQ", 1), *assembly = specimen_entry(&file, "MSHC", 0), entry[4];
    memcpy(entry, piece, sizeof entry);
    memcpy(piece, assembly, sizeof entry);
    memcpy(assembly, entry, sizeof entry);
    specimen_chunk(&file, "KITS", 0)[8] = MESH_ASSEMBLY;
    specimen_chunk(&file, "REGN", 0)[LEVEL_0 + 8] = MESH_PIECE;
    specimen_chunk(&file, "MSHC", 0)[COPY_1 - 88] = MESH_ASSEMBLY;
    assert_refused(&file, "MSHC mesh 4", "copy 0 names piece 5, which comes after");
}

/* Meshes that each claim the whole file, all of them pieces. */
static struct specimen overlapping(uint32_t meshes)
{
    const uint32_t head = DRFT_HEADER_BYTES + (meshes + 2) * DRFT_ENTRY_BYTES, kit = head + 36;
    const uint32_t length = kit + 4 * (meshes + 1);
    uint32_t *words = memory_new(length, 1);
    const uint32_t start[] = {DRFT_CODE('D', 'R', 'F', 'T'), 1, 1, meshes + 2, length};
    const uint32_t entries[] = {DRFT_HEAD, head, kit - head, 0, DRFT_KITS, kit, length - kit, 0};
    memcpy(words, start, sizeof start);
    memcpy(words + 8, entries, sizeof entries);
    words[kit / 4] = meshes;
    for (uint32_t i = 0; i < meshes; i++) {
        memcpy(words + 16 + 4 * i, (uint32_t[]){DRFT_MESH, 0, length, 0}, DRFT_ENTRY_BYTES);
        words[kit / 4 + 1 + i] = i;
    }
    return (struct specimen){.bytes = (uint8_t *)words, .length = length};
}

TEST(a_table_cannot_name_the_same_bytes_without_end)
{
    struct specimen file = overlapping(2000);
    assert_refused(&file, "table", "chunks overlap");
    file = overlapping(300);
    assert_refused(&file, "KITS", "pieces overlap");
}

TEST(a_header_alone_cannot_claim_a_huge_table)
{
    struct specimen file = specimen_new();
    struct error error;
    memcpy(file.bytes + 12, (uint32_t[]){DRFT_MAX_CHUNKS + 1, UINT32_MAX}, 8);
    assert_false(drft_header_read(&(struct drft_header){0}, file.bytes, DRFT_HEADER_BYTES, UINT64_MAX, &error));
    assert_contains(error.text, "claims 4194305 chunks");
    specimen_free(&file);
}

TEST(constants_cannot_claim_a_huge_mesh)
{
    uint32_t stored[] = {0, 0, 0, 0, 0x301, 0, 0, 0, 0x301, 0, 0, 0, 0x301, 0, 0, 0, 0x101, 0};
    const struct drft_chunk chunk = {DRFT_MSHQ, 0, sizeof stored, 0};
    const uint32_t most = sizeof stored + 65536, most_in_piece = sizeof stored / 4;
    const uint32_t counts[] = {0, most_in_piece, most_in_piece + 1, most, most + 1, DRFT_MAX_VERTICES, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct error error;
        stored[0] = counts[i];
        assert_int_equal(drft_mesh_read(&(struct drft_mesh){0}, &chunk, stored, &error), counts[i] <= most);
        struct piece *piece = drft_piece_read(&chunk, stored, &error);
        assert_int_equal(piece != NULL, counts[i] <= most_in_piece);
        piece_free(piece);
    }
}

TEST(every_truncation_of_the_file_is_refused)
{
    struct specimen file = specimen_new();
    for (size_t length = 0; length < file.length; length++) {
        void *start = memory_copy(file.bytes, length);
        struct error error;
        assert_false(drft_validate(start, length, &(struct drft_summary){0}, &error));
        assert_contains(error.text, "truncated");
        free(start);
    }
    specimen_free(&file);
}

/* What a chunk can lose from its end: padding, and names that are optional. */
static uint32_t spare_bytes(const struct drft_chunk *chunk)
{
    switch (chunk->code) {
    case DRFT_HEAD:
        return 3;
    case DRFT_MSHQ:
        return 2;
    case DRFT_MATL:
        return chunk->length - (8 + 100 * MESH_COUNT);
    case DRFT_TEXS:
        return chunk->length - (chunk->ordinal ? 21 : 20);
    default:
        return chunk->code == DRFT_CODE('E', 'N', 'T', 'S') ? chunk->length : 0;
    }
}

TEST(every_truncation_of_a_chunk_is_refused_unless_nothing_is_lost)
{
    struct specimen file = specimen_new();
    for (uint32_t i = 0; i < file.table.header.chunk_count; i++) {
        const struct drft_chunk *chunk = &file.table.chunks[i];
        uint32_t *length = (uint32_t *)(file.bytes + DRFT_HEADER_BYTES) + 4 * i + 2;
        for (*length = 0; *length < chunk->length; ++*length) {
            struct error error;
            bool sound = drft_validate(file.bytes, file.length, &(struct drft_summary){0}, &error);
            assert_int_equal(sound, chunk->length - *length <= spare_bytes(chunk));
            if (!sound) {
                assert_memory_equal(error.text, &chunk->code, sizeof chunk->code);
                assert_contains(error.text, "too short");
            }
            LLVMFuzzerTestOneInput(file.bytes, file.length);
        }
    }
    specimen_free(&file);
}

/* The fuzz target checks that every way of reading a file agrees with the others. */
TEST(random_damage_is_read_or_refused)
{
    static const uint32_t edges[] = {0, 1, 2, 3, 255, 65536, 1u << 31, UINT32_MAX, F_NAN, F_INFINITY, F_LARGEST};
    struct specimen file = specimen_new();
    uint64_t seed = 0;
    int accepted = 0, rounds = 3000;
    for (int round = 0; round < rounds; round++) {
        uint32_t *words = memory_copy(file.bytes, file.length);
        for (int n = 0; n <= round % 3; n++) {
            uint32_t *word = words + random_below(&seed, file.length / sizeof *words);
            *word = round % 2 ? edges[random_below(&seed, COUNT_OF(edges))] : *word ^ 1u << random_below(&seed, 32);
        }
        accepted += drft_validate(words, file.length, &(struct drft_summary){0}, &(struct error){0});
        LLVMFuzzerTestOneInput((const uint8_t *)words, file.length);
        free(words);
    }
    assert_in_range(accepted, rounds / 5, rounds - rounds / 5);
    specimen_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_broken_rule_is_refused_with_its_chunk_and_cause),
        cmocka_unit_test(the_table_must_have_the_right_chunks),
        cmocka_unit_test(a_piece_must_come_before_its_assembly),
        cmocka_unit_test(a_table_cannot_name_the_same_bytes_without_end),
        cmocka_unit_test(a_header_alone_cannot_claim_a_huge_table),
        cmocka_unit_test(constants_cannot_claim_a_huge_mesh),
        cmocka_unit_test(every_truncation_of_the_file_is_refused),
        cmocka_unit_test(every_truncation_of_a_chunk_is_refused_unless_nothing_is_lost),
        cmocka_unit_test(random_damage_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
