// Makes the file calls of one worker beneath one directory. Java's FileOperation says what each does and gives.
// No call follows a link or climbs, so none reaches outside, whatever other calls do meanwhile.
#pragma once

#include "frames.h"

enum call_kind {
    LOOK = 's',
    LIST = 'l',
    READ_LINK = 'k',
    ACCESS = 'a',
    SPACE = 'v',
    OPEN = 'o',
    CREATE = 'c',
    MAKE_DIRECTORY = 'd',
    MAKE_SYMBOLIC_LINK = 'y',
    MAKE_HARD_LINK = 'h',
    RENAME = 'm',
    REMOVE = 'u',
    CHANGE = 't',
    READ = 'r',
    WRITE = 'w',
    WRITE_CHANGES = 'p',
    ALLOCATE = 'g',
    SYNC = 'n',
    FLUSH = 'f',
    CLOSE = 'x',
    OPEN_FOR_LOCKS = 'O',
    LOCK = 'L',
    TEST_LOCK = 'T',
    LOCK_WHOLE = 'W',
    LEASE = 'E',
};

// The first frame on stdin has the directory's path. Replies go to stdout, and recalls of leases to stderr.
enum { ROOT_DIRECTORY = 'D', REPLY = 'r', RECALL = 'b', MAX_CALL_DATA = 256 << 10, OPERATION_NUMBERS = 4 };

struct call {
    int kind;
    int64_t handle, id;
    // The kind says which of these holds.
    union {
        int64_t numbers[OPERATION_NUMBERS];
        int64_t listing, mask, mode, is_directory, data_only;
        struct {
            int64_t flags, mode;
        } open;
        struct {
            int64_t flags, other_id;
        } move;
        struct {
            int64_t mode, size, accessed, modified;
        } change;
        struct {
            int64_t offset, size;
        } read;
        struct {
            int64_t offset, flags;
        } write;
        struct {
            int64_t offset, length, mode;
        } allocate;
        struct {
            int64_t type, first, last;
        } lock;
    };
    const char *path, *name, *other_path, *other_name;
    struct bytes data;
};

// call.c. The call points into the payload. False if it is malformed, or if a path or name could lead astray.
bool parse_call(int kind, struct bytes payload, struct call *call);

// beneath.c. These give a descriptor or zero, or minus an errno.
int open_root(const char *path, const char *base);
// Finds what is at `path` without opening it. Unless `id` is 0, it must have that id.
int find_beneath(const char *path, int64_t id);
// Adds the status of `name` in the directory `fd`, or of `fd` itself if the name is empty.
int put_status(struct queue *reply, int fd, const char *name);

// leases.c. Starts the thread that passes on recalls.
void watch_leases(void);
// Gives the seconds after which the kernel breaks a lease that is recalled, or minus an errno.
int64_t set_lease(int fd, int type);
// Whether the kernel has stopped waiting for the worker, and has let another process open the file.
bool is_lease_broken(int fd);

// file_calls.c. `fd` is the call's handle, or what its path leads to. Gives the result, or minus an errno.
int64_t make_call(const struct call *call, int fd, struct queue *reply);
