/* Half the round trip of one byte between two ranks, in microseconds. Blocks of calls that pass the observer take turns
 * with blocks that go straight to the library, so that both meet the same noise. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCKS = 201 };
static double times[2][BLOCKS];

static int ascending(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

int main(int argc, char **argv) {
    int rank, trips = atoi(argv[1]);
    char byte = 0;
    Dl_info library;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &library);
    void *plain = dlopen(library.dli_fname, RTLD_NOW);
    __typeof__(&MPI_Send) send[] = {MPI_Send, dlsym(plain, "MPI_Send")};
    __typeof__(&MPI_Recv) receive[] = {MPI_Recv, dlsym(plain, "MPI_Recv")};
    if (send[0] == send[1]) return fputs("there is no observer\n", stderr), 1;
    for (int block = 0; block < 2 * BLOCKS; block++) {
        int way = block % 2;
        double start = MPI_Wtime();
        for (int turn = 0; turn < 2 * trips; turn++) {
            if (turn % 2 == rank) send[way](&byte, 1, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD);
            else receive[way](&byte, 1, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        times[way][block / 2] = (MPI_Wtime() - start) * 1e6 / (2 * trips);
    }
    for (int way = 0; rank == 0 && way < 2; way++) {
        qsort(times[way], BLOCKS, sizeof(double), ascending);
        printf("%s %f\n", way ? "unobserved" : "observed", times[way][BLOCKS / 2]);
    }
    MPI_Finalize();
    return 0;
}
