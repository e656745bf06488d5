#include "bake/town/town.h"

#include <stdio.h>

#include "bake/import/parallel.h"
#include "bake/town/glb.h"
#include "bake/town/random.h"
#include "bake/town/textures.h"
#include "base/vec3.h"

enum {
    BLOCK_M = 100,
    GROUND_QUADS = 32, /* along each side of a block */
    STONES_PER_TRINKET = 16,
    LEAF_CARDS = 400,
    NAME_BYTES = 48,
};

struct town {
    struct town_glb glb;
    struct bake_progress *progress;
    int side;
    uint64_t seed;
    int stone_count, trinket_count; /* materials: these come first, in this order */
    int glass;                      /* a material */
    int tree, lamp;                 /* meshes */
    bool lacks_image;
};

static double height_at(double x, double z)
{
    return 1.5 * sin(x / 70) * sin(z / 90) + 0.15 * sin(x / 5) * sin(z / 6);
}

/* ---- Materials ---- */

struct masonry_images {
    struct encoded_picture color, normals;
};

static void *make_masonry(void *context, size_t index)
{
    const struct town *town = context;
    bool is_trinket = index >= (size_t)town->stone_count;
    struct masonry_images *images = NEW(struct masonry_images);
    town_masonry(hash_number(town->seed, index), is_trinket ? 2048 : 1024, is_trinket || index % 6 == 5, &images->color,
                 !is_trinket && index % 4 == 0 ? &images->normals : NULL);
    return images;
}

/* Frees the picture. */
static json_t *add_texture(struct town *town, const char *name, struct encoded_picture picture)
{
    town->lacks_image |= !picture.bytes;
    json_t *texture = picture.bytes ? town_glb_texture(&town->glb, name, &picture) : json_null();
    free(picture.bytes);
    return texture;
}

static void add_masonry(void *context, size_t index, void *result)
{
    struct town *town = context;
    struct masonry_images *images = result;
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "stone%zu", index);
    json_t *material = json_pack("{ss s{so si sf}}", "name", name, "pbrMetallicRoughness", "baseColorTexture",
                                 add_texture(town, name, images->color), "metallicFactor", 0, "roughnessFactor", 0.8);
    snprintf(name, sizeof name, "stone%zu_normal", index);
    if (images->normals.bytes)
        json_object_set_new(material, "normalTexture", add_texture(town, name, images->normals));
    town_glb_add(&town->glb, "materials", material);
    free(images);
    progress_show(town->progress, "painting", index + 1, (uint64_t)town->stone_count + (uint64_t)town->trinket_count);
}

/* ---- Shapes ---- */

static void add_vertex(struct town_shape *shape, dvec3 position, dvec3 normal, double u, double v)
{
    float numbers[2][3];
    dvec3_store_floats(position, numbers[0]);
    dvec3_store_floats(dvec3_unit_or(normal, (dvec3){0, 1, 0}), numbers[1]);
    for (int k = 0; k < 3; k++) {
        VECTOR_PUSH(&shape->positions, numbers[0][k]);
        VECTOR_PUSH(&shape->normals, numbers[1][k]);
    }
    VECTOR_PUSH(&shape->uvs, (float)u);
    VECTOR_PUSH(&shape->uvs, (float)v);
}

/* Of four vertices, counter-clockwise. */
static void add_quad(struct town_shape *shape, size_t a, size_t b, size_t c, size_t d)
{
    const size_t corners[] = {a, b, c, a, c, d};
    for (size_t i = 0; i < COUNT_OF(corners); i++)
        VECTOR_PUSH(&shape->indices, (uint16_t)corners[i]);
}

static const double square[4][2] = {{-0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}};

/* Each face has vertices of its own, and uvs that are projected along its normal. */
static void add_box(struct town_shape *shape, dvec3 middle, dvec3 size, double tile_m)
{
    static const int across[3][2] = {{2, 1}, {0, 2}, {0, 1}};
    for (int face = 0; face < 6; face++) {
        int axis = face / 2;
        double normal[3] = {0}, sign = normal[axis] = face % 2 ? -1 : 1;
        size_t first = shape->uvs.count / 2;
        for (int corner = 0; corner < 4; corner++) {
            double unit[3], at[3];
            unit[axis] = sign / 2;
            unit[(axis + 1) % 3] = sign * square[corner][0];
            unit[(axis + 2) % 3] = square[corner][1];
            dvec3_store(dvec3_add(middle, (dvec3){unit[0] * size.x, unit[1] * size.y, unit[2] * size.z}), at);
            add_vertex(shape, dvec3_of(at), dvec3_of(normal), at[across[axis][0]] / tile_m,
                       at[across[axis][1]] / tile_m);
        }
        add_quad(shape, first, first + 1, first + 2, first + 3);
    }
}

static dvec3 random_vector(uint64_t *random, double low, double high)
{
    double v[3];
    for (int k = 0; k < 3; k++)
        v[k] = town_random(random, low, high);
    return dvec3_of(v);
}

