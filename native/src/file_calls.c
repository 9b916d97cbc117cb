#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

// As in Java's FileCall. No file gets the bits that would run it as the submitter.
enum { APPENDS = 1, ANSWERED_EARLY = 2, CONTINUES = 4, PERMISSIONS = 01777, PAGE_BYTES = 64 << 10 };
#define KEEP_TIME INT64_MIN
#define TIME_NOW (INT64_MIN + 1)

static int64_t checked(int64_t result) {
    return result < 0 ? -errno : result;
}

// Leads to that very file, even if it is a link or has no name now.
static const char *path_of(int fd) {
    static char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return path;
}

static mode_t type_of(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

// Another's lease must not hold up this worker's other calls, so the worker is told to ask again.
static int reopen(int fd, int flags) {
    if (type_of(fd) != S_IFREG) return type_of(fd) == S_IFDIR ? -EISDIR : -EOPNOTSUPP;
    int opened = open(path_of(fd), flags | O_NONBLOCK | O_CLOEXEC);
    if (opened < 0) return errno == EWOULDBLOCK ? -EINPROGRESS : -errno;
    return opened;
}

static int open_flags(int64_t flags) {
    return (int)(flags & (O_ACCMODE | O_TRUNC | O_SYNC));
}

// A network file system may learn only at close that a write has failed. So may any that is not known here.
static bool may_fail_at_close(int fd) {
    enum { ZFS_MAGIC = 0x2fc12fc1 };
    static const uint32_t local[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,    F2FS_SUPER_MAGIC,
                                     ZFS_MAGIC,        TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};
    struct statfs system;
    if (fstatfs(fd, &system) < 0) return true;
    for (size_t i = 0; i < sizeof local / sizeof *local; i++)
        if ((uint32_t)system.f_type == local[i]) return false;
    return true;
}

static int with_status(int handle, struct queue *reply) {
    if (handle < 0) return handle;
    int error = put_status(reply, handle, "");
    if (error) {
        close(handle);
        return error;
    }
    put_number(reply, may_fail_at_close(handle), 1);
    return new_handle(handle);
}

static int open_entry(int directory, const char *name, int flags) {
    if (!*name) return reopen(directory, flags);
    int found = openat(directory, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (found < 0) return -errno;
    int handle = reopen(found, flags);
    close(found);
    return handle;
}

static int create(const struct call *call, int directory) {
    int flags = open_flags(call->open.flags);
    int handle =
        openat(directory, call->name, flags | O_CREAT | O_EXCL | O_CLOEXEC, (mode_t)(call->open.mode & PERMISSIONS));
    if (handle >= 0 || errno != EEXIST || call->open.flags & O_EXCL) return (int)checked(handle);
    // Another has made it since the worker looked. If that is no plain file, ESTALE has the worker look again.
    handle = open_entry(directory, call->name, flags);
    return handle == -ENOENT || handle == -EISDIR || handle == -EOPNOTSUPP ? -ESTALE : handle;
}

static int64_t made(int result, const struct call *call, int directory, struct queue *reply) {
    return result < 0 ? -errno : put_status(reply, directory, call->name);
}

static int64_t make_symbolic_link(const struct call *call, int directory, struct queue *reply) {
    char target[PATH_MAX] = {0};
    if (call->data.length >= sizeof target) return -ENAMETOOLONG;
    memcpy(target, call->data.start, call->data.length);
    return made(symlinkat(target, directory, call->name), call, directory, reply);
}

static int64_t link_or_rename(const struct call *call, int fd, struct queue *reply) {
    int other = find_beneath(call->other_path, call->move.other_id);
    if (other < 0) return other;
    unsigned flags = (unsigned)(call->move.flags & (RENAME_NOREPLACE | RENAME_EXCHANGE));
    int64_t result =
        checked(call->kind == RENAME ? renameat2(fd, call->name, other, call->other_name, flags)
                                     : linkat(AT_FDCWD, path_of(fd), other, call->other_name, AT_SYMLINK_FOLLOW));
    if (result == 0 && call->kind == MAKE_HARD_LINK) result = put_status(reply, fd, "");
    close(other);
    return result;
}

static struct timespec time_of(int64_t nanos) {
    if (nanos == KEEP_TIME || nanos == TIME_NOW)
        return (struct timespec){.tv_nsec = nanos == KEEP_TIME ? UTIME_OMIT : UTIME_NOW};
    int64_t seconds = nanos / 1000000000, rest = nanos % 1000000000;
    return (struct timespec){(time_t)(seconds - (rest < 0)), (long)(rest < 0 ? rest + 1000000000 : rest)};
}

static int64_t set_size(const struct call *call, int fd) {
    if (call->handle >= 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return checked(ftruncate(fd, call->change.size));
    int opened = reopen(fd, O_WRONLY);
    if (opened < 0) return opened;
    int64_t result = checked(ftruncate(opened, call->change.size));
    return close(opened) < 0 ? -errno : result;
}

static int64_t change(const struct call *call, int fd, struct queue *reply) {
    int64_t error = call->change.size < 0 ? 0 : set_size(call, fd);
    if (error) return error;
    if (call->change.mode >= 0) {
        mode_t type = type_of(fd);
        if (type != S_IFREG && type != S_IFDIR) return -EOPNOTSUPP;
        mode_t allowed = type == S_IFDIR ? PERMISSIONS | S_ISGID : PERMISSIONS;
        if (chmod(path_of(fd), (mode_t)call->change.mode & allowed) < 0) return -errno;
    }
    if (utimensat(AT_FDCWD, path_of(fd),
                  (struct timespec[]){time_of(call->change.accessed), time_of(call->change.modified)}, 0) < 0)
        return -errno;
    return put_status(reply, fd, "");
}

static int64_t put_link(int fd, const char *name, struct queue *reply) {
    int64_t length = checked(readlinkat(fd, name, make_room(reply, PATH_MAX), PATH_MAX));
    if (length > 0) reply->end += (size_t)length;
    return length;
}

static void put_text(struct queue *reply, const char *text) {
    put_number(reply, strlen(text), 2);
    put_bytes(reply, text, strlen(text));
}

// One that vanishes meanwhile is left out.
static void put_entry(struct queue *reply, int directory, const struct dirent64 *entry) {
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) return;
    if (put_status(reply, directory, entry->d_name) < 0) return;
    char target[PATH_MAX] = {0};
    bool may_be_link = entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN;
    put_text(reply, entry->d_name);
    put_text(reply, may_be_link && readlinkat(directory, entry->d_name, target, sizeof target - 1) > 0 ? target : "");
}

static int find_listing(int64_t number, int fd) {
    if (number == 0) return new_handle((int)checked(openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)));
    struct stat wanted, found;
    if (!is_handle(number) || fstat((int)number, &found) < 0 || fstat(fd, &wanted) < 0) return -EBADF;
    return found.st_dev == wanted.st_dev && found.st_ino == wanted.st_ino ? (int)number : -EBADF;
}

// The directory stays open from page to page. On overlayfs, among others, a place in it means nothing to a later open.
static int64_t list(const struct call *call, int fd, struct queue *reply) {
    int directory = find_listing(call->listing, fd);
    if (directory < 0) return directory;
    static struct dirent64 batch[16];
    int64_t length = 1;
    while (length > 0 && reply->end < PAGE_BYTES) {
        length = checked(getdents64(directory, batch, sizeof batch));
        for (int64_t at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)((const char *)batch + at);
            put_entry(reply, directory, entry);
            at += entry->d_reclen;
        }
    }
    if (length == 0 || (length < 0 && call->listing == 0)) close_handle(directory);
    put_number(reply, (uint64_t)directory, 8);
    return length < 0 ? length : length > 0;
}

