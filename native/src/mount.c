// Holds a FUSE mount in a namespace of its own. The agent reads the kernel's requests from a copy of the descriptor.
// When both have closed theirs, every call into the mount fails, and none is left waiting.
#include "lasting.h"
#include "namespaces.h"
#include "roles.h"
#include "system.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

// The number of DROP_PAGES is a node's, and is sent back when its pages are gone.
enum mount_order { FORGET_UNUSED = 'u', DROP_PAGES = 'd' };

// As in Java's FileCall.
enum { MAX_DATA = 260 << 10 };

struct order {
    int64_t kind, number;
};

static int device = -1, orders[2];
static unsigned long mount_flags;

static void drop_pages(int64_t node) {
    struct {
        struct fuse_out_header header;
        struct fuse_notify_inval_inode_out file;
    } notice = {{.len = sizeof notice, .error = FUSE_NOTIFY_INVAL_INODE}, {.ino = (uint64_t)node}};
    write_all(device, &notice, sizeof notice);
    answer_agent(node);
}

// Both orders may wait for the agent's answers, and cannot be killed meanwhile. So the agent must not make these calls.
static void *carry_out_orders(void *directory) {
    for (struct order order; read_all(orders[0], &order, sizeof order);) {
        // A remount has the kernel drop the names that nobody is using.
        if (order.kind == FORGET_UNUSED) mount(NULL, directory, NULL, MS_REMOUNT | mount_flags, "");
        if (order.kind == DROP_PAGES) drop_pages(order.number);
    }
    return NULL;
}

static void obey(int kind, int64_t number) {
    write_all(orders[1], &(struct order){kind, number}, sizeof(struct order));
}

static int hand_over(int handed[MAX_HANDED]) {
    handed[0] = dup(device);
    return 1;
}

int hold_mount(const char *socket_name, const char *directory, bool is_writable, const char *user, const char *mounts) {
    listen_for_agents(socket_name);
    make_namespaces(CLONE_NEWNS, user, mounts);
    device = must(open("/dev/fuse", O_RDWR | O_NONBLOCK | O_CLOEXEC), "cannot open /dev/fuse");
    // A writable directory's server decides who may do what. Here the kernel could only judge by modes that are stale.
    const char *options = format("fd=%d,rootmode=40000,user_id=%u,group_id=%u,max_read=%d%s", device, geteuid(),
                                 getegid(), MAX_DATA, is_writable ? "" : ",default_permissions");
    mount_flags = MS_NOSUID | MS_NODEV | (is_writable ? 0 : MS_RDONLY);
    must(mount("potluck", directory, "fuse.potluck", mount_flags, options), "cannot mount FUSE");
    must(pipe2(orders, O_CLOEXEC), "cannot make a pipe");
    must(start_thread(carry_out_orders, (void *)directory), "cannot start a thread");
    attend_agents((struct role){hand_over, obey});
}
