#include "fetch/partial.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_LINE_BYTES = 4096,
    PART_HEADER_BYTES = 1024,
    /* Servers may merge parts, with what lies between them. */
    SLACK_BYTES = 256 << 10,
};

#define REFUSE(partial, verdict, ...) (error_set_transient(&(partial)->error, __VA_ARGS__), verdict)

/* A part starts where a range that we asked for does, and ends within that one or a later one. */
static bool was_asked_for(const struct byte_ranges *asked, struct byte_range range)
{
    return ranges_meet(asked, (struct byte_range){range.start, range.start + 1}) &&
           !(range.start && ranges_meet(asked, (struct byte_range){range.start - 1, range.start})) &&
           ranges_meet(asked, (struct byte_range){range.end - 1, range.end});
}

static enum partial_verdict start_part(struct partial *partial)
{
    const struct http_reply *part = &partial->part;
    if (part->compressed)
        return REFUSE(partial, PARTIAL_BAD, "the server compressed a range; turn compression off for this file");
    if (!range_length(part->range) || (part->stamp.size == SIZE_UNKNOWN && !partial->size_may_be_missing))
        return REFUSE(partial, range_length(part->range) ? PARTIAL_NO_SIZE : PARTIAL_BAD,
                      "the server sent a range without a whole Content-Range");
    if (part->stamp.size != partial->file_bytes && part->stamp.size != SIZE_UNKNOWN)
        return REFUSE(partial, PARTIAL_OTHER_SIZE,
                      "the server gave the size as %" PRIu64 " bytes, and then as %" PRIu64, partial->file_bytes,
                      part->stamp.size);
    if (!was_asked_for(partial->asked, part->range))
        return REFUSE(partial, PARTIAL_BAD, "the server sent bytes %" PRIu64 "-%" PRIu64 ", which were not asked for",
                      part->range.start, part->range.end - 1);
    if (range_length(part->range) > partial->allowed)
        return REFUSE(partial, PARTIAL_WASTEFUL, "the server merged ranges that lie far apart");
    partial->step = PARTIAL_IN_BYTES;
    partial->received = 0;
    partial->part_count++;
    return PARTIAL_GOOD;
}

static enum partial_verdict refuse_length(struct partial *partial)
{
    return REFUSE(partial, PARTIAL_BAD, "the server sent a range that is shorter or longer than it said");
}

enum partial_verdict partial_start(struct partial *partial, const struct http_reply *reply)
{
    partial->allowed = 2 * ranges_total(partial->asked) + partial->asked->count * PART_HEADER_BYTES + SLACK_BYTES;
    partial->part = *reply;
    partial->part.location = NULL;
    partial->holds = reply->boundary[0] || reply_length(reply) == SIZE_UNKNOWN;
    if (reply->boundary[0] && !reply->compressed) {
        snprintf(partial->delimiter, sizeof partial->delimiter, "\n--%s", reply->boundary);
        return PARTIAL_GOOD;
    }
    enum partial_verdict verdict = start_part(partial);
    if (verdict == PARTIAL_GOOD && !partial->holds && reply_length(reply) != range_length(reply->range))
        return refuse_length(partial);
    return verdict;
}

/* False for a part that was short, and so has swallowed the boundary after it. */
static bool pass_on_held(struct partial *partial)
{
    size_t length = partial->held.count;
    partial->held.count = 0;
    if (!length)
        return true;
    if (partial->delimiter[0] && memmem(partial->held.items, length, partial->delimiter, strlen(partial->delimiter)))
        return false;
    partial->take(partial, partial->part.range.start, partial->held.items, length);
    return true;
}

static bool line_is(const struct partial *partial, const char *first, const char *second)
{
    size_t length = strlen(first);
    return partial->line.count == length + strlen(second) && memcmp(partial->line.items, first, length) == 0 &&
           memcmp(partial->line.items + length, second, strlen(second)) == 0;
}

