// Holds a FUSE mount in a namespace of its own, and passes the kernel's requests to the agent and the answers back.
// Only this process has the connection. So when it ends, every call into the mount fails, and none is left waiting.
#include "frames.h"
#include "namespaces.h"
#include "roles.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

// On stdin and stdout. The first frame out is READY; if there can be no mount, stderr says why.
enum mount_frame { MOUNT_READY = 'R', FUSE_MESSAGE = 'f', FORGET_UNUSED = 'u', DROP_PAGES = 'd' };

// MAX_DATA is that of Java's FileCall.
enum { MAX_DATA = 256 << 10, MAX_MESSAGE = MAX_DATA + 8192, PIPE_BYTES = 512 << 10, NOTICE_BYTES = 40 };

static int device = -1;
static unsigned long mount_flags;
static sem_t asked_to_forget, asked_to_drop;
// The agent sends the next only when it has this one back.
static char drop_notice[NOTICE_BYTES];
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;

static void *pass_to_agent(void *unused) {
    (void)unused;
    static char frame[FRAME_HEADER + MAX_MESSAGE] = {FUSE_MESSAGE};
    while (true) {
        ssize_t length = read(device, frame + FRAME_HEADER, MAX_MESSAGE);
        // The request was taken back.
        if (length < 0 && (errno == ENOENT || errno == EINTR)) continue;
        if (length <= 0) break;
        memcpy(frame + 1, &(uint32_t){htonl((uint32_t)length)}, sizeof(uint32_t));
        pthread_mutex_lock(&output_lock);
        if (!write_all(STDOUT_FILENO, frame, FRAME_HEADER + (size_t)length)) break;
        pthread_mutex_unlock(&output_lock);
    }
    _exit(0);
}

// A remount has the kernel drop the names that nobody is using. It may wait for answers, so it has its own thread.
static void *forget_unused(void *directory) {
    while (sem_wait(&asked_to_forget) == 0 || errno == EINTR)
        mount(NULL, directory, NULL, MS_REMOUNT | mount_flags, "");
    return NULL;
}

// The kernel writes a file's changed pages back before it drops them, and so waits for answers here too.
static void *drop_pages(void *unused) {
    (void)unused;
    while (true) {
        if (sem_wait(&asked_to_drop) < 0) continue;
        char notice[NOTICE_BYTES];
        memcpy(notice, drop_notice, sizeof notice);
        write_all(device, notice, sizeof notice);
        pthread_mutex_lock(&output_lock);
        if (!send_frame(STDOUT_FILENO, DROP_PAGES, notice, sizeof notice)) _exit(0);
        pthread_mutex_unlock(&output_lock);
    }
}

static void start_thread(void *(*work)(void *), const char *argument) {
    pthread_t thread;
    if ((errno = pthread_create(&thread, NULL, work, (void *)argument)) != 0) die(CANNOT, "cannot start a thread");
}

int hold_mount(const char *directory, bool is_writable, const char *holder) {
    block_signals();
    if (holder) enter_namespaces(holder);
    make_namespaces(0, holder != NULL);
    device = must(open("/dev/fuse", O_RDWR | O_CLOEXEC), "cannot open /dev/fuse");
    // A writable directory's server decides who may do what. Here the kernel could only judge by modes that are stale.
    const char *options = format("fd=%d,rootmode=40000,user_id=%u,group_id=%u,max_read=%d%s", device, geteuid(),
                                 getegid(), MAX_DATA, is_writable ? "" : ",default_permissions");
    mount_flags = MS_NOSUID | MS_NODEV | (is_writable ? 0 : MS_RDONLY);
    must(mount("potluck", directory, "fuse.potluck", mount_flags, options), "cannot mount FUSE");
    fcntl(STDIN_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_BYTES);
    send_frame(STDOUT_FILENO, MOUNT_READY, "", 0);
    sem_init(&asked_to_forget, false, 0);
    sem_init(&asked_to_drop, false, 0);
    start_thread(pass_to_agent, NULL);
    start_thread(drop_pages, NULL);
    start_thread(forget_unused, directory);
    static struct queue answer;
    // The kernel refuses an answer to a request that was taken back, and itself fails one whose answer is unsound.
    for (int kind; (kind = receive_frame(STDIN_FILENO, MAX_MESSAGE, &answer)) >= 0;) {
        if (kind == FORGET_UNUSED) sem_post(&asked_to_forget);
        else if (kind == DROP_PAGES && answer.end == NOTICE_BYTES) {
            memcpy(drop_notice, answer.memory, NOTICE_BYTES);
            sem_post(&asked_to_drop);
        } else write_all(device, answer.memory, answer.end);
    }
    _exit(0);
}
