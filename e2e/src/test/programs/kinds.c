// For a job on two kinds of processor. With no argument, it checks what the ranks exchange and compute. With one, it
// passes a long double in that way.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum { COUNT = 1 << 20 };

static void pass(const char *way, int rank) {
    struct {
        int number;
        long double value;
    } given = {1, 1.25L}, got[2];
    MPI_Datatype pair, parts[] = {MPI_INT, MPI_LONG_DOUBLE};
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 16}, parts, &pair);
    MPI_Type_commit(&pair);
    MPI_Win window;
    if (!strcmp(way, "send") && rank == 0) MPI_Send(&given.value, 1, MPI_LONG_DOUBLE, 1, 0, MPI_COMM_WORLD);
    if (!strcmp(way, "send") && rank == 1) MPI_Recv(got, 1, MPI_LONG_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!strcmp(way, "struct")) MPI_Gather(rank ? &given : MPI_IN_PLACE, 1, pair, got, 1, pair, 0, MPI_COMM_WORLD);
    if (!strcmp(way, "put")) {
        MPI_Win_create(got, sizeof got, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
        MPI_Win_fence(0, window);
        if (rank == 0) MPI_Put(&given.value, 1, MPI_LONG_DOUBLE, 1, 0, 1, MPI_LONG_DOUBLE, window);
        MPI_Win_fence(0, window);
    }
}

int main(int count, char **words) {
    int rank, size;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (count > 1) pass(words[1], rank);

    double *values = malloc(COUNT * sizeof *values), sum = 0;
    for (int i = 0; i < COUNT; i++) values[i] = i + rank * 0.5;
    MPI_Allreduce(MPI_IN_PLACE, values, COUNT, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < COUNT; i++) sum += values[i];

    // It stays on this rank, and so is no fault.
    long double own = 1.25L;
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_LONG_DOUBLE, MPI_SUM, MPI_COMM_SELF);

    // Left to itself, Arm's compiler fuses the product with the sum, and has no negative char.
    volatile double tenth = 0.1;
    volatile char byte = (char)200;
    struct utsname system;
    uname(&system);
    printf("%d of %d on %s: %.1f %.2Lf %g %d\n", rank, size, system.machine, sum, own, tenth * 10 - 1, byte);
    free(values);
    MPI_Finalize();
}
