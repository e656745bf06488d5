#include "geometry/compact_assembly.h"

#include "base/hash.h"
#include "base/sort.h"
#include "geometry/kernel.h"

enum {
    /* A surface with this many vertices is worth a draw of its own, in which its colour is stored once. */
    OWN_DRAW_VERTICES = 4096
};

/* ---- Planning ---- */

/* Returns the assembly's materials, and sets `order` to each copy's index under its place among them, sorted. */
static finish_list sort_by_material(const struct compact_plan *plan, uint64_t *order)
{
    const struct assembly *assembly = plan->assembly;
    uint32_t *weights = memory_new(assembly->surface_count, 2 * sizeof *weights);
    uint32_t *group_of = weights + assembly->surface_count;
    finish_list finishes = {0};
    for (uint32_t i = 0; i < assembly->surface_count; i++)
        VECTOR_PUSH(&finishes, surface_finish(&assembly->surfaces[i], assembly->attributes, plan->material));
    for (uint32_t i = 0; i < assembly->copy_count; i++) {
        const struct piece *piece = map_get(plan->pieces, assembly->copies[i].piece);
        weights[assembly->copies[i].surface] += piece->vertex_count + !piece->vertex_count;
    }
    finish_list merged = finishes_merge(&finishes, weights, group_of);
    for (uint32_t i = 0; i < assembly->surface_count; i++) {
        if (weights[i] >= OWN_DRAW_VERTICES) {
            group_of[i] = (uint32_t)merged.count;
            VECTOR_PUSH(&merged, finishes.items[i]);
        }
    }
    for (uint32_t i = 0; i < assembly->copy_count; i++)
        order[i] = (uint64_t)group_of[assembly->copies[i].surface] << 32 | i;
    if (merged.count > 1)
        sort_by_high_half(order, assembly->copy_count);
    VECTOR_FREE(&finishes);
    free(weights);
    return merged;
}

static bool cut_piece(struct compact_plan *plan, const struct piece *piece, struct error *error)
{
    struct mesh_splitter splitter = {.numbers = memory_new(piece->vertex_count, sizeof(uint32_t))};
    bool ok = true;
    for (size_t done = 0; ok && done < piece->index_count; done += splitter.indices.count) {
        splitter_take(&splitter, piece->indices[0] + done, piece->index_count - done);
        struct piece *part = piece_select(piece, splitter.vertices.items, (uint32_t)splitter.vertices.count,
                                          splitter.indices.items, (uint32_t)splitter.indices.count, error);
        VECTOR_PUSH(&plan->cut_pieces, part);
        ok = part != NULL;
    }
    VECTOR_PUSH(&plan->cut_pieces, NULL);
    splitter_free(&splitter);
    return ok;
}

/* `cuts` maps a large piece's ordinal to where its parts start, plus 1. */
static bool add_copy(struct compact_plan *plan, struct map *cuts, uint32_t index, struct error *error)
{
    uint32_t ordinal = plan->assembly->copies[index].piece;
    const struct piece *piece = map_get(plan->pieces, ordinal);
    if (piece->vertex_count <= COMPACT_MAX_VERTICES) {
        if (piece->index_count)
            VECTOR_PUSH(&plan->copies, (struct compact_copy){piece, index});
        return true;
    }
    if (!map_get_number(cuts, ordinal)) {
        map_put_number(cuts, ordinal, plan->cut_pieces.count + 1);
        if (!cut_piece(plan, piece, error))
            return false;
    }
    for (size_t i = map_get_number(cuts, ordinal) - 1; plan->cut_pieces.items[i]; i++)
        VECTOR_PUSH(&plan->copies, (struct compact_copy){plan->cut_pieces.items[i], index});
    return true;
}

static void color_of(const struct compact_plan *plan, const struct compact_copy *copy, float color[3])
{
    const struct assembly *assembly = plan->assembly;
    surface_color(assembly->surfaces[assembly->copies[copy->index].surface].color, &plan->material->values, color);
}

/* Makes a part of as many copies from `first` on as fit, and returns their number. */
static size_t add_part(struct compact_plan *plan, size_t first, const struct finish *finish, uint32_t wanted)
{
    struct assembly_part part = {.first_copy = first};
    struct compact_copy *copies = plan->copies.items + first;
    struct vertex_spread spread = spread_of_nothing();
    bool has_channel = plan->assembly->attributes & 1 << WC_CHANNEL;
    if (!has_channel)
        spread_add_channel(&spread, default_channel);
    float color[3];
    for (; first + part.copy_count < plan->copies.count; part.copy_count++) {
        const struct piece *piece = copies[part.copy_count].piece;
        if (part.vertex_count + piece->vertex_count > COMPACT_MAX_VERTICES)
            break;
        part.vertex_count += piece->vertex_count;
        part.index_count += piece->index_count;
        part.has_zero_normal |= piece->has_zero_normal;
        color_of(plan, &copies[part.copy_count], color);
        spread_add_color(&spread, color);
        if (has_channel) {
            spread_add_channel(&spread, piece->channel_low);
            spread_add_channel(&spread, piece->channel_high);
        }
    }
    part.shading = shading_resolve(&plan->material->values, finish, &spread, plan->assembly->attributes & wanted);
    for (size_t i = 0; part.shading.attributes & 1 << WC_COLORS && i < part.copy_count; i++) {
        color_of(plan, &copies[i], color);
        copies[i].color = pack_color(color, part.shading.color_scale) | (part.shading.has_alpha ? 0 : 0xFFu << 24);
    }
    plan->bytes += pbr_block_bytes(plan->material->name) +
                   mesh_block_bytes(part.vertex_count, part.index_count, part.shading.attributes);
    VECTOR_PUSH(&plan->parts, part);
    return part.copy_count;
}

