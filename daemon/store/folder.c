#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hash.h"
#include "store/disk.h"

enum {
    KEY_DIGITS = 16,
    USUAL_INDEX_BYTES = 4096,
};

void folder_init(struct folder *folder, const char *cache_dir)
{
    folder->path = text_format("%s/v1", cache_dir);
    folder->lock_fd = -1;
}

void folder_free(struct folder *folder)
{
    if (folder->lock_fd >= 0)
        close(folder->lock_fd);
    free(folder->path);
}

char *folder_pack_path(const struct folder *folder, struct pack_name name)
{
    return text_format("%s/%016" PRIx64 "-%016" PRIx64 "-%016" PRIx64 ".pack", folder->path, name.file_key,
                       name.identity, name.serial);
}

char *folder_label_path(const struct folder *folder, uint64_t file_key)
{
    return text_format("%s/%016" PRIx64 ".label", folder->path, file_key);
}

static bool make_folders(const char *path, struct error *error)
{
    char *partial = text_copy(path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(partial, 0700); /* an error that matters shows at the last step */
        *slash = '/';
    }
    free(partial);
    return mkdir(path, 0700) == 0 || errno == EEXIST || FAIL_ERRNO(error, "cannot create %s", path);
}

static bool still_locked(const struct folder *folder, const char *lock_path)
{
    struct stat held;
    struct stat named;
    return folder->lock_fd >= 0 && fstat(folder->lock_fd, &held) == 0 && stat(lock_path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

static bool lock(struct folder *folder, const char *lock_path, struct error *error)
{
    if (folder->lock_fd >= 0)
        close(folder->lock_fd);
    folder->lock_fd = -1;
    if (!make_folders(folder->path, error))
        return false;
    int fd = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0)
        return FAIL_ERRNO(error, "cannot write to %s", folder->path);
    if (flock(fd, LOCK_EX | LOCK_NB) == 0) {
        folder->lock_fd = fd;
        return true;
    }
    if (errno == EWOULDBLOCK)
        error_set_transient(error, "another daemon is writing to %s; give each its own cache.dir", folder->path);
    else
        error_set_errno(error, "cannot lock %s", lock_path);
    close(fd);
    return false;
}

enum folder_lock folder_lock(struct folder *folder, struct error *error)
{
    char *lock_path = text_format("%s/lock", folder->path);
    enum folder_lock state = FOLDER_STILL_OURS;
    if (!still_locked(folder, lock_path))
        state = lock(folder, lock_path, error) ? FOLDER_NEWLY_OURS : FOLDER_NOT_OURS;
    free(lock_path);
    return state;
}

/* Steps over a key and the text that must follow it. */
static bool take_key(const char **text, uint64_t *key, const char *then)
{
    if (strspn(*text, "0123456789abcdef") != KEY_DIGITS || strncmp(*text + KEY_DIGITS, then, strlen(then)) != 0)
        return false;
    *key = strtoull(*text, NULL, 16);
    *text += KEY_DIGITS + strlen(then);
    return true;
}

static bool is_pack_name(const char *text, struct pack_name *name)
{
    return take_key(&text, &name->file_key, "-") && take_key(&text, &name->identity, "-") &&
           take_key(&text, &name->serial, ".pack") && !*text;
}

static bool is_label_name(const char *text, uint64_t *file_key)
{
    return take_key(&text, file_key, ".label") && !*text;
}

/* As stored, a label's bytes follow their checksum. One that is damaged has no bytes. */
static bool read_label(const struct folder *folder, uint64_t file_key, struct folder_listing *listing)
{
    uint64_t checksum;
    uint8_t stored[sizeof checksum + LABEL_MAX_BYTES] = {0};
    char *path = folder_label_path(folder, file_key);
    struct disk_operation read = {.path = path, .buffer = stored, .length = sizeof stored};
    disk_run_blocking(&read);
    free(path);
    if (read.error)
        return read.error == ENOENT;
    struct label label = {.file_key = file_key, .length = less_or_zero(read.moved, sizeof checksum)};
    memcpy(&checksum, stored, sizeof checksum);
    if (checksum != hash_bytes(file_key, stored + sizeof checksum, label.length))
        label.length = 0;
    label.bytes = memory_copy(stored + sizeof checksum, label.length);
    VECTOR_PUSH(&listing->labels, label);
    return true;
}

bool folder_write_label(const struct folder *folder, const struct label *label)
{
    uint64_t checksum = hash_bytes(label->file_key, label->bytes, label->length);
    uint8_t stored[sizeof checksum + LABEL_MAX_BYTES];
    memcpy(stored, &checksum, sizeof checksum);
    memcpy(stored + sizeof checksum, label->bytes, label->length);

    char *draft_path = text_format("%s/label.new", folder->path);
    char *path = folder_label_path(folder, label->file_key);
    unlink(draft_path);
    struct disk_operation write = {
        .path = draft_path, .writes = true, .buffer = stored, .length = sizeof checksum + label->length};
    disk_run_blocking(&write);
    bool written = !write.error && rename(draft_path, path) == 0;
    free(draft_path);
    free(path);
    return written;
}

static int by_use(const void *left, const void *right)
{
    const struct listed_pack *a = left;
    const struct listed_pack *b = right;
    return a->used_ns != b->used_ns ? COMPARE(a->used_ns, b->used_ns) : COMPARE(a->name.serial, b->name.serial);
}

static bool list_file(const struct folder *folder, int folder_fd, const char *name, struct folder_listing *listing)
{
    struct stat status;
    if (fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT;
    if (!S_ISREG(status.st_mode))
        return true;
    struct listed_pack pack = {
        .bytes = (uint64_t)status.st_size,
        .used_ns = (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec,
        .kept = status.st_mode & S_ISVTX,
    };
    if (is_pack_name(name, &pack.name))
        VECTOR_PUSH(&listing->packs, pack);
    uint64_t file_key;
    return !is_label_name(name, &file_key) || read_label(folder, file_key, listing);
}

bool folder_list(const struct folder *folder, struct folder_listing *listing)
{
    DIR *directory = opendir(folder->path);
    if (!directory)
        return errno == ENOENT || errno == ENOTDIR;
    bool is_whole = true;
    for (struct dirent *entry; errno = 0, (entry = readdir(directory));)
        is_whole &= list_file(folder, dirfd(directory), entry->d_name, listing);
    is_whole &= errno == 0;
    closedir(directory);
    VECTOR_SORT(&listing->packs, by_use);
    return is_whole;
}

void listing_free(struct folder_listing *listing)
{
    VECTOR_FREE(&listing->packs);
    VECTOR_EACH (label, &listing->labels)
        free(label->bytes);
    VECTOR_FREE(&listing->labels);
}

struct pack_entry *folder_read_index(const struct folder *folder, struct pack_name name, uint64_t pack_bytes,
                                     size_t *count, int *error)
{
    const size_t lengths[] = {USUAL_INDEX_BYTES, pack_index_bytes(PACK_MAX_ENTRIES)};
    char *path = folder_pack_path(folder, name);
    struct pack_entry *entries = NULL;
    for (size_t i = 0; i < COUNT_OF(lengths) && !entries; i++) {
        struct disk_operation read = {.path = path, .buffer = memory_resize(NULL, lengths[i], 1), .length = lengths[i]};
        disk_run_blocking(&read);
        entries = pack_decode_index(name, read.buffer, read.moved, pack_bytes, count);
        *error = read.error ? read.error : EBADMSG;
        free(read.buffer);
    }
    free(path);
    return entries;
}

void folder_touch(const struct folder *folder, const struct listed_pack *pack)
{
    char *path = folder_pack_path(folder, pack->name);
    struct timespec used = {(time_t)(pack->used_ns / NS_PER_S), (long)(pack->used_ns % NS_PER_S)};
    /* Where these fail, the next run only evicts in a worse order. */
    (void)utimensat(AT_FDCWD, path, (struct timespec[]){used, used}, AT_SYMLINK_NOFOLLOW);
    (void)chmod(path, pack->kept ? 0600 | S_ISVTX : 0600);
    free(path);
}
