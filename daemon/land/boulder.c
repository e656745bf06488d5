#include "land/boulder.h"

#include "land/maths.h"
#include "land/sculpt.h"

#define NOISE_PERIOD (1 << 16)

struct carving {
    const struct boulder *boulder;
    uint64_t seed;
    struct sculpt sculpt;
    float radius_m, height_m; /* measured so far */
};

/* Two layers of flat noise make a solid one. */
static float solid_noise(uint64_t seed, const float place[3], float cycles_per_m)
{
    float x = place[0] * cycles_per_m, y = place[1] * cycles_per_m, z = place[2] * cycles_per_m;
    int64_t layer = floor_whole(y);
    return mix(tiled_noise(hash_number(seed, (uint64_t)layer), x, z, NOISE_PERIOD),
               tiled_noise(hash_number(seed, (uint64_t)layer + 1), x, z, NOISE_PERIOD), ease(0, 1, y - (float)layer));
}

/* Faces that share a direction get the same vertex, so the boulder stays closed. */
static struct sculpt_vertex push_out(struct carving *carving, const float direction[3])
{
    const struct boulder *boulder = carving->boulder;
    uint64_t hash = carving->seed;
    for (int k = 0; k < 3; k++)
        hash = hash_number(hash, (uint64_t)floor_whole(direction[k] * 4096.0 + 0.5));
    float radius_m = boulder->lumpy[0] + chance(hash, 0) * boulder->lumpy[1];
    struct sculpt_vertex vertex = {
        .position = {direction[0] * radius_m, direction[1] * radius_m * boulder->squash, direction[2] * radius_m}};

    float weight = boulder->mix[0] + boulder->mix[1], share = 0;
    for (unsigned n = 0; n < 2 && weight > 0; n++)
        share += boulder->mix[n] / weight * solid_noise(carving->seed + n, vertex.position, boulder->cycles_per_m[n]);
    for (int k = 0; k < 3; k++)
        vertex.colour[k] = min_f32(mix(boulder->colours[0][k], boulder->colours[1][k], share), 1);

    const float *place = vertex.position;
    carving->radius_m = max_f32(carving->radius_m, sqrtf(place[0] * place[0] + place[2] * place[2]));
    carving->height_m = max_f32(carving->height_m, place[1]);
    return vertex;
}

static void subdivide(struct carving *carving, const float *a, const float *b, const float *c, unsigned times)
{
    if (times == 0) {
        struct sculpt_vertex corners[3];
        for (int k = 0; k < 3; k++)
            corners[k] = push_out(carving, (const float *[]){a, b, c}[k]);
        sculpt_face(&carving->sculpt, corners);
        return;
    }
    float ab[3], bc[3], ca[3];
    for (int k = 0; k < 3; k++) {
        ab[k] = a[k] + b[k];
        bc[k] = b[k] + c[k];
        ca[k] = c[k] + a[k];
    }
    normalise(ab);
    normalise(bc);
    normalise(ca);
    subdivide(carving, a, ab, ca, times - 1);
    subdivide(carving, ab, b, bc, times - 1);
    subdivide(carving, ca, bc, c, times - 1);
    subdivide(carving, ab, bc, ca, times - 1);
}

/* An icosahedron is two poles and two staggered rings of five. */
static void carve_sphere(struct carving *carving, unsigned detail)
{
    static const float top[3] = {0, 1, 0}, bottom[3] = {0, -1, 0};
    float ring[10][3];
    for (int i = 0; i < 10; i++) {
        struct unit_heading heading = heading_of(i / 10.0);
        memcpy(ring[i], (float[]){2 * heading.sin, i % 2 ? -1.0f : 1.0f, 2 * heading.cos}, sizeof ring[i]);
        normalise(ring[i]);
    }
    for (int i = 0; i < 10; i += 2) {
        const float *upper = ring[i], *lower = ring[i + 1], *next_upper = ring[(i + 2) % 10],
                    *next_lower = ring[(i + 3) % 10];
        subdivide(carving, top, upper, next_upper, detail);
        subdivide(carving, upper, lower, next_upper, detail);
        subdivide(carving, next_upper, lower, next_lower, detail);
        subdivide(carving, lower, bottom, next_lower, detail);
    }
}

void boulders_add(struct library *library, const struct scatter_pack *pack, struct pack_looks *looks)
{
    for (size_t row = 0; row < pack->rows.count; row++) {
        struct model_lods *figure = &looks->rows[row];
        figure->lod_count = (uint32_t)min_u64(pack->lod_count, pack->boulder.detail + 1);
        for (unsigned lod = 0; lod < figure->lod_count; lod++) {
            struct carving carving = {.boulder = &pack->boulder, .seed = hash_place(pack->seed, -1, (int64_t)row)};
            carve_sphere(&carving, pack->boulder.detail - lod);
            char *name = text_format("%s-%u", pack->rows.items[row].name, lod);
            figure->lods[lod] =
                sculpt_finish(&carving.sculpt, library, (struct named_material){library_plain_material(), name});
            if (lod == 0)
                looks->feet[row] = (struct foot){carving.radius_m, min_f32(2 * carving.radius_m / carving.height_m, 1)};
        }
    }
}
