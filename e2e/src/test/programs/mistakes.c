/* Mistakes of a first course, on 3 ranks, and right programs that look like them. A comment names each line that a test looks for. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define IS(name) (strcmp(mode, name) == 0)

static int rank, ints[100], more[300];
static double doubles[100];

static void fatal(const char *mode) {
    if (IS("short")) {
        if (rank == 0) MPI_Send(ints, 10, MPI_INT, 2, 0, WORLD); /* long */
        if (rank == 2) MPI_Recv(ints, 5, MPI_INT, 0, 0, WORLD, IGNORE); /* short */
        if (rank == 1) MPI_Recv(ints, 1, MPI_INT, 2, 0, WORLD, IGNORE);
        MPI_Barrier(WORLD);
    } else if (IS("beyond")) {
        if (rank == 2) MPI_Send(ints, 1, MPI_INT, rank + 1, 0, WORLD); /* beyond */
        MPI_Barrier(WORLD);
    } else if (IS("some")) {
        if (rank != 1) MPI_Recv(ints, 1, MPI_INT, 2 - rank, 0, WORLD, IGNORE); /* some */
        sleep(100);
    } else if (IS("endless")) {
        MPI_Bcast(ints, 1, MPI_INT, 0, WORLD); /* before */
        if (rank == 2) sleep(100);
        MPI_Barrier(WORLD); /* endless */
    }
}

static void unnoticed(const char *mode) {
    MPI_Request request;
    if (IS("types")) {
        if (rank == 0) MPI_Send(ints, 2, MPI_INT, 2, 0, WORLD); /* sent */
        if (rank == 2) MPI_Recv(doubles, 2, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, IGNORE); /* types */
    } else if (IS("counts")) {
        for (int i = 0; i < 50; i++) MPI_Bcast(ints, rank == 2 && i == 40 ? 8 : 4, MPI_INT, 0, WORLD); /* counts */
    } else if (IS("roots")) {
        MPI_Reduce(ints, more, 0, MPI_INT, MPI_SUM, rank == 2, WORLD); /* roots */
    } else if (IS("gather")) {
        MPI_Gather(ints, 2, MPI_INT, more, 6, MPI_INT, 0, WORLD); /* gather */
    } else if (IS("unreceived")) {
        if (rank == 2) MPI_Send(ints, 1, MPI_INT, 0, 9, WORLD); /* unreceived */
        MPI_Barrier(WORLD);
    } else if (IS("request")) {
        if (rank == 2) MPI_Isend(ints, 1, MPI_INT, 0, 0, WORLD, &request); /* request */
        if (rank == 0) MPI_Recv(ints, 1, MPI_INT, 2, 0, WORLD, IGNORE);
    } else if (IS("input")) {
        ints[1] = scanf("%d", ints);
        MPI_Barrier(WORLD); /* input */
    }
}

static void right_messages(void) {
    MPI_Datatype pair;
    MPI_Request request;
    MPI_Message message;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    if (rank == 0) {
        MPI_Send(ints, 1, pair, 2, 0, WORLD);
        MPI_Send(ints, 0, MPI_INT, 2, 0, WORLD);
        MPI_Send(doubles, 1, MPI_DOUBLE, 2, 7, WORLD);
        MPI_Send(ints, 1, MPI_INT, 2, 14, WORLD);
        MPI_Isend(ints, 1, MPI_UNSIGNED, 2, 1, WORLD, &request);
        MPI_Request_free(&request);
        MPI_Send(ints, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    } else if (rank == 2) {
        MPI_Recv(ints, 50, MPI_INT, 0, 0, WORLD, IGNORE);
        MPI_Recv(doubles, 1, MPI_DOUBLE, 0, 0, WORLD, IGNORE);
        MPI_Recv(doubles, 1, MPI_DOUBLE, 0, 7, WORLD, IGNORE);
        MPI_Mprobe(0, 14, WORLD, &message, IGNORE);
        MPI_Mrecv(ints, 1, MPI_INT, &message, IGNORE);
        MPI_Recv_init(ints, 1, MPI_INT, 0, 1, WORLD, &request);
        MPI_Start(&request);
        MPI_Wait(&request, IGNORE);
    }
    MPI_Bcast(ints, rank == 0 ? 1 : 2, rank == 0 ? pair : MPI_INT, 0, WORLD);
    MPI_Type_free(&pair);
}

static void right_collectives(void) {
    MPI_Comm half;
    int counts[] = {1, 2, 3}, starts[] = {0, 1, 3};
    if (rank == 0) MPI_Gather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, more, 2, MPI_INT, 0, WORLD);
    else MPI_Gather(ints, 2, MPI_INT, NULL, 99, MPI_DATATYPE_NULL, 0, WORLD);
    if (rank == 1) MPI_Scatter(more, 3, MPI_INT, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, 1, WORLD);
    else MPI_Scatter(NULL, 99, MPI_DATATYPE_NULL, ints, 3, MPI_INT, 1, WORLD);
    MPI_Allgatherv(ints, rank + 1, MPI_INT, more, counts, starts, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, more, 2, MPI_INT, WORLD);
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Allreduce(MPI_IN_PLACE, ints, 1 + rank % 2, MPI_INT, MPI_SUM, half);
    MPI_Comm_free(&half);
    if (rank == 0) ints[1] = scanf("%d", ints);
}

/* Rank 2 holds the others up for a second, between many short calls. */
static void uneven(void) {
    for (int i = 0; i < 20000; i++) {
        if (i == 10000 && rank == 2) sleep(1);
        if (i == 10000) MPI_Barrier(WORLD); /* held */
        MPI_Iprobe(0, 0, WORLD, ints, IGNORE);
    }
}

int main(int argc, char **argv) {
    const char *mode = argv[1];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    if (rank == 0) puts("begun"), fflush(stdout);
    fatal(mode);
    unnoticed(mode);
    if (IS("right")) right_messages(), right_collectives();
    if (IS("uneven")) uneven();
    MPI_Finalize();
    return 0;
}
