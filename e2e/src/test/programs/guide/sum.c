/* Adds the numbers up to its argument, with every thread of every rank. */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words) {
  int rank, size, level;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  long last = atol(words[1]), own = 0, total;
  int threads = getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : 1, all;
#pragma omp parallel for reduction(+ : own) num_threads(threads)
  for (long i = rank; i <= last; i += size) own += i;
  MPI_Reduce(&own, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  MPI_Reduce(&threads, &all, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%ld from %d ranks and %d threads\n", total, size, all);
  MPI_Finalize();
  return 0;
}
