// What a rank's PMI library and its supervisor say to each other. The library keeps one connection to the job's socket.
#pragma once

#include "frames.h"

enum { MAX_PAIRS_BYTES = 1 << 16 };

enum pmi_message {
    // To the supervisor.
    PMI_JOIN = 'j',   // first: the rank
    PMI_ARRIVE = 'b', // at a barrier, with what it has put: keys and values in turn, each ending in a zero byte
    PMI_FINALIZE = 'f',
    PMI_ABORT = 'a', // first: the job's status
    // From it, for all but the last. After a barrier, it carries a file of what all have put; first: its length.
    GO_ON = 'G',
};
