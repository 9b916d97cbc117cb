// Makes harmless forms of some system calls, and prints what each gives: "ok", "denied", "absent" or "other".
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static void show(const char *name, long result) {
    printf("%s %s\n", name, result >= 0 ? "ok" : errno == EPERM ? "denied" : errno == ENOSYS ? "absent" : "other");
}

int main(void) {
    char from = 'x', to;
    show("keyctl", syscall(SYS_keyctl, -1, 0, 0, 0, 0));
    show("bpf", syscall(SYS_bpf, -1, NULL, 0));
    show("io_uring_setup", syscall(SYS_io_uring_setup, 0, NULL));
    show("userfaultfd", syscall(SYS_userfaultfd, 1));
    show("clone3", syscall(SYS_clone3, NULL, 0));
    show("TIOCSTI", ioctl(-1, TIOCSTI, &from));
    show("other_ioctl", ioctl(-1, TIOCGWINSZ, NULL));
    show("process_vm_readv", process_vm_readv(getpid(), &(struct iovec){&to, 1}, 1, &(struct iovec){&from, 1}, 1, 0));
    show("personality", personality(ADDR_NO_RANDOMIZE));
    show("unshare_files", unshare(CLONE_FILES));
    show("unshare_user", unshare(CLONE_NEWUSER));
    return 0;
}
