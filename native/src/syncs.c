// Waits for the disk beside the worker's other calls.
#include "files.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

// Beyond that, a sync holds up the calls after it.
enum { MAX_THREADS = 16 };

struct sync {
    int fd;
    bool data_only;
    int64_t ticket;
};

static atomic_int under_way;

// A network file system writes out what it holds at each close.
static int64_t sync_and_close(int fd, bool data_only) {
    int64_t result = (data_only ? fdatasync(fd) : fsync(fd)) < 0 ? -errno : 0;
    return close(fd) < 0 ? -errno : result;
}

static void *sync_and_tell(void *argument) {
    struct sync *sync = argument;
    send_notice(SYNCED, sync->ticket, sync_and_close(sync->fd, sync->data_only));
    free(sync);
    under_way--;
    return NULL;
}

int64_t sync_file(int fd, bool data_only, int64_t ticket) {
    if (ticket == 0) return sync_and_close(fd, data_only);
    struct sync *sync = allocate(sizeof *sync);
    *sync = (struct sync){fd, data_only, ticket};
    if (++under_way > MAX_THREADS || start_thread(sync_and_tell, sync) < 0) sync_and_tell(sync);
    return 0;
}
