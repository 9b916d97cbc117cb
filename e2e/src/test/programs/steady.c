/* steady STEPS: twenty steps a second. In each, all ranks add to a sum, and each prints it. At the end each rank writes
 * it to a file. On SIGUSR1 rank 0 saves the sum in steady.saved, from where the next run goes on. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile sig_atomic_t told;

static void on_signal(int number) { told = number; }

/* Leaves the processor to others, since test hosts share few. */
static void add(long own[2], long all[2]) {
  MPI_Request request;
  int done = 0;
  MPI_Iallreduce(own, all, 2, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, &request);
  while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done) usleep(3000);
}

int main(int count, char **words) {
  signal(SIGUSR1, on_signal);
  MPI_Init(&count, &words);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long state[2] = {0, 0}, steps = atol(words[1]);
  FILE *file = rank == 0 ? fopen("steady.saved", "r") : NULL;
  if (file && fscanf(file, "%ld %ld", &state[0], &state[1]) != 2) MPI_Abort(MPI_COMM_WORLD, 9);
  MPI_Bcast(state, 2, MPI_LONG, 0, MPI_COMM_WORLD);
  long all[2] = {0, 0};
  while (state[0] < steps && !all[1]) {
    state[0]++;
    add((long[]){rank == 0 ? state[0] : 0, told}, all);
    state[1] += all[0];
    printf("rank %d step %ld sum %ld\n", rank, state[0], state[1]);
    fflush(stdout);
    usleep(50000);
  }
  char name[32] = "steady.saved";
  if (!all[1]) snprintf(name, sizeof name, "sum.%d", rank);
  if (!all[1] || rank == 0) {
    file = fopen(name, "w");
    if (all[1]) fprintf(file, "%ld ", state[0]);
    fprintf(file, "%ld\n", state[1]);
    fclose(file);
  }
  MPI_Finalize();
  return 0;
}
