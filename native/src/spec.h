// A process spec, as Java's SpecEncoder writes it: messages that are carried out in order, then an exec.
#pragma once

#include "frames.h"

enum { MAX_SPEC = 16 << 20 };

// A text ends in a zero byte, and holds no other.
enum instruction {
    ARGUMENT = 'a',         // a text
    SET_VARIABLE = '=',     // two texts: name and value
    DEFAULT_VARIABLE = '?', // the same, unless the variable is set
    PREPEND_VARIABLE = '<', // the same; a colon parts it from a present value
    APPEND_VARIABLE = '>',  // likewise
    RANK_VARIABLE = '#',    // two texts: a name, and what to take from POTLUCK_RANK for its value
    UNSET_VARIABLE = '-',   // a text
    DIRECTORY = 'd',        // a text
    UMASK = 'm',            // first
    SOFT_LIMIT = 'l',       // first: an enum limit; second: its value, or -1 for the highest
    BOTH_LIMITS = 'L',      // the same for the hard limit too
    NICENESS = 'n',         // first: what to add
    SESSION_NICENESS = 'N', // first: the niceness of the session's autogroup
    PROCESSORS = 'p',       // a bit for each, lowest first
    CONTROL_GROUP = 'g',    // a text: its directory
    MOUNTS = 'w',           // a text: the directory in /proc of the process that holds them
    NETWORK = 'W',          // the same
    HOSTNAME = 'h',         // a text
    USER = 'u',             // first: the number by which it is to know its user
    SCOPE_SOCKETS = 's',    // no abstract socket that was made outside can be reached
    IGNORE_SIGINT = 'i',    // until the next spec is applied
    DESCRIPTOR = 'f',       // first: a descriptor above 2, from which the bytes can be read
};

enum limit { LIMIT_CORE, LIMIT_OPEN_FILES, LIMIT_PROCESSES, LIMIT_STACK, LIMIT_COUNT };

// Whether every instruction is known and well formed, and there is a program to run.
bool spec_is_sound(struct bytes spec);

// The whole of a file that holds a spec, whatever its position, which a host's ranks share.
struct bytes map_spec(int fd);

// All that can be read from `fd`, which is then closed unless it is stdin.
struct bytes read_spec(int fd);

// Becomes the process. Otherwise says why on stderr, and exits with 125, 126 or 127. `words` is null, or takes the
// place of the spec's arguments.
_Noreturn void apply_spec(struct bytes spec, char **words);
