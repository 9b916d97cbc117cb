// Rank 0 sends rank 1 a message so large that Open MPI copies it with process_vm_readv.
#include <mpi.h>
#include <stdio.h>

static char message[4 << 20];

int main(int count, char **arguments) {
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    message[sizeof message - 1] = rank == 0 ? 42 : 0;
    MPI_Bcast(message, sizeof message, MPI_CHAR, 0, MPI_COMM_WORLD);
    printf("%d\n", message[sizeof message - 1]);
    return MPI_Finalize();
}
