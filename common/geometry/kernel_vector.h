/* The vector kernel, for a file that has first defined these for its instruction set:
 *
 *     STEP                        how to declare a function
 *     lanes, LANES                a vector of floats, and how many: a divisor of PIECE_GROUP
 *     lanes_of, lanes_at          one float in every lane; floats from any alignment
 *     lanes_root, _min, _max
 *     lanes_join(a, count, b)     the first `count` lanes of a and the rest of b, for any count
 *     lanes_repeat_3(out, value)  three vectors of the first three of four floats, over and over
 *     store, store_2 to store_4   interleave so many vectors into memory of any alignment
 *     stream                      store a vector into aligned memory, past the cache if that is quicker
 *
 * About half of the output goes through the cache, and half past it, which keeps memory busier than either way alone.
 * What takes arithmetic goes through: a copy's last step may then run over into the place of the next copy, which
 * overwrites it. Painted arrays and indices are streamed, in whole aligned vectors. */
#include <float.h>

#include "geometry/kernel_palette.h"
#include "geometry/kernel_twins.h"

enum {
    CACHE_LINE_BYTES = 64,
    /* What is fetched into the cache before it is needed. */
    COPIES_AHEAD = 8,
    OUTPUT_AHEAD_BYTES = 256,
    PIECE_LINES_A_STEP = 3 * LANES / 2,
};

typedef uint32_t index_lanes __attribute__((vector_size(sizeof(lanes))));

struct vectors {
    lanes x, y, z;
};

struct kernel_state {
    struct surface_palette palette;
    struct vectors low, high;
    lanes carried_indices; /* the start of a vector that is not yet whole */
    size_t indices_done;
};

struct copy_plan {
    struct placed_copy placement; /* without matrices where it has a twin */
    bool has_twin, has_twin_uvs;
    size_t twin_first;
};

STEP struct vectors vectors_at(const float components[3][PIECE_GROUP], size_t vertex)
{
    size_t lane = vertex % PIECE_GROUP / LANES * LANES;
    return (struct vectors){lanes_at(components[0] + lane), lanes_at(components[1] + lane),
                            lanes_at(components[2] + lane)};
}

STEP lanes values_at(const float values[PIECE_GROUP], size_t vertex)
{
    return lanes_at(values + vertex % PIECE_GROUP / LANES * LANES);
}

STEP struct vectors transform(const float m[9], struct vectors v)
{
    return (struct vectors){m[0] * v.x + m[3] * v.y + m[6] * v.z, m[1] * v.x + m[4] * v.y + m[7] * v.z,
                            m[2] * v.x + m[5] * v.y + m[8] * v.z};
}

STEP lanes square_of(struct vectors v)
{
    return v.x * v.x + v.y * v.y + v.z * v.z;
}

STEP lanes stretched_length(const float stretch[3], struct vectors v)
{
    return lanes_root(square_of((struct vectors){stretch[0] * v.x, stretch[1] * v.y, stretch[2] * v.z}));
}

/* Where a step goes in an array. */
STEP float *step_in(float *array, size_t vertex, size_t width)
{
    float *at = array + vertex * width;
    FOR_UNROLLED (size_t ahead = 0; ahead < width * sizeof(lanes); ahead += CACHE_LINE_BYTES)
        __builtin_prefetch((char *)at + OUTPUT_AHEAD_BYTES + ahead, 1);
    return at;
}

STEP void put_positions(struct kernel_state *progress, float *const *out, const struct placed_copy *placement, size_t i)
{
    const float *matrix = placement->copy->matrix;
    struct vectors p = transform(matrix, vectors_at(placement->piece->shape[i / PIECE_GROUP].positions, i));
    p = (struct vectors){p.x + matrix[9], p.y + matrix[10], p.z + matrix[11]};
    struct vectors low = progress->low, high = progress->high;
    progress->low = (struct vectors){lanes_min(low.x, p.x), lanes_min(low.y, p.y), lanes_min(low.z, p.z)};
    progress->high = (struct vectors){lanes_max(high.x, p.x), lanes_max(high.y, p.y), lanes_max(high.z, p.z)};
    store_3(step_in(out[WC_POSITIONS], placement->first + i, 3), p.x, p.y, p.z);
}

