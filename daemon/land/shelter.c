#include "land/shelter.h"

#include "land/maths.h"

#define PLOT_M 1000.0 /* a square is cut into plots about this wide, each with one shelter at most */
#define STEEPEST_SLOPE 0.035f

/* Of a plot's having each kind. */
static const struct {
    float cave, rock, hut;
} odds[] = {
    [WC_ELEVATION_SEA] = {0, 0, 0},
    [WC_ELEVATION_COAST] = {0.03f, 0.05f, 0.3f},
    [WC_ELEVATION_PLAIN] = {0.02f, 0.06f, 0.35f},
    [WC_ELEVATION_HILLS] = {0.2f, 0.25f, 0.2f},
    [WC_ELEVATION_MOUNTAINS] = {0.5f, 0.35f, 0.05f},
    [WC_ELEVATION_CANYON] = {0.35f, 0.35f, 0.03f},
};

static uint32_t kind_of(const struct square *square, float number)
{
    float cave = odds[square->elevation].cave, rock = odds[square->elevation].rock;
    return number < cave                                        ? WC_SHELTER_CAVE
           : number < cave + rock                               ? WC_SHELTER_ROCK
           : number < cave + rock + odds[square->elevation].hut ? WC_SHELTER_HUT
                                                                : 0;
}

/* Within one of the chunks that lie wholly in the plot, and far enough from that chunk's sides. */
static double place_in_plot(double start_m, double side_m, uint64_t hash)
{
    int64_t first = floor_whole(start_m / CHUNK_QUADS) + 1, end = floor_whole((start_m + side_m) / CHUNK_QUADS);
    int64_t chunk = first + (int64_t)(hash % (uint64_t)(end - first));
    return (double)(chunk * CHUNK_QUADS + SHELTER_CLEARING_M +
                    (int64_t)(hash_number(hash, 0) % (CHUNK_QUADS - 2 * SHELTER_CLEARING_M)));
}

/* Natural ground decides, so that no edit beside a shelter does away with it. */
bool shelter_settle(const struct land *land, wc_shelter *shelter)
{
    struct land natural = *land;
    natural.edits = NULL;
    static const double offsets[][2] = {{0, 0}, {6, 0}, {-6, 0}, {0, 6}, {0, -6}};
    double places[COUNT_OF(offsets)][2];
    struct site sites[COUNT_OF(offsets)];
    for (size_t k = 0; k < COUNT_OF(offsets); k++) {
        places[k][0] = shelter->position[0] + offsets[k][0];
        places[k][1] = shelter->position[2] + offsets[k][1];
    }
    ground_sites(&natural, (const double(*)[2])places, COUNT_OF(offsets), sites);
    shelter->position[1] = sites[0].height;
    for (size_t k = 0; k < COUNT_OF(offsets); k++)
        if (sites[k].cover < 1 || sites[k].above_water_m < 0.5f || site_slope(&sites[k]) > STEEPEST_SLOPE ||
            fabsf(sites[k].height - sites[0].height) > 1)
            return false;
    if (land->edits) {
        ground_sites(land, (const double(*)[2])places, 1, sites);
        shelter->position[1] = sites[0].height;
    }
    return true;
}

static int64_t plots_along(const struct land *land)
{
    return floor_whole(land->settings->square_m / PLOT_M);
}

uint64_t shelter_plot_count(const struct land *land)
{
    return (uint64_t)(plots_along(land) * plots_along(land));
}

wc_shelter shelter_of_plot(const struct land *land, const struct square *square, int32_t i, int32_t j, uint64_t plot)
{
    struct rect whole = square_rect(land, i, j);
    int64_t plots = plots_along(land), column = (int64_t)plot % plots, row = (int64_t)plot / plots;
    double plot_m = land->settings->square_m / (double)plots;
    uint64_t hash = hash_place(land->seed + GRID_SHELTERS, i * plots + column, j * plots + row);
    double x = place_in_plot(whole.min[0] + (double)column * plot_m, plot_m, hash_number(hash, 1));
    double z = place_in_plot(whole.min[1] + (double)row * plot_m, plot_m, hash_number(hash, 2));
    wc_shelter shelter = {
        .id = land_id(GRID_SHELTERS, floor_whole(x / CHUNK_QUADS), floor_whole(z / CHUNK_QUADS)),
        .position = {x, 0, z},
        .square = {i, j},
        .kind = kind_of(square, chance(hash, 0)),
        .yaw_rad = (float)(chance(hash, 3) * TURN_RAD),
    };
    if (land->edits)
        land->edits->change_shelter(land->edits, &shelter);
    return shelter;
}

