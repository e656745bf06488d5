#include "bake/import/uv_layout.h"

#include <string.h>

#include "bake/import/space.h"
#include "base/memory.h"

enum {
    LONGEST_SIDE = 1 << 14,
    LONGEST_PERIOD = 8,
    SMALL_TEXELS = 1 << 20,
    LARGE_TEXELS = 1 << 24,
};

/* Quantised uvs miss an image's edge by about this much. */
static const double edge_tolerance = 1e-3;

#define TEXTURE_EACH(role, layout)                                             \
    for (enum texture_role role = TEXTURE_COLOR; role < TEXTURE_ROLES; role++) \
        if ((layout)->material->textures[role].image)

static const float *source_uvs(const struct source_mesh *mesh, const struct source_texture *texture)
{
    return texture->uv_set < SOURCE_UV_SETS && mesh->uvs[texture->uv_set] ? mesh->uvs[texture->uv_set] : mesh->uvs[0];
}

/* With u and v as x and y. */
static struct transform transform_of(const struct source_texture *texture)
{
    const double *u = texture->transform[0], *v = texture->transform[1];
    return texture->has_transform ? (struct transform){{u[0], v[0], 0}, {u[1], v[1], 0}, {0, 0, 1}, {u[2], v[2], 0}}
                                  : TRANSFORM_NONE;
}

void texture_uv(const struct source_mesh *mesh, const struct source_texture *texture, size_t vertex, double uv[2])
{
    const float *uvs = source_uvs(mesh, texture);
    struct transform transform = transform_of(texture);
    dvec3 at = transform_point(&transform, uvs ? (dvec3){uvs[2 * vertex], uvs[2 * vertex + 1], 0} : (dvec3){0});
    /* Adding 0 turns -0 into 0, so that equal vertices have equal bytes. */
    uv[0] = fabs(at.x) < 1e30 ? at.x + 0.0 : 0;
    uv[1] = fabs(at.y) < 1e30 ? at.y + 0.0 : 0;
}

static float *place_vertices(const struct source_mesh *mesh, const struct source_texture *texture)
{
    float *uvs = memory_new(mesh->vertex_count, sizeof(float[2]));
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        double uv[2];
        texture_uv(mesh, texture, i, uv);
        uvs[2 * i] = (float)uv[0];
        uvs[2 * i + 1] = (float)uv[1];
    }
    return uvs;
}

bool roles_share_a_map(const struct source_material *material, enum texture_role first, enum texture_role second)
{
    const uint32_t albedo = 1 << TEXTURE_COLOR | 1 << TEXTURE_OPACITY | 1 << TEXTURE_TRANSMISSION;
    const uint32_t orm =
        1 << TEXTURE_ROUGHNESS | 1 << TEXTURE_METAL | 1 << TEXTURE_OCCLUSION | 1 << TEXTURE_SPECULAR_GLOSS;
    uint32_t both = 1u << first | 1u << second;
    return first == second || !(both & ~albedo) || !(both & ~orm) ||
           (material->is_specular_gloss && !(both & ~(albedo | orm)));
}

/* What the choice of a layout goes by. */
struct layout_search {
    struct uv_layout *layout;
    double ranges[TEXTURE_ROLES][2][2];     /* of u and v on the image: low and high */
    enum wrap_mode wraps[TEXTURE_ROLES][2]; /* WRAP_REPEAT too where the mesh stays within the image */
    bool is_essential;                      /* more than occlusion is at stake */
};

static void measure(struct layout_search *search, enum texture_role role)
{
    const struct source_mesh *mesh = search->layout->mesh;
    const float *uvs = search->layout->roles[role].uvs;
    for (int axis = 0; axis < 2; axis++) {
        double low = INFINITY, high = -INFINITY;
        for (size_t i = 0; i < mesh->index_count; i++) {
            low = lesser(low, uvs[2 * (size_t)mesh->indices[i] + axis]);
            high = greater(high, uvs[2 * (size_t)mesh->indices[i] + axis]);
        }
        search->ranges[role][axis][0] = low;
        search->ranges[role][axis][1] = high;
        bool stays_within = low > -edge_tolerance && high < 1 + edge_tolerance;
        search->wraps[role][axis] = stays_within ? WRAP_REPEAT : search->layout->material->textures[role].wrap[axis];
    }
}

static bool are_equal(const struct source_mesh *mesh, const float *a, const float *b)
{
    return a == b || (a && b && !memcmp((const void *)a, (const void *)b, mesh->vertex_count * sizeof(float[2])));
}

