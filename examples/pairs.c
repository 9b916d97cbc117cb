/* Counts the pairs of numbers up to a limit that have no common divisor. Each rank gets as many numbers as any other,
 * but not as much work. */
#include "arguments.h"

#define USAGE "usage: pairs [LIMIT], with LIMIT at most 1000000"

static int common_divisor(int a, int b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

int main(int argc, char **argv) {
    int rank, size;
    long long mine = 0, all = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long long limit = argument(argc, argv, 1, 30000, 1000000, USAGE);
    double start = MPI_Wtime();

    for (int a = limit * rank / size + 1; a <= limit * (rank + 1) / size; a++)
        for (int b = 1; b < a; b++) mine += common_divisor(a, b) == 1;
    MPI_Allreduce(&mine, &all, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);

    if (rank == 0) printf("%lld pairs up to %lld have no common divisor\nTime: %.3f s\n", all, limit, MPI_Wtime() - start);
    MPI_Finalize();
    return 0;
}
