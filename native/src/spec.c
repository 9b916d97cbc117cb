// Reads and checks a spec, so that apply.c can trust it.
#include "spec.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool holds_texts(struct bytes bytes, size_t wanted) {
    size_t count = 0;
    for (size_t i = 0; i < bytes.length; i++) count += bytes.start[i] == 0;
    return count == wanted && bytes.start[bytes.length - 1] == 0;
}

static bool within(int64_t number, int64_t lowest, int64_t highest) {
    return number >= lowest && number <= highest;
}

static bool is_sound(struct message instruction) {
    switch (instruction.kind) {
    case ARGUMENT:
    case UNSET_VARIABLE:
    case DIRECTORY:
    case CONTROL_GROUP:
    case MOUNTS:
    case NETWORK:
    case HOSTNAME: return holds_texts(instruction.rest, 1);
    case SET_VARIABLE:
    case DEFAULT_VARIABLE:
    case RANK_VARIABLE:
    case PREPEND_VARIABLE:
    case APPEND_VARIABLE: return holds_texts(instruction.rest, 2);
    case UMASK: return within(instruction.first, 0, 0777);
    case SOFT_LIMIT:
    case BOTH_LIMITS: return within(instruction.first, 0, LIMIT_COUNT - 1) && instruction.second >= -1;
    case NICENESS:
    case SESSION_NICENESS: return within(instruction.first, 0, 19);
    case PROCESSORS: return within((int64_t)instruction.rest.length, 1, 1 << 13);
    case USER: return within(instruction.first, 0, INT32_MAX);
    case SCOPE_SOCKETS:
    case IGNORE_SIGINT: return true;
    case DESCRIPTOR: return within(instruction.first, 3, 9);
    default: return false;
    }
}

bool spec_is_sound(struct bytes spec) {
    bool has_program = false;
    while (spec.length > 0) {
        struct message instruction;
        if (parse_message(&spec, MAX_SPEC, &instruction) != WHOLE || !is_sound(instruction)) return false;
        has_program |= instruction.kind == ARGUMENT;
    }
    return has_program;
}

struct bytes map_spec(int fd) {
    struct stat file;
    must(fstat(fd, &file), "cannot read the process spec");
    const char *start = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (start == MAP_FAILED) die(CANNOT, "cannot read the process spec");
    return (struct bytes){start, (size_t)file.st_size};
}

struct bytes read_spec(int fd) {
    enum { READ_SIZE = 1 << 16 };
    static struct queue spec;
    for (int count = 1; count > 0 && spec.end <= MAX_SPEC; spec.end += (size_t)count)
        count = must((int)read(fd, make_room(&spec, READ_SIZE), READ_SIZE), "cannot read the process spec");
    if (fd != STDIN_FILENO) close(fd);
    return queued(&spec);
}