static dvec3 random_direction(uint64_t *random)
{
    return dvec3_unit_or(random_vector(random, -1, 1), (dvec3){1, 0, 0});
}

static dvec3 turned(dvec3 v, bool is_turned)
{
    return is_turned ? (dvec3){v.z, v.y, v.x} : v;
}

static void make_house(uint64_t *random, struct town_shape *walls, struct town_shape *panes)
{
    dvec3 size = random_vector(random, 14, 22);
    int storeys = (int)town_random(random, 2, 6), bays = (int)town_random(random, 3, 6);
    double storey_m = town_random(random, 3, 3.8), top = storeys * storey_m + 1;
    add_box(walls, (dvec3){0, top / 2 - 1, 0}, (dvec3){size.x, top + 2, size.z}, 4);
    add_box(walls, (dvec3){0, top + 0.2, 0}, (dvec3){size.x + 0.9, 0.4, size.z + 0.9}, 4);
    for (int i = 0; i < 4; i++) {
        dvec3 chimney = random_vector(random, -5, 5);
        add_box(walls, (dvec3){chimney.x, top + 1.2, chimney.z}, random_vector(random, 0.6, 3), 4);
    }
    for (int wall = 0; wall < 4; wall++) {
        bool is_turned = wall >= 2;
        dvec3 extent = turned(size, is_turned);
        for (int storey = 0; storey < storeys; storey++) {
            for (int bay = 0; bay < bays; bay++) {
                dvec3 at = {extent.x * ((bay + 0.5) / bays - 0.5), (storey + 0.6) * storey_m,
                            extent.z * (wall % 2 - 0.5)};
                dvec3 sill = random_vector(random, 0.9, 1.1);
                add_box(panes, turned(at, is_turned), turned((dvec3){1.3, 1.7, 0.1}, is_turned), 4);
                add_box(walls, turned((dvec3){at.x, at.y - 0.95, at.z}, is_turned),
                        turned((dvec3){1.7 * sill.x, 0.2 * sill.y, 0.7 * sill.z}, is_turned), 4);
            }
        }
    }
}

static struct town_shape make_ground(double x0, double z0)
{
    struct town_shape shape = {0};
    const size_t row = GROUND_QUADS + 1;
    for (size_t j = 0; j < row; j++) {
        for (size_t i = 0; i < row; i++) {
            double u = (double)i * BLOCK_M / GROUND_QUADS, v = (double)j * BLOCK_M / GROUND_QUADS, x = x0 + u,
                   z = z0 + v;
            dvec3 normal = {height_at(x - 0.5, z) - height_at(x + 0.5, z), 1,
                            height_at(x, z - 0.5) - height_at(x, z + 0.5)};
            add_vertex(&shape, (dvec3){u, height_at(x, z), v}, normal, u / 5, v / 5);
            if (i && j)
                add_quad(&shape, j * row + i - 1, j * row + i, (j - 1) * row + i, (j - 1) * row + i - 1);
        }
    }
    return shape;
}

static struct town_shape make_crown(uint64_t *random)
{
    struct town_shape shape = {0};
    for (size_t card = 0; card < LEAF_CARDS; card++) {
        dvec3 outward = random_direction(random), right = random_direction(random);
        dvec3 middle = dvec3_along((dvec3){0, 7, 0}, outward, town_random(random, 1, 3.2));
        dvec3 up = dvec3_unit_or(dvec3_cross(right, random_direction(random)), outward);
        for (int corner = 0; corner < 4; corner++) {
            const double *uv = square[corner];
            add_vertex(&shape, dvec3_along(dvec3_along(middle, right, 1.6 * uv[0]), up, 1.6 * uv[1]),
                       dvec3_cross(right, up), uv[0] + 0.5, uv[1] + 0.5);
        }
        add_quad(&shape, 4 * card, 4 * card + 1, 4 * card + 2, 4 * card + 3);
    }
    return shape;
}

/* ---- The scene ---- */

/* Takes the shapes over. */
static int add_mesh(struct town *town, const char *name, const struct town_shape *shapes, const int *materials,
                    size_t count)
{
    json_t *primitives = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(primitives, town_glb_primitive(&town->glb, shapes[i], materials[i]));
    return town_glb_add(&town->glb, "meshes", json_pack("{ss so}", "name", name, "primitives", primitives));
}

/* Stands a mesh on the ground, or with -1, a marker. Returns the node, which the GLB owns. */
static json_t *place(struct town *town, const char *name, double x, double z, int mesh)
{
    json_t *node = json_pack("{ss s[fff]}", "name", name, "translation", x, height_at(x, z), z);
    if (mesh >= 0)
        json_object_set_new(node, "mesh", json_integer(mesh));
    town_glb_add(&town->glb, "nodes", node);
    return node;
}

