/* Packed files and the index: the codec, what an edit changes, and damage. */
#include "support/unit.h"

#include <math.h>

#include "drft/validate.h"
#include "drftz/pack.h"
#include "drftz/root.h"
#include "fuzz/fuzz.h"
#include "support/specimen.h"

static struct error error;

#define assert_done(call)               \
    do {                                \
        if (!(call))                    \
            fail_msg("%s", error.text); \
    } while (0)

struct indexed_file {
    uint8_t *bytes;
    size_t length;
    struct drftz_index index;
};

static void indexed_free(struct indexed_file *file)
{
    drftz_index_free(&file->index);
    free(file->bytes);
}

/* It checks that the same bytes come back. */
static void pack(struct indexed_file *packed, const void *plain, size_t length)
{
    assert_done(packed->bytes = drftz_pack(plain, length, &packed->length, NULL, &error));
    assert_done(drftz_open(&packed->index, packed->bytes, packed->length, &error));
    assert_int_equal(packed->index.plain_bytes, length);
    void *unpacked = malloc(length);
    assert_done(drftz_unpack(&packed->index, packed->bytes, unpacked, &error));
    assert_memory_equal(unpacked, plain, length);
    free(unpacked);
}

static void finish(struct drft_writer *writer, struct indexed_file *plain, struct indexed_file *packed)
{
    assert_done(plain->bytes = drftz_writer_finish(writer, &plain->length, &error));
    drft_writer_free(writer);
    assert_done(drft_validate(plain->bytes, plain->length, &(struct drft_summary){0}, &error));
    assert_done(drftz_open(&plain->index, plain->bytes, plain->length, &error));
    assert_int_equal(plain->index.header.kind, DRFTZ_HASHED);
    assert_done(drftz_unpack(&plain->index, plain->bytes, NULL, &error));
    pack(packed, plain->bytes, plain->length);
}

#define EACH_PIECE(piece, index) \
    for (const struct drftz_piece *piece = drftz_piece_at(index, 0); piece; piece = drftz_piece_after(index, piece))

/* What a reader that has all of `old` must fetch of `new`, beside the index. */
static uint64_t new_bytes(const struct drftz_index *old, const struct drftz_index *new)
{
    uint64_t bytes = 0;
    EACH_PIECE(piece, new)
    {
        bool is_known = piece->lane == DRFTZ_UNUSED;
        EACH_PIECE(had, old)
        is_known |= memcmp(had->stored.hash, piece->stored.hash, DRFTZ_HASH_BYTES) == 0;
        bytes += is_known ? 0 : piece->stored.length;
    }
    return bytes;
}

static uint32_t count_new_pages(const struct drftz_index *old, const struct drftz_index *new)
{
    uint32_t count = 0;
    for (uint32_t i = 1; i < new->page_count; i++) {
        bool is_known = false;
        for (uint32_t k = 1; k < old->page_count; k++)
            is_known |= memcmp(old->pages[k].stored.hash, new->pages[i].stored.hash, DRFTZ_HASH_BYTES) == 0;
        count += !is_known;
    }
    return count;
}

/* ---- The codec ---- */

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Each `kind` suits another mode of a column, or just misses one. */
static uint32_t random_word(uint64_t *seed, uint64_t kind, uint32_t row)
{
    static const uint32_t odd_floats[] = {0, 0x80000000, 1, 0x7F800000, 0xFFC00001, 0x3F800000, 0x7F7FFFFF, 0x00800000};
    switch (kind % 8) {
    case 0:
        return (uint32_t)kind;
    case 1:
        return (uint32_t)random_below(seed, 1ull << (1 + kind / 8 % 32));
    case 2:
        return (uint32_t)hash_number(kind, random_below(seed, 1 + kind / 8 % 300));
    case 3:
        return (uint32_t)(kind + (random_below(seed, 50) << kind / 8 % 32));
    case 4:
        return bits_of(ldexpf((float)random_below(seed, 1ull << kind / 8 % 26), (int)(kind / 256 % 240) - 140)) |
               (uint32_t)random_below(seed, 2) << 31;
    case 5:
        return odd_floats[random_below(seed, 2 + kind / 8 % 7)];
    case 6:
        return bits_of((float)(row % 33) * 3.125f - 50);
    default:
        return row / 3 + row % 3;
    }
}

