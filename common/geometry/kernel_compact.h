/* The vector kernel for compact meshes. It follows kernel_vector.h, whose positions and uvs it shares, so those are the
 * same floats in both formats. A copy's last step runs over into the place of the next copy, which overwrites it. */

typedef uint16_t short_lanes __attribute__((vector_size(sizeof(lanes) / 2)));

STEP index_lanes pack_lanes(struct vectors v)
{
    lanes scale = 127 / lanes_root(square_of(v) + FLT_MIN);
    index_lanes x = (index_lanes)(v.x * scale + ROUNDING_BIAS), y = (index_lanes)(v.y * scale + ROUNDING_BIAS);
    index_lanes z = (index_lanes)(v.z * scale + ROUNDING_BIAS);
    return (x & 0xFF) | (y & 0xFF) << 8 | (z & 0xFF) << 16;
}

STEP void put_words(void *array, size_t vertex, index_lanes words)
{
    store(step_in(array, vertex, 1), (lanes)words);
}

STEP void put_compact_step(struct kernel_state *progress, const struct compact_expansion *expansion,
                           const struct placed_copy *placement, uint32_t color, size_t i)
{
    void *const *out = expansion->out.attributes;
    const struct piece *piece = placement->piece;
    if (out[WC_NORMALS]) {
        struct vectors normals = vectors_at(piece->shape[i / PIECE_GROUP].normals, i);
        put_words(out[WC_NORMALS], placement->first + i, pack_lanes(transform(placement->normal_matrix, normals)));
    }
    put_positions(progress, expansion->floats.out.attributes, placement, i);
    if (out[WC_UVS])
        put_uvs(expansion->floats.out.attributes, placement, i);
    if (out[WC_COLORS])
        put_words(out[WC_COLORS], placement->first + i, (index_lanes){0} + color);
    if (out[WC_TANGENTS]) {
        const struct texture_group *group = &piece->texture[i / PIECE_GROUP];
        index_lanes is_left = (index_lanes)(values_at(group->tangents[3], i) < 0) ^ (placement->mirrors ? ~0u : 0);
        put_words(out[WC_TANGENTS], placement->first + i,
                  pack_lanes(transform(placement->tangent_matrix, vectors_at(group->tangents, i))) |
                      ((is_left & LEFT_HANDED) | (~is_left & RIGHT_HANDED)) << 24);
    }
}

STEP void put_short_indices(const struct compact_expansion *expansion, const struct placed_copy *placement, size_t done)
{
    const uint32_t *from = placement->piece->indices[placement->mirrors];
    uint16_t *to = expansion->out.indices + done;
    uint32_t first = (uint32_t)placement->first;
    size_t count = placement->piece->index_count, i = 0;
    for (size_t end = min_u64(count, (expansion->out.index_count - done) / LANES * LANES); i < end; i += LANES) {
        short_lanes step = __builtin_convertvector((index_lanes)lanes_at(from + i) + first, short_lanes);
        memcpy(to + i, &step, sizeof step);
    }
    for (; i < count; i++)
        to[i] = (uint16_t)(from[i] + first);
}

STEP void expand_compact_in_lanes(struct compact_expansion *expansion)
{
    lanes far = lanes_of(INFINITY);
    struct kernel_state progress = {.low = {far, far, far}, .high = {-far, -far, -far}};
    /* Each copy's matrices are worked out one turn before it is written, so that nothing has to wait for them. */
    struct placed_copy placements[2];
    place_compact_copy(&placements[0], expansion, 0, 0);
    for (size_t n = 0, indices_done = 0; n < expansion->copy_count; n++) {
        const struct placed_copy *placement = &placements[n % 2];
        size_t count = placement->piece->vertex_count, i = 0;
        if (n + 1 < expansion->copy_count)
            place_compact_copy(&placements[(n + 1) % 2], expansion, n + 1, placement->first + count);
        uint32_t color = expansion->copies[n].color;
        size_t end = min_u64(count, (expansion->out.vertex_count - placement->first) / LANES * LANES);
        for (; i < end; i += LANES)
            put_compact_step(&progress, expansion, placement, color, i);
        /* Where a whole step would run past the end of the arrays. */
        if (i < count)
            put_compact_scalar(expansion, placement, color, i);
        put_compact_channel(expansion, placement);
        put_short_indices(expansion, placement, indices_done);
        indices_done += placement->piece->index_count;
    }
    finish_bounds(&progress, &expansion->floats);
}
