#include "land/answer.h"

#include "land/atlas.h"
#include "land/maths.h"
#include "land/shelter.h"

static bool check_place(double x, double z, struct error *error)
{
    if (fabs(x) <= LAND_REACH_M && fabs(z) <= LAND_REACH_M)
        return true;
    return FAIL(error, "there is no ground at %.10g, %.10g: it ends %d m from the origin", x, z, LAND_REACH_M);
}

static void *start_answer(struct land_answer *answer, size_t count, size_t item_bytes)
{
    *answer = (struct land_answer){memory_new(count, item_bytes), count * item_bytes};
    return answer->bytes;
}

static bool answer_heights(const struct land *land, const struct land_question *question, size_t length,
                           struct land_answer *answer, struct error *error)
{
    const double(*places)[2] = (const void *)(question + 1);
    if (question->count > LAND_MAX_HEIGHTS || length != sizeof *question + question->count * sizeof *places)
        return FAIL(error, "the question's length does not match its count of places");
    for (uint32_t i = 0; i < question->count; i++)
        if (!check_place(places[i][0], places[i][1], error))
            return false;
    struct surface *surfaces = memory_new(question->count, sizeof *surfaces);
    ground_surfaces(land, places, question->count, surfaces);
    double *numbers = start_answer(answer, question->count, sizeof *numbers);
    for (uint32_t i = 0; i < question->count; i++)
        numbers[i] = question->topic == LAND_DEPTHS ? water_depth_m(land_water_level_m(land), surfaces[i].height)
                                                    : surfaces[i].height;
    free(surfaces);
    return true;
}

static bool answer_shelters(const struct land *land, const struct land_question *question, struct land_answer *answer,
                            struct error *error)
{
    const double *numbers = question->numbers;
    if (!(numbers[2] >= 0 && numbers[2] <= LAND_MAX_SHELTER_RADIUS_M))
        return FAIL(error, "the radius must be from 0 to %d m", LAND_MAX_SHELTER_RADIUS_M);
    if (!check_place(numbers[0], numbers[1], error))
        return false;
    shelter_list list = {0};
    shelters_near(land, numbers[0], numbers[1], numbers[2], question->which,
                  min_u64(question->count, LAND_MAX_SHELTERS), &list);
    *answer = (struct land_answer){list.items, list.count * sizeof *list.items};
    return true;
}

static bool answer_square(const struct land *land, const double place[2], struct land_answer *answer,
                          struct error *error)
{
    if (!check_place(place[0], place[1], error))
        return false;
    int32_t i = (int32_t)floor_whole(square_place(land, 0, place[0]));
    int32_t j = (int32_t)floor_whole(square_place(land, 1, place[1]));
    struct square square = square_at(land, i, j);
    struct rect rect = square_rect(land, i, j);
    *(wc_square *)start_answer(answer, 1, sizeof(wc_square)) = (wc_square){
        .rect = {rect.min[0], rect.min[1], rect.max[0], rect.max[1]},
        .square = {i, j},
        .elevation = square.elevation,
        .biome = square.biome,
        .water = square.water,
        .features = square.features,
        .vegetation = square.vegetation,
        .sea_level_m = land_water_level_m(land),
    };
    return true;
}

static void append_name(struct land_answer *answer, const char *name)
{
    size_t bytes = strlen(name) + 1;
    answer->bytes = memory_resize(answer->bytes, answer->length + bytes, 1);
    memcpy((char *)answer->bytes + answer->length, name, bytes);
    answer->length += bytes;
}

static void answer_outline(const struct land *land, struct land_answer *answer)
{
    const struct land_settings *settings = land->settings;
    struct land_outline *outline = start_answer(answer, 1, sizeof *outline);
    for (int k = 0; k < 2; k++) {
        double half_m = land->heightmap ? land->heightmap->half_m[k] : settings->squares[k] * settings->square_m / 2;
        outline->rect[k + 2] = half_m < LAND_REACH_M ? half_m : LAND_REACH_M;
        outline->rect[k] = -outline->rect[k + 2];
    }
    outline->pack_count = (uint32_t)settings->packs.count;
    for (size_t i = 0; i < settings->packs.count; i++) {
        outline->packs[i].cell_m = settings->packs.items[i].cell_m;
        outline->packs[i].row_count = (uint32_t)settings->packs.items[i].rows.count;
    }
    VECTOR_EACH (pack, &settings->packs) {
        append_name(answer, pack->name);
        VECTOR_EACH (row, &pack->rows)
            append_name(answer, row->name);
    }
}

