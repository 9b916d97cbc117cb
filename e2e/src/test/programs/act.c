/* An MPI program that does what a test tells it to: act MODE [NUMBER [RANK]].
 * Every mode proves that all ranks reach each other, and all but "late" do that first. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;

/* Messages larger than a packet, between every pair. */
static void talk_to_all(void) {
  enum { EACH = 4096 };
  int *out = malloc(sizeof(int) * EACH * size), *in = malloc(sizeof(int) * EACH * size);
  for (int i = 0; i < EACH * size; i++) out[i] = rank;
  MPI_Alltoall(out, EACH, MPI_INT, in, EACH, MPI_INT, MPI_COMM_WORLD);
  for (int i = 0; i < EACH * size; i++)
    if (in[i] != i / EACH) MPI_Abort(MPI_COMM_WORLD, 99);
  free(out);
  free(in);
}

/* A barrier that leaves the processor to others, since test hosts share few. */
static void meet(void) {
  MPI_Request request;
  int done = 0;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done) usleep(2000);
}

/* Passes 256 KiB round the ring until the time is up. */
static void flood(int seconds) {
  enum { BYTES = 256 << 10 };
  static char block[BYTES];
  double until = MPI_Wtime() + seconds;
  for (int going = 1; going; MPI_Bcast(&going, 1, MPI_INT, 0, MPI_COMM_WORLD)) {
    MPI_Sendrecv_replace(block, BYTES, MPI_CHAR, (rank + 1) % size, 0, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    going = MPI_Wtime() < until;
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char *mode = argc > 1 ? argv[1] : "talk";
  int number = argc > 2 ? atoi(argv[2]) : 0, chosen = rank == (argc > 3 ? atoi(argv[3]) : size - 1);
  if (!strcmp(mode, "late")) fputs("waiting\n", stderr), sleep(number);
  talk_to_all();
  printf("rank %d of %d on %s, %d-bit\n", rank, size, getenv("POTLUCK_NODE"), (int)(8 * sizeof(void *)));
  meet();
  if (chosen && !strcmp(mode, "exit")) exit(number);
  if (chosen && !strcmp(mode, "abort")) MPI_Abort(MPI_COMM_WORLD, number);
  if (chosen && !strcmp(mode, "signal")) signal(number, SIG_DFL), raise(number);
  for (int tenth = 0; !strcmp(mode, "stay") && tenth < 10 * number; tenth++) usleep(100000), meet();
  if (!strcmp(mode, "flood")) flood(number);
  meet();
  MPI_Finalize();
  return 0;
}
