/* pi as the area under 4 / (1 + x^2) from 0 to 1, by the midpoint rule.
 * Usage: pi [STRIPS] */
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    char *rest = "";
    errno = 0;
    long long strips = argc > 1 ? strtoll(argv[1], &rest, 10) : 10000000;
    if (argc > 2 || errno || *rest || strips < 1) {
        if (rank == 0) fprintf(stderr, "usage: pi [STRIPS], where STRIPS is a whole number above 0\n");
        MPI_Finalize();
        return 2;
    }

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime(), width = 1.0 / strips, mine = 0, sum;
    for (long long strip = rank; strip < strips; strip += size) {
        double x = (strip + 0.5) * width;
        mine += 4 / (1 + x * x);
    }
    MPI_Reduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);

    if (rank == 0) {
        printf("pi is about %.10f\n", sum * width);
        fprintf(stderr, "Time: %.6f s\n", MPI_Wtime() - start);
    }
    MPI_Finalize();
    return 0;
}
