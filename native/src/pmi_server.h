// The supervisor's part in serving PMI, to ranks that no launcher has started. Their end is ../pmi/client.c.
// The submitter's agent counts the ranks at a barrier; this passes their arrivals up, and its end down.
#pragma once

#include "pmi_messages.h"

// One rank's. All zeroes is a rank that has not begun MPI.
struct pmi_client {
    enum { PMI_ABSENT, PMI_JOINED, PMI_WAITING, PMI_FINALIZED, PMI_ABORTED } state;
    const int *connection; // null before it has joined, and after it has hung up
    int64_t barriers;      // how many it has arrived at
};

// `job` is the number by which Open MPI knows the step.
void serve_pmi(int64_t job);
bool serves_pmi(void);

// These give false if the message has no place here.
bool join_pmi(struct pmi_client *client, const int *connection);
bool obey_pmi(struct pmi_client *client, int64_t rank, struct message message);

// `file` has the `length` bytes that all ranks have put. An agent that has restarted may end a barrier a second time.
void release_from_barrier(struct pmi_client *client, int64_t barrier, int file, size_t length);

// A rank that has aborted waits until it is killed, or until this.
void let_aborted_leave(const struct pmi_client *client);

bool has_left_mpi_open(const struct pmi_client *client);

// Call it when the ranks are gone. One that was killed has left its shared memory behind, which mpiexec would remove.
void remove_shared_memory(void);
