// The processes below this one. It is a subreaper, so none can leave by detaching itself.
#pragma once

#include "system.h"

struct process {
    pid_t id, parent, group;
};

struct processes {
    struct process *all;
    size_t count;
};

// The caller frees `all`.
struct processes find_descendants(void);

// Kills them all, and tells `on_exit`, if given, of each child that it reaps. A process that waits for a dead disk
// cannot die, so this gives up after `timeout_millis`; with SIGKILL pending, that process will never run again.
void kill_descendants(int64_t timeout_millis, void (*on_exit)(pid_t child, int wait_status));
