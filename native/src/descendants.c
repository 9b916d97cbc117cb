#include "descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool read_process(pid_t id, struct process *process) {
    char path[32], text[256];
    snprintf(path, sizeof path, "/proc/%d/stat", id);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length < 0 ? 0 : length] = 0;
    // A process chooses its own name, which may hold anything.
    const char *fields = strrchr(text, ')');
    if (!fields || sscanf(fields, ") %*c %d %d", &process->parent, &process->group) != 2) return false;
    process->id = id;
    return true;
}

static struct processes find_all(void) {
    struct processes found = {0};
    size_t capacity = 0;
    DIR *proc = opendir("/proc");
    if (!proc) die(CANNOT, "cannot read /proc");
    for (const struct dirent *entry; (entry = readdir(proc));) {
        if (found.count == capacity) found.all = resize(found.all, (capacity = 2 * capacity + 256) * sizeof *found.all);
        pid_t id = atoi(entry->d_name);
        if (id > 0 && read_process(id, &found.all[found.count])) found.count++;
    }
    closedir(proc);
    return found;
}

struct processes find_descendants(void) {
    struct processes found = find_all();
    // The first `known` are descendants, parents before children. Each in turn has its children moved to join them.
    size_t known = 0, next = 0;
    for (pid_t parent = getpid();; parent = found.all[next++].id) {
        for (size_t i = known; i < found.count; i++) {
            struct process child = found.all[i];
            if (child.parent != parent) continue;
            found.all[i] = found.all[known];
            found.all[known++] = child;
        }
        if (next == known) break;
    }
    found.count = known;
    return found;
}

// Having no child is the one proof of having no descendant that cannot race with a fork.
static bool has_children_after_reaping(void (*on_exit)(pid_t, int)) {
    int status;
    pid_t child;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0)
        if (on_exit) on_exit(child, status);
    return child == 0;
}

void kill_descendants(int64_t timeout_millis, void (*on_exit)(pid_t, int)) {
    int64_t deadline = now_millis() + timeout_millis;
    for (int pause = 1; has_children_after_reaping(on_exit); pause = pause < 32 ? 2 * pause : pause) {
        struct processes found = find_descendants();
        for (size_t i = 0; i < found.count; i++) kill(found.all[i].id, SIGKILL);
        free(found.all);
        if (now_millis() > deadline) return;
        sleep_millis(pause);
    }
}