static int64_t put_space(int fd, struct queue *reply) {
    struct statfs space;
    if (fstatfs(fd, &space) < 0) return -errno;
    const uint64_t numbers[] = {space.f_blocks, space.f_bfree, space.f_bavail, space.f_files, space.f_ffree};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) put_number(reply, numbers[i], 8);
    return space.f_frsize;
}

static int64_t read_at(const struct call *call, int fd, struct queue *reply) {
    if (call->read.size < 0 || call->read.size > MAX_CALL_DATA) return -EINVAL;
    int64_t count =
        checked(pread(fd, make_room(reply, (size_t)call->read.size), (size_t)call->read.size, call->read.offset));
    if (count > 0) reply->end += (size_t)count;
    return count;
}

static int64_t write_at(const struct call *call, int fd) {
    if (call->write.offset < 0 || call->write.offset > INT64_MAX - (int64_t)call->data.length) return -EINVAL;
    if (call->write.flags & ANSWERED_EARLY && is_lease_broken(fd)) return -ETIME;
    // Only appends move the handle's position, so that is where its last one ended.
    off_t last_end = call->write.flags & CONTINUES ? lseek(fd, 0, SEEK_CUR) : -1;
    size_t done = 0;
    do {
        struct iovec rest = {(char *)call->data.start + done, call->data.length - done};
        ssize_t count = call->write.flags & APPENDS ? pwritev2(fd, &rest, 1, -1, RWF_APPEND)
                                                    : pwritev2(fd, &rest, 1, call->write.offset + (int64_t)done, 0);
        if (count < 0) return -errno;
        done += (size_t)count;
    } while (done < call->data.length && call->write.flags & ANSWERED_EARLY);
    return last_end >= 0 && lseek(fd, 0, SEEK_CUR) != last_end + (off_t)done ? -EILSEQ : (int64_t)done;
}