STEP void put_uvs(float *const *out, const struct placed_copy *placement, size_t i)
{
    const wc_copy *copy = placement->copy;
    const struct texture_group *group = &placement->piece->texture[i / PIECE_GROUP];
    lanes u = values_at(group->uvs[0], i) * stretched_length(copy->u_stretch, vectors_at(group->tangents, i));
    lanes v = values_at(group->uvs[1], i) * stretched_length(copy->v_stretch, vectors_at(group->bitangents, i));
    store_2(step_in(out[WC_UVS], placement->first + i, 2), u + copy->uv_offset[0], v + copy->uv_offset[1]);
}

/* Roots and quotients take long, so other work stands between them and their use. After this step, `done` of the
 * output's vertices are. */
STEP void work_out_step(struct kernel_state *progress, const struct expansion *expansion,
                        const struct placed_copy *placement, size_t i, size_t done)
{
    float *const *out = expansion->out.attributes;
    const struct piece *piece = placement->piece;
    struct vectors n = transform(placement->normal_matrix, vectors_at(piece->shape[i / PIECE_GROUP].normals, i)), t = n;
    if (out[WC_TANGENTS])
        t = transform(placement->tangent_matrix, vectors_at(piece->texture[i / PIECE_GROUP].tangents, i));
    lanes n_scale = 1 / lanes_root(square_of(n) + FLT_MIN), t_scale = 1 / lanes_root(square_of(t) + FLT_MIN);
    put_positions(progress, out, placement, i);
    if (out[WC_UVS])
        put_uvs(out, placement, i);
    palette_catch_up(&progress->palette, expansion, done);
    if (out[WC_NORMALS])
        store_3(step_in(out[WC_NORMALS], placement->first + i, 3), n.x * n_scale, n.y * n_scale, n.z * n_scale);
    if (out[WC_TANGENTS]) {
        lanes w = values_at(piece->texture[i / PIECE_GROUP].tangents[3], i);
        store_4(step_in(out[WC_TANGENTS], placement->first + i, 4), t.x * t_scale, t.y * t_scale, t.z * t_scale,
                placement->mirrors ? -w : w);
    }
}

STEP void copy_step(float *array, size_t width, size_t to, size_t from)
{
    if (!array)
        return;
    float *at = step_in(array, to, width);
    FOR_UNROLLED (size_t k = 0; k < width; k++)
        store(at + k * LANES, lanes_at(array + from * width + k * LANES));
}

/* Meanwhile it fetches `next`, the next copy's piece, into the cache. */
STEP void put_vertices(struct kernel_state *progress, struct expansion *expansion, const struct copy_plan *plan,
                       const struct piece *next)
{
    const struct placed_copy *placement = &plan->placement;
    float *const *out = expansion->out.attributes;
    size_t first = placement->first, count = placement->piece->vertex_count;
    size_t end = min_u64(count, (expansion->out.vertex_count - first) / LANES * LANES), i = 0;
    if (plan->has_twin) {
        for (; i < end; i += LANES) {
            put_positions(progress, out, placement, i);
            copy_step(out[WC_NORMALS], 3, first + i, plan->twin_first + i);
            copy_step(out[WC_TANGENTS], 4, first + i, plan->twin_first + i);
            if (plan->has_twin_uvs)
                copy_step(out[WC_UVS], 2, first + i, plan->twin_first + i);
            else if (out[WC_UVS])
                put_uvs(out, placement, i);
            palette_catch_up(&progress->palette, expansion, first + min_u64(i + LANES, count));
        }
    } else {
        for (size_t warmed = next == placement->piece ? next->warm_bytes : 0; i < end; i += LANES) {
            if (warmed < next->warm_bytes) {
                FOR_UNROLLED (int k = 0; k < PIECE_LINES_A_STEP; k++, warmed += CACHE_LINE_BYTES)
                    __builtin_prefetch((const char *)next + warmed, 0, 2);
            }
            work_out_step(progress, expansion, placement, i, first + min_u64(i + LANES, count));
        }
    }
    if (i < count) {
        /* A whole step would run past the end of the arrays. */
        struct placed_copy whole = *placement;
        work_out_matrices(&whole, expansion);
        put_vertices_scalar(expansion, &whole, i);
        palette_catch_up(&progress->palette, expansion, first + count);
    }
}

