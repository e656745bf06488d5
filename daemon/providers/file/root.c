#include "providers/file/root.h"

#include "base/hash.h"
#include "stream/priority.h"

enum root_step {
    ROOT_IDLE,
    ROOT_SIGNATURE,
    ROOT_HEADER,
    ROOT_ITSELF,
    ROOT_PAGES,
    ROOT_OVER,
};

struct root_parsing {
    struct job job;
    struct root_reader *root; /* NULL once that is freed */
    struct drftz_header header;
    uint64_t file_bytes;
    void *bytes;
    struct indexed_file *file;
    bool matches, ok;
    struct error error;
};

struct root_reader {
    const struct context *context;
    struct input_reader *reader;
    struct indexed_file *last; /* held, or NULL */
    struct timer *wake;
    enum root_step step;
    struct plain_read read;
    struct drftz_header header;
    struct root_parsing *parsing;
    unsigned mismatches;
    enum gathering outcome;
    struct error error;
};

static void arrived(struct fetch_read *read, enum fetch_result result, const struct error *error);

static void end(struct root_reader *root, enum gathering outcome, const struct error *error)
{
    root->step = ROOT_OVER;
    root->outcome = outcome;
    if (error)
        root->error = *error;
    timer_start(root->context->loop, root->wake, 0);
}

/* Of as much as the file has. */
static void start_read(struct root_reader *root, enum root_step step, uint64_t offset, uint64_t length)
{
    length = min_u64(length, less_or_zero(version_size(root->reader->version), offset));
    free(root->read.read.buffer);
    root->step = step;
    root->read.read = (struct fetch_read){.offset = offset,
                                          .length = length,
                                          .buffer = malloc(max_u64(length, 1)),
                                          .priority = priority_of(TIER_URGENT, 0),
                                          .done = arrived};
    if (root->read.read.buffer)
        plain_read_start(root->reader->version, NULL, &root->read);
    else
        end(root, GATHER_FAILED, &(struct error){"the daemon is out of memory for a file's index", true});
}

/* No hash covers the bytes that lead to the root, so any error in them may be the link's. Returns false once they have
 * been tried that often. */
static bool try_again(struct root_reader *root, unsigned most_tries)
{
    if (++root->mismatches >= most_tries)
        return false;
    version_reject(root->reader->version, 0, DRFTZ_SIGNATURE_BYTES);
    version_reject(root->reader->version, root->header.offset, max_u64(root->header.length, DRFTZ_SIGNATURE_BYTES));
    start_read(root, ROOT_SIGNATURE, 0, DRFTZ_SIGNATURE_BYTES);
    return true;
}

static void fail(struct root_reader *root, struct error *error)
{
    error_prefix(error, "%s", version_name(root->reader->version));
    end(root, GATHER_FAILED, error);
}

/* ---- The root ---- */

static uint64_t key_of(const struct drftz_page *page)
{
    return hash_bytes(0, page->stored.hash, sizeof page->stored.hash);
}

/* Pages that are on disk cost nothing, and say which cached pieces are this version's. To keep the last version's
 * blocks takes the pages that they are now in, which are among those that have changed or that it had added. */
static void read_first_pages(struct root_reader *root, struct indexed_file *file)
{
    struct version *version = root->reader->version;
    struct map untouched = {0};
    for (uint32_t i = 0; root->last && i < root->last->index.page_count; i++)
        if (!root->last->index.pages[i].is_added)
            map_put_number(&untouched, key_of(&root->last->index.pages[i]), 1);
    uint32_t *pages = memory_new(file->index.page_count, sizeof *pages), count = 0;
    for (uint32_t i = 1; i < file->index.page_count; i++) {
        const struct drftz_stored *stored = &file->index.pages[i].stored;
        if (version_find_piece(version, stored->offset, stored->length, stored->hash) ||
            version_stored_bytes(version, stored->offset, stored->length) == stored->length ||
            (root->last && !map_get_number(&untouched, key_of(&file->index.pages[i]))))
            pages[count++] = i;
    }
    plain_read_pages(version, file, &root->read, pages, count);
    free(pages);
    map_free(&untouched);
}

static void take_index(struct root_reader *root, struct indexed_file *file)
{
    struct version *version = root->reader->version;
    root->reader->indexed = file;
    version_keep(version, 0, DRFTZ_SIGNATURE_BYTES);
    version_keep(version, root->header.offset, root->header.length);
    /* A packed file ends with the pieces that nothing is built from. */
    version_set_used_bytes(version, root->header.kind == DRFTZ_PACKED ? file->index.used_end : 0);
    plain_find_pieces(version, &file->index.pages[0]);
    root->step = ROOT_PAGES;
    read_first_pages(root, file);
}

