/* libworldcache: reads the worlds that worldcached streams into shared memory.
 *
 * Connect, open a view on a world, and then each tick: pump, move the view, take a frame, read it, release it.
 *
 *     wc_pump(client);
 *     wc_view_move(view, position, velocity, 2000);
 *     if (wc_view_take(view, &frame) == WC_OK) {
 *         for (uint32_t i = 0; i < frame->draws.count; i++)
 *             render(frame, wc_list_at(&frame->draws, i));
 *         wc_frame_release(frame);
 *     }
 *
 * Space    Right-handed, Y up, in metres. Places are doubles; geometry is floats relative to a double origin. Front
 *          faces wind counter-clockwise, colours are linear, and the texture origin is top left. Bounds and boxes
 *          are min x, y, z, then max x, y, z. Matrices are column-major.
 * Words    A view says what a program wants and where. Each of its foci is a camera or a player, with a reach: the
 *          radius to load. A world is cut into cells, each with levels of detail (LODs). A frame is an immutable
 *          snapshot of what the view has so far. A hole is a cell within reach that has no LOD in the frame yet. A
 *          world's sources are its files and its generated content.
 * Threads  Use a client and its views from one thread at a time. Any number of threads may use a held frame at once.
 *          Clients share nothing with each other. The child of a fork() must make a client of its own.
 * Waiting  Only calls that take a timeout block, and they call wc_pump() while they do. A timeout of 0 does not block,
 *          and a negative one has no limit. A request to the daemon is abandoned when it times out, so a timeout of 0
 *          never gets its reply.
 * Errors   A call that can fail returns a wc_result, or a wc_answer if it is a query. When it fails, it describes the
 *          cause in `error`, which may be NULL, and sets its output handle to NULL. The library never prints, exits
 *          or aborts, and starts no thread.
 * Memory   Arguments are copied, and need not outlive the call. A call that takes a `capacity` stores at most that
 *          many items, and their number in `count`.
 * Growth   Later versions add fields at the end of structs and values to enums. Your program keeps working with them,
 *          without being built again, if it starts options from their defaults function, steps through lists by their
 *          stride, passes sizeof where a size is asked for, ignores values and flags that it does not know, and leaves
 *          `reserved` fields 0.
 * Defaults The comment on an option ends with its default value, after a semicolon. */
#ifndef WORLDCACHE_H
#define WORLDCACHE_H

/* clang-format off */
#include "worldcache/client.h"
#include "worldcache/view.h"
#include "worldcache/frame.h"
#include "worldcache/image.h"
#include "worldcache/collision.h"
#include "worldcache/land.h"
#include "worldcache/edit.h"
#include "worldcache/changes.h"
/* clang-format on */

#endif
