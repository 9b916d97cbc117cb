/* Every rank says who and where it is. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank, size, length;
    char processor[MPI_MAX_PROCESSOR_NAME];

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Get_processor_name(processor, &length);

    /* Hostnames repeat in a classroom; the names of a pool's nodes do not. */
    const char *node = getenv("POTLUCK_NODE");

    /* One write for the whole line, so that lines from different ranks do not mix. */
    char line[512];
    snprintf(line, sizeof line, "Hello from rank %d of %d on %s\n", rank, size, node && *node ? node : processor);
    fputs(line, stdout);

    MPI_Finalize();
    return 0;
}