TEST(any_records_come_back_bit_for_bit)
{
    struct drftz_encoder *encoder = drftz_encoder_new(NULL, 0);
    drftz_bytes plain = {0}, stored = {0};
    for (uint64_t trial = 0, seed = 1; trial < 400; trial++) {
        struct drftz_run runs[3];
        plain.count = stored.count = 0;
        for (struct drftz_run *run = runs; run < runs + COUNT_OF(runs); run++) {
            *run =
                (struct drftz_run){trial ? 1 + (uint32_t)random_below(&seed, trial % 4 ? 40 : 600) : DRFTZ_MAX_ROWS + 9,
                                   (uint8_t)(1 << random_below(&seed, 3)), (uint8_t)(1 + random_below(&seed, 5))};
            uint64_t kinds = random_below(&seed, UINT64_MAX);
            for (uint32_t i = 0; i < run->rows * run->columns; i++)
                drftz_put(&plain,
                          &(uint32_t){random_word(&seed, hash_number(kinds, i % run->columns), i / run->columns)},
                          run->word_bytes);
        }
        uint32_t length = (uint32_t)plain.count;
        assert_done(
            drftz_encode(encoder, &(struct drftz_source){plain.items, length, runs, COUNT_OF(runs)}, &stored, &error));
        void *out = malloc(length + 1);
        assert_done(drftz_expand(&(struct drftz_context){0}, stored.items, stored.count, out, length, &error));
        assert_memory_equal(out, plain.items, length);
        assert_false(drftz_expand(&(struct drftz_context){0}, stored.items, stored.count, out, length + 1, &error));
        assert_false(drftz_expand(&(struct drftz_context){0}, stored.items, stored.count, out, length - 1, &error));
        free(out);
    }
    VECTOR_FREE(&plain);
    VECTOR_FREE(&stored);
    drftz_encoder_free(encoder);
}

/* Worked out by hand from docs/packed.md. */
TEST(the_filtered_form_is_as_documented)
{
    /* clang-format off */
    const uint8_t filtered[] = {
        23, 2, 4, 5, 2,                        /* the streams' lengths */
        1, 1, 2,                               /* two plain bytes */
        4, 3, 4,                               /* four rows of three 32-bit words: */
        DRFTZ_ORDINALS, 1,                     /* reference 1 throughout */
        DRFTZ_ON_GRID | 1, 1, 0, 99,           /* halves, from 1 */
        DRFTZ_REPEATS | 2, 0x80, 0x01, 1, 3,   /* three new values, from 128, in steps of 2 */
        2, 1, 1, 0, 0x85, 0x02,                /* one 16-bit word, 261 */
        'h', 'i',                              /* plain */
        0, 0, 2, 0,                            /* distances */
        4, 7, 1, 1, 0,                         /* high bytes: +2, -4, -1; and those of +128, -2 */
        0, 3,                                  /* low bytes */
    };
    /* clang-format on */
    const uint32_t rows[] = {70, bits_of(0.5f),  128, 70, bits_of(1.5f),  384,
                             70, bits_of(-0.0f), 128, 70, bits_of(-0.5f), 380};
    uint8_t stored[128], out[2 + sizeof rows + 2];
    size_t length = ZSTD_compress(stored, sizeof stored, filtered, sizeof filtered, 1);
    struct drftz_context context = {.references = {(const uint32_t[]){60, 70}, 2}};
    assert_done(drftz_expand(&context, stored, length, out, sizeof out, &error));
    assert_memory_equal(out, "hi", 2);
    assert_memory_equal(out + 2, rows, sizeof rows);
    assert_memory_equal(out + 2 + sizeof rows, "\5\1", 2);
    context.references.count = 1;
    assert_false(drftz_expand(&context, stored, length, out, sizeof out, &error));
}

/* ---- Files ---- */

enum {
    STREET_REGIONS = 12,
    NO_REGION = -1,
};

