#include "bake/city/block.h"

#include "base/hash.h"

float block_between(struct city_block *block, float low, float high)
{
    return low + (high - low) * (float)(hash_number(block->seed, block->draws++) >> 40) * 0x1p-24f;
}

int block_among(struct city_block *block, struct int_range range)
{
    return range.low + (int)(hash_number(block->seed, block->draws++) % (uint64_t)(range.high - range.low + 1));
}

bool block_chance(struct city_block *block, float share)
{
    return block_between(block, 0, 1) < share;
}

struct city_paint paint_of(uint32_t hex, enum city_texture texture)
{
    return (struct city_paint){.color = color_from_hex(hex), .texture = texture};
}

static const float cosines[4] = {1, 0, -1, 0}, sines[4] = {0, 1, 0, -1};

struct ground_frame frame_within(struct ground_frame frame, float x, float z, int turns)
{
    float cosine = cosines[frame.turns], sine = sines[frame.turns];
    return (struct ground_frame){frame.x + cosine * x + sine * z, frame.z - sine * x + cosine * z,
                                 (frame.turns + turns) % 4};
}

static wc_copy placement(struct ground_frame frame, vec3 at, vec3 size)
{
    float cosine = cosines[frame.turns], sine = sines[frame.turns];
    struct ground_frame foot = frame_within(frame, at.x, at.z, 0);
    return (wc_copy){.matrix = {cosine * size.x, 0, -sine * size.x, 0, size.y, 0, sine * size.z, 0, cosine * size.z,
                                foot.x, at.y, foot.z}};
}

static struct box placed_box(const struct box *box, const float matrix[12])
{
    struct box placed;
    for (int k = 0; k < 3; k++) {
        placed.min[k] = placed.max[k] = matrix[9 + k];
        for (int j = 0; j < 3; j++) {
            float factor = matrix[3 * j + k];
            placed.min[k] += factor * (factor < 0 ? box->max[j] : box->min[j]);
            placed.max[k] += factor * (factor < 0 ? box->min[j] : box->max[j]);
        }
    }
    return placed;
}

static struct box placed_cube(const struct city_block *block, struct ground_frame frame, vec3 at, vec3 size)
{
    wc_copy copy = placement(frame, at, size);
    return placed_box(&block->kit->boxes[PIECE_BOX], copy.matrix);
}

static uint32_t surface_index(struct block_mesh *part, struct city_paint paint)
{
    const wc_surface surface = {.color = {paint.color.x, paint.color.y, paint.color.z},
                                .emissive = paint.glow,
                                .specular = paint.is_glass ? 0.8f : 0.04f,
                                .emissive_color = {-1, -1, -1},
                                .roughness = paint.is_glass ? 0.15f : 0.8f,
                                .layer = (float)paint.texture};
    for (size_t i = part->surfaces.count; i-- > 0;) {
        const wc_surface *known = &part->surfaces.items[i];
        if (known->color[0] == surface.color[0] && known->color[1] == surface.color[1] &&
            known->color[2] == surface.color[2] && known->layer == surface.layer &&
            known->emissive == surface.emissive && known->specular == surface.specular)
            return (uint32_t)i;
    }
    VECTOR_PUSH(&part->surfaces, surface);
    return (uint32_t)part->surfaces.count - 1;
}

static wc_copy *add_copy(struct block_mesh *part, wc_copy copy, struct city_paint paint)
{
    copy.surface = surface_index(part, paint);
    VECTOR_PUSH(&part->copies, copy);
    return &part->copies.items[part->copies.count - 1];
}

static void collide_with_box(struct city_block *block, const struct box *box)
{
    static const uint8_t faces[6][4] = {{0, 4, 6, 2}, {1, 3, 7, 5}, {0, 1, 5, 4},
                                        {2, 6, 7, 3}, {0, 2, 3, 1}, {4, 5, 7, 6}};
    static const uint8_t two_triangles[6] = {0, 1, 2, 0, 2, 3};
    uint32_t first = (uint32_t)(block->collision_points.count / 3);
    for (int corner = 0; corner < 8; corner++)
        for (int k = 0; k < 3; k++)
            VECTOR_PUSH(&block->collision_points, (float)(corner >> k & 1 ? box->max[k] : box->min[k]));
    for (int i = 0; i < 36; i++)
        VECTOR_PUSH(&block->collision_indices, first + faces[i / 6][two_triangles[i % 6]]);
}

