#include "fetch/gauge.h"

#include "base/clock.h"

#define FIRST_WINDOW_BYTES (256 * KIB)
#define LEAST_WINDOW_BYTES (64 * KIB)
#define MOST_WINDOW_BYTES (16 * MIB)
#define MARGIN_NS (60 * NS_PER_MS)

/* Twice the round trip, so that a window which is too small doubles with each sample. */
static uint64_t horizon_ns(const struct gauge *gauge)
{
    return 2 * gauge->latency_ns + MARGIN_NS;
}

void gauge_note_request(struct gauge *gauge, uint64_t now_ns, uint64_t outstanding_bytes, bool was_idle)
{
    /* A short pause belongs to the sample: on a fast path, each burst of requests is over before the next is sent. */
    if (was_idle && now_ns - gauge->sample_start_ns > horizon_ns(gauge)) {
        gauge->sample_start_ns = now_ns;
        gauge->sample_bytes = 0;
        gauge->was_filled = false;
    }
    gauge->was_filled |= outstanding_bytes >= gauge_window_bytes(gauge);
}

void gauge_note_latency(struct gauge *gauge, uint64_t latency_ns, bool was_idle)
{
    if (!gauge->latency_ns || latency_ns < gauge->latency_ns)
        gauge->latency_ns = max_u64(latency_ns, 1);
    else if (was_idle)
        gauge->latency_ns += (latency_ns - gauge->latency_ns) / 4;
}

void gauge_note_bytes(struct gauge *gauge, uint64_t now_ns, uint64_t bytes)
{
    gauge->sample_bytes += bytes;
    uint64_t elapsed_ns = now_ns - gauge->sample_start_ns;
    if (elapsed_ns < horizon_ns(gauge) / 2)
        return;
    double sample = (double)gauge->sample_bytes * 1e9 / (double)elapsed_ns;
    double so_far = (double)gauge_window_bytes(gauge) * 1e9 / (double)horizon_ns(gauge);
    /* A low rate says nothing unless enough was asked for. */
    if (sample > so_far)
        gauge->bytes_per_s = sample;
    else if (gauge->was_filled)
        gauge->bytes_per_s = so_far + (sample - so_far) / 8;
    gauge->sample_start_ns = now_ns;
    gauge->sample_bytes = 0;
    gauge->was_filled = false;
}

uint64_t gauge_window_bytes(const struct gauge *gauge)
{
    if (gauge->bytes_per_s <= 0)
        return FIRST_WINDOW_BYTES;
    uint64_t bytes = (uint64_t)(gauge->bytes_per_s * (double)horizon_ns(gauge) / 1e9);
    return min_u64(max_u64(bytes, LEAST_WINDOW_BYTES), MOST_WINDOW_BYTES);
}