struct street {
    int inserted_in, edited_in; /* regions */
    uint32_t kit_pieces;        /* to a region */
};

static uint32_t add_mesh(struct drft_writer *writer, uint64_t seed, uint32_t vertices, uint32_t flags)
{
    struct mesh_arrays mesh = specimen_mesh(vertices, 3 * vertices, 1 << WC_POSITIONS);
    seed = hash_number(1, seed);
    for (uint32_t i = 0; i < 3 * vertices; i++)
        mesh.attributes[WC_POSITIONS][i] = (float)random_between(&seed, -9, 9);
    uint32_t handle = drft_writer_add_mesh(writer, &mesh, flags);
    free(mesh.attributes[WC_POSITIONS]);
    return handle;
}

/* Each region has a mesh and an assembly, a coarse level, collision, material names, and a prop that all share. */
static void make_street(struct street street, struct indexed_file *plain, struct indexed_file *packed)
{
    struct drft_writer *writer = drft_writer_new("street", "test");
    uint32_t prop = add_mesh(writer, 1, 30, 0), shared_piece = add_mesh(writer, 2, 30, DRFT_WRITE_PIECE);
    for (int r = 0; r < STREET_REGIONS; r++) {
        uint64_t seed = 1000 * (uint64_t)(r + 1);
        wc_copy copies[64];
        for (uint32_t i = 0; i <= street.kit_pieces; i++)
            copies[i] =
                (wc_copy){.piece = i ? add_mesh(writer, seed + 10 + i, 20, DRFT_WRITE_PIECE | DRFT_WRITE_QUANTISED)
                                     : shared_piece,
                          .matrix = {1, 0, 0, 0, 1, 0, 0, 0, 1, (float)r, (float)i, 0}};
        uint32_t fine[3];
        fine[0] = drft_writer_add_assembly(writer, 0, &(wc_surface){0}, 1, copies, street.kit_pieces + 1);
        fine[1] = add_mesh(writer, seed + (r == street.edited_in), 200, 0);
        fine[2] = r == street.inserted_in ? add_mesh(writer, seed + 2, 200, 0) : 0;
        char name[16];
        snprintf(name, sizeof name, "wall %d", r);
        drft_writer_set_material(writer, fine[1], name, &(wc_material){.roughness = (float)r});
        uint32_t coarse = add_mesh(writer, seed + 3, 20, 0);
        struct mesh_arrays collision = specimen_mesh(50 + (uint32_t)r, 90, 1 << WC_POSITIONS);
        drft_writer_add_region(
            writer,
            &(struct drft_new_region){
                .id = (uint32_t)r,
                .bounds = (const float[]){-9, -9, -9, 99, 9, 9},
                .levels = (struct drft_new_level[]){{0, fine, 2 + (r == street.inserted_in)}, {4, &coarse, 1}},
                .level_count = 2,
                .props =
                    &(struct drft_new_group){prop, (float[16]){1, [5] = 1, [10] = 1, [12] = (float)r, [15] = 1}, 1},
                .prop_count = 1,
                .collision = collision,
                .material_names = {.meshes = &(struct drft_new_mesh_material){fine[1], 0, "a long name for stone"},
                                   .mesh_count = 1},
            });
        free(collision.attributes[WC_POSITIONS]);
    }
    finish(writer, plain, packed);
}

static uint32_t count_new_ids(const struct drftz_index *old, const struct drftz_index *new)
{
    uint32_t count = 0;
    for (const struct drft_chunk *chunk = new->table.chunks; chunk < new->table.chunks + new->table.header.chunk_count;
         chunk++) {
        bool is_known = !drftz_may_be_paged(chunk->code);
        for (uint32_t k = 0; k < old->table.header.chunk_count && !is_known; k++)
            is_known = drftz_content_id(old, &old->table.chunks[k]) == drftz_content_id(new, chunk);
        count += !is_known;
    }
    return count;
}

