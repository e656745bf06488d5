/* How a box lies to a view's foci. During a walk down a hierarchy it narrows the foci box by box, so that hundreds of
 * them cost little more than one. The caller owns it. One thread at a time. */
#ifndef STREAM_REACH_H
#define STREAM_REACH_H

#include "base/box.h"
#include "base/vector.h"
#include "geometry/detail.h"
#include "worldcache.h"

struct nearness {
    float distance_m; /* to the nearest focus */
    float ahead_m;    /* to the nearest place on a focus's way, which is no more */
    bool is_within;   /* some focus's reach */
    bool is_near;     /* that and its margin */
    bool is_ahead;    /* near to some place on a focus's way */
};

struct focus_path {
    double position[3], way[3];
    struct box swept;
    double way_squared, reach_m, margin_m;
};

struct narrowing {
    struct box box;
    size_t end; /* of its paths in `indices`; they start where the last one's end */
};

struct reach {
    VECTOR(struct focus_path) paths;
    VECTOR(struct narrowing) stack;
    VECTOR(uint32_t) indices;
    uint64_t effort; /* distances worked out */
};

struct reach_options {
    double scale; /* of every reach */
    double most_m;
    double cut_m; /* limits every reach and also the look-ahead; or INFINITY */
    double lookahead_s;
    bool has_margin;
    double extra_margin_m; /* with `has_margin` */
    bool has_head_start;   /* and with that, a part of each reach more: see HEAD_START_M */
};

/* Keeps the memory and the effort of an earlier start. All zeroes will do for the first. */
void reach_start(struct reach *reach, const wc_focus *foci, size_t count, const struct reach_options *options);
void reach_free(struct reach *reach);

/* How far a frame reaches, with its margin, around a focus that stands still. */
double reach_with_margin_m(double reach_m);

/* Whether anything in the box could be ahead. `most_m` limits every reach, unless it is 0. */
bool reach_enter(struct reach *reach, const struct box *box, float most_m);
struct nearness reach_measure(struct reach *reach, const struct box *box, float most_m);

#endif
