/* Images follow the geometry. Each draw in a claimed block says which images its material names, where it lies, and how
 * many metres one unit of its uv spans. An image's texel is then a length in the world, and takes the place of an LOD's
 * error: the draw on which a texel looks largest decides the level, and what each step to it is worth.
 *
 * Reading this from built blocks costs one more round trip than reading it from a table would. In return it holds for
 * any kind of cell, takes no table that grows with the world, and uses measured bounds, so that a hand-sized prop does
 * not get its 2K map because the player is somewhere in its region.
 *
 * No claim on an image outranks the claim on the geometry that it is for. Otherwise, with memory short, the image would
 * evict that geometry, lose its reason, and let the geometry come back, without end. */
#include "stream/images.h"

#include "base/vec3.h"
#include "geometry/detail.h"
#include "private/blocks.h"
#include "stream/priority.h"
#include "stream/reach.h"

enum {
    SAMPLED_TRIANGLES = 32,
    SAMPLED_INSTANCES = 8,
};

/* A mesh that shows only a speck of its image, as of a palette, counts as spanning at least this much of it. */
#define LEAST_UV_EXTENT (1 / 32.0f)

/* How large an image looks on one draw. */
struct footprint {
    float uv_m; /* 0 for no draw */
    float distance_m;
    uint32_t user; /* the claim on the draw's block */
};

struct drawn_image {
    wc_id id;
    struct cell cell;
    struct source *source;
    uint32_t source_index;
    bool is_awaited, is_required;

    /* Over all the claims whose blocks use it. */
    uint32_t best_user; /* the first to be granted */
    uint32_t priority;
    float distance_m;
    struct footprint now, ahead; /* the largest: in what is drawn within reach, and along the view's way */
    const struct block *last_block;
};

/* What the last selection made of an image. */
struct image_history {
    uint8_t level, granted_level, shown_level;
    struct block *shown_block;
};

struct image_selector {
    struct selection *selection;
    const struct selection_input *input;
    struct form form;
    bool is_by_screen;
    VECTOR(uint32_t) lenders; /* the members that have `lends_images`, if this view takes images from them */
    float metres_per_error;
    struct reach reach;
    VECTOR(struct drawn_image) images;
    struct map places; /* from an image's id to its place there + 1 */
    VECTOR(struct image_history) histories;
    struct map history_places;
    uint64_t whole_bytes;
};

/* A block whose draws are being gone through. */
struct image_user {
    const struct entry *entry;
    const struct block *block;
    uint32_t claim;
    bool is_stand_in; /* the block is only left over from the last frame, and the claim is the cell's first */
    bool is_ahead;    /* it is not for drawing from here */
    float nearest_m;  /* from nearer, something finer takes its place */
};

static struct claim *claim_at(const struct image_selector *selector, uint32_t index)
{
    return &selector->selection->claims.items[index];
}

static struct block *level_block(const struct image_selector *selector, const struct drawn_image *image, unsigned level)
{
    struct source *source = image->source;
    return block_of(source->table, source->ops->level_key(source, LAYER_IMAGES, &image->cell, level, &selector->form));
}

static struct estimate estimate_of(const struct image_selector *selector, const struct drawn_image *image,
                                   unsigned level)
{
    return image->source->ops->estimate(image->source, level_block(selector, image, level)->key);
}

/* ---- How densely a draw uses its images, where its source does not say ---- */

static const float *vertex_floats(const struct mesh_record *mesh, unsigned attribute, uint64_t corner)
{
    const char *index = (const char *)mesh + mesh->indices.offset + corner * mesh->indices.stride;
    uint64_t vertex = mesh->indices.format == WC_FORMAT_U16 ? *(const uint16_t *)index : *(const uint32_t *)index;
    const struct array_record *array = &mesh->attributes[attribute];
    return (const float *)((const char *)mesh + array->offset + vertex * array->stride);
}

static float largest_scale(const struct instances_record *instances)
{
    bool is_square = instances->format == WC_INSTANCES_MATRICES;
    _Static_assert(offsetof(wc_copy, matrix) == offsetof(wc_scattered, matrix), "the other two layouts agree");
    const char *first = (const char *)instances + instances->items_offset + (is_square ? 0 : offsetof(wc_copy, matrix));
    /* A copy that is made smaller may show less of its image. */
    float largest = instances->format == WC_INSTANCES_COPIES;
    for (uint64_t i = 0; i < instances->item_count; i += instances->item_count / SAMPLED_INSTANCES + 1)
        for (size_t column = 0; column < 3; column++) {
            const float *axis = (const float *)(first + i * instances->item_stride) + column * (is_square ? 4 : 3);
            largest = fmaxf(largest, (float)dvec3_length(dvec3_of_floats(axis)));
        }
    return largest;
}