STEP void put_indices(struct kernel_state *progress, const struct expansion *expansion,
                      const struct placed_copy *placement)
{
    size_t kept = progress->indices_done % LANES, end = kept + placement->piece->index_count;
    const uint32_t *from = placement->piece->indices[placement->mirrors] - kept;
    uint32_t *to = expansion->out.indices + (progress->indices_done - kept);
    uint32_t first = (uint32_t)placement->first;
    lanes step = lanes_join(progress->carried_indices, (int)kept, (lanes)((index_lanes)lanes_at(from) + first));
    for (size_t at = LANES; at <= end; at += LANES) {
        stream(to + at - LANES, step);
        step = (lanes)((index_lanes)lanes_at(from + at) + first);
    }
    progress->carried_indices = step;
    progress->indices_done += placement->piece->index_count;
}

STEP void plan_copy(struct copy_plan *plan, const wc_copy *copy, size_t first, struct twins *twins,
                    struct expansion *expansion)
{
    struct placed_copy *placement = &plan->placement;
    struct twin *twin = twin_slot(twins, copy);
    placement->copy = copy;
    placement->first = first;
    plan->has_twin = is_twin(twin, copy);
    if (plan->has_twin) {
        placement->piece = twin->piece;
        placement->mirrors = twin->mirrors;
        plan->twin_first = twin->first;
        plan->has_twin_uvs = has_same_uvs(twin, copy);
    } else {
        placement->piece = map_get(expansion->pieces, copy->piece);
        work_out_matrices(placement, expansion);
        *twin = (struct twin){copy, placement->piece, (uint32_t)first, placement->mirrors};
    }
}

STEP void finish_bounds(const struct kernel_state *progress, struct expansion *expansion)
{
    struct vectors low = progress->low, high = progress->high;
    for (int i = 0; i < LANES && low.x[i] <= high.x[i]; i++) {
        bounds_add_point(expansion->bounds, (float[]){low.x[i], low.y[i], low.z[i]});
        bounds_add_point(expansion->bounds, (float[]){high.x[i], high.y[i], high.z[i]});
    }
}

STEP void finish(const struct kernel_state *progress, struct expansion *expansion)
{
    size_t left = progress->indices_done % LANES;
    if (left)
        memcpy(expansion->out.indices + (progress->indices_done - left), &progress->carried_indices,
               left * sizeof(uint32_t));
    palette_finish(&progress->palette, expansion);
    finish_bounds(progress, expansion);
}

STEP void expand_in_lanes(struct expansion *expansion)
{
    lanes far = lanes_of(INFINITY);
    struct kernel_state progress = {.low = {far, far, far}, .high = {-far, -far, -far}};
    struct twins twins = {0};
    const wc_copy *copies = expansion->assembly.copies;
    size_t count = expansion->assembly.copy_count;

    /* Each copy is planned one turn before it is written, so that nothing has to wait for its matrices. */
    struct copy_plan one, other, *plan = &one, *next = &other;
    plan_copy(plan, copies, 0, &twins, expansion);
    for (size_t i = 0; i < count; i++) {
        const struct placed_copy *placement = &plan->placement;
        if (i + COPIES_AHEAD < count) {
            __builtin_prefetch(copies + i + COPIES_AHEAD);
            __builtin_prefetch((const char *)(copies + i + COPIES_AHEAD) + CACHE_LINE_BYTES);
        }
        if (i + 1 < count)
            plan_copy(next, copies + i + 1, placement->first + placement->piece->vertex_count, &twins, expansion);
        else
            next = plan;
        palette_choose(&progress.palette, expansion, &expansion->assembly.surfaces[copies[i].surface],
                       placement->first);
        put_vertices(&progress, expansion, plan, next->placement.piece);
        put_channel(expansion, placement);
        put_indices(&progress, expansion, placement);
        plan = next;
        next = plan == &one ? &other : &one;
    }
    finish(&progress, expansion);
}
