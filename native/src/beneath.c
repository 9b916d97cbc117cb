// Finds and describes files beneath the directory that is served, one name at a time and never through a link.
#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int root = -1;
static struct statx base_status;

static int look(int fd, const char *name, struct statx *status) {
    int flags = AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT;
    return statx(fd, name, flags, STATX_BASIC_STATS | STATX_BTIME, status) < 0 ? -errno : 0;
}

int open_root(const char *path, const char *base) {
    root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0) return -errno;
    if (look(root, base, &base_status) < 0) look(root, "", &base_status);
    return root;
}

// The numbers of several file systems repeat each other. Those of the base stay as they are, which suits 32-bit
// programs.
static uint64_t id_of(const struct statx *status) {
    uint64_t major = status->stx_dev_major ^ base_status.stx_dev_major;
    uint64_t minor = status->stx_dev_minor ^ base_status.stx_dev_minor;
    return status->stx_ino ^ major << 54 ^ minor << 40;
}

static uint64_t nanos_of(struct statx_timestamp time) {
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

int put_status(struct queue *reply, int fd, const char *name) {
    struct statx status;
    int error = look(fd, name, &status);
    if (error) return error;
    const uint64_t numbers[] = {id_of(&status),
                                status.stx_size,
                                status.stx_blocks,
                                nanos_of(status.stx_atime),
                                nanos_of(status.stx_mtime),
                                nanos_of(status.stx_ctime),
                                status.stx_mask & STATX_BTIME ? nanos_of(status.stx_btime) : 0,
                                (uint64_t)status.stx_mode << 32 | status.stx_nlink};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) put_number(reply, numbers[i], 8);
    return 0;
}

int find_beneath(const char *path, int64_t id) {
    int fd = fcntl(root, F_DUPFD_CLOEXEC, root);
    if (fd < 0) return -errno;
    while (*path) {
        char name[NAME_MAX + 2] = {0};
        size_t length = strcspn(path, "/");
        memcpy(name, path, length <= NAME_MAX ? length : NAME_MAX + 1);
        path += length + (path[length] == '/');
        // With O_DIRECTORY the kernel also makes a mount that an automounter holds back.
        int next = openat(fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC | (*path ? O_DIRECTORY : 0)), error = errno;
        close(fd);
        if (next < 0) return id != 0 && (error == ENOENT || error == ENOTDIR) ? -ESTALE : -error;
        fd = next;
    }
    struct statx status;
    if (id == 0 || (look(fd, "", &status) == 0 && id_of(&status) == (uint64_t)id)) return fd;
    close(fd);
    return -ESTALE;
}