/* From a few of its triangles, as this runs on the loop. Never 0. */
static float sample_uv_m(const unsigned char *arena, const wc_draw *draw, float size_m)
{
    const struct mesh_record *mesh = (const void *)(arena + draw->mesh);
    uint64_t count = mesh->attributes[WC_UVS].offset ? draw->index_count / 3 : 0;
    double area_m2 = 0, uv_area = 0;
    for (uint64_t i = 0; i < count; i += count / SAMPLED_TRIANGLES + 1) {
        dvec3 at[3];
        const float *uv[3];
        for (unsigned k = 0; k < 3; k++) {
            at[k] = dvec3_of_floats(vertex_floats(mesh, WC_POSITIONS, draw->first_index + 3 * i + k));
            uv[k] = vertex_floats(mesh, WC_UVS, draw->first_index + 3 * i + k);
        }
        area_m2 += dvec3_length(dvec3_cross(dvec3_sub(at[1], at[0]), dvec3_sub(at[2], at[0])));
        uv_area += fabsf((uv[1][0] - uv[0][0]) * (uv[2][1] - uv[0][1]) - (uv[2][0] - uv[0][0]) * (uv[1][1] - uv[0][1]));
    }
    float scale = draw->instances ? largest_scale((const void *)(arena + draw->instances)) : 1;
    /* fminf() passes over the NaN of a mesh without area. */
    return fmaxf(fminf(scale * (float)sqrt(area_m2 / uv_area), size_m / LEAST_UV_EXTENT), 1e-6f);
}

/* ---- From draws to images ---- */

static bool find_in(const struct image_selector *selector, struct source *source, uint32_t member,
                    struct drawn_image *image)
{
    image->source = source;
    image->source_index = member;
    return (selector->form.image_format == WC_IMAGES_STORED
                ? source->ops->find_image
                : source->ops->find_decoded_image)(source, image->id, &image->cell);
}

static bool has_own_images(const struct image_selector *selector, const struct source *source)
{
    return source->has_drawn_images || finds_layers(source, &selector->form);
}

static bool find(const struct image_selector *selector, const struct image_user *user, struct drawn_image *image)
{
    const struct member *members = selector->input->members;
    if (has_own_images(selector, members[user->entry->source].source))
        return find_in(selector, user->block->table->source, user->entry->source, image);
    VECTOR_EACH (lender, &selector->lenders)
        if (find_in(selector, members[*lender].source, *lender, image))
            return true;
    return false;
}

/* NULL for one that its source offers in another way. */
static struct drawn_image *image_of(struct image_selector *selector, const struct image_user *user, wc_id id)
{
    size_t place = map_get_number(&selector->places, id);
    if (place)
        return &selector->images.items[place - 1];
    struct drawn_image image = {.id = id, .best_user = user->claim, .priority = UINT32_MAX, .distance_m = INFINITY};
    if (!find(selector, user, &image))
        return NULL;
    if (!selector->is_by_screen)
        image.cell.level_count = 1;
    image.is_awaited =
        selector->is_by_screen && !(image.cell.flags & CELL_OPTIONAL) &&
        estimate_of(selector, &image, image.cell.level_count - 1u).input_bytes <= IMAGE_MOST_AWAITED_BYTES;
    VECTOR_PUSH(&selector->images, image);
    map_put_number(&selector->places, id, selector->images.count);
    return &selector->images.items[selector->images.count - 1];
}

static void note_user(struct image_selector *selector, struct drawn_image *image, const struct image_user *user)
{
    const struct claim *claim = claim_at(selector, user->claim), *best = claim_at(selector, image->best_user);
    if (claim->is_detail != best->is_detail ? best->is_detail : claim->value > best->value)
        image->best_user = user->claim;
    image->priority = (uint32_t)min_u64(image->priority, claim->priority);
    image->distance_m = fminf(image->distance_m, user->entry->distance_m);
    image->is_required |= claim->required;
    image->last_block = user->block;
    uint32_t entry = (uint32_t)(selector->selection->entries.count + (size_t)(image - selector->images.items));
    VECTOR_PUSH(
        &selector->selection->image_uses,
        (struct image_use){user->block, image->is_awaited && !user->is_stand_in ? user->claim : NO_INDEX, entry});
}

