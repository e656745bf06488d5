#include "providers/land/load.h"

#include "base/text.h"

#define LARGEST_FILE_BYTES (2 * GIB)

struct reading {
    struct fetch_read read;
    struct land_load *load;
};

struct land_load {
    struct job job;
    struct pool *pool;
    struct load_listener *listener; /* NULL once cancelled */
    struct land_settings *settings; /* until the realm takes them */
    size_t file_count, waiting;
    struct land_file *files;
    struct reading *readings;
    bool is_submitted, has_failed, may_pass;
    struct realm *realm;
    struct error error;
};

static void load_free(struct land_load *load)
{
    for (size_t i = 0; i < load->file_count; i++) {
        fetch_cancel(&load->readings[i].read);
        free((void *)load->files[i].name);
        free((void *)load->files[i].bytes);
    }
    land_settings_free(load->settings);
    free(load->files);
    free(load->readings);
    free(load);
}

static void make_realm(struct job *job)
{
    struct land_load *load = CONTAINER_OF(job, struct land_load, job);
    if (load->has_failed)
        return;
    load->realm = realm_new(load->settings, load->files, &load->error);
    load->settings = NULL;
}

static void finish(struct job *job)
{
    struct land_load *load = CONTAINER_OF(job, struct land_load, job);
    if (load->listener)
        load->listener->done(load->listener, load->realm, &load->error, load->may_pass);
    else
        realm_release(load->realm);
    load_free(load);
}

/* A failure goes by way of the pool too, so that the listener is only ever called from one place. */
static void submit(struct land_load *load)
{
    for (size_t i = 0; i < load->file_count; i++)
        fetch_cancel(&load->readings[i].read);
    load->is_submitted = true;
    pool_submit(load->pool, &load->job);
}

static void read_done(struct fetch_read *read, enum fetch_result result, const struct error *error)
{
    struct land_load *load = CONTAINER_OF(read, struct reading, read)->load;
    if (result != FETCH_DONE) {
        load->has_failed = load->may_pass = true;
        load->error = *error;
    }
    if (load->has_failed || --load->waiting == 0)
        submit(load);
}

static bool start_reading(struct land_load *load, size_t index, struct origin *origin)
{
    struct origin_status status = origin_status(origin);
    uint64_t length = version_size(status.version);
    void *bytes = length <= LARGEST_FILE_BYTES ? malloc(length + 1) : NULL;
    char size[TEXT_SIZE_BYTES];
    load->files[index] = (struct land_file){text_copy(status.name), bytes, length};
    if (!bytes)
        return FAIL(&load->error, "%s: a land's files are read whole, up to 2 GiB, and there is no room for its %s",
                    status.name, text_size(size, length));
    if (length == 0)
        return FAIL(&load->error, "%s: the file is empty", status.name);
    load->readings[index] =
        (struct reading){{.length = length, .buffer = bytes, .keep = true, .done = read_done}, load};
    fetch_start(status.version, &load->readings[index].read);
    return true;
}

struct land_load *land_load_start(struct pool *pool, const struct land_settings *settings,
                                  struct origin *const *origins, struct load_listener *listener)
{
    struct land_load *load = NEW(struct land_load);
    *load = (struct land_load){
        .job = {.run = make_realm, .done = finish},
        .pool = pool,
        .listener = listener,
        .settings = land_settings_copy(settings),
        .file_count = settings->files.count,
        .waiting = settings->files.count,
        .files = memory_new(settings->files.count, sizeof *load->files),
        .readings = memory_new(settings->files.count, sizeof *load->readings),
    };
    for (size_t i = 0; i < load->file_count && !load->has_failed; i++)
        load->has_failed = !start_reading(load, i, origins[i]);
    if (load->has_failed || load->waiting == 0)
        submit(load);
    return load;
}

void land_load_cancel(struct land_load *load)
{
    if (load && load->is_submitted)
        load->listener = NULL;
    else if (load)
        load_free(load);
}
