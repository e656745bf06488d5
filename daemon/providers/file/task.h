/* The tasks of a .drft file. Each kind of block has a builder, and this is what they share. The stream
 * owns a task, and stream/source.h says on which thread each step runs. */
#ifndef PROVIDERS_FILE_TASK_H
#define PROVIDERS_FILE_TASK_H

#include "providers/file/file.h"

/* The start of a builder's own struct. */
struct drft_task {
    struct task task;
    struct drft_file *file;
    struct drft_key key;
    struct input_set inputs;
};

/* Errors name the chunk, and the file is put in front of them. Only `task_bytes` and `estimate` are needed. */
struct drft_builder {
    size_t task_bytes;
    bool is_quick;
    struct estimate (*estimate)(const struct drft_file *file, struct drft_key key);
    /* Asks the task's inputs for all that is known to be needed. GATHER_DONE leaves the verdict to that. */
    enum gathering (*gather)(struct drft_task *task, struct error *error);
    bool (*plan)(struct drft_task *task, struct plan *plan, struct error *error);
    bool (*fill)(struct drft_task *task, struct fill *fill, struct error *error);
    void (*end)(struct drft_task *task);
};

extern const struct drft_builder drft_stored_builder, drft_expanded_builder, drft_copies_builder, drft_level_builder,
    drft_placed_builder, drft_occluders_builder, drft_lights_builder, drft_collision_builder, drft_image_builder,
    drft_image_batch_builder, drft_named_image_builder, drft_chunk_builder, drft_markers_builder;
extern const struct drft_builder drft_shape_builder, drft_compact_builder, drft_compact_list_builder;

/* How many blocks a stored mesh takes as compact meshes. */
unsigned drft_compact_parts(const struct drft_file *file, struct drft_key key);

struct estimate drft_estimate(const struct drft_file *file, struct drft_key key);
void drft_plan_need(struct plan *plan, struct drft_key key, bool shown);

/* For struct source_ops. */
struct estimate drft_task_estimate(struct source *source, struct block_key key);
struct task *drft_task_start(struct source *source, struct block_key key);
enum gathering drft_task_gather(struct task *task, uint32_t priority, struct error *error);
bool drft_task_plan(struct task *task, struct plan *plan, struct error *error);
bool drft_task_fill(struct task *task, struct fill *fill, struct error *error);
void drft_task_end(struct task *task);

#endif
