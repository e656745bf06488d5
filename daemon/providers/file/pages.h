/* A large file's index comes a page at a time. Until a chunk's page has come, its length is only rough, and nothing is
 * known of its offset, its hash or a mesh's material. inputs_chunk() waits for the page of any chunk that it is given.
 * This does the same for all else that a task reads of the table and the catalog.
 *
 * It owns nothing. Only the loop's thread may call it. */
#ifndef PROVIDERS_FILE_PAGES_H
#define PROVIDERS_FILE_PAGES_H

#include "providers/file/task.h"

/* For struct source_ops. It asks for the pages that a task needs, and goes on to drft_task_gather() once the task's own
 * chunk is known, with its material. That material's images are known by the time that it is planned. */
enum gathering drft_gather_with_pages(struct task *general, uint32_t priority, struct error *error);

#endif
