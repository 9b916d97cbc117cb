/* Each rank passes an array to its neighbour. This program is wrong, although it works while the array is small. */
#include "arguments.h"

#define USAGE "usage: exchange [NUMBERS], with NUMBERS at most 10000000"

int main(int argc, char **argv) {
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int count = argument(argc, argv, 1, 10, 10000000, USAGE);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    int *mine = allocate(count, sizeof(int)), *theirs = allocate(count, sizeof(int));
    mine[count - 1] = rank;

    MPI_Send(mine, count, MPI_INT, next, 0, MPI_COMM_WORLD);
    MPI_Recv(theirs, count, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);

    if (rank == 0) printf("Rank 0 got %d numbers from rank %d\n", count, theirs[count - 1]);
    free(mine);
    free(theirs);
    MPI_Finalize();
    return 0;
}