static void keep_larger(struct footprint *kept, struct footprint other)
{
    if (other.uv_m * kept->distance_m >= kept->uv_m * other.distance_m)
        *kept = other;
}

static void measure(struct image_selector *selector, const struct image_user *user, wc_draw *draw,
                    struct footprint *now, struct footprint *ahead)
{
    struct box box = box_from_bounds(draw->bounds, draw->origin);
    struct nearness nearness = reach_measure(&selector->reach, &box, 0);
    float nearest_m = fmaxf(user->nearest_m, draw_nearest_m(&box));
    if (draw_uv_m(draw) == 0 && selector->form.image_format != WC_IMAGES_STORED)
        draw_set_uv_m(draw, sample_uv_m(user->block->table->blocks->arena->bytes, draw, detail_size_m(&box)));
    float uv_m = draw_uv_m(draw) > 0 ? draw_uv_m(draw) : MOST_WORTH_M;
    *now = (struct footprint){uv_m, fmaxf(nearness.distance_m, nearest_m), user->claim};
    *ahead = (struct footprint){uv_m, fmaxf(nearness.ahead_m, nearest_m), user->claim};
}

static void add_draw(struct image_selector *selector, const struct image_user *user, wc_draw *draw,
                     const struct draw_maps *maps)
{
    struct footprint now = {0}, ahead = {0};
    for (size_t i = 0; i < COUNT_OF(maps->ids); i++) {
        struct drawn_image *image = maps->ids[i] ? image_of(selector, user, maps->ids[i]) : NULL;
        if (!image)
            continue;
        if (image->last_block != user->block)
            note_user(selector, image, user);
        if (image->cell.level_count == 1)
            continue;
        if (now.uv_m == 0)
            measure(selector, user, draw, &now, &ahead);
        if (!user->is_ahead)
            keep_larger(&image->now, now);
        keep_larger(&image->ahead, ahead);
    }
}

/* Each material starts a page of the arena, so reading thousands at every move would miss the cache every time. */
static void list_maps(struct block *block)
{
    struct contents *contents = &block->contents;
    for (size_t i = 0; i < contents->draws.count; i++) {
        const struct material_record *record =
            (const void *)(block->table->blocks->arena->bytes + contents->draws.items[i].material);
        const wc_material *material = &record->material;
        if (material->albedo_map || material->emissive_map || material->normal_map || material->orm_map)
            VECTOR_PUSH(&contents->maps, (struct draw_maps){i,
                                                            {material->albedo_map, material->emissive_map,
                                                             material->normal_map, material->orm_map}});
    }
    contents->has_listed_maps = true;
}

/* As much of a block as there is: its first meshes may be long before its last. */
static void add_draws(struct image_selector *selector, const struct image_user *user, struct block *block)
{
    if (block->presence == BLOCK_ABSENT) {
        VECTOR_EACH (need, &block->needs)
            if (need->shown)
                add_draws(selector, user, need->block);
        return;
    }
    if (!block->contents.has_listed_maps)
        list_maps(block);
    VECTOR_EACH (maps, &block->contents.maps)
        add_draw(selector, user, &block->contents.draws.items[maps->draw], maps);
}

static void add_claimed(struct image_selector *selector, const struct entry *entry, uint32_t index)
{
    struct claim *claim = claim_at(selector, index);
    struct image_user user = {entry, claim->block, index, .is_ahead = !entry->is_within || claim->level < entry->level};
    if ((claim->level > entry->level || entry->divides) && entry->cell.errors_m)
        user.nearest_m = entry->cell.errors_m[claim->level] * selector->metres_per_error;
    claim->has_unclaimed_images = claim->block->presence != BLOCK_WHOLE;
    claim->awaits_images = false;
    add_draws(selector, &user, claim->block);
}

static void add_cell(struct image_selector *selector, const struct entry *entry)
{
    /* It narrows many foci down to those that are near the cell. */
    if (selector->is_by_screen && selector->input->focus_count > 1)
        reach_enter(&selector->reach, &entry->cell.box, 0);
    bool is_shown_claimed = !entry->shown_block;
    for (uint32_t i = 0; i <= entry->step_count; i++) {
        uint32_t index = i ? entry->first_step + i - 1 : entry->first_claim;
        add_claimed(selector, entry, index);
        is_shown_claimed |= claim_at(selector, index)->block == entry->shown_block;
    }
    if (!is_shown_claimed)
        add_draws(selector, &(struct image_user){entry, entry->shown_block, entry->first_claim, true, true},
                  entry->shown_block);
}

