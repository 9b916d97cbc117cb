// What the supervisor and the agent say to each other, and what the supervisor's parts share.
#pragma once

#include "descendants.h"
#include "frames.h"

// From the agent, on stdin, which is always read. Its end kills the job.
enum order {
    BEAT = 'b',        // first: the milliseconds within which the next must come
    ADD_RANKS = 'r',   // first: the lowest, or -1 for spawned processes; second: how many; their spec
    SHARE_INPUT = 'i', // before ADD_RANKS: every rank reads the input, and not rank 0 alone
    ALLOW_CALLS = 'a', // first: how many stubs may be waiting
    START = 's',       // first: a number for the process; second: whether it makes a sandbox; its spec
    FEED = 'f',        // bytes of input, or none to end it; the next must wait for FED
    SIGNAL = 'k',      // first: the signal for each rank's program
    TRACE = 't',       // first: a rank whose observer is to record its stack
    ANSWER_CALL = 'l', // first: the call; second: the stub's status, or -1 if the job has no such host
    SERVE_PMI = 'p',   // first: the number by which Open MPI knows the step
    END_BARRIER = 'e', // first: its number; what all ranks have put
    STOP = 'x',        // first: the grace in milliseconds; a second STOP can only shorten it
};

// To the agent, on stdout. These never wait behind output.
enum report {
    RANK_STARTED = 'S', // first: the rank, negative for a spawned one; second: its program's process
    RANK_ENDED = 'E',   // first: the rank; second: its wait status
    UNFINALIZED = 'U',  // first: a rank that exits with 0 and has not finalized MPI; RANK_ENDED follows
    COMPLETE = 'D',     // a rank has said that its work is complete; RANK_ENDED follows
    AT_BARRIER = 'B',   // first: a rank; second: how many barriers it has arrived at; what it has put
    ABORTED = 'A',      // first: a rank under PMI that aborts the job, or has failed inside MPI; second: the status
    OBSERVED = 'O',     // first: the rank; second: the process with its observer; the path of its memory
    WORDS = 'W',        // first: a started process; what it printed
    EXITED = 'X',       // first: a started process; second: its wait status
    STUB_CALLED = 'C',  // first: a number for the call; the host, a zero byte, the command line
    FED = 'F',          // first: whether any rank still takes input
    STALLED = 'T',      // no beat came, and the job is being killed
    STOPPED = 'Z',      // every process is gone; only output follows
    COMPLAINT = '!',    // why the supervisor could not go on
};

// To the agent, on stderr. First: the rank; its bytes.
enum output { RANK_STDOUT = '1', RANK_STDERR = '2' };

// supervisor.c: the loop. Each turn, the parts say which descriptors they wait for, and until when.
typedef void handler(void *subject);
void watch(int fd, short events, handler *on_ready, void *subject);
void wake_at(int64_t millis);
void report(struct message message);
bool reports_are_piling_up(void);

// streams.c: the pipes that the job writes to.
int open_stream(int kind, int64_t source); // WORDS or an enum output; gives the end to write to

void catch_up_with_words(int64_t source);
void watch_streams(void);
void pass_output(struct queue *output);
void end_streams(void);
bool streams_are_empty(void);

// input.c: the pipes that it reads.
void share_input(void);
int open_input(int64_t rank); // gives the end to read from, or -1 for a rank that gets no input
void feed(struct bytes chunk);
void watch_input(void);
void end_input(void);

// connections.c: the wrappers, stubs and PMI libraries. Nothing that they send is trusted.
void listen_to_job(void);
void add_ranks(int64_t first, int64_t count, struct bytes spec);
void allow_calls(int64_t count);
void answer_call(int64_t call, int64_t status);
void signal_ranks(int number);
void trace_rank(int64_t number);
void end_barrier(int64_t barrier, struct bytes pairs);
void begin_grace(void);
bool ranks_are_gone(void);
void watch_connections(void);
void end_connections(void);
