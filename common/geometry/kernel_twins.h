/* Part of kernel_vector.h. Kits repeat themselves, as with the windows along a wall. A copy that differs from an
 * earlier one only in its translation, its surface or its uvs is that one's twin: its normals and tangents are in the
 * output already, and need only be copied. */

enum {
    TWIN_SLOT_BITS = 7
};

struct twin {
    const wc_copy *copy; /* NULL in an empty slot */
    const struct piece *piece;
    uint32_t first; /* in the output */
    bool mirrors;
};

/* Earlier copies, by a hash. One that collides takes the slot over. */
struct twins {
    struct twin slots[1 << TWIN_SLOT_BITS];
};

/* The bits of two of a copy's floats, which are counted from the start of its matrix. */
STEP uint64_t pair_at(const wc_copy *copy, size_t index)
{
    uint64_t bits;
    memcpy(&bits, (const char *)copy + offsetof(wc_copy, matrix) + index * sizeof(float), sizeof bits);
    return bits;
}

STEP uint64_t pairs_differ(const wc_copy *a, const wc_copy *b, size_t first)
{
    uint64_t differences = 0;
    FOR_UNROLLED (size_t i = first; i < first + 8; i += 2)
        differences |= pair_at(a, i) ^ pair_at(b, i);
    return differences;
}

STEP struct twin *twin_slot(struct twins *twins, const wc_copy *copy)
{
    const uint64_t odd = 0x9E3779B97F4A7C15u;
    uint64_t hash = copy->piece + pair_at(copy, 7);
    FOR_UNROLLED (size_t i = 0; i < 8; i += 2)
        hash = hash * odd + pair_at(copy, i);
    return &twins->slots[(hash ^ hash >> 32) * odd >> (64 - TWIN_SLOT_BITS)];
}

STEP bool is_twin(const struct twin *twin, const wc_copy *copy)
{
    return twin->copy && !((twin->copy->piece ^ copy->piece) | pairs_differ(twin->copy, copy, 0) |
                           (pair_at(twin->copy, 7) ^ pair_at(copy, 7)));
}

/* Whether both stretches and the offset are equal. */
STEP bool has_same_uvs(const struct twin *twin, const wc_copy *copy)
{
    return !pairs_differ(twin->copy, copy, 12);
}