static void add_square(const struct land *land, int32_t i, int32_t j, const struct rect *rect, shelter_list *list)
{
    struct square square = square_at(land, i, j);
    struct rect whole = square_rect(land, i, j);
    int64_t plots = plots_along(land);
    double plot_m = land->settings->square_m / (double)plots;
    int64_t first[2], last[2];
    for (int k = 0; k < 2; k++) {
        first[k] = clamp_whole(floor_whole((rect->min[k] - whole.min[k]) / plot_m), 0, plots - 1);
        last[k] = clamp_whole(floor_whole((rect->max[k] - whole.min[k]) / plot_m), 0, plots - 1);
    }
    for (int64_t row = first[1]; row <= last[1]; row++) {
        for (int64_t column = first[0]; column <= last[0]; column++) {
            wc_shelter shelter = shelter_of_plot(land, &square, i, j, (uint64_t)(row * plots + column));
            if (shelter.kind && rect_holds(rect, shelter.position[0], shelter.position[2]) &&
                !land_has_removed(land, shelter.id) && shelter_settle(land, &shelter))
                VECTOR_PUSH(list, shelter);
        }
    }
}

void shelters_in(const struct land *land, const struct rect *rect, shelter_list *list)
{
    if (land->settings->flat)
        return;
    int32_t first[2], last[2];
    for (int k = 0; k < 2; k++) {
        int64_t count = land->settings->squares[k];
        first[k] = (int32_t)clamp_whole(floor_whole(square_place(land, k, rect->min[k])), 0, count);
        last[k] = (int32_t)clamp_whole(floor_whole(square_place(land, k, rect->max[k])), -1, count - 1);
    }
    for (int32_t j = first[1]; j <= last[1]; j++)
        for (int32_t i = first[0]; i <= last[0]; i++)
            add_square(land, i, j, rect, list);
}

static int nearest_first(const void *left, const void *right)
{
    const wc_shelter *a = left, *b = right;
    return a->distance_m != b->distance_m ? COMPARE(a->distance_m, b->distance_m) : COMPARE(a->id, b->id);
}

void shelters_near(const struct land *land, double x, double z, double radius_m, uint32_t kinds, size_t most,
                   shelter_list *list)
{
    /* The search widens only until it has enough. */
    for (int halvings = 6; halvings >= 0; halvings--) {
        double within_m = radius_m / (1 << halvings);
        struct rect rect = rect_widened((struct rect){{x, z}, {x, z}}, within_m + 1);
        list->count = 0;
        shelters_in(land, &rect, list);
        size_t kept = 0;
        VECTOR_EACH (shelter, list) {
            double across = shelter->position[0] - x, down = shelter->position[2] - z;
            shelter->distance_m = sqrt(across * across + down * down);
            if (shelter->distance_m <= within_m && shelter->kind & kinds)
                list->items[kept++] = *shelter;
        }
        list->count = kept;
        if (kept >= most)
            break;
    }
    VECTOR_SORT(list, nearest_first);
    list->count = min_u64(list->count, most);
}

struct standing shelter_standing(const wc_shelter *shelter)
{
    return (struct standing){
        .id = shelter->id,
        .x = shelter->position[0],
        .z = shelter->position[2],
        .prop = shelter->kind == WC_SHELTER_CAVE   ? PROP_CAVE
                : shelter->kind == WC_SHELTER_ROCK ? PROP_ROCK_SHELTER
                                                   : PROP_HUT,
        .grid = GRID_SHELTERS,
        .variant = (uint32_t)(hash_number(0, shelter->id) >> 32),
        .scale = 1,
        .yaw_turns = (float)(shelter->yaw_rad / TURN_RAD),
        .tint = 1,
    };
}
