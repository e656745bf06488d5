#include "drftz/root.h"

#include <nettle/sha2.h>
#include <string.h>

#include "drft/hierarchy.h"
#include "drft/placed_collision.h"

enum {
    FIXED_WORDS = 8, /* of a head: the id, the bounds and the number of levels */
    LEVEL_WORDS = 2, /* the error and the number of meshes */
};

bool drftz_may_be_paged(uint32_t code)
{
    return drftz_is_mesh(code) || code == DRFT_REGN || code == DRFT_WCRM || code == DRFT_WCPC || code == DRFT_WCCS ||
           code == DRFT_WCPX || code == DRFT_TEXS || code == DRFT_WCIL;
}

/* A power of 4 costs about a bit, and is enough to share out memory by until the page comes. */
uint32_t drftz_rough_length(uint32_t code, uint32_t length)
{
    return length && drftz_may_be_paged(code) ? 1u << ((31 - __builtin_clz(length)) & ~1) : length;
}

void drftz_number_entries(struct drft_entry *entries, uint32_t count)
{
    struct map counts_by_code = {0};
    for (struct drft_entry *entry = entries; entry < entries + count; entry++) {
        if (drftz_may_be_paged(entry->code)) {
            uintptr_t earlier = map_get_number(&counts_by_code, entry->code);
            map_put_number(&counts_by_code, entry->code, earlier + 1);
            entry->index = (uint16_t)earlier;
        }
    }
    map_free(&counts_by_code);
}

uint32_t drftz_usual_length(uint32_t chunk_offset, uint32_t chunk_bytes, uint32_t offset, uint32_t plain_bytes)
{
    return (uint32_t)less_or_zero(min_u64(round_up((uint64_t)chunk_offset + chunk_bytes, 4), plain_bytes), offset);
}

/* ---- Regions' heads ----
 *
 * The columns are every region's fixed words; then every level 0's, every level 1's and so on, as one level's error is
 * much like its neighbours'; and then all the ordinals, which mostly count up. */

bool drftz_heads_measure(const uint32_t *columns, uint32_t words, uint32_t count, uint32_t *starts)
{
    uint64_t at = (uint64_t)count * FIXED_WORDS, total = at;
    if (at > words)
        return false;
    memset(starts, 0, ((size_t)count + 1) * sizeof *starts);
    for (uint64_t level = 0, before = 0; at > before; level++) {
        before = at;
        for (size_t i = 0; i < count; i++) {
            if (level >= columns[(i + 1) * FIXED_WORDS - 1])
                continue;
            if (level == DRFT_MAX_LEVELS || at + LEVEL_WORDS > words)
                return false;
            at += LEVEL_WORDS;
            total += LEVEL_WORDS + (uint64_t)columns[at - 1];
            starts[i + 1] += LEVEL_WORDS + columns[at - 1];
        }
    }
    for (uint32_t i = 0; i < count; i++)
        starts[i + 1] += starts[i] + FIXED_WORDS;
    return total == words;
}

struct head_move {
    uint32_t *heads, *columns;
    drftz_runs *runs; /* NULL to move from the columns */
    uint32_t run_words;
};

static void move_words(struct head_move *move, uint32_t at, uint32_t count)
{
    memcpy(move->runs ? move->columns : move->heads + at, move->runs ? move->heads + at : move->columns,
           count * sizeof(uint32_t));
    move->columns += count;
    move->run_words += count;
}

/* Returns whether it had any words. */
static bool end_run(struct head_move *move, uint8_t columns)
{
    struct drftz_run run = {.rows = move->run_words / columns, .word_bytes = 4, .columns = columns};
    if (move->runs)
        VECTOR_PUSH(move->runs, run);
    move->run_words = 0;
    return run.rows;
}

static void move_heads(struct head_move *move, const uint32_t *starts, uint32_t count)
{
    uint32_t *next = memory_new(count, sizeof *next);
    for (uint32_t i = 0; i < count; i++) {
        move_words(move, starts[i], FIXED_WORDS);
        next[i] = starts[i] + FIXED_WORDS;
    }
    for (uint8_t columns = FIXED_WORDS; end_run(move, columns); columns = LEVEL_WORDS) {
        for (uint32_t i = 0; i < count; i++) {
            if (next[i] < starts[i + 1]) {
                move_words(move, next[i], LEVEL_WORDS);
                next[i] += LEVEL_WORDS + move->heads[next[i] + 1];
            }
        }
    }
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t at = starts[i] + FIXED_WORDS; at < starts[i + 1]; at += LEVEL_WORDS + move->heads[at + 1])
            move_words(move, at + LEVEL_WORDS, move->heads[at + 1]);
    end_run(move, 1);
    free(next);
}

void drftz_heads_from_columns(uint32_t *heads, const uint32_t *columns, const uint32_t *starts, uint32_t count)
{
    move_heads(&(struct head_move){heads, (uint32_t *)columns}, starts, count);
}

void drftz_heads_to_columns(const uint32_t *heads, uint32_t *columns, const uint32_t *starts, uint32_t count,
                            drftz_runs *runs)
{
    move_heads(&(struct head_move){(uint32_t *)heads, columns, runs}, starts, count);
}

/* ---- Hashes ---- */

void drftz_digest(uint8_t digest[DRFTZ_DIGEST_BYTES], const void *bytes, size_t length)
{
    struct sha256_ctx sha;
    sha256_init(&sha);
    sha256_update(&sha, offsetof(struct drftz_stored_header, digest), bytes);
    sha256_update(&sha, length - DRFTZ_HEADER_BYTES, (const uint8_t *)bytes + DRFTZ_HEADER_BYTES);
    sha256_digest(&sha, DRFTZ_DIGEST_BYTES, digest);
}

void drftz_hash(uint8_t hash[DRFTZ_HASH_BYTES], const void *bytes, size_t length)
{
    struct sha256_ctx sha;
    sha256_init(&sha);
    sha256_update(&sha, length, bytes);
    sha256_digest(&sha, DRFTZ_HASH_BYTES, hash);
}