/* ---- From images to claims ---- */

static float good_from_m(const struct image_selector *selector, const struct drawn_image *image,
                         const struct footprint *footprint, unsigned level)
{
    return image->cell.errors_m[level] * footprint->uv_m * selector->metres_per_error;
}

static uint8_t level_for(const struct image_selector *selector, const struct drawn_image *image,
                         const struct footprint *footprint, const struct image_history *history)
{
    const wc_view_options *options = selector->input->options;
    uint8_t level = image->cell.level_count - 1;
    if (footprint->uv_m == 0)
        return level;
    if (options->detail == WC_DETAIL_FINEST)
        return 0;
    for (; level > 0 && options->detail != WC_DETAIL_COARSEST; level--) {
        float bias = history->level == NO_LEVEL ? 1 : history->level < level ? 1 + HYSTERESIS : 1 - HYSTERESIS;
        if (footprint->distance_m >= good_from_m(selector, image, footprint, level) * bias)
            break;
    }
    return level;
}

static float value_under(float value, const struct claim *other)
{
    return other->is_detail && other->value < value ? other->value : value;
}

/* What geometry waits for is as essential and as urgent as that. A whole image follows the nearby geometry; or, if it
 * has to be decoded, the horizon, whose tasks it would otherwise keep from starting. */
static struct claim first_claim(struct image_selector *selector, const struct drawn_image *image, bool is_held)
{
    const struct claim *user = claim_at(selector, image->best_user);
    struct claim claim = {
        .block = level_block(selector, image, image->cell.level_count - 1u),
        .entry = (uint32_t)selector->selection->entries.count,
        .after = image->best_user,
        .priority = image->priority,
        .value = user->value,
        .level = image->cell.level_count - 1,
        .group_size = 1,
        .is_detail = user->is_detail || !image->is_awaited,
        .required = image->is_required,
    };
    if (image->is_awaited)
        return claim;
    unsigned first_tier = selector->input->first_tier, tier = priority_tier(image->priority) - first_tier;
    bool is_soon = image->distance_m <= NEARBY_M && selector->form.image_format == WC_IMAGES_STORED;
    tier = tier == TIER_AHEAD ? tier : is_soon ? TIER_IMAGES : TIER_FAR_DETAIL;
    claim.priority = priority_of(first_tier + tier, image->distance_m);
    /* Those past half the room for detail are worth less than any geometry. */
    selector->whole_bytes += estimate_of(selector, image, claim.level).bytes;
    float worth_m = selector->whole_bytes > selector->input->detail_bytes / 2 ? 0 : IMAGE_WORTH_M;
    claim.value = value_under(claim_value(worth_m, image->distance_m, is_held), user);
    return claim;
}

/* As for a cell, one step for each finer level. The finest small one that is needed is fetched with the geometry,
 * though nothing waits for it, and the rest after the horizon, nearest first. An image whose every level is made from
 * the whole one skips the coarsest, which would come no sooner. */
static void claim_steps(struct image_selector *selector, const struct drawn_image *image, struct entry *entry,
                        const struct image_history *history)
{
    struct selection *selection = selector->selection;
    unsigned finest = (unsigned)min_u64(entry->level, level_for(selector, image, &image->ahead, history));
    bool is_shrunk = image->cell.flags & CELL_OPTIONAL, follows_early = false;
    for (unsigned level = image->cell.level_count - 1u; level-- > finest; entry->step_count++) {
        const struct claim *coarser = &selection->claims.items[selection->claims.count - 1];
        bool is_needed_now = level >= entry->level;
        const struct footprint *footprint = is_needed_now ? &image->now : &image->ahead;
        float worth_m = good_from_m(selector, image, footprint, coarser->level);
        float value = claim_value(worth_m, footprint->distance_m, history->granted_level <= level);
        unsigned tier = selector->input->first_tier + (is_needed_now ? TIER_FAR_DETAIL : TIER_AHEAD);
        bool is_early =
            is_needed_now && !is_shrunk && estimate_of(selector, image, level).input_bytes <= IMAGE_MOST_EARLY_BYTES;
        struct claim step = {
            .block = level_block(selector, image, level),
            .entry = coarser->entry,
            .after = (uint32_t)selection->claims.count - 1,
            .priority = is_early ? image->priority : priority_of(tier, footprint->distance_m),
            .value = value_under(value_under(value, coarser), claim_at(selector, footprint->user)),
            .level = (uint8_t)level,
            .group_size = 1,
            .is_detail = true,
            .replaces = (entry->step_count || is_shrunk) && is_early == follows_early &&
                        (is_needed_now || coarser->level != entry->level),
            .required = level == entry->level && image->is_required,
        };
        VECTOR_PUSH(&selection->claims, step);
        follows_early = is_early;
    }
}