static sigjmp_buf page_refused;

static void on_refused_page(int signal) {
    siglongjmp(page_refused, signal);
}

// Gives whether another has changed one of the same bytes. The kernel tells of a disk that has no room by a signal.
static int store_differences(volatile char *file, const char *before, const char *after, size_t length) {
    if (sigsetjmp(page_refused, 1)) return -ENOSPC;
    sigset_t refusal, usual;
    sigemptyset(&refusal);
    sigaddset(&refusal, SIGBUS);
    signal(SIGBUS, on_refused_page);
    pthread_sigmask(SIG_UNBLOCK, &refusal, &usual);
    bool collides = false;
    for (size_t i = 0; i < length; i++) {
        if (before[i] == after[i]) continue;
        collides |= file[i] != before[i];
        file[i] = after[i];
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return collides;
}

// Others may be changing the bytes in between, so these go through a mapping, one by one. As on a local disk, what lies
// beyond the end of the file is dropped.
static int64_t write_changes(const struct call *call, int fd, struct queue *reply) {
    size_t length = call->data.length / 2;
    struct stat status;
    if (call->write.offset < 0 || fstat(fd, &status) < 0) return -EINVAL;
    if (length == 0 || call->write.offset >= status.st_size) return (int64_t)length;
    size_t within =
        status.st_size - call->write.offset < (int64_t)length ? (size_t)(status.st_size - call->write.offset) : length;
    size_t skipped = (size_t)(call->write.offset % sysconf(_SC_PAGESIZE));
    char *pages =
        mmap(NULL, skipped + within, PROT_READ | PROT_WRITE, MAP_SHARED, fd, call->write.offset - (int64_t)skipped);
    if (pages == MAP_FAILED) return -errno;
    int collides = store_differences(pages + skipped, call->data.start, call->data.start + length, within);
    munmap(pages, skipped + within);
    if (collides > 0) put_number(reply, 1, 1);
    return collides < 0 ? collides : (int64_t)length;
}

static int64_t sync_or_flush(const struct call *call, int fd) {
    int opened = call->handle >= 0 ? dup(fd) : openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0) return -errno;
    // A network file system writes out what it holds at each close.
    return call->kind == FLUSH ? checked(close(opened)) : sync_file(opened, call->sync.data_only, call->sync.ticket);
}

