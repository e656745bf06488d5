/* walk: moves a view along a line in real time, reads each frame as a renderer would, and counts what was wrong. */
#include <errno.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

#define DEFAULT_REACH_M 2000.0
#define NEARBY_M 100.0
#define LONGEST_WALK_S (7 * 24 * 3600.0)

enum {
    FRAMES_PER_S = 60,
    CACHE_LINE_BYTES = 64,
};

enum frame_defect {
    DEFECT_HOLE = 1 << 0,
    DEFECT_NOT_FINEST = 1 << 1,
    DEFECT_NO_COLLISION = 1 << 2,
    DEFECT_STALE = 1 << 3,
};

struct walk {
    double from[3], velocity[3];
    double duration_s, reach_m;
    uint64_t frame_count;

    wc_view *view;
    uint8_t *defects;     /* for each frame */
    struct map last_seen; /* a region, to how many frames had passed when one last had it */
    struct map new_meshes;
    uint64_t read_bytes;
};

static void position_at(const struct walk *walk, uint64_t index, double position[3])
{
    double time_s = fmin((double)index / FRAMES_PER_S, walk->duration_s);
    for (int k = 0; k < 3; k++)
        position[k] = fmin(fmax(walk->from[k] + walk->velocity[k] * time_s, -FARTHEST_M), FARTHEST_M);
}

static double distance_at(const struct walk *walk, uint64_t index, const wc_cell *cell)
{
    double position[3];
    struct box box;
    position_at(walk, index, position);
    memcpy(&box, cell->box, sizeof box);
    return sqrt(box_distance_squared(&box, position));
}

static bool move_to(struct ctl *ctl, const struct walk *walk, uint64_t index)
{
    double position[3];
    position_at(walk, index, position);
    return ctl_check(ctl, wc_view_move(walk->view, position, walk->velocity, walk->reach_m), NULL);
}

static void read_array(struct walk *walk, const wc_array *array, uint64_t count)
{
    const volatile uint8_t *bytes = array->data;
    uint64_t length = bytes ? count * array->stride : 0;
    for (uint64_t at = 0; at < length; at += CACHE_LINE_BYTES)
        (void)bytes[at];
    walk->read_bytes += length;
}

/* Reads each mesh that a renderer would have to upload. */
static void read_new_meshes(struct walk *walk, const wc_frame *frame)
{
    map_clear(&walk->new_meshes);
    for (uint32_t i = 0; i < frame->came.count; i++) {
        const wc_change *change = wc_list_at(&frame->came, i);
        if (change->kind == WC_ID_MESH)
            map_put_number(&walk->new_meshes, change->id, 1);
    }
    for (uint32_t i = 0; i < frame->draws.count; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        if (frame->flags & WC_FRAME_RESET)
            map_put_number(&walk->new_meshes, draw->mesh_id, 1);
    }
    for (uint32_t i = 0; i < frame->draws.count && walk->new_meshes.count > 0; i++) {
        const wc_draw *draw = wc_list_at(&frame->draws, i);
        if (!map_get_number(&walk->new_meshes, draw->mesh_id))
            continue;
        map_remove(&walk->new_meshes, draw->mesh_id);
        wc_mesh mesh;
        wc_frame_mesh(frame, draw, &mesh, sizeof mesh);
        read_array(walk, &mesh.indices, mesh.index_count);
        for (size_t k = 0; k < COUNT_OF(mesh.attributes); k++)
            read_array(walk, &mesh.attributes[k], mesh.vertex_count);
    }
}

/* A frame counts its holes from where the view was when it was made. One that the view has outrun shows only later,
 * when a region turns up that was already within reach. */
static void blame_earlier_frames(struct walk *walk, uint64_t index, const wc_cell *region)
{
    uint64_t key = hash_number(region->source, region->number);
    for (uint64_t passed = index; passed > map_get_number(&walk->last_seen, key); passed--) {
        double distance_m = distance_at(walk, passed - 1, region);
        if (distance_m > walk->reach_m)
            break;
        walk->defects[passed - 1] |= DEFECT_HOLE | (distance_m <= NEARBY_M ? DEFECT_NOT_FINEST : 0);
    }
    map_put_number(&walk->last_seen, key, index + 1);
}

static void judge(struct walk *walk, uint64_t index, const wc_frame *frame)
{
    double position[3];
    position_at(walk, index, position);
    unsigned defects = frame->flags & WC_FRAME_STALE ? DEFECT_STALE : 0;
    if (frame->holes > 0)
        defects |= DEFECT_HOLE | (frame->whole_reach_m <= NEARBY_M ? DEFECT_NOT_FINEST : 0);
    if (!wc_frame_has_collision(frame, position, 0))
        defects |= DEFECT_NO_COLLISION;
    for (uint32_t i = 0; i < frame->cells.count; i++) {
        const wc_cell *cell = wc_list_at(&frame->cells, i);
        if (!cell->finest && distance_at(walk, index, cell) <= NEARBY_M)
            defects |= DEFECT_NOT_FINEST;
        if (cell->kind == WC_CELL_REGION)
            blame_earlier_frames(walk, index, cell);
    }
    walk->defects[index] = (uint8_t)defects;
}

