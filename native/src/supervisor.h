// What the supervisor and the agent say to each other.
#pragma once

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
    ANSWER_CALL = 'l', // first: the call; second: its status, or -1 if the job has no such host; its text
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
    ASKED = 'Q',        // first: a number for the call; the invocation of one of Slurm's commands
    FED = 'F',          // first: whether any rank still takes input
    STALLED = 'T',      // no beat came, and the job is being killed
    STOPPED = 'Z',      // every process is gone; only output follows
    COMPLAINT = '!',    // why the supervisor could not go on
};

// To the agent, on stderr. First: the rank; its bytes.
enum output { RANK_STDOUT = '1', RANK_STDERR = '2' };