static void add_repeated_meshes(struct town *town)
{
    uint64_t random = hash_number(town->seed, UINT64_MAX);
    town->glass =
        town_glb_add(&town->glb, "materials",
                     json_pack("{ss s{s[ffff] si sf}}", "name", "pane", "pbrMetallicRoughness", "baseColorFactor", 0.02,
                               0.04, 0.07, 1.0, "metallicFactor", 0, "roughnessFactor", 0.1));
    int leaves = town_glb_add(&town->glb, "materials",
                              json_pack("{ss ss sb s{so si}}", "name", "leaves", "alphaMode", "MASK", "doubleSided", 1,
                                        "pbrMetallicRoughness", "baseColorTexture",
                                        add_texture(town, "leaves", town_leaves(random)), "metallicFactor", 0));
    struct town_shape trunk = {0}, lamp = {0};
    add_box(&trunk, (dvec3){0, 3, 0}, (dvec3){0.6, 7, 0.6}, 4);
    town->tree = add_mesh(town, "tree", (struct town_shape[]){trunk, make_crown(&random)}, (int[]){1, leaves}, 2);
    add_box(&lamp, (dvec3){0, 2.4, 0}, (dvec3){0.15, 5, 0.15}, 4);
    add_box(&lamp, (dvec3){0.5, 4.9, 0}, (dvec3){1.2, 0.15, 0.3}, 4);
    town->lamp = add_mesh(town, "lamp", &lamp, (int[]){2}, 1);
}

/* Two rows of houses, with a street of trees between them. Four blocks make a district, which shares three stones. */
static void add_block(struct town *town, int i, int j)
{
    uint64_t random = hash_number(hash_number(~town->seed, (uint64_t)i), (uint64_t)j);
    int middle = town->side / 2, stones[3];
    double x0 = (i - middle) * BLOCK_M, z0 = (j - middle) * BLOCK_M;
    for (int k = 0; k < 3; k++)
        stones[k] = ((i / 2 * 8 + j / 2) * 3 / 2 + k) % town->stone_count;
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "ground_%d_%d", i, j);
    int ground = add_mesh(town, "ground", (struct town_shape[]){make_ground(x0, z0)}, stones, 1);
    json_object_set_new(place(town, name, x0, z0, ground), "translation", json_pack("[fff]", x0, 0.0, z0));
    for (int k = 0; k < 6; k++) {
        struct town_shape shapes[2] = {0};
        make_house(&random, &shapes[0], &shapes[1]);
        snprintf(name, sizeof name, "house_%d_%d_%d", i, j, k);
        place(town, name, x0 + 22 + k % 3 * 28, z0 + (k < 3 ? 24 : 76),
              add_mesh(town, name, shapes, (int[]){stones[1 + k % 2], town->glass}, 2));
    }
    for (int k = 0; k < 8; k++) {
        double yaw = town_random(&random, 0, 6), scale = town_random(&random, 0.8, 1.2);
        json_t *tree =
            place(town, "tree", x0 + 10 + 11 * k, z0 + (town_random(&random, 0, 2) < 1 ? 43 : 57), town->tree);
        json_object_set_new(tree, "rotation", json_pack("[ffff]", 0.0, sin(yaw / 2), 0.0, cos(yaw / 2)));
        json_object_set_new(tree, "scale", json_pack("[fff]", scale, scale, scale));
    }
    for (int k = 0; k < 4; k++)
        place(town, "lamp", x0 + 5, z0 + 12 + 25 * k, town->lamp);
    snprintf(name, sizeof name, "start_%d_%d", i, j);
    json_object_set_new(place(town, name, x0 + 50, z0 + 50, -1), "extras", json_pack("{si}", "team", (i + j) % 2));
}

static void add_trinket(struct town *town, int k)
{
    struct town_shape shape = {0};
    add_box(&shape, (dvec3){0, 0.15, 0}, (dvec3){0.3, 0.3, 0.3}, 0.3);
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "trinket%d", k);
    double far_m = 0.4 * town->side * BLOCK_M;
    place(town, name, far_m * cos(k), far_m * sin(k), add_mesh(town, name, &shape, (int[]){town->stone_count + k}, 1));
}

bool town_write(const char *path, int side, uint64_t seed, struct bake_progress *progress, struct error *error)
{
    struct town town = {{json_object()}, progress, side, seed, .stone_count = (int)clamped(0.4 * side * side, 3, 100)};
    town.trinket_count = town.stone_count / STONES_PER_TRINKET;
    parallel_run((size_t)town.stone_count + (size_t)town.trinket_count, make_masonry, add_masonry, &town);
    add_repeated_meshes(&town);
    for (int i = 0; i < side; i++) {
        progress_show(progress, "building", (uint64_t)i, (uint64_t)side);
        for (int j = 0; j < side; j++)
            add_block(&town, i, j);
    }
    for (int k = 0; k < town.trinket_count; k++)
        add_trinket(&town, k);
    progress_show(progress, "saving", 0, 0);
    bool written = town.lacks_image ? FAIL_TRANSIENT(error, "out of memory for the town's images")
                                    : town_glb_write(&town.glb, path, error);
    town_glb_free(&town.glb);
    return written;
}