TEST(a_change_costs_only_its_own_pieces_page_and_ids_in_either_kind_of_file)
{
    struct indexed_file old[2], new[2];
    make_street((struct street){NO_REGION, NO_REGION, 30}, &old[0], &old[1]);
    /* An insertion shifts nearly every ordinal. */
    const struct street changes[] = {{NO_REGION, 5, 30}, {0, NO_REGION, 30}};
    for (uint32_t i = 0; i < COUNT_OF(changes); i++) {
        make_street(changes[i], &new[0], &new[1]);
        assert_in_range(new_bytes(&old[0].index, &new[0].index), 200 * 52, 200 * 52 + 100);
        assert_in_range(new_bytes(&old[1].index, &new[1].index), 200 * 8, 200 * 16);
        for (int f = 0; f < 2; f++) {
            assert_int_equal(count_new_ids(&old[f].index, &new[f].index), 1);
            assert_in_range(new[f].index.page_count, 4, STREET_REGIONS);
            assert_int_equal(count_new_pages(&old[f].index, &new[f].index), 1);
            for (int r = 0; r < STREET_REGIONS; r++)
                assert_int_equal(old[f].index.region_hashes[r] != new[f].index.region_hashes[r], r == (i ? 0 : 5));
            indexed_free(&new[f]);
        }
    }
    indexed_free(&old[0]);
    indexed_free(&old[1]);
}

TEST(the_root_opens_a_file_of_either_kind_and_one_page_brings_a_region)
{
    struct indexed_file files[2];
    make_street((struct street){NO_REGION, NO_REGION, 30}, &files[0], &files[1]);
    for (int f = 0; f < 2; f++) {
        struct drftz_index index;
        struct drftz_header header = files[f].index.header;
        void *root = memory_copy(files[f].bytes + header.offset, header.length);
        assert_done(drftz_index_read(&index, &header, root, files[f].length, &error));
        free(root);
        assert_int_equal(index.catalog.claims[0].role, DRFT_PROP);
        assert_int_equal(index.catalog.claims[1].role, DRFT_PIECE);
        assert_true(index.catalog.regions[STREET_REGIONS - 1].bounds[3] == 99);
        const struct drft_chunk *region = index.table.regions.items[9], *real = files[f].index.table.regions.items[9];
        const uint32_t *meshes = index.catalog.regions[9].meshes;
        assert_false(drft_chunk_is_known(region));
        assert_in_range(region->length, real->length / 2, real->length * 2);
        assert_int_equal(drftz_content_id(&index, region), 0);
        assert_int_equal(drft_material_of(&index.catalog.materials, meshes[1]).name.length, 0);

        uint32_t page = drftz_page_of(&index, region);
        assert_done(drftz_page_add(&index, page, files[f].bytes + index.pages[page].stored.offset, &error));
        assert_memory_equal(region, real, sizeof *real);
        assert_false(drft_chunk_is_known(index.table.regions.items[0]));
        assert_int_equal(index.region_hashes[9], files[!f].index.region_hashes[9]);
        struct drft_material material = drft_material_of(&index.catalog.materials, meshes[1]);
        assert_true(material.values.roughness == 9);
        assert_memory_equal(material.name.bytes, "wall 9", material.name.length);
        assert_memory_equal(drftz_references(&index, index.table.meshes.items[meshes[0]]).ordinals,
                            ((uint32_t[]){1, meshes[0] - 30, meshes[0] - 29}), 3 * sizeof(uint32_t));
        assert_memory_equal(drftz_resident(&index, region->offset, 60), files[0].bytes + region->offset, 60);
        assert_null(drftz_resident(&index, region->offset, 61));
        drftz_index_free(&index);
    }
    indexed_free(&files[0]);
    indexed_free(&files[1]);
}

/* The fuzzer's own checks, on words all over a root and a page. */
TEST(an_index_that_has_the_right_hashes_and_any_word_wrong_is_read_safely)
{
    struct indexed_file plain, packed;
    make_street((struct street){NO_REGION, NO_REGION, 17}, &plain, &packed);
    assert_in_range(packed.index.page_count, 2, 9);
    uint8_t *input = malloc(12 + packed.index.pages_end);
    memcpy(input + 12, packed.bytes, packed.index.pages_end);
    for (uint64_t trial = 0, seed = 1; trial < 400; trial++) {
        const uint32_t values[] = {1, UINT32_MAX, 4, (uint32_t)random_below(&seed, 1ull << trial / 8 % 32)};
        const uint32_t edit[] = {DRFT_CODE('E', 'D', 'I', 'T'), (uint32_t)(trial % 2 + trial / 2 * 34),
                                 values[trial / 2 % 4]};
        memcpy(input, edit, sizeof edit);
        LLVMFuzzerTestOneInput(input, 12 + packed.index.pages_end);
    }
    free(input);
    indexed_free(&plain);
    indexed_free(&packed);
}