static void collide_with_shape(struct city_block *block, const struct shape *shape, const float m[12])
{
    uint32_t first = (uint32_t)(block->collision_points.count / 3);
    for (size_t i = 0; i < shape->attributes[WC_POSITIONS].count; i += 3) {
        const float *p = shape->attributes[WC_POSITIONS].items + i;
        for (int k = 0; k < 3; k++)
            VECTOR_PUSH(&block->collision_points, m[k] * p[0] + m[3 + k] * p[1] + m[6 + k] * p[2] + m[9 + k]);
    }
    VECTOR_EACH (index, &shape->indices)
        VECTOR_PUSH(&block->collision_indices, first + *index);
}

static wc_copy *put(struct city_block *block, struct ground_frame frame, enum piece_kind piece, struct city_paint paint,
                    vec3 at, vec3 size, uint32_t flags)
{
    static const float repeat_m[TEXTURE_COUNT] = {1, 6, 2.4f, 3, 3.2f, 3.2f, 4, 1, 1};
    wc_copy copy = placement(frame, at, size), *last = NULL;
    copy.piece = kit_piece(block->kit, piece);
    const float sizes[] = {size.x, size.y, size.z};
    for (int k = 0; k < 3; k++)
        copy.u_stretch[k] = copy.v_stretch[k] = sizes[k] / repeat_m[paint.texture];
    if (flags & IN_FINE) {
        int part = piece == PIECE_CROWN ? PART_FOLIAGE : paint.is_glass ? PART_GLASS : PART_MASONRY;
        last = add_copy(&block->parts[part], copy, paint);
    }
    if (flags & IN_COARSE)
        last = add_copy(&block->parts[PART_COARSE], copy, paint);
    return last;
}

wc_copy *block_put(struct city_block *block, struct ground_frame frame, enum piece_kind piece, struct city_paint paint,
                   vec3 at, vec3 size, uint32_t flags)
{
    wc_copy *copy = put(block, frame, piece, paint, at, size, flags);
    assert(flags & IN_BOTH);
    struct box box = placed_box(&block->kit->boxes[piece], copy->matrix);
    bool is_box = piece == PIECE_BOX || piece == PIECE_WALLS;
    if (!(flags & IN_COARSE))
        VECTOR_PUSH(&block->details, box);
    else if (is_box || piece == PIECE_FLOOR)
        VECTOR_PUSH(&block->solids, box);
    if (flags & COLLIDES && (is_box || piece == PIECE_COLUMN || piece == PIECE_TRUNK))
        collide_with_box(block, &box);
    else if (flags & COLLIDES)
        collide_with_shape(block, &block->kit->shapes[piece], copy->matrix);
    for (int k = 0; flags & OCCLUDES && k < 6; k++)
        VECTOR_PUSH(&block->occluders, (float)(k < 3 ? box.min[k] : box.max[k - 3]));
    return copy;
}

void block_put_round(struct city_block *block, struct ground_frame frame, enum piece_kind piece,
                     struct city_paint paint, vec3 at, vec3 size)
{
    /* How far the twins stand apart in the 1 m cube, at most. */
    float gap = piece == PIECE_CROWN ? 0.25f : 0.08f;
    assert(piece == PIECE_DRUM || piece == PIECE_DOME || piece == PIECE_CROWN);
    enum piece_kind rough = piece == PIECE_DRUM   ? PIECE_ROUGH_DRUM
                            : piece == PIECE_DOME ? PIECE_ROUGH_DOME
                                                  : PIECE_ROUGH_CROWN;
    put(block, frame, piece, paint, at, size, IN_FINE);
    block_put(block, frame, rough, paint, at, size, piece == PIECE_CROWN ? IN_COARSE : IN_COARSE | COLLIDES);
    block->error_m = fmaxf(block->error_m, gap * fmaxf(size.x, fmaxf(size.y, size.z)));
}

void block_put_obstacle(struct city_block *block, struct ground_frame frame, vec3 at, vec3 size)
{
    struct box box = placed_cube(block, frame, at, size);
    collide_with_box(block, &box);
}

