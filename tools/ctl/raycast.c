/* raycast: answers rays from standard input, one at a time. */
#include <inttypes.h>

#include "base/clock.h"
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/output.h"
#include "ctl/session.h"

/* As the commands that edit take it; NULL for what they cannot remove. */
static json_t *id_json(const wc_hit *hit)
{
    if (hit->kind == WC_KIND_OBJECT)
        return json_integer((json_int_t)hit->owner_id);
    return hit->kind & (WC_KIND_SCATTER | WC_KIND_SHELTER) ? json_sprintf("%016" PRIx64, hit->owner_id) : NULL;
}

static void print_hit(const struct ctl *ctl, const wc_hit *hit, const char *material)
{
    const float *normal = hit->normal;
    json_t *id = id_json(hit);
    if (ctl->json) {
        output_json(json_pack("{sb sf s[fff] s[fff] so* ss*}", "hit", true, "distance", hit->distance_m, "normal",
                              normal[0], normal[1], normal[2], "point", hit->point[0], hit->point[1], hit->point[2],
                              "id", id, "material", *material ? material : NULL));
        return;
    }
    printf("hit at %.4f m, normal %.4f,%.4f,%.4f", hit->distance_m, normal[0], normal[1], normal[2]);
    if (id)
        printf(json_is_string(id) ? ", id %016" PRIx64 : ", id %" PRIu64, hit->owner_id);
    putchar('\n');
    json_decref(id);
}

/* `ray` is the origin, the direction and the greatest distance. */
static bool cast(struct ctl *ctl, const double *ray, void *view)
{
    wc_hit hit;
    wc_error error;
    int32_t timeout_ms = ctl_time_left_ms(ctl);
    uint64_t start_ns = clock_now_ns();
    switch (wc_view_raycast(view, ray, ray + 3, ray[6], WC_KIND_ALL, &hit, timeout_ms, &error)) {
    case WC_HIT:
        print_hit(ctl, &hit, wc_view_hit_material(view, &hit));
        return true;
    case WC_MISS:
        puts(ctl->json ? "{\"hit\": false}" : "miss");
        return true;
    case WC_NOT_RESIDENT:
        /* The library's timer counts whole milliseconds. */
        return ctl_check(
            ctl, clock_seconds_since(start_ns) * 1000 + 1 >= timeout_ms ? WC_ERROR_TIMED_OUT : WC_ERROR_FAILED, &error);
    default:
        return FAIL(&ctl->error,
                    "a ray needs an origin within %g m, a finite direction other than 0 0 0, and a max of 0 or more",
                    FARTHEST_M);
    }
}

static bool run_raycast(struct ctl *ctl)
{
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants = WC_WANT_COLLISION;
    struct world_info world = {0};
    wc_view *view;
    bool ok = ctl_connect(ctl) && world_find(ctl, ctl_operand(ctl, 0), &world) &&
              view_open(ctl, world.name, &options, &view) &&
              input_each_line(ctl, 7, "ox oy oz dx dy dz max", cast, view);
    world_free(&world);
    return ok;
}

const struct command raycast_command = {
    .name = "raycast",
    .usage = "WORLD",
    .summary = "For each input line 'ox oy oz dx dy dz max', prints the ray's nearest hit.",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_raycast,
};
