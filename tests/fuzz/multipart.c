/* Any bytes are a reply's head, a blank line and its body. Whatever they say, only bytes from within the ranges that
 * were asked for are passed on, and it makes no difference how the body is split. */
#include <assert.h>

#include "base/hash.h"
#include "fetch/partial.h"
#include "fuzz/fuzz.h"

struct outcome {
    struct partial partial;
    enum partial_verdict verdict;
    uint64_t hash;
};

static void take(struct partial *partial, uint64_t offset, const uint8_t *bytes, size_t length)
{
    struct outcome *outcome = CONTAINER_OF(partial, struct outcome, partial);
    assert(offset >= 2 && length && offset + length <= 90);
    for (size_t i = 0; i < length; i++)
        outcome->hash = hash_number(outcome->hash, (offset + i) << 8 | bytes[i]);
}

static struct outcome read_body(const struct http_reply *reply, const uint8_t *bytes, size_t length, size_t step,
                                bool is_cut)
{
    static struct byte_range wanted[] = {{2, 6}, {20, 26}, {50, 90}};
    static const struct byte_ranges asked = {wanted, COUNT_OF(wanted), COUNT_OF(wanted)};
    struct outcome outcome = {.partial = {.asked = &asked, .file_bytes = 99, .take = take}};
    outcome.verdict = partial_start(&outcome.partial, reply);
    for (size_t at = 0; at < length && outcome.verdict == PARTIAL_GOOD; at += step)
        outcome.verdict = partial_feed(&outcome.partial, bytes + at, min_u64(step, length - at));
    if (outcome.verdict == PARTIAL_GOOD && is_cut)
        partial_salvage(&outcome.partial);
    else if (outcome.verdict == PARTIAL_GOOD)
        outcome.verdict = partial_finish(&outcome.partial);
    assert(outcome.verdict == PARTIAL_GOOD || outcome.partial.error.text[0]);
    partial_free(&outcome.partial);
    return outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct http_reply reply;
    reply_init(&reply);
    for (const uint8_t *end; length && (end = memchr(bytes, '\n', length));) {
        size_t line_bytes = (size_t)(end + 1 - bytes);
        reply_take_line(&reply, (const char *)bytes, line_bytes);
        bytes += line_bytes;
        length -= line_bytes;
        if (line_bytes <= 2)
            break;
    }
    assert(!strpbrk(reply.stamp.etag, "\r\n") && stamp_matches(&reply.stamp, &reply.stamp));
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        struct outcome at_once = read_body(&reply, bytes, length, length, is_cut);
        struct outcome by_byte = read_body(&reply, bytes, length, 1, is_cut);
        assert(at_once.verdict == by_byte.verdict && at_once.hash == by_byte.hash);
    }
    reply_free(&reply);
    return 0;
}