static enum partial_verdict take_line(struct partial *partial)
{
    /* The line that ends a part is exact: were a bare line feed enough, a part that is one byte short would pass. */
    if (partial->step == PARTIAL_AFTER_BYTES) {
        partial->step = PARTIAL_BEFORE_BOUNDARY;
        return line_is(partial, "\r\n", "") ? PARTIAL_GOOD : refuse_length(partial);
    }
    while (partial->line.count && strchr("\r\n \t", partial->line.items[partial->line.count - 1]))
        partial->line.count--;
    if (partial->step == PARTIAL_IN_HEADERS) {
        reply_take_line(&partial->part, partial->line.items, partial->line.count);
        return partial->line.count ? PARTIAL_GOOD : start_part(partial);
    }
    bool is_last = line_is(partial, partial->delimiter + 1, "--");
    if (!is_last && !line_is(partial, partial->delimiter + 1, ""))
        return partial->part_count ? refuse_length(partial) : PARTIAL_GOOD;
    if (!pass_on_held(partial))
        return refuse_length(partial);
    reply_free(&partial->part);
    partial->step = is_last ? PARTIAL_ENDED : PARTIAL_IN_HEADERS;
    return PARTIAL_GOOD;
}

static size_t feed_part(struct partial *partial, const uint8_t *bytes, size_t length)
{
    struct byte_range range = partial->part.range;
    length = min_u64(length, range_length(range) - partial->received);
    if (partial->holds) {
        VECTOR_RESERVE(&partial->held, partial->held.count + length);
        memcpy(partial->held.items + partial->held.count, bytes, length);
        partial->held.count += length;
    } else {
        partial->take(partial, range.start + partial->received, bytes, length);
    }
    partial->received += length;
    if (partial->received == range_length(range))
        partial->step = PARTIAL_AFTER_BYTES;
    return length;
}

enum partial_verdict partial_feed(struct partial *partial, const uint8_t *bytes, size_t length)
{
    for (size_t at = 0, step; at < length; at += step) {
        step = partial->step == PARTIAL_IN_BYTES ? feed_part(partial, bytes + at, length - at) : 0;
        if (!step && !partial->delimiter[0])
            return refuse_length(partial);
        if (!step && (!partial->allowed || partial->line.count == LONGEST_LINE_BYTES))
            return REFUSE(partial, PARTIAL_BAD, "the server sent a multipart reply that does not end");
        partial->allowed = less_or_zero(partial->allowed, step ? step : 1);
        if (step)
            continue;
        step = 1;
        if (partial->step == PARTIAL_ENDED)
            continue;
        VECTOR_PUSH(&partial->line, (char)bytes[at]);
        if (bytes[at] == '\n') {
            enum partial_verdict verdict = take_line(partial);
            partial->line.count = 0;
            if (verdict != PARTIAL_GOOD)
                return verdict;
        }
    }
    return PARTIAL_GOOD;
}

enum partial_verdict partial_finish(struct partial *partial)
{
    if (!partial->delimiter[0])
        return partial->step == PARTIAL_AFTER_BYTES && pass_on_held(partial) ? PARTIAL_GOOD : refuse_length(partial);
    /* The last boundary needs no line ending. */
    if (partial->step == PARTIAL_BEFORE_BOUNDARY && partial->line.count && take_line(partial) != PARTIAL_GOOD)
        return PARTIAL_BAD;
    if (partial->step != PARTIAL_ENDED)
        return refuse_length(partial);
    return partial->part_count ? PARTIAL_GOOD : REFUSE(partial, PARTIAL_BAD, "the server sent a reply with no parts");
}

void partial_salvage(struct partial *partial)
{
    /* What may be the start of a boundary that came early is left out. */
    char ending[sizeof partial->delimiter + 1];
    snprintf(ending, sizeof ending, "\r%s", partial->delimiter);
    size_t length = partial->delimiter[0] ? min_u64(strlen(ending), partial->held.count) : 0;
    while (length && memcmp(partial->held.items + partial->held.count - length, ending, length) != 0)
        length--;
    partial->held.count -= length;
    pass_on_held(partial);
}

void partial_free(struct partial *partial)
{
    reply_free(&partial->part);
    VECTOR_FREE(&partial->held);
    VECTOR_FREE(&partial->line);
}
