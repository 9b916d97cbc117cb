// The socket in a job's directory, by which wrappers and stubs reach the supervisor.
#pragma once

#include "frames.h"

#define JOB_SOCKET "socket"

enum { SPAWNED = -1, MAX_QUESTION = 1 << 15 };

enum job_message {
    // To the supervisor.
    CLAIM = 'c',         // first: the wrapper's rank, or SPAWNED
    PROGRAM_RUNS = 'p',  // from the program's own process, so that the kernel vouches for its id
    PASS_SIGNAL = 's',   // first: a signal that the wrapper got
    PROGRAM_ENDED = 'e', // first: its wait status; second: whether it left MPI without finalizing it
    WORK_COMPLETE = 'd', // before PROGRAM_ENDED: the file of POTLUCK_FINISHED is there
    CALL = 'h',          // from a stub: the host, a zero byte, the command line
    ASK = 'q',           // from one of Slurm's commands: its invocation
    OBSERVE = 'o',       // from an observer. First: its rank; second: the size of the memory that it wants
    ENTER = 'v',         // from the agent: hand this connection to a wrapper; see visit.h
    // From it.
    ASSIGNMENT = 'A', // carries the descriptors below
    MEMORY = 'M',     // carries that
    VISIT = 'V',      // to a wrapper: carries its rank's spec, and a connection
    REFUSAL = 'R',
    LEAVE = 'L', // first: the status that a stub or a command exits with; what the latter prints
};

enum { SPEC_DESCRIPTOR, STDIN_DESCRIPTOR, STDOUT_DESCRIPTOR, STDERR_DESCRIPTOR, ASSIGNED_DESCRIPTORS };

// The path may be of any length. Gives -1 if nobody listens.
int connect_in(const char *directory, const char *name);

// Never blocks. `count` is at most ASSIGNED_DESCRIPTORS.
void send_answer(int fd, struct message answer, const int *descriptors, size_t count);

// Its kind is 0 if the supervisor has gone. `descriptors` is null, or has room for ASSIGNED_DESCRIPTORS.
struct message receive_answer(int fd, int *descriptors);
