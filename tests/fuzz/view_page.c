/* Whatever a client writes in its view's page, the daemon keeps to its budget, and frees all when the view closes.
 * The input is a run of scribbles, each of which is written over the page before a pass. */
#include <assert.h>

#include "fuzz/fuzz.h"
#include "stream/state.h"
#include "support/strip.h"

#define BUDGET_BYTES (8 * MIB)

struct scribble {
    uint64_t mailbox;
    uint32_t released, sequence;
    struct interest interest;
    wc_focus foci[2];
};

static struct view_page page;

static uint64_t no_bytes(UNUSED struct world_listener *listener)
{
    return 0;
}

static void write_over_page(const uint8_t *bytes)
{
    struct scribble scribble;
    memcpy(&scribble, bytes, sizeof scribble);
    page.mailbox = scribble.mailbox == 1 ? page.mailbox : scribble.mailbox;
    page.released = scribble.released;
    page.interest_sequence = scribble.sequence;
    page.interest = scribble.interest;
    memcpy(page.foci, scribble.foci, sizeof scribble.foci);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    static struct loop *loop;
    static struct pool *pool;
    static struct arena *arena;
    struct error error;
    if (!loop) {
        loop = loop_new(&error);
        pool = pool_new(loop, 1, "worker", &error);
        arena = arena_new(BUDGET_BYTES, &error);
    }
    struct stream *stream =
        stream_new(loop, pool, arena, &(struct stream_options){BUDGET_BYTES, BUDGET_BYTES / 4, MIB, 0});
    struct world_listener listener = {.fetched_bytes = no_bytes};
    struct stream_world *world = stream_world_open(stream, "strip", &listener);
    struct strip *strips[] = {strip_new(30, 1), strip_new(4, 2)};
    strips[1]->depth = 3;
    stream_world_set(world, (struct member[]){{.source = &strips[0]->source}, {.source = &strips[1]->source}}, 2);
    memset(&page, 0, sizeof page);
    struct owner owner = {0};
    struct view *view = view_open(stream, &(struct open_view){.world = "strip"}, &owner, &page);

    for (size_t at = 0; at + sizeof(struct scribble) <= length; at += sizeof(struct scribble)) {
        write_over_page(bytes + at);
        for (int turn = 0; turn < 2; turn++) {
            timer_start(loop, &stream->pass_timer, 0);
            loop_turn(loop, 0);
        }
        assert(arena_resident_bytes(arena) <= BUDGET_BYTES);
    }
    view_close(view);
    stream_world_close(world);
    stream_free(stream);
    assert(arena->used_bytes == 0);
    return 0;
}
