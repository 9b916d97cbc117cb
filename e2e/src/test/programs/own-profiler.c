/* A profiler as a user would write one, to link into a program. */
#include <mpi.h>
#include <stdio.h>

int MPI_Allreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op operation, MPI_Comm ranks) {
    puts("profiled");
    return PMPI_Allreduce(from, to, count, type, operation, ranks);
}
