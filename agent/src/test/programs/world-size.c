#include <mpi.h>
#include <stdio.h>

int main(void) {
    int size;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("a world of %d\n", size);
    return MPI_Finalize();
}