static bool lie_alike(const struct layout_search *search, enum texture_role a, enum texture_role b)
{
    const struct uv_layout *layout = search->layout;
    return search->wraps[a][0] == search->wraps[b][0] && search->wraps[a][1] == search->wraps[b][1] &&
           are_equal(layout->mesh, layout->roles[a].uvs, layout->roles[b].uvs);
}

static bool repeats(const struct layout_search *search, enum texture_role role)
{
    return search->wraps[role][0] == WRAP_REPEAT && search->wraps[role][1] == WRAP_REPEAT;
}

static void set_affine(struct role_layout *role, const struct transform *transform)
{
    const double rows[2][3] = {{transform->x.x, transform->y.x, transform->at.x},
                               {transform->x.y, transform->y.y, transform->at.y}};
    memcpy(role->affine, rows, sizeof rows);
}

void uv_layout_size(const struct uv_layout *layout, enum texture_role role, double size[2])
{
    const struct encoded_picture *picture = &layout->material->textures[role].image->picture;
    const double(*affine)[3] = layout->roles[role].affine;
    for (int axis = 0; axis < 2; axis++)
        size[axis] = ceil(hypot(affine[0][axis] * picture->width, affine[1][axis] * picture->height) - 1e-3);
}

/* How many texels a picture may grow to. Occlusion alone is not worth many, as the vertices can hold it. */
static uint64_t room_for(const struct layout_search *search, enum texture_role role)
{
    const struct encoded_picture *picture = &search->layout->material->textures[role].image->picture;
    uint64_t own = (uint64_t)picture->width * picture->height;
    uint64_t room = search->is_essential ? max_u64(min_u64(LARGE_TEXELS, 256 * own), 4 * own) : 2 * own;
    return min_u64(MOST_PICTURE_TEXELS, max_u64(SMALL_TEXELS, room));
}

/* Whether each texture that goes into a map with one that has to be remade can be decoded. */
static bool can_remake(const struct uv_layout *layout)
{
    TEXTURE_EACH (role, layout)
        TEXTURE_EACH (other, layout)
            if (!layout->roles[role].is_as_is && roles_share_a_map(layout->material, role, other) &&
                !picture_can_remake(&layout->material->textures[other].image->picture))
                return false;
    return true;
}

/* Makes the window of `base`'s uvs, from `low` to `high`, the layout's unit square. `to_role` takes those uvs to each
 * texture's. Returns how many texels have to be made, or infinity. */
static double use_window(struct layout_search *search, enum texture_role base, const double low[2],
                         const double high[2], const struct transform *to_role)
{
    struct uv_layout *layout = search->layout;
    const struct transform window = {
        {high[0] - low[0], 0, 0}, {0, high[1] - low[1], 0}, {0, 0, 1}, {low[0], low[1], 0}};
    bool is_unit = low[0] == 0 && low[1] == 0 && high[0] == 1 && high[1] == 1;
    double texels = 0;
    TEXTURE_EACH (role, layout) {
        struct transform affine = transform_join(&to_role[role], &window);
        set_affine(&layout->roles[role], &affine);
        layout->roles[role].is_as_is = is_unit && lie_alike(search, role, base);
        double size[2];
        uv_layout_size(layout, role, size);
        bool fits =
            size[0] <= LONGEST_SIDE && size[1] <= LONGEST_SIDE && size[0] * size[1] <= (double)room_for(search, role);
        texels += layout->roles[role].is_as_is ? 0 : fits ? size[0] * size[1] : INFINITY;
    }
    for (size_t i = 0; i < 2 * layout->mesh->vertex_count; i++)
        layout->uvs[i] =
            (float)clamped((layout->roles[base].uvs[i] - low[i % 2]) / (high[i % 2] - low[i % 2]), -1e30, 1e30);
    return can_remake(layout) ? texels : INFINITY;
}

/* What a clamped image gains at each edge, as a share of its size: an eighth, or more where that is not whole texels.
 */
static double choose_margin(const struct uv_layout *layout, int axis)
{
    uint32_t parts = 8;
    TEXTURE_EACH (role, layout) {
        const struct encoded_picture *picture = &layout->material->textures[role].image->picture;
        uint32_t side = axis ? picture->height : picture->width;
        while (side < 256 && side % parts)
            parts /= 2;
    }
    return 1.0 / parts;
}

/* For textures that all lie alike. A mirrored image repeats after two. A clamped one gets a margin of its edge's
 * colour, and uvs stop half way into that, so that no mip level but the last few mixes in the opposite edge. */
