// What every role needs from the system.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

// Exit statuses, as env(1) and the shell use them.
enum { CANNOT = 125, NOT_EXECUTABLE = 126, NOT_FOUND = 127, SIGNALLED = 128 };

// Prints "potluck: WHAT: the text of errno", and exits.
_Noreturn void die(int status, const char *what, ...) __attribute__((format(printf, 2, 3)));

// Gives back the result of a call that must not fail.
int must(int result, const char *what);

// These end the process when memory runs out. New memory is zeroed by `allocate` only.
void *allocate(size_t size);
void *resize(void *memory, size_t size);
char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

// These wait for a descriptor that would block. They give false at an error or at the end.
bool write_all(int fd, const void *bytes, size_t length);
bool read_all(int fd, void *bytes, size_t length);

bool write_file(const char *path, const char *text);

// Makes a user namespace in which this user keeps its ids, and with it the other namespaces that `flags` name.
// There, the process knows itself as `user`.
bool enter_own_user_namespace(int flags, uid_t user);

// A file in memory that nobody can change, positioned at its start.
int sealed_file(const void *bytes, size_t length);

// Makes `fd` the descriptor `number`, and keeps it open across exec.
void move_descriptor(int fd, int number);

void close_descriptor(int *fd);

// Makes a socket that listens under that name.
int listen_at(const char *name);

// Starts a thread that nobody waits for. Gives -1 and sets errno if it cannot.
int start_thread(void *(*work)(void *), void *argument);

// Milliseconds since boot, the time in suspend included.
int64_t now_millis(void);

void sleep_millis(int millis);

void reset_signals(void);

// Only SIGKILL ends the process afterwards, and its children can still be waited for.
void block_signals(void);

// Waits for one child, and gives its wait status.
int wait_for(pid_t child);

int shell_status(int wait_status);

// The path by which this program was started. Unlike argv[0], it has been through the search in PATH.
const char *started_as(void);

const char *base_name(const char *path);
char *directory_of(const char *path);
