#include "namespaces.h"
#include "system.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static void keep_mounts_inside(void) {
    must(mount("", "/", "", MS_REC | MS_SLAVE, ""), "cannot make a mount namespace");
}

// Gives -1 for one that this process is in already, which it may have no right to enter again.
static int open_namespace(const char *path, const char *own_path) {
    int namespace = must(open(path, O_RDONLY | O_CLOEXEC), "cannot find the job's namespaces");
    struct stat wanted, own;
    if (fstat(namespace, &wanted) == 0 && stat(own_path, &own) == 0 && wanted.st_ino == own.st_ino)
        close_descriptor(&namespace);
    return namespace;
}

static void enter(const char *user, const char *other, const char *own_other) {
    int namespaces[] = {open_namespace(user, "/proc/self/ns/user"), other ? open_namespace(other, own_other) : -1};
    for (size_t i = 0; i < sizeof namespaces / sizeof *namespaces; i++) {
        if (namespaces[i] >= 0) must(setns(namespaces[i], 0), "cannot enter the job's namespaces");
        close_descriptor(&namespaces[i]);
    }
}

void make_namespaces(int flags, const char *user, const char *mounts) {
    if (user) enter(user, mounts, "/proc/self/ns/mnt");
    // Root needs no user namespace, and in one would lose its right to other users' files.
    bool made = (user || geteuid() == 0) && unshare(flags) == 0;
    if (!made && !enter_own_user_namespace(flags, geteuid())) die(CANNOT, "cannot make a namespace");
    if (flags & CLONE_NEWNS) keep_mounts_inside();
}

static void enter_one(const char *holder, const char *kind) {
    char *user = format("%s/ns/user", holder), *other = format("%s/ns/%s", holder, kind);
    char *own = format("/proc/self/ns/%s", kind);
    enter(user, other, own);
    free(user);
    free(other);
    free(own);
}

void enter_mounts(const char *holder) {
    enter_one(holder, "mnt");
}

// MPIs list the devices in /sys, which shows those of the network that it was mounted in. The kernel lets a user
// mount it only with the flags that it has.
void enter_network(const char *holder) {
    enter_one(holder, "net");
    must(unshare(CLONE_NEWNS), "cannot make a mount namespace");
    keep_mounts_inside();
    struct statvfs present;
    must(statvfs("/sys", &present), "cannot look at /sys");
    unsigned long flags = MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC;
    if (present.f_flag & ST_NOATIME) flags |= MS_NOATIME;
    else if (!(present.f_flag & ST_RELATIME)) flags |= MS_STRICTATIME;
    must(mount("sysfs", "/sys", "sysfs", flags, ""), "cannot mount /sys for the job's network");
}