static bool try_wrapping(struct layout_search *search, enum texture_role base)
{
    struct uv_layout *layout = search->layout;
    struct transform to_role[TEXTURE_ROLES];
    double low[2], high[2];
    for (int role = 0; role < TEXTURE_ROLES; role++)
        to_role[role] = TRANSFORM_NONE;
    for (int axis = 0; axis < 2; axis++) {
        enum wrap_mode wrap = search->wraps[base][axis];
        double margin = wrap == WRAP_CLAMP ? choose_margin(layout, axis) : 0;
        low[axis] = -margin;
        high[axis] = wrap == WRAP_MIRROR ? 2 : 1 + margin;
        layout->is_clamped[axis] = wrap == WRAP_CLAMP;
        layout->limits[axis][0] = margin / 2 / (1 + 2 * margin);
        layout->limits[axis][1] = 1 - layout->limits[axis][0];
    }
    return use_window(search, base, low, high, to_role) < INFINITY;
}

/* For images that cannot be remade. Stopping at the middle of the edge's texels clamps all but their mip levels. */
static void wrap_by_mesh(struct layout_search *search, enum texture_role base, struct bake_progress *progress)
{
    struct uv_layout *layout = search->layout;
    const struct source_image *image = layout->material->textures[base].image;
    TEXTURE_EACH (role, layout) {
        layout->roles[role].is_as_is = true;
        set_affine(&layout->roles[role], &TRANSFORM_NONE);
    }
    memcpy(layout->uvs, layout->roles[base].uvs, layout->mesh->vertex_count * sizeof(float[2]));
    for (int axis = 0; axis < 2; axis++) {
        layout->limits[axis][0] = 0.5 / (axis ? image->picture.height : image->picture.width);
        layout->limits[axis][1] = 1 - layout->limits[axis][0];
        if (search->wraps[base][axis] == WRAP_MIRROR)
            progress_warn(
                progress,
                "picture \"%s\" repeats where it should be mirrored: it is block-compressed or too large to double",
                image->name);
    }
}

static bool is_whole(double number)
{
    return fabs(number - round(number)) < 1e-4;
}

/* After how many of `base`'s images along one axis every texture starts over, or 0 where that is not soon. */
static int find_period(const struct layout_search *search, const struct transform *to_role, int axis)
{
    for (int period = 1; period <= LONGEST_PERIOD; period++) {
        bool starts_over = true;
        TEXTURE_EACH (role, search->layout) {
            dvec3 step = dvec3_scale(axis ? to_role[role].y : to_role[role].x, period);
            starts_over &= repeats(search, role) && is_whole(step.x) && is_whole(step.y);
        }
        if (starts_over)
            return period;
    }
    return 0;
}

/* For textures on one set of uvs, with different transforms. The window is all that the mesh covers, or one period of
 * the textures together if that is less. */
static double use_transforms(struct layout_search *search, enum texture_role base)
{
    struct uv_layout *layout = search->layout;
    const struct source_texture *textures = layout->material->textures;
    struct transform own = transform_of(&textures[base]), to_role[TEXTURE_ROLES];
    double determinant = transform_determinant(&own), low[2], high[2];
    struct transform back = {{own.y.y / determinant, -own.x.y / determinant, 0},
                             {-own.y.x / determinant, own.x.x / determinant, 0},
                             {0, 0, 1},
                             {0, 0, 0}};
    back.at = dvec3_scale(transform_direction(&back, own.at), -1);
    TEXTURE_EACH (role, layout) {
        if (!are_equal(layout->mesh, source_uvs(layout->mesh, &textures[role]),
                       source_uvs(layout->mesh, &textures[base])) ||
            !(fabs(determinant) > 1e-30))
            return INFINITY;
        struct transform forth = transform_of(&textures[role]);
        to_role[role] = lie_alike(search, role, base) ? TRANSFORM_NONE : transform_join(&forth, &back);
    }
    for (int axis = 0; axis < 2; axis++) {
        int period = find_period(search, to_role, axis);
        low[axis] = floor(search->ranges[base][axis][0] + edge_tolerance);
        high[axis] = greater(low[axis] + 1, ceil(search->ranges[base][axis][1] - edge_tolerance));
        if (period && period <= high[axis] - low[axis]) {
            low[axis] = 0;
            high[axis] = period;
        }
    }
    return use_window(search, base, low, high, to_role);
}

static bool try_transforms(struct layout_search *search)
{
    double least = INFINITY;
    enum texture_role best = TEXTURE_COLOR;
    TEXTURE_EACH (role, search->layout) {
        double texels = use_transforms(search, role);
        best = texels < least ? role : best;
        least = lesser(texels, least);
    }
    return least < INFINITY && use_transforms(search, best) < INFINITY;
}

