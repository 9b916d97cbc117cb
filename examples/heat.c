/* A square plate cools through its edges, which are held at 0. Each rank owns a band of rows, and
 * keeps a copy of the row above and the row below: its halo. */
#include "arguments.h"
#include <math.h>

#define USAGE "usage: heat [SIDE [STEPS]], with SIDE from the number of ranks to 20000"
#define RATE 0.2 /* Above 0.25 the scheme is unstable. */

static void exchange_halos(double *band, int rows, int width, int above, int below) {
    MPI_Sendrecv(band + width, width, MPI_DOUBLE, above, 0, band + (rows + 1) * width, width, MPI_DOUBLE, below, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(band + rows * width, width, MPI_DOUBLE, below, 1, band, width, MPI_DOUBLE, above, 1,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void diffuse(const double *now, double *next, int rows, int width) {
    for (int row = 1; row <= rows; row++)
        for (int at = row * width + 1; at < (row + 1) * width - 1; at++)
            next[at] = now[at] + RATE * (now[at - 1] + now[at + 1] + now[at - width] + now[at + width] - 4 * now[at]);
}

int main(int argc, char **argv) {
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int side = argument(argc, argv, 1, 1000, 20000, USAGE);
    int steps = argument(argc, argv, 2, 2000, 1000000000, USAGE);
    if (side < size) give_up(USAGE);

    int first = side * rank / size, rows = side * (rank + 1) / size - first, width = side + 2;
    /* Messages to and from MPI_PROC_NULL do nothing, so the plate's edges need no code of their own. */
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL, below = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    double *now = allocate((rows + 2) * width, sizeof *now), *next = allocate((rows + 2) * width, sizeof *next);
    double angle = acos(-1) / (side + 1);
    for (int row = 1; row <= rows; row++)
        for (int column = 1; column <= side; column++)
            now[row * width + column] = 100 * sin((first + row) * angle) * sin(column * angle);

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int step = 0; step < steps; step++) {
        exchange_halos(now, rows, width, above, below);
        diffuse(now, next, rows, width);
        double *old = now;
        now = next;
        next = old;
    }

    double mine = 0, total;
    for (int at = width; at < (rows + 1) * width; at++) mine += now[at];
    MPI_Reduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("After %d steps the mean temperature is %.8f\n", steps, total / side / side);
        fprintf(stderr, "Time: %.6f s\n", MPI_Wtime() - start);
    }

    free(now);
    free(next);
    MPI_Finalize();
    return 0;
}
