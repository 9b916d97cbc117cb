/* Programs that hang or crash, on 3 ranks, and others that only seem to hang. A comment names each line that a test looks for. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IS(name) (strcmp(mode, name) == 0)

enum { LARGE = 1 << 20, PAUSE_SECONDS = 12 };
static int rank, size, next, previous, one, buffer[LARGE];

static void hang(const char *mode) {
    MPI_Request requests[2];
    MPI_Comm copy;
    int index;
    if (IS("receives")) {
        MPI_Recv(&one, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE); /* receives */
        MPI_Send(&one, 1, MPI_INT, next, 0, WORLD);
    } else if (IS("large")) {
        MPI_Send(buffer, LARGE, MPI_INT, next, 0, WORLD); /* large */
        MPI_Recv(buffer, LARGE, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (IS("synchronous")) {
        MPI_Ssend(&one, 1, MPI_INT, next, 0, WORLD); /* synchronous */
        MPI_Recv(&one, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (IS("tags")) {
        if (rank == 0) MPI_Send(&one, 1, MPI_INT, 1, 5, WORLD);
        if (rank == 1) MPI_Recv(&one, 1, MPI_INT, 0, 6, WORLD, MPI_STATUS_IGNORE); /* tags */
        MPI_Barrier(WORLD);
    } else if (IS("communicators")) {
        MPI_Comm_dup(WORLD, &copy);
        if (rank == 0) MPI_Send(&one, 1, MPI_INT, 1, 0, copy);
        if (rank == 1) MPI_Recv(&one, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* communicators */
    } else if (IS("collectives")) {
        if (rank == 0) MPI_Allreduce(MPI_IN_PLACE, &one, 1, MPI_INT, MPI_SUM, WORLD); /* collectives */
        else MPI_Bcast(&one, 1, MPI_INT, 0, WORLD);
    } else if (IS("roots")) {
        MPI_Bcast(&one, 1, MPI_INT, next, WORLD); /* roots */
        MPI_Barrier(WORLD);
    } else if (IS("absent")) {
        if (rank == 0) MPI_Recv(&one, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD); /* absent */
        if (rank == 1) MPI_Send(&one, 1, MPI_INT, 0, 0, WORLD);
    } else if (IS("wait")) {
        MPI_Irecv(&one, 1, MPI_INT, previous, 3, WORLD, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE); /* wait */
        MPI_Send(&one, 1, MPI_INT, next, 3, WORLD);
    } else if (IS("waitany")) {
        MPI_Irecv(buffer, 1, MPI_INT, previous, 0, WORLD, requests);
        MPI_Irecv(buffer + 1, 1, MPI_INT, next, 0, WORLD, requests + 1);
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE); /* waitany */
    } else if (IS("finalized")) {
        if (rank == 2) MPI_Recv(&one, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE); /* finalized */
    } else if (IS("one-too-many")) {
        if (rank != 0) MPI_Send(&one, 1, MPI_INT, 0, rank, WORLD);
        for (int i = 0; rank == 0 && i < size; i++)
            MPI_Recv(&one, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE); /* one-too-many */
        MPI_Barrier(WORLD);
    }
}

static int descend(int depth) {
    volatile char room[4096] = {1};
    return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

static void store(volatile int *place) {
    *place = 1; /* null */
}

static void crash(const char *mode) {
    if (rank == size - 1 && IS("null")) store(NULL); /* caller */
    if (rank == size - 1 && IS("overflow")) descend(0);
    if (IS("null") || IS("overflow")) MPI_Barrier(WORLD);
}

static void *send_late(void *unused) {
    sleep(PAUSE_SECONDS);
    for (int to = 0; to < size; to++) MPI_Send(buffer, 1, MPI_INT, to, 0, WORLD);
    return unused;
}

static void compute(double seconds) {
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) continue; /* compute */
}

static void seem_to_hang(const char *mode) {
    pthread_t thread;
    if (IS("computes") || IS("reads")) {
        if (rank == 0 && IS("computes")) compute(PAUSE_SECONDS);
        if (rank == 0 && IS("reads") && scanf("%d", &one) != 1) exit(3);
        MPI_Bcast(&one, 1, MPI_INT, 0, WORLD); /* patient */
    } else if (IS("thread")) {
        if (rank == 0) pthread_create(&thread, NULL, send_late, NULL);
        MPI_Recv(&one, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == 0) pthread_join(thread, NULL);
    } else if (IS("transfer")) {
        if (rank == 0) MPI_Send(buffer, LARGE / 2, MPI_INT, 1, 0, WORLD);
        if (rank == 1) MPI_Recv(buffer, LARGE / 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Bcast(buffer, LARGE / 2, MPI_INT, 0, WORLD);
    }
}

/* Each rank sends the next (rank + 1) * 1000 ints ten times, and the one before 7 doubles. The last rank works longest. */
static void send_known_traffic(void) {
    MPI_Request request;
    double few[7] = {0};
    for (int i = 0; i < 10; i++) {
        MPI_Isend(buffer, (rank + 1) * 1000, MPI_INT, next, i, WORLD, &request);
        MPI_Recv(buffer + LARGE / 2, LARGE / 2, MPI_INT, MPI_ANY_SOURCE, i, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Sendrecv_replace(few, 7, MPI_DOUBLE, previous, 99, next, 99, WORLD, MPI_STATUS_IGNORE);
    if (rank == size - 1) compute(2);
    MPI_Allreduce(MPI_IN_PLACE, buffer, 25, MPI_INT, MPI_SUM, WORLD); /* costly */
}

int main(int argc, char **argv) {
    const char *mode = argv[1];
    int provided;
    MPI_Init_thread(&argc, &argv, IS("thread") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    if (rank == 0) puts("begun"), fflush(stdout);
    hang(mode);
    crash(mode);
    seem_to_hang(mode);
    if (IS("traffic")) send_known_traffic();
    MPI_Finalize();
    return 0;
}