void block_note_solid(struct city_block *block, struct ground_frame frame, vec3 at, vec3 size)
{
    VECTOR_PUSH(&block->solids, placed_cube(block, frame, at, size));
}

void block_put_prop(struct city_block *block, struct ground_frame frame, enum street_prop prop, float y)
{
    wc_copy copy = placement(frame, VEC3(0, y, 0), VEC3(1, 1, 1));
    for (int i = 0; i < 16; i++)
        VECTOR_PUSH(&block->props[prop], i % 4 < 3 ? copy.matrix[i / 4 * 3 + i % 4] : (float)(i == 15));
}

/* Of the point in `detail` that is farthest from `solid`. */
static double farthest_squared(const struct box *detail, const struct box *solid)
{
    double corner[3];
    for (int k = 0; k < 3; k++)
        corner[k] = solid->min[k] - detail->min[k] > detail->max[k] - solid->max[k] ? detail->min[k] : detail->max[k];
    return box_distance_squared(solid, corner);
}

static float coarse_error_m(const struct city_block *block)
{
    double worst = (double)block->error_m * block->error_m;
    VECTOR_EACH (detail, &block->details) {
        double nearest = INFINITY;
        for (size_t i = 0; i < block->solids.count && nearest > worst; i++)
            nearest = fmin(nearest, farthest_squared(detail, &block->solids.items[i]));
        worst = fmax(worst, nearest);
    }
    return (float)(ceil(10 * sqrt(worst)) / 10);
}

static uint32_t add_part(struct city_block *block, int index)
{
    static const char *const names[PART_COUNT] = {"masonry", "glass", "foliage", "skyline"};
    const struct block_mesh *part = &block->parts[index];
    uint32_t attributes = PAINTED_ATTRIBUTES | (index == PART_FOLIAGE ? 1 << WC_CHANNEL : 0);
    uint32_t mesh = drft_writer_add_assembly(block->kit->writer, attributes, part->surfaces.items, part->surfaces.count,
                                             part->copies.items, part->copies.count);
    kit_name_mesh(block->kit, mesh, names[index], index == PART_GLASS ? 0.3f : 0);
    return mesh;
}

static void block_free(struct city_block *block)
{
    for (int part = 0; part < PART_COUNT; part++) {
        VECTOR_FREE(&block->parts[part].surfaces);
        VECTOR_FREE(&block->parts[part].copies);
    }
    for (int prop = 0; prop < PROP_COUNT; prop++)
        VECTOR_FREE(&block->props[prop]);
    VECTOR_FREE(&block->occluders);
    VECTOR_FREE(&block->collision_points);
    VECTOR_FREE(&block->collision_indices);
    VECTOR_FREE(&block->details);
    VECTOR_FREE(&block->solids);
}

void block_finish(struct city_block *block, uint32_t region_id)
{
    uint32_t fine[PART_COARSE];
    size_t fine_count = 0;
    for (int part = 0; part < PART_COARSE; part++)
        if (block->parts[part].copies.count)
            fine[fine_count++] = add_part(block, part);
    uint32_t coarse = add_part(block, PART_COARSE);
    const struct drft_new_level levels[] = {{0, fine, fine_count}, {coarse_error_m(block), &coarse, 1}};

    struct drft_new_group props[PROP_COUNT];
    size_t prop_count = 0;
    for (int prop = 0; prop < PROP_COUNT; prop++)
        if (block->props[prop].count)
            props[prop_count++] = (struct drft_new_group){kit_prop(block->kit, prop), block->props[prop].items,
                                                          block->props[prop].count / 16};
    const struct drft_new_region region = {
        .id = region_id,
        .levels = levels,
        .level_count = COUNT_OF(levels),
        .props = props,
        .prop_count = prop_count,
        .occluders = block->occluders.items,
        .occluder_count = block->occluders.count / 6,
        .collision = {(uint32_t)(block->collision_points.count / 3),
                      (uint32_t)block->collision_indices.count,
                      {block->collision_points.items},
                      block->collision_indices.items},
    };
    drft_writer_add_region(block->kit->writer, &region);
    block_free(block);
}