static bool answer_scatter(const struct land *land, const struct library *library, const struct land_question *question,
                           struct land_answer *answer, struct error *error)
{
    const double *numbers = question->numbers;
    if (!check_place(numbers[0], numbers[1], error) || !check_place(numbers[2], numbers[3], error))
        return false;
    if (question->which >= land->settings->packs.count)
        return FAIL(error, "there is no scatter pack %u", question->which);
    double cell_m = land->settings->packs.items[question->which].cell_m;
    if ((fabs(numbers[2] - numbers[0]) / cell_m + 2) * (fabs(numbers[3] - numbers[1]) / cell_m + 2) >
        LAND_MAX_SCATTER_CELLS)
        return FAIL(error, "one question may span at most %d cells", LAND_MAX_SCATTER_CELLS);
    struct rect rect = {{numbers[0], numbers[1]}, {numbers[2], numbers[3]}};
    scattered_list list = {0};
    scatter_in(land, question->which, library->packs[question->which].feet, &rect, false, &list);
    struct scatter_item *items = start_answer(answer, list.count, sizeof *items);
    for (size_t i = 0; i < list.count; i++)
        items[i] = list.items[i].item;
    VECTOR_FREE(&list);
    return true;
}

static bool answer_picture(const struct land *land, const struct land_question *question, struct land_answer *answer,
                           struct error *error)
{
    const double *corner = question->numbers, pixel_m = question->numbers[2];
    uint32_t columns = question->which;
    if (columns == 0 || question->count > LAND_MAX_PIXELS || question->count % columns || !(pixel_m > 0))
        return FAIL(error, "a picture comes in whole rows, at most %d pixels at a time", LAND_MAX_PIXELS);
    uint32_t rows = question->count / columns;
    if (!check_place(corner[0], corner[1], error) ||
        !check_place(corner[0] + (columns - 0.5) * pixel_m, corner[1] + (rows - 0.5) * pixel_m, error))
        return false;
    atlas_paint(land, corner, pixel_m, columns, question->count, start_answer(answer, question->count, 3));
    return true;
}

static bool answer_topic(const struct land *land, const struct library *library, const void *request, size_t length,
                         struct land_answer *answer, struct error *error)
{
    const struct land_question *question = request;
    if (length < sizeof *question)
        return FAIL(error, "the question is cut short");
    switch (question->topic) {
    case LAND_HEIGHTS:
    case LAND_DEPTHS:
        return answer_heights(land, question, length, answer, error);
    case LAND_SHELTERS:
        return answer_shelters(land, question, answer, error);
    case LAND_SQUARE:
        return answer_square(land, question->numbers, answer, error);
    case LAND_OUTLINE:
        answer_outline(land, answer);
        return true;
    case LAND_SCATTER:
        return answer_scatter(land, library, question, answer, error);
    case LAND_PICTURE:
        return answer_picture(land, question, answer, error);
    default:
        return FAIL(error, "this daemon does not know question %u about land; it may be older than the library",
                    question->topic);
    }
}

const struct error *land_answer_lacks(const struct land *land, const struct library *library, const void *request,
                                      size_t length)
{
    const struct land_question *question = request;
    bool is_of_pack =
        length >= sizeof *question && question->topic == LAND_SCATTER && question->which < land->settings->packs.count;
    return is_of_pack ? library->packs[question->which].absence : NULL;
}

wc_result land_answer(const struct land *land, const struct library *library, const void *request, size_t length,
                      struct land_answer *answer, struct error *error)
{
    const struct error *absence = land_answer_lacks(land, library, request, length);
    *answer = (struct land_answer){0};
    if (absence) {
        *error = *absence;
        return WC_ERROR_FAILED;
    }
    return answer_topic(land, library, request, length, answer, error) ? WC_OK : WC_ERROR_INVALID;
}
