/* Lays a frame out as private/view_page.h describes it.
 *
 * It writes into a run that the caller has found, and owns nothing. The loop's thread only. */
#ifndef STREAM_FRAME_WRITER_H
#define STREAM_FRAME_WRITER_H

#include "stream/changes.h"
#include "stream/draft.h"

struct frame_writer {
    unsigned char *arena;
    wc_ref ref, end;
};

/* Room for the draft, with that many changes and growths. */
uint64_t frame_bytes(const struct frame_draft *draft, size_t change_count, size_t growth_count);

/* The draft's `image_count` images, which lie apart so that frames can share them. */
void frame_write_images(wc_image *images, const struct frame_draft *draft);

/* These three write all but the changes. `images` is 0 for none. The second is for each of the draft's `shown`, in
 * order, and returns about how many items it copied. */
struct frame_writer frame_write_start(unsigned char *arena, wc_ref ref, const struct frame_record *head,
                                      const struct frame_draft *draft, wc_ref images);
size_t frame_write_block(const struct frame_writer *writer, const struct shown *shown);
void frame_write_end(const struct frame_writer *writer);

/* May be repeated, until the frame is handed over. */
void frame_write_changes(const struct frame_writer *writer, const struct changes *changes);

#endif
