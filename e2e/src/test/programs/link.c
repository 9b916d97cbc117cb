/* Measures the way from rank 1 to rank 0, for the benchmark.
 *   link stream SECONDS   prints the Mbit/s that arrive in that time
 *   link bounce ROUNDS    prints the median round trip of one byte, in microseconds */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK = 60000 };

/* Test hosts share few cores, which a rank that spins would take from whatever carries its packets. */
static void await(MPI_Request *request) {
  for (int done = 0; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;) usleep(200);
}

/* Blocks are small enough to go without waiting for an answer, and only every 256th waits for one, so that they do not
 * pile up at the receiver. A first byte of 1 marks the last. */
static void stream(int rank, double seconds) {
  static char block[BLOCK];
  double start = MPI_Wtime(), bytes = 0;
  MPI_Request request;
  for (long count = 1; !block[0]; await(&request), count++) {
    int late = MPI_Wtime() - start > seconds;
    if (!late) bytes += BLOCK;
    if (rank == 0) MPI_Irecv(block, BLOCK, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
    else block[0] = (char)late, (count % 256 ? MPI_Isend : MPI_Issend)(block, BLOCK, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
  }
  if (rank == 0) printf("%.2f\n", (bytes - BLOCK) * 8 / seconds / 1e6);
}

static int ascending(const void *one, const void *other) {
  return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static void bounce(int rank, int rounds) {
  double *times = calloc(rounds, sizeof *times);
  for (int round = 0; round < rounds; round++) {
    char byte = 0;
    double start = MPI_Wtime();
    if (rank == 0) MPI_Send(&byte, 1, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&byte, 1, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(&byte, 1, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    times[round] = MPI_Wtime() - start;
  }
  qsort(times, rounds, sizeof *times, ascending);
  if (rank == 0) printf("%.1f\n", times[rounds / 2] * 1e6);
  free(times);
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (!strcmp(argv[1], "stream")) stream(rank, atof(argv[2]));
  else bounce(rank, atoi(argv[2]));
  return MPI_Finalize();
}
