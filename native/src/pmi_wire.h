// Takes the place of Hydra for one rank of MPICH, which speaks version 1 of PMI in lines on the socket PMI_FD. To its
// supervisor, the wrapper then is what the PMI library of a rank of Open MPI is.
#pragma once

#include "frames.h"

#include <sys/types.h>

struct pmi_wire {
    int rank, ranks_end; // -1 unless the step is served so, or once closed
    int supervisor;      // -1 until the rank begins MPI
    int number;
    pid_t program; // once it has been started
    bool is_at_barrier;
    struct queue lines, put;
};

struct pmi_wire offer_pmi(int rank);

// In the rank's process.
void hand_wire_to_rank(const struct pmi_wire *wire);

// What to wait for: the rank, or at a barrier the supervisor.
int awaited_for_wire(const struct pmi_wire *wire);

// Answers what either has said. Waits only for what the supervisor answers at once.
void serve_wire(struct pmi_wire *wire);