static void claim_image(struct image_selector *selector, const struct drawn_image *image)
{
    static const struct image_history unknown = {NO_LEVEL, NO_LEVEL};
    struct selection *selection = selector->selection;
    size_t place = map_get_number(&selector->history_places, image->id);
    const struct image_history *history = place ? &selector->histories.items[place - 1] : &unknown;
    /* The view's options may have changed, and its source may have been replaced. */
    bool keeps_shown = history->shown_block && history->shown_level < image->cell.level_count &&
                       history->shown_block == level_block(selector, image, history->shown_level);
    struct entry entry = {
        .cell = image->cell,
        .id = image->id,
        .distance_m = image->distance_m,
        .source = image->source_index,
        .first_claim = (uint32_t)selection->claims.count,
        .first_step = (uint32_t)selection->claims.count + 1,
        .layer = LAYER_IMAGES,
        .level = level_for(selector, image, &image->now, history),
        .is_within = image->is_required,
        .shown_level = history->shown_level,
        .shown_block = keeps_shown ? history->shown_block : NULL,
    };
    struct claim first = first_claim(selector, image, history->granted_level != NO_LEVEL);
    VECTOR_PUSH(&selection->claims, first);
    claim_steps(selector, image, &entry, history);
    VECTOR_PUSH(&selection->entries, entry);
}

static void read_histories(struct image_selector *selector, const struct selection *last)
{
    for (size_t i = last->entries.count - last->drawn_image_entries; i < last->entries.count; i++) {
        const struct entry *entry = &last->entries.items[i];
        struct image_history history = {entry->level, NO_LEVEL, entry->shown_level, entry->shown_block};
        for (uint32_t k = entry->first_claim; k <= entry->first_claim + entry->step_count; k++)
            if (last->claims.items[k].verdict != DENIED)
                history.granted_level = last->claims.items[k].level;
        VECTOR_PUSH(&selector->histories, history);
        map_put_number(&selector->history_places, entry->id, selector->histories.count);
    }
}

static bool has_images_to_find(const struct image_selector *selector, uint32_t member)
{
    const struct selection_input *input = selector->input;
    const struct source *source = member < input->member_count ? input->members[member].source : NULL;
    return source && input->options->wants & WC_WANT_IMAGES &&
           (has_own_images(selector, source) || selector->lenders.count);
}

void select_drawn_images(struct selection *selection, const struct selection *last, const struct selection_input *input)
{
    const wc_view_options *options = input->options;
    struct image_selector selector = {selection, input, form_of(options), options->flags & WC_VIEW_IMAGES_BY_SCREEN,
                                      .metres_per_error = metres_per_error(options)};
    bool any = false, borrows = options->wants & WC_WANT_IMAGES && options->image_format != WC_IMAGES_STORED;
    for (uint32_t i = 0; i < input->member_count; i++) {
        if (borrows && input->members[i].source && input->members[i].source->lends_images)
            VECTOR_PUSH(&selector.lenders, i);
        any = any || has_images_to_find(&selector, i);
    }
    if (!any && !selection->drawn_image_entries)
        return;
    read_histories(&selector, last);
    size_t entry_count = selection->entries.count -= selection->drawn_image_entries;
    size_t claim_count = selection->claims.count -= selection->drawn_image_claims;
    selection->image_uses.count = 0;

    reach_start(&selector.reach, input->foci, input->focus_count,
                &(struct reach_options){1, INFINITY, options->lookahead_s, input->has_margin});
    VECTOR_EACH (entry, &selection->entries)
        if (entry->layer == LAYER_DRAWING && entry->first_claim != NO_INDEX &&
            has_images_to_find(&selector, entry->source))
            add_cell(&selector, entry);
    VECTOR_EACH (image, &selector.images)
        claim_image(&selector, image);
    selection->drawn_image_entries = selection->entries.count - entry_count;
    selection->drawn_image_claims = selection->claims.count - claim_count;
    selection_put_in_order(selection);

    reach_free(&selector.reach);
    VECTOR_FREE(&selector.lenders);
    VECTOR_FREE(&selector.images);
    VECTOR_FREE(&selector.histories);
    map_free(&selector.places);
    map_free(&selector.history_places);
}
