/* Spawns one copy of itself, and has that add one to a number. */
#include <mpi.h>
#include <stdio.h>

int main(int count, char **words) {
  MPI_Init(&count, &words);
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  int number = 7;
  if (other == MPI_COMM_NULL) {
    MPI_Comm_spawn(words[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE);
    MPI_Sendrecv_replace(&number, 1, MPI_INT, 0, 0, 0, 0, other, MPI_STATUS_IGNORE);
    printf("got %d\n", number);
  } else {
    MPI_Recv(&number, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    number++;
    MPI_Send(&number, 1, MPI_INT, 0, 0, other);
  }
  return MPI_Finalize();
}