TEST(many_kit_pieces_share_a_dictionary_that_outlasts_an_edit)
{
    struct indexed_file plain[2], packed[2];
    make_street((struct street){NO_REGION, NO_REGION, 50}, &plain[0], &packed[0]);
    make_street((struct street){0, NO_REGION, 50}, &plain[1], &packed[1]);
    assert_non_null(packed[0].index.dictionary);
    assert_in_range(new_bytes(&packed[0].index, &packed[1].index), 200 * 8, 200 * 16);
    for (int i = 0; i < 2; i++) {
        indexed_free(&plain[i]);
        indexed_free(&packed[i]);
    }
}

TEST(large_chunks_are_cut_and_bytes_put_into_one_change_little)
{
    enum {
        LENGTH = 1500001,
        INSERTED = 1000
    };
    uint8_t *noise = malloc(LENGTH + INSERTED);
    struct indexed_file plain[2], packed[2];
    for (size_t i = 0; i < LENGTH + INSERTED; i++)
        noise[i] = (uint8_t)hash_number(1, i);
    for (size_t i = 0; i < 2; i++) {
        struct drft_writer *writer = drft_writer_new("large", "test");
        add_mesh(writer, 1, 20001, 0);
        add_mesh(writer, 2, 30001, DRFT_WRITE_QUANTISED);
        drft_writer_add_image(writer, "noise", WC_CODEC_PNG, 1, 1, noise + 1, 600001);
        drft_writer_add_chunk(writer, "ENTS", noise + i * INSERTED, LENGTH + INSERTED - i * INSERTED);
        finish(writer, &plain[i], &packed[i]);
    }
    assert_in_range(new_bytes(&packed[0].index, &packed[1].index), 1, LENGTH / 5);
    assert_in_range(new_bytes(&plain[0].index, &plain[1].index), 1, LENGTH / 5);
    for (int i = 0; i < 2; i++) {
        indexed_free(&plain[i]);
        indexed_free(&packed[i]);
    }
    free(noise);
}

TEST(a_root_that_compresses_past_the_limit_is_padded)
{
    struct drft_writer *writer = drft_writer_new("empty chunks", "test");
    add_mesh(writer, 1, 3, 0);
    for (int i = 0; i < 30000; i++)
        drft_writer_add_chunk(writer, "ENTS", "", 0);
    struct indexed_file plain, packed;
    finish(writer, &plain, &packed);
    indexed_free(&plain);
    indexed_free(&packed);
}

/* The format lets chunks lie in any order, overlap, and leave gaps, and a file go on past its end. */
TEST(chunks_that_overlap_or_leave_gaps_come_back)
{
    struct specimen specimen = specimen_new();
    uint32_t *raw = specimen_entry(&specimen, "ENTS", 0);
    uint8_t *longer = memory_new(specimen.length + 7, 1);
    for (uint64_t trial = 0, seed = 1; trial < 100; trial++) {
        raw[1] = (uint32_t)random_below(&seed, specimen.length / 4) * 4;
        raw[2] = (uint32_t)random_below(&seed, specimen.length - raw[1] + 1);
        memcpy(longer, specimen.bytes, specimen.length);
        struct indexed_file packed;
        pack(&packed, longer, specimen.length + trial % 8);
        assert_int_equal(packed.index.page_count, 1);
        indexed_free(&packed);
    }
    free(longer);
    specimen_free(&specimen);
}

/* ---- Damage ---- */

