/* wait: returns once a place is loaded. */
#include "ctl/arguments.h"
#include "ctl/commands.h"
#include "ctl/session.h"

enum wait_need {
    NEED_COLLISION,
    NEED_COARSE,
    NEED_FINEST,
    NEED_PLAYABLE, /* this and the next are states of a renderer's view */
    NEED_SETTLED,
};

static wc_view_options options_for(enum wait_need need, bool is_for_gpu, double radius_m)
{
    wc_view_options options;
    (is_for_gpu ? wc_view_gpu_defaults : wc_view_defaults)(&options, sizeof options);
    if (need >= NEED_PLAYABLE) {
        options.flags |= WC_VIEW_IMAGES_BY_SCREEN;
        return options;
    }
    options.wants =
        WC_WANT_COLLISION | (need >= NEED_COARSE ? WC_WANT_DRAWING : 0) | (need == NEED_FINEST ? WC_WANT_IMAGES : 0);
    options.detail = need == NEED_FINEST ? WC_DETAIL_FINEST : WC_DETAIL_COARSEST;
    options.collision_m = fminf(nextafterf((float)radius_m, INFINITY), (float)FARTHEST_M);
    return options;
}

static bool run_wait(struct ctl *ctl)
{
    static const char *const needs[] = {"collision", "coarse", "finest", "playable", "settled", NULL};
    static const uint32_t states[] = {WC_STATE_COMPLETE, WC_STATE_COMPLETE, WC_STATE_COMPLETE,
                                      WC_STATE_PLAYABLE | VIEW_SPARES_IMAGES, WC_STATE_SETTLED | VIEW_SPARES_IMAGES};
    static const char *const formats[] = {"plain", "gpu", NULL};
    const char *world = ctl_operand(ctl, 0);
    unsigned need = NEED_FINEST, format = 0;
    struct place place = {0};
    if (!place_read(ctl, &place) || (option_text(ctl, "need") && !option_choice(ctl, "need", needs, &need)) ||
        (option_text(ctl, "format") && !option_choice(ctl, "format", formats, &format)))
        return false;
    if (!ctl_connect(ctl) || !place_find(ctl, world, &place))
        return false;

    wc_view_options options =
        options_for((enum wait_need)need, option_text(ctl, "format") ? format == 1 : place.is_for_gpu, place.radius_m);
    wc_view *view;
    return view_open(ctl, world, &options, &view) &&
           ctl_check(ctl, wc_view_move(view, place.position, NULL, place.radius_m), NULL) &&
           view_wait(ctl, view, states[need], "loading");
}

const struct command wait_command = {
    .name = "wait",
    .usage = "WORLD (--at X,Y,Z --radius R | --spawn NAME) [--need collision|coarse|finest|playable|settled] "
             "[--format plain|gpu]",
    .summary = "Returns once every cell within the radius is loaded, and fails as soon as that cannot fit.",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        (const struct command_option[]){
            PLACE_OPTIONS,
            {"need", "WHAT",
             "collision; coarse, which adds a level; finest, the default; or a renderer's playable or settled", 0},
            {"format", "FORMAT", "plain; or gpu: compact vertices and decoded images. Else the spawn point's, or plain",
             0},
            {0},
        },
    .run = run_wait,
};
