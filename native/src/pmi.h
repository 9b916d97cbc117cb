// Stands between a rank and Hydra on their socket, PMI_FD, to learn whether the rank left MPI without finalizing it.
// Hydra then ends only the ranks of its own host, and the others would wait for ever. It also has Hydra start a
// wrapper around each process that the rank spawns.
#pragma once

#include "frames.h"

struct pmi {
    int launcher, rank, ranks_end; // -1 without PMI_FD, or once closed
    bool was_used;
    bool is_open;       // the rank has begun MPI, and has neither finalized nor aborted it
    struct queue spawn; // the beginning of a request to spawn
};

struct pmi intercept_pmi(void);

// In the rank's process: puts its end in the place of Hydra's socket.
void hand_pmi_to_rank(const struct pmi *pmi);

// Passes on what either side has written. Never waits for more.
void pass_pmi(struct pmi *pmi);