static bool reads_whole(const uint8_t *bytes, size_t length)
{
    uint8_t *unpacked, *exact = memory_copy(bytes, length);
    bool is_read = drftz_read_whole(exact, &length, UINT32_MAX, &unpacked, &error);
    free(unpacked);
    free(exact);
    return is_read;
}

TEST(a_packed_file_is_refused_at_every_truncation_and_with_any_byte_changed)
{
    struct specimen specimen = specimen_new();
    struct indexed_file packed;
    pack(&packed, specimen.bytes, specimen.length);
    for (size_t at = 4; at < packed.length; at++) {
        assert_false(reads_whole(packed.bytes, at));
        assert_contains(error.text, "truncated");
        packed.bytes[at] ^= 1 << at % 8;
        assert_false(reads_whole(packed.bytes, packed.length));
        assert_false(error.is_transient);
        LLVMFuzzerTestOneInput(packed.bytes, packed.length);
        packed.bytes[at] ^= 1 << at % 8;
    }
    indexed_free(&packed);
    specimen_free(&specimen);
}

TEST(a_plain_file_with_an_index_is_refused_with_any_piece_changed)
{
    struct indexed_file plain, packed;
    make_street((struct street){NO_REGION, NO_REGION, 1}, &plain, &packed);
    EACH_PIECE(piece, &plain.index)
    {
        uint32_t at = piece->offset + piece->length / 2;
        plain.bytes[at] ^= 1;
        assert_false(reads_whole(plain.bytes, plain.length));
        assert_contains(error.text, "does not match its hash");
        plain.bytes[at] ^= 1;
    }
    indexed_free(&plain);
    indexed_free(&packed);
}

TEST(a_later_version_is_named_in_a_packed_file_and_skipped_in_a_plain_one)
{
    struct indexed_file plain, packed;
    make_street((struct street){NO_REGION, NO_REGION, 1}, &plain, &packed);
    packed.bytes[4] = plain.bytes[plain.index.header.offset + 4] = 2;
    assert_false(reads_whole(packed.bytes, packed.length));
    assert_contains(error.text, "packed in version 2, and this reader knows version 1");
    assert_true(reads_whole(plain.bytes, plain.length));
    indexed_free(&plain);
    indexed_free(&packed);
}

TEST(sizes_are_refused_before_memory_is_taken)
{
    const uint32_t bomb[DRFTZ_HEADER_BYTES / 4 + 25] = {DRFT_CODE('D', 'R', 'F', 'Z'), 1, 100, 1 << 30};
    assert_false(reads_whole((const void *)bomb, sizeof bomb));
    assert_contains(error.text, "outside the limits");

    struct indexed_file plain, packed;
    make_street((struct street){NO_REGION, NO_REGION, 1}, &plain, &packed);
    uint8_t *unpacked;
    assert_false(drftz_read_whole(packed.bytes, &packed.length, plain.length - 1, &unpacked, &error));
    assert_contains(error.text, "the limit is");
    indexed_free(&plain);
    indexed_free(&packed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_records_come_back_bit_for_bit),
        cmocka_unit_test(the_filtered_form_is_as_documented),
        cmocka_unit_test(a_change_costs_only_its_own_pieces_page_and_ids_in_either_kind_of_file),
        cmocka_unit_test(the_root_opens_a_file_of_either_kind_and_one_page_brings_a_region),
        cmocka_unit_test(an_index_that_has_the_right_hashes_and_any_word_wrong_is_read_safely),
        cmocka_unit_test(many_kit_pieces_share_a_dictionary_that_outlasts_an_edit),
        cmocka_unit_test(large_chunks_are_cut_and_bytes_put_into_one_change_little),
        cmocka_unit_test(a_root_that_compresses_past_the_limit_is_padded),
        cmocka_unit_test(chunks_that_overlap_or_leave_gaps_come_back),
        cmocka_unit_test(a_packed_file_is_refused_at_every_truncation_and_with_any_byte_changed),
        cmocka_unit_test(a_plain_file_with_an_index_is_refused_with_any_piece_changed),
        cmocka_unit_test(a_later_version_is_named_in_a_packed_file_and_skipped_in_a_plain_one),
        cmocka_unit_test(sizes_are_refused_before_memory_is_taken),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
