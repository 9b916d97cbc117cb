#include "namespaces.h"
#include "system.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

void make_namespaces(int flags, bool is_inside) {
    flags |= CLONE_NEWNS;
    // Root needs no user namespace, and in one would lose its right to other users' files.
    bool made = (is_inside || geteuid() == 0) && unshare(flags) == 0;
    if (!made && !enter_own_user_namespace(flags, geteuid())) die(CANNOT, "cannot make a namespace");
    must(mount("", "/", "", MS_REC | MS_SLAVE, ""), "cannot make a mount namespace");
}

// Gives -1 for one that this process is in already, which it may have no right to enter again.
static int open_namespace(const char *holder, const char *kind) {
    char *path = format("%s/ns/%s", holder, kind), *own_path = format("/proc/self/ns/%s", kind);
    int namespace = must(open(path, O_RDONLY | O_CLOEXEC), "cannot find the job's namespaces");
    struct stat wanted, own;
    if (fstat(namespace, &wanted) == 0 && stat(own_path, &own) == 0 && wanted.st_ino == own.st_ino)
        close_descriptor(&namespace);
    free(path);
    free(own_path);
    return namespace;
}

void enter_namespaces(const char *holder) {
    int namespaces[] = {open_namespace(holder, "user"), open_namespace(holder, "net"), open_namespace(holder, "mnt")};
    for (size_t i = 0; i < sizeof namespaces / sizeof *namespaces; i++) {
        if (namespaces[i] >= 0) must(setns(namespaces[i], 0), "cannot enter the job's namespaces");
        close_descriptor(&namespaces[i]);
    }
}
