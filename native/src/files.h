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
    KEEP_ONLY = 'K',
};

// Each agent is handed three pipes: for calls, for replies, and for notices. Its first frame has the directory's path,
// and is answered with the serial and the kind of the last numbered call, and then with the reply that that call got.
enum { ROOT_DIRECTORY = 'D', REPLY = 'r', MAX_CALL_DATA = 260 << 10, OPERATION_NUMBERS = 4 };
enum notice { RECALL = 'b', SYNCED = 'n' };

struct call {
    int kind;
    int64_t handle, id, serial;
    // The kind says which of these holds.
    union {
        int64_t numbers[OPERATION_NUMBERS];
        int64_t listing, mask, mode, is_directory;
        struct {
            int64_t data_only, ticket;
        } sync;
        struct {
            int64_t type, size;
        } lease;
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

// handles.c. A handle is a descriptor that a call has given out: an open file, or a directory that is being listed.
// `fd` may be minus an errno, and is given back.
int new_handle(int fd);
bool is_handle(int64_t number);
int close_handle(int handle);
// Closes all but those in `kept`, which has 8 bytes for each.
void keep_only(struct bytes kept);

// notices.c. Any thread may send one. It goes to the pipe that was set last.
void send_notices_to(int fd);
void send_notice(enum notice kind, int64_t subject, int64_t result);

// syncs.c. Takes the descriptor `fd`. With a ticket the result comes later, as a notice.
int64_t sync_file(int fd, bool data_only, int64_t ticket);

// leases.c. Starts the thread that passes on recalls.
void watch_leases(void);
// Gives the seconds after which the kernel breaks a lease that is recalled, or minus an errno.
int64_t set_lease(int fd, int type);
// For a descriptor that is being closed.
void forget_lease(int fd);
// Whether the kernel has stopped waiting for the worker, and has let another process open the file.
bool is_lease_broken(int fd);

// file_calls.c. `fd` is the call's handle, or what its path leads to. Gives the result, or minus an errno.
int64_t make_call(const struct call *call, int fd, struct queue *reply);