static bool do_frame(struct ctl *ctl, struct walk *walk, uint64_t index)
{
    const wc_frame *frame;
    wc_result pumped = wc_pump(ctl->client);
    if ((pumped == WC_ERROR_VERSION && !ctl_check(ctl, pumped, NULL)) || !move_to(ctl, walk, index) ||
        !ctl_check(ctl, wc_view_take(walk->view, &frame), NULL))
        return false;
    if (frame->flags & WC_FRAME_NEW)
        read_new_meshes(walk, frame);
    judge(walk, index, frame);
    wc_frame_release(frame);
    return true;
}

static void sleep_until(uint64_t time_ns)
{
    struct timespec until = {.tv_sec = (time_t)(time_ns / NS_PER_S), .tv_nsec = (long)(time_ns % NS_PER_S)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

static bool go(struct ctl *ctl, struct walk *walk)
{
    wc_view_options options;
    wc_view_gpu_defaults(&options, sizeof options);
    options.flags |= WC_VIEW_PLACED_SHAPES;
    options.finest_m = (float)NEARBY_M;
    if (!view_open(ctl, ctl_operand(ctl, 0), &options, &walk->view) || !move_to(ctl, walk, 0) ||
        !view_wait(ctl, walk->view, WC_STATE_SETTLED | VIEW_SPARES_IMAGES, "loading the start") ||
        !do_frame(ctl, walk, 0))
        return false;
    /* The first frame, in which everything is new, is a renderer's loading screen. */
    uint64_t start_ns = clock_now_ns();
    for (uint64_t index = 1; index < walk->frame_count; index++) {
        sleep_until(start_ns + index * NS_PER_S / FRAMES_PER_S);
        if (!do_frame(ctl, walk, index))
            return false;
        progress_show((double)index, (double)walk->frame_count, "walking");
    }
    return true;
}

static bool plan(struct ctl *ctl, struct walk *walk)
{
    double to[3], speed;
    if (!option_coordinates(ctl, "from", 3, walk->from) || !option_coordinates(ctl, "to", 3, to) ||
        !option_number(ctl, "speed", 0.001, 1e6, &speed) ||
        (option_text(ctl, "reach") && !option_number(ctl, "reach", 0, FARTHEST_M, &walk->reach_m)))
        return false;
    double length_m = hypot(hypot(to[0] - walk->from[0], to[1] - walk->from[1]), to[2] - walk->from[2]);
    for (int k = 0; k < 3 && length_m > 0; k++)
        walk->velocity[k] = (to[k] - walk->from[k]) / length_m * speed;
    walk->duration_s = length_m / speed;
    if (walk->duration_s > LONGEST_WALK_S)
        return FAIL_USAGE(ctl, "%g m at %g m/s would take more than a week", length_m, speed);
    walk->frame_count = (uint64_t)ceil(walk->duration_s * FRAMES_PER_S) + 1;
    walk->defects = memory_new(walk->frame_count, sizeof *walk->defects);
    return true;
}

static json_int_t count_frames(const struct walk *walk, enum frame_defect defect)
{
    json_int_t count = 0;
    for (uint64_t i = 0; i < walk->frame_count; i++)
        count += (walk->defects[i] & defect) != 0;
    return count;
}

static json_t *summarise(const struct ctl *ctl, const struct walk *walk)
{
    json_t *summary = json_pack("{sI}", "frames", (json_int_t)walk->frame_count);
    json_object_set_new(summary, "frames_with_holes", json_integer(count_frames(walk, DEFECT_HOLE)));
    json_object_set_new(summary, "frames_not_finest_nearby", json_integer(count_frames(walk, DEFECT_NOT_FINEST)));
    json_object_set_new(summary, "frames_without_collision", json_integer(count_frames(walk, DEFECT_NO_COLLISION)));
    json_object_set_new(summary, "frames_stale", json_integer(count_frames(walk, DEFECT_STALE)));
    json_object_set_new(summary, "reconnects", json_integer(wc_client_reconnects(ctl->client)));
    json_object_set_new(summary, "bytes_read", json_integer((json_int_t)walk->read_bytes));
    return summary;
}

static void print_summary(json_t *summary)
{
    output_line(stdout,
                "%" PRIu64 " frames: %" PRIu64 " with holes, %" PRIu64 " not finest nearby, %" PRIu64
                " without collision; %" PRIu64 " reconnects",
                field_count(summary, "frames"), field_count(summary, "frames_with_holes"),
                field_count(summary, "frames_not_finest_nearby"), field_count(summary, "frames_without_collision"),
                field_count(summary, "reconnects"));
}

static bool run_walk(struct ctl *ctl)
{
    struct walk walk = {.reach_m = DEFAULT_REACH_M};
    bool ok = plan(ctl, &walk) && ctl_connect(ctl) && go(ctl, &walk) &&
              output_reply(ctl, summarise(ctl, &walk), print_summary);
    free(walk.defects);
    map_free(&walk.last_seen);
    map_free(&walk.new_meshes);
    return ok;
}

const struct command walk_command = {
    .name = "walk",
    .usage = "WORLD --from X,Y,Z --to X,Y,Z --speed M_PER_S [--reach M]",
    .summary = "Moves a view at 60 frames a second, and counts the frames that lacked something.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const struct command_option[]){
            {"from", "X,Y,Z", "the start, which is loaded first", 0},
            {"to", "X,Y,Z", "the end", 0},
            {"speed", "M_PER_S", "in metres a second", 0},
            {"reach", "M", "how far the view sees; 2000", 0},
            {0},
        },
    .run = run_walk,
};