static int64_t lease(const struct call *call, int fd, struct queue *reply) {
    int64_t seconds = set_lease(fd, (int)call->lease.type);
    if (seconds < 0 || call->lease.type == F_UNLCK) return seconds;
    int64_t error = put_status(reply, fd, "");
    if (!error && call->lease.size > 0) error = read_at(&(struct call){.read = {0, call->lease.size}}, fd, reply);
    if (error < 0) set_lease(fd, F_UNLCK);
    return error < 0 ? error : seconds;
}

// A lock belongs to an open file, so each of its owners needs one. It may come to want locks of either kind.
static int open_for_locks(int fd) {
    int handle = reopen(fd, O_RDWR);
    if (handle < 0 && handle != -EINPROGRESS) handle = reopen(fd, fcntl(fd, F_GETFL) & O_ACCMODE);
    return handle == -EACCES ? (int)checked(fcntl(fd, F_DUPFD_CLOEXEC, fd)) : handle;
}

static int64_t lock(const struct call *call, int fd, struct queue *reply) {
    if (call->lock.first < 0 || call->lock.last < call->lock.first) return -EINVAL;
    struct flock range = {.l_type = (short)call->lock.type,
                          .l_start = call->lock.first,
                          .l_len = call->lock.last == INT64_MAX ? 0 : call->lock.last - call->lock.first + 1};
    if (call->kind == LOCK) return checked(fcntl(fd, F_OFD_SETLK, &range));
    if (fcntl(fd, F_OFD_GETLK, &range) < 0) return -errno;
    put_number(reply, (uint64_t)range.l_start, 8);
    put_number(reply, (uint64_t)(range.l_len == 0 ? INT64_MAX : range.l_start + (range.l_len - 1)), 8);
    return range.l_type;
}

static int64_t lock_whole(int fd, int64_t type) {
    return checked(flock(fd, LOCK_NB | (type == F_RDLCK ? LOCK_SH : type == F_WRLCK ? LOCK_EX : LOCK_UN)));
}

int64_t make_call(const struct call *call, int fd, struct queue *reply) {
    switch (call->kind) {
    case LOOK: return put_status(reply, fd, call->name);
    case LIST: return list(call, fd, reply);
    case READ_LINK: return put_link(fd, "", reply);
    case ACCESS: return checked(access(path_of(fd), (int)(call->mask & (R_OK | W_OK | X_OK))));
    case SPACE: return put_space(fd, reply);
    case OPEN: return with_status(open_entry(fd, call->name, open_flags(call->open.flags)), reply);
    case CREATE: return with_status(create(call, fd), reply);
    case MAKE_DIRECTORY: return made(mkdirat(fd, call->name, (mode_t)(call->mode & PERMISSIONS)), call, fd, reply);
    case MAKE_SYMBOLIC_LINK: return make_symbolic_link(call, fd, reply);
    case MAKE_HARD_LINK:
    case RENAME: return link_or_rename(call, fd, reply);
    case REMOVE: return checked(unlinkat(fd, call->name, call->is_directory ? AT_REMOVEDIR : 0));
    case CHANGE: return change(call, fd, reply);
    case READ: return read_at(call, fd, reply);
    case WRITE: return write_at(call, fd);
    case WRITE_CHANGES: return write_changes(call, fd, reply);
    case ALLOCATE:
        return checked(fallocate(fd, (int)call->allocate.mode, call->allocate.offset, call->allocate.length));
    case SYNC:
    case FLUSH: return sync_or_flush(call, fd);
    case CLOSE: return close_handle(fd);
    case OPEN_FOR_LOCKS: return new_handle(open_for_locks(fd));
    case LOCK:
    case TEST_LOCK: return lock(call, fd, reply);
    case LOCK_WHOLE: return lock_whole(fd, call->lock.type);
    case LEASE: return lease(call, fd, reply);
    default: return -ENOSYS;
    }
}
