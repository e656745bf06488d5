/* wait: returns once a place is loaded. */
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/session.h"

enum wait_need {
    NEED_COLLISION,
    NEED_COARSE,
    NEED_FINEST,
};

static wc_view_options options_for(enum wait_need need, double radius_m)
{
    wc_view_options options;
    wc_view_defaults(&options, sizeof options);
    options.wants =
        WC_WANT_COLLISION | (need >= NEED_COARSE ? WC_WANT_DRAWING : 0) | (need == NEED_FINEST ? WC_WANT_IMAGES : 0);
    options.detail = need == NEED_FINEST ? WC_DETAIL_FINEST : WC_DETAIL_COARSEST;
    options.collision_m = fminf(nextafterf((float)radius_m, INFINITY), (float)FARTHEST_M);
    return options;
}

static bool run_wait(struct ctl *ctl)
{
    static const char *const needs[] = {"collision", "coarse", "finest", NULL};
    const char *world = ctl_operand(ctl, 0);
    unsigned need = NEED_FINEST;
    struct place place;
    if (!place_read(ctl, &place) || (option_text(ctl, "need") && !option_choice(ctl, "need", needs, &need)))
        return false;
    if (!ctl_connect(ctl) || !place_find(ctl, world, &place))
        return false;

    wc_view_options options = options_for((enum wait_need)need, place.radius_m);
    wc_view *view;
    return view_open(ctl, world, &options, &view) &&
           ctl_check(ctl, wc_view_move(view, place.position, NULL, place.radius_m), NULL) &&
           view_wait(ctl, view, WC_STATE_COMPLETE, "loading");
}

const struct command wait_command = {
    .name = "wait",
    .usage = "WORLD (--at X,Y,Z --radius R | --spawn NAME) [--need collision|coarse|finest]",
    .summary = "Returns once every cell within the radius is loaded, and fails as soon as that cannot fit.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const struct command_option[]){
            PLACE_OPTIONS,
            {"need", "WHAT", "collision; coarse, which adds a level; or finest with pictures, the default", 0},
            {0},
        },
    .run = run_wait,
};