static void parse(struct job *job)
{
    struct root_parsing *parsing = CONTAINER_OF(job, struct root_parsing, job);
    parsing->matches = drftz_root_matches(&parsing->header, parsing->bytes);
    parsing->ok = parsing->matches && drftz_index_read(&parsing->file->index, &parsing->header, parsing->bytes,
                                                       parsing->file_bytes, &parsing->error);
    if (!parsing->matches)
        error_set_transient(&parsing->error,
                            "its index does not match its digest; the file is damaged, or is a mix of two versions");
}

static void parsed(struct job *job)
{
    struct root_parsing *parsing = CONTAINER_OF(job, struct root_parsing, job);
    struct root_reader *root = parsing->root;
    if (root)
        root->parsing = NULL;
    if (root && parsing->ok)
        take_index(root, parsing->file);
    else
        indexed_file_release(parsing->file);
    if (root && !parsing->ok && (parsing->matches || !try_again(root, FETCH_TRIES)))
        fail(root, &parsing->error);
    free(parsing->bytes);
    free(parsing);
}

static void start_parsing(struct root_reader *root)
{
    struct indexed_file *file = NEW(struct indexed_file);
    *file = (struct indexed_file){.loop = root->context->loop, .pool = root->context->pool, .references = 1};
    root->parsing = NEW(struct root_parsing);
    *root->parsing = (struct root_parsing){.job = {.run = parse, .done = parsed, .urgent = true},
                                           .root = root,
                                           .header = root->header,
                                           .file_bytes = version_size(root->reader->version),
                                           .bytes = root->read.read.buffer,
                                           .file = file};
    root->read.read.buffer = NULL;
    pool_submit(root->context->pool, &root->parsing->job);
}

/* ---- The way to it ---- */

/* It takes as many bytes as a signature, so that a check which finds a new version of a packed file brings all that is
 * needed to know it by. */
static void take_header(struct root_reader *root, const struct fetch_read *read)
{
    struct version *version = root->reader->version;
    struct error error;
    if (!drftz_header_read(&root->header, read->buffer, min_u64(read->length, DRFTZ_HEADER_BYTES),
                           version_size(version), &error)) {
        if (!try_again(root, 2))
            fail(root, &error);
    } else if (root->header.kind == DRFTZ_NO_INDEX) {
        end(root, GATHER_DONE, NULL);
    } else {
        version_know_by_digest(version, read->offset, read->buffer, read->length);
        start_read(root, ROOT_ITSELF, root->header.offset, root->header.length);
    }
}

static void take_signature(struct root_reader *root, const struct fetch_read *read)
{
    root->header = drftz_find(read->buffer, read->length);
    if (root->header.kind == DRFTZ_PACKED)
        take_header(root, read);
    else if (root->header.kind == DRFTZ_HASHED)
        start_read(root, ROOT_HEADER, root->header.offset, DRFTZ_SIGNATURE_BYTES);
    else if (read->length < 4 || memcmp(read->buffer, "DRFT", 4) == 0 || !try_again(root, 2))
        end(root, GATHER_DONE, NULL);
}

static void arrived(struct fetch_read *read, enum fetch_result result, const struct error *error)
{
    struct root_reader *root = CONTAINER_OF(read, struct root_reader, read.read);
    /* A page that could not be read is tried again by whoever needs it. */
    if (root->step == ROOT_PAGES)
        end(root, GATHER_DONE, NULL);
    else if (result != FETCH_DONE)
        end(root, result == FETCH_UNAVAILABLE ? GATHER_UNAVAILABLE : GATHER_FAILED, error);
    else if (root->step == ROOT_SIGNATURE)
        take_signature(root, read);
    else if (root->step == ROOT_HEADER)
        take_header(root, read);
    else
        start_parsing(root);
}

struct root_reader *root_reader_new(const struct context *context, struct input_reader *reader,
                                    struct indexed_file *last, struct timer *wake)
{
    struct root_reader *root = NEW(struct root_reader);
    *root = (struct root_reader){.context = context, .reader = reader, .last = last, .wake = wake};
    if (last)
        last->references++;
    return root;
}

enum gathering root_reader_check(struct root_reader *root, struct error *error)
{
    if (root->step == ROOT_IDLE)
        start_read(root, ROOT_SIGNATURE, 0, DRFTZ_SIGNATURE_BYTES);
    if (root->step != ROOT_OVER)
        return GATHER_WAITING;
    if (root->outcome != GATHER_DONE) {
        *error = root->error;
        root->step = ROOT_IDLE;
    }
    return root->outcome;
}

void root_reader_free(struct root_reader *root)
{
    if (!root)
        return;
    if (root->parsing)
        root->parsing->root = NULL;
    plain_read_cancel(&root->read);
    indexed_file_release(root->last);
    free(root->read.read.buffer);
    free(root);
}
