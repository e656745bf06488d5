/* Measures the path to a server, to learn how many bytes must be on their way to keep it full. Any more would only
 * stand in a queue, ahead of whatever becomes urgent next. All zeroes is a new gauge. Pure. */
#ifndef FETCH_GAUGE_H
#define FETCH_GAUGE_H

#include "base/base.h"

struct gauge {
    double bytes_per_s;
    uint64_t latency_ns;
    uint64_t sample_start_ns, sample_bytes;
    bool was_filled; /* during this sample */
};

/* A request is sent, which makes `outstanding_bytes` in all. `was_idle` if there is no other. */
void gauge_note_request(struct gauge *gauge, uint64_t now_ns, uint64_t outstanding_bytes, bool was_idle);
/* `was_idle` as for its request: only then does a long wait say something about the path, and not about a queue. */
void gauge_note_latency(struct gauge *gauge, uint64_t latency_ns, bool was_idle);
void gauge_note_bytes(struct gauge *gauge, uint64_t now_ns, uint64_t bytes);
uint64_t gauge_window_bytes(const struct gauge *gauge);

#endif
