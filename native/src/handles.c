#include "files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// By descriptor.
static bool *is_given;
static int capacity;

int new_handle(int fd) {
    if (fd < 0) return fd;
    if (fd >= capacity) {
        is_given = resize(is_given, 2 * (size_t)fd + 1);
        memset(is_given + capacity, false, (size_t)(2 * fd + 1 - capacity));
        capacity = 2 * fd + 1;
    }
    is_given[fd] = true;
    return fd;
}

bool is_handle(int64_t number) {
    return number >= 0 && number < capacity && is_given[number];
}

int close_handle(int handle) {
    is_given[handle] = false;
    forget_lease(handle);
    return close(handle) < 0 ? -errno : 0;
}

void keep_only(struct bytes kept) {
    bool *is_kept = allocate((size_t)capacity + 1);
    for (size_t at = 0; at + 8 <= kept.length; at += 8) {
        int64_t handle = (int64_t)number_at(kept.start + at, 8);
        if (is_handle(handle)) is_kept[handle] = true;
    }
    for (int handle = 0; handle < capacity; handle++)
        if (is_given[handle] && !is_kept[handle]) close_handle(handle);
    free(is_kept);
}