bool compact_plan_make(struct compact_plan *plan, uint32_t wanted, struct error *error)
{
    uint32_t count = plan->assembly->copy_count;
    uint64_t *order = memory_new(count, sizeof *order);
    finish_list finishes = sort_by_material(plan, order);
    struct map cuts = {0};
    bool ok = true;
    VECTOR_RESERVE(&plan->copies, count);
    for (size_t group = 0, i = 0; group < finishes.count && ok; group++) {
        size_t first = plan->copies.count;
        for (; i < count && order[i] >> 32 == group && ok; i++)
            ok = add_copy(plan, &cuts, (uint32_t)order[i], error);
        while (first < plan->copies.count)
            first += add_part(plan, first, &finishes.items[group], wanted);
    }
    map_free(&cuts);
    VECTOR_FREE(&finishes);
    free(order);
    return ok;
}

void compact_plan_free(struct compact_plan *plan)
{
    VECTOR_EACH (piece, &plan->cut_pieces)
        piece_free(*piece);
    VECTOR_FREE(&plan->cut_pieces);
    VECTOR_FREE(&plan->copies);
    VECTOR_FREE(&plan->parts);
}

/* ---- Expanding ---- */

static void run_kernel(struct compact_expansion *expansion, enum simd simd)
{
    switch (simd) {
#if defined __x86_64__
    case SIMD_AVX2:
        expand_compact_avx2(expansion);
        break;
#elif defined __aarch64__
    case SIMD_NEON:
        expand_compact_neon(expansion);
        break;
#endif
    default:
        expand_compact_scalar(expansion);
    }
}

/* From all that the part's bytes depend on, given the assembly. */
static wc_id part_id(const struct compact_plan *plan, const struct assembly_part *part, wc_id assembly_id)
{
    uint64_t hash = hash_number(assembly_id, (uint64_t)part->first_copy << 32 | part->shading.attributes);
    const struct compact_copy *copies = plan->copies.items + part->first_copy;
    for (size_t i = 0; i < part->copy_count; i++)
        hash = hash_number(hash, (uint64_t)copies[i].color << 32 | copies[i].index);
    return hash | 1;
}

/* Returns whether its positions need a closer look. */
static bool expand_part(const struct compact_plan *plan, const struct assembly_part *part, enum simd simd, void *at,
                        float bounds[6])
{
    struct compact_arrays out =
        compact_block_start(at, part->vertex_count, part->index_count, part->shading.attributes);
    struct compact_expansion expansion = {
        .floats = {.assembly = *plan->assembly,
                   .out = {.vertex_count = out.vertex_count,
                           .attributes[WC_POSITIONS] = out.attributes[WC_POSITIONS],
                           .attributes[WC_UVS] = out.attributes[WC_UVS]}},
        .copies = plan->copies.items + part->first_copy,
        .copy_count = part->copy_count,
        .out = out,
        .has_alpha = part->shading.has_alpha,
    };
    bounds_clear(expansion.floats.bounds);
    run_kernel(&expansion, simd);
    if (part->has_zero_normal && out.attributes[WC_NORMALS])
        compact_mend_normals(&out);
    /* Adding 0 makes either zero positive, whichever a kernel met first. */
    for (int k = 0; k < 6; k++)
        bounds[k] = expansion.floats.bounds[k] + 0;
    return expansion.floats.may_overflow;
}

bool compact_plan_expand(const struct compact_plan *plan, enum simd simd, void *at, wc_draw pattern, wc_draw *draws,
                         struct error *error)
{
    bool may_overflow = false;
    uint64_t offset = 0;
    VECTOR_EACH (part, &plan->parts) {
        wc_draw draw = pattern;
        draw.material += offset;
        draw.material_id = pbr_block_write((char *)at + offset, plan->material, &part->shading.pbr);
        offset += pbr_block_bytes(plan->material->name);
        draw.mesh = pattern.material + offset;
        draw.mesh_id = part_id(plan, part, pattern.mesh_id);
        draw.vertex_count = part->vertex_count;
        draw.index_count = part->index_count;
        may_overflow |= expand_part(plan, part, simd, (char *)at + offset, draw.bounds);
        offset += mesh_block_bytes(part->vertex_count, part->index_count, part->shading.attributes);
        draw.id = draw_id(&draw);
        *draws++ = draw;
    }
    return !may_overflow || assembly_bounds(plan->assembly, plan->pieces, (float[6]){0}, error);
}
