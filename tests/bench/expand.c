/* Expands every assembly of a .drft file on one core, into pages that are already touched, and compares the rate with
 * that of streaming stores into the same pages. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#if defined __x86_64__
#include <immintrin.h>
#endif

#include "base/vector.h"
#include "drft/mesh.h"
#include "drft/validate.h"

enum {
    ROUNDS = 25,
    TARGET_PERCENT = 75,
};

static const uint64_t least_target_bytes = 512 * MIB;

struct job {
    struct assembly assembly;
    struct assembly_size size;
    uint64_t block_bytes;
};

struct bench {
    struct map pieces;
    VECTOR(struct job) jobs;
    uint64_t copies, output_bytes, largest_block_bytes;
    uint8_t *target;
    uint64_t target_bytes;
    uint64_t passes; /* over all the jobs, so that a small file fills the target too */
};

static void require(bool fine, const struct error *error)
{
    if (fine)
        return;
    fprintf(stderr, "%s\n", error->text);
    exit(1);
}

/* This thread's own time, which other programs disturb less than the time of day. */
static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static const uint8_t *map_file(const char *path, size_t *length)
{
    struct error error;
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    require((fd >= 0 && fstat(fd, &status) == 0) || FAIL_ERRNO(&error, "%s", path), &error);
    *length = (size_t)status.st_size;
    void *bytes = mmap(NULL, *length, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    require(bytes != MAP_FAILED || FAIL_ERRNO(&error, "%s", path), &error);
    close(fd);
    return bytes;
}

static void add_job(struct bench *bench, const struct drft_table *table, const uint8_t *file,
                    const struct drft_chunk *chunk)
{
    struct error error;
    struct job job;
    require(drft_assembly_read(&job.assembly, file + chunk->offset, chunk->length, &error), &error);
    for (uint32_t i = 0; i < job.assembly.copy_count; i++) {
        const struct drft_chunk *stored = table->meshes.items[job.assembly.copies[i].piece];
        if (map_get(&bench->pieces, stored->ordinal))
            continue;
        struct piece *piece = drft_piece_read(stored, file + stored->offset, &error);
        require(piece, &error);
        map_put(&bench->pieces, stored->ordinal, piece);
    }
    require(assembly_measure(&job.assembly, &bench->pieces, &job.size, &error), &error);
    job.block_bytes = mesh_block_bytes(job.size.vertex_count, job.size.index_count, job.assembly.attributes);
    VECTOR_PUSH(&bench->jobs, job);

    bench->copies += job.assembly.copy_count;
    bench->largest_block_bytes = max_u64(bench->largest_block_bytes, job.block_bytes);
    bench->output_bytes += sizeof(uint32_t) * job.size.index_count;
    for (int attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        if (job.assembly.attributes >> attribute & 1)
            bench->output_bytes += sizeof(float) * attribute_widths[attribute] * job.size.vertex_count;
}

static void load(struct bench *bench, const char *path)
{
    struct error error;
    struct drft_summary summary;
    struct drft_table table;
    size_t length;
    const uint8_t *file = map_file(path, &length);
    require(drft_validate(file, length, &summary, &error) || FAIL_AT(&error, "%s", path), &error);
    require(drft_table_read(&table, file, length, length, &error), &error);
    for (uint32_t i = 0; i < table.meshes.count; i++)
        if (table.meshes.items[i]->code == DRFT_MSHC)
            add_job(bench, &table, file, table.meshes.items[i]);
    drft_table_free(&table);
}

/* Shared memory, as the daemon's is. */
static void make_target(struct bench *bench)
{
    struct error error;
    bench->target_bytes = least_target_bytes + bench->largest_block_bytes;
    bench->target = mmap(NULL, bench->target_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(bench->target != MAP_FAILED || FAIL_ERRNO(&error, "no memory for the target"), &error);
    memset(bench->target, 1, bench->target_bytes);
}

#if defined __x86_64__
__attribute__((target("avx"))) static void stream_avx(uint8_t *to, uint64_t length)
{
    for (uint8_t *end = to + length; to < end; to += 64) {
        _mm256_stream_ps((void *)to, _mm256_set1_ps(1));
        _mm256_stream_ps((void *)(to + 32), _mm256_set1_ps(1));
    }
}

static void stream(uint8_t *to, uint64_t length)
{
    if (__builtin_cpu_supports("avx"))
        stream_avx(to, length);
    else
        for (uint64_t at = 0; at < length; at += 16)
            _mm_stream_ps((void *)(to + at), _mm_set1_ps(1));
    _mm_sfence();
}
#else
/* Elsewhere the C library knows the quickest way to fill more than the cache holds. */
static void stream(uint8_t *to, uint64_t length)
{
    memset(to, 1, length);
}
#endif

/* Both return bytes a second. */
static double time_streaming(const struct bench *bench)
{
    double start = cpu_seconds();
    uint64_t written = 0;
    for (; written < bench->output_bytes * bench->passes; written += bench->target_bytes)
        stream(bench->target, bench->target_bytes);
    return (double)written / (cpu_seconds() - start);
}

static double time_expansion(const struct bench *bench, enum simd simd)
{
    double start = cpu_seconds();
    uint64_t at = 0;
    for (uint64_t pass = 0; pass < bench->passes; pass++) {
        VECTOR_EACH (job, &bench->jobs) {
            if (at + job->block_bytes > bench->target_bytes)
                at = 0;
            struct mesh_arrays out = mesh_block_start(bench->target + at, job->size.vertex_count, job->size.index_count,
                                                      job->assembly.attributes);
            struct error error;
            float bounds[6];
            require(assembly_expand(&job->assembly, &bench->pieces, simd, &out, bounds, &error), &error);
            at += job->block_bytes;
        }
    }
    return (double)(bench->output_bytes * bench->passes) / (cpu_seconds() - start);
}

static void measure(const struct bench *bench)
{
    enum simd simd = cpu_simd();
    double streaming = 0, vector = 0, scalar = 0;
    for (int round = 0; round < ROUNDS; round++) {
        streaming = fmax(streaming, time_streaming(bench));
        vector = fmax(vector, time_expansion(bench, simd));
        scalar = fmax(scalar, time_expansion(bench, SIMD_SCALAR));
    }
    printf("%" PRIu64 " copies of %zu pieces make %.0f MB, written into %.0f MB of touched pages; best of %d rounds\n",
           bench->copies, bench->pieces.count, (double)bench->output_bytes / 1e6, (double)bench->target_bytes / 1e6,
           ROUNDS);
    printf("streaming stores   %5.1f GB/s\n", streaming / 1e9);
    printf("expansion, %-6s  %5.1f GB/s  %4.1f%% of streaming stores; target %d%%: %s\n", simd_name(simd), vector / 1e9,
           100 * vector / streaming, TARGET_PERCENT, 100 * vector >= TARGET_PERCENT * streaming ? "met" : "MISSED");
    printf("expansion, scalar  %5.1f GB/s  %4.1f%% of streaming stores\n", scalar / 1e9, 100 * scalar / streaming);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "Usage: %s FILE.drft\n", argv[0]);
        return 2;
    }
    struct bench bench = {0};
    load(&bench, argv[1]);
    if (bench.output_bytes) {
        bench.passes = (least_target_bytes + bench.output_bytes - 1) / bench.output_bytes;
        make_target(&bench);
        measure(&bench);
    } else {
        printf("%s has no copies to expand\n", argv[1]);
    }
    MAP_EACH (slot, &bench.pieces)
        piece_free(slot->pointer);
    map_free(&bench.pieces);
    VECTOR_FREE(&bench.jobs);
    return 0;
}