/* With `in_place`, the textures that lie as `base` does stay as they are. */
static bool try_atlas(struct layout_search *search, enum texture_role base, bool in_place)
{
    struct uv_layout *layout = search->layout;
    struct atlas_layer layers[TEXTURE_ROLES];
    struct atlas_request request = {.mesh = layout->mesh, .layers = layers, .is_essential = search->is_essential};
    TEXTURE_EACH (role, layout) {
        layout->roles[role].is_as_is = in_place && lie_alike(search, role, base);
        set_affine(&layout->roles[role], &TRANSFORM_NONE);
    }
    TEXTURE_EACH (role, layout) {
        bool is_remade = false;
        TEXTURE_EACH (other, layout)
            is_remade |= !layout->roles[other].is_as_is && roles_share_a_map(layout->material, role, other);
        if (is_remade) {
            layers[request.layer_count++] =
                (struct atlas_layer){&layout->material->textures[role], layout->roles[role].uvs};
            request.most_texels = min_u64(LARGE_TEXELS, max_u64(request.most_texels, room_for(search, role)));
        }
    }
    if (!can_remake(layout))
        return false;
    struct atlas_layer own = {&layout->material->textures[base], layout->roles[base].uvs};
    if (!in_place)
        return atlas_of_islands(&layout->atlas, &request, &own, layout->uvs);
    memcpy(layout->uvs, own.uvs, layout->mesh->vertex_count * sizeof(float[2]));
    return repeats(search, base) && atlas_in_place(&layout->atlas, &request, own.uvs);
}

static bool try_resampling(struct layout_search *search, enum texture_role first)
{
    if (try_transforms(search) || try_atlas(search, first, true))
        return true;
    TEXTURE_EACH (role, search->layout)
        if ((role == first || !lie_alike(search, role, first)) && try_atlas(search, role, false))
            return true;
    return false;
}

static void choose(struct layout_search *search, enum texture_role first, struct bake_progress *progress)
{
    struct uv_layout *layout = search->layout;
    for (;;) {
        enum texture_role last = first;
        search->is_essential = false;
        TEXTURE_EACH (role, layout) {
            last = lie_alike(search, role, first) ? last : role;
            search->is_essential |= last == role && role != first && role != TEXTURE_OCCLUSION;
        }
        if (last == first)
            break;
        if (try_resampling(search, first))
            return;
        struct source_texture *textures = layout->material->textures;
        if (last == TEXTURE_OCCLUSION)
            layout->vertex_occlusion = textures[last];
        else
            progress_warn(progress,
                          "picture \"%s\" is left out: it lies otherwise than \"%s\", the format has one set of "
                          "texture coordinates, and the two would not fit one picture",
                          textures[last].image->name, textures[first].image->name);
        textures[last].image = NULL;
    }
    search->is_essential = true;
    if (!try_wrapping(search, first))
        wrap_by_mesh(search, first, progress);
}

void uv_layout_make(struct uv_layout *layout, const struct source_mesh *mesh, struct source_material *material,
                    struct bake_progress *progress)
{
    *layout = (struct uv_layout){.mesh = mesh, .material = material};
    struct layout_search search = {.layout = layout};
    enum texture_role first = TEXTURE_ROLES;
    bool has_uvs = mesh->uvs[0];
    TEXTURE_EACH (role, layout) {
        const struct source_texture *texture = &material->textures[role];
        first = role < first ? role : first;
        has_uvs |= source_uvs(mesh, texture) != NULL;
        if (texture->uv_set >= SOURCE_UV_SETS || !mesh->uvs[texture->uv_set])
            progress_warn(progress, "picture \"%s\" lies by texture coordinates that its mesh lacks",
                          texture->image->name);
        layout->roles[role].uvs = place_vertices(mesh, texture);
        layout->roles[role].is_as_is = true;
        set_affine(&layout->roles[role], &TRANSFORM_NONE);
        measure(&search, role);
    }
    if (has_uvs)
        layout->uvs = place_vertices(mesh, &(struct source_texture){0});
    if (has_uvs && first < TEXTURE_ROLES)
        choose(&search, first, progress);
}

void uv_layout_free(struct uv_layout *layout)
{
    for (int role = 0; role < TEXTURE_ROLES; role++)
        free(layout->roles[role].uvs);
    free(layout->uvs);
    atlas_free(&layout->atlas);
}
