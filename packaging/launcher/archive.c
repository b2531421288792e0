/* The bundle that follows this program in its file, and making a folder hold it. */
#include "launcher.h"

#include <sys/auxv.h>
#include <zlib.h>

#define MAGIC "BRAIN\0\0\1"
#define PART ".part"
#define CHUNK (1 << 18)

#define EACH(entry_, archive)                                                      \
    for (const struct entry *entry_ = (const void *)(archive)->index;              \
         (const char *)entry_ < (archive)->index + (archive)->trailer.index_size; \
         entry_ = (const void *)(entry_->name + entry_->name_size))

static _Noreturn void damaged(const struct archive *archive) {
    fail("%s is damaged or incomplete; copy it again.", archive->path);
}

static void read_at(const struct archive *archive, void *into, size_t size, off_t offset) {
    if (pread(archive->file, into, size, offset) != (ssize_t)size) damaged(archive);
}

void open_archive(struct archive *archive) {
    struct trailer *trailer = &archive->trailer;
    const char *self = access("/proc/self/exe", F_OK) ? (const char *)getauxval(AT_EXECFN) : "/proc/self/exe";
    if (!realpath(self, archive->path)) snprintf(archive->path, PATH_MAX, "%s", (const char *)getauxval(AT_EXECFN));
    if ((archive->file = open(self, O_RDONLY | O_CLOEXEC)) < 0)
        fail("Could not read %s (%s); it must be readable as well as executable.", archive->path, strerror(errno));

    off_t end = lseek(archive->file, 0, SEEK_END) - (off_t)sizeof *trailer;
    read_at(archive, trailer, sizeof *trailer, end);
    if (memcmp(trailer->magic, MAGIC, sizeof trailer->magic) || trailer->index_size > (uint64_t)end) damaged(archive);
    if (!(archive->index = malloc(trailer->index_size))) damaged(archive);
    read_at(archive, archive->index, trailer->index_size, end - trailer->index_size);
    uLong crc = crc32(0, (Bytef *)archive->index, trailer->index_size);
    crc = crc32(crc, (Bytef *)trailer + sizeof trailer->crc, sizeof *trailer - sizeof trailer->crc);
    if (crc != trailer->crc) damaged(archive);
    memcpy(archive->key, trailer->key, KEY_LENGTH);
}

static bool is_later(struct timespec one, struct timespec other) {
    return one.tv_sec > other.tv_sec || (one.tv_sec == other.tv_sec && one.tv_nsec > other.tv_nsec);
}

/* Reading every file would take most of a second, so this goes by kind, size and time. */
static bool is_intact(const struct entry *entry, int folder, const struct stat *whole) {
    struct stat status;
    if (fstatat(folder, entry->name, &status, AT_SYMLINK_NOFOLLOW)) return false;
    if (entry->kind == 'd') return S_ISDIR(status.st_mode);
    if ((uint64_t)status.st_size != entry->size || is_later(status.st_mtim, whole->st_mtim)) return false;
    if (entry->kind == 'l') return S_ISLNK(status.st_mode);
    return S_ISREG(status.st_mode) && (entry->kind != 'x' || (status.st_mode & S_IXUSR));
}

bool is_unpacked(const struct archive *archive, int folder) {
    struct stat whole;
    if (fstatat(folder, WHOLE, &whole, 0)) return false;
    EACH(entry, archive) if (!is_intact(entry, folder, &whole)) return false;
    return true;
}

static bool write_all(int file, const Bytef *bytes, size_t size) {
    for (ssize_t written; size; bytes += written, size -= written)
        if ((written = write(file, bytes, size)) < 0) return false;
    return true;
}

/* zlib checks the stream's own checksum at its end. */
static bool inflate_into(const struct archive *archive, const struct entry *entry, int file) {
    static Bytef in[CHUNK], out[CHUNK];
    z_stream stream = {0};
    bool written = true;
    if (inflateInit(&stream) != Z_OK) fail("There is not enough memory to unpack Brain; free some.");
    for (int state = Z_OK; written && state != Z_STREAM_END;) {
        if (!stream.avail_in) {
            uint64_t left = entry->packed_size - stream.total_in;
            stream.next_in = in, stream.avail_in = left < CHUNK ? left : CHUNK;
            read_at(archive, in, stream.avail_in, entry->offset + stream.total_in);
        }
        stream.next_out = out, stream.avail_out = CHUNK;
        state = inflate(&stream, Z_NO_FLUSH);
        if ((state != Z_OK && state != Z_STREAM_END) || stream.total_out > entry->size) damaged(archive);
        written = write_all(file, out, CHUNK - stream.avail_out);
    }
    inflateEnd(&stream);
    return written;
}

static bool write_link(const struct archive *archive, const struct entry *entry, int folder) {
    Bytef packed[PATH_MAX], target[PATH_MAX] = "";
    uLongf size = sizeof target - 1;
    if (entry->packed_size > sizeof packed) damaged(archive);
    read_at(archive, packed, entry->packed_size, entry->offset);
    if (uncompress(target, &size, packed, entry->packed_size) != Z_OK) damaged(archive);
    return !symlinkat((char *)target, folder, PART);
}

static bool write_file(const struct archive *archive, const struct entry *entry, int folder) {
    int file = openat(folder, PART, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, entry->kind == 'x' ? 0700 : 0600);
    if (file < 0) return false;
    bool written = inflate_into(archive, entry, file);
    return !close(file) && written;
}

/* A file is renamed into place, so a Brain that runs from this folder meanwhile never sees half of one. */
static bool place(const struct archive *archive, const struct entry *entry, int folder) {
    if (entry->kind == 'd') return !mkdirat(folder, entry->name, 0700) || errno == EEXIST;
    unlinkat(folder, PART, 0);
    return (entry->kind == 'l' ? write_link : write_file)(archive, entry, folder) &&
           !renameat(folder, PART, folder, entry->name);
}

/* Files count only if they were synced before WHOLE was made: after a power cut, others may be of the right size and
 * hold nothing. */
bool unpack(const struct archive *archive, int folder) {
    struct stat whole;
    bool was_whole = !fstatat(folder, WHOLE, &whole, 0);
    if (was_whole && (unlinkat(folder, WHOLE, 0) || fsync(folder))) return false;
    EACH(entry, archive) {
        if (!(was_whole && is_intact(entry, folder, &whole)) && !place(archive, entry, folder)) return false;
    }
    if (syncfs(folder)) return false;
    int mark = openat(folder, WHOLE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return mark >= 0 && !close(mark);
}
