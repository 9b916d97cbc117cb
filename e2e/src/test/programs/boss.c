/* boss [FILE]: spawns one copy of itself, and has that add one to a number. With a file, it then does so once more, and
 * the first copy is not given its number until that file is there. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static int have_one_added(char *program, int number, const char *awaited) {
  MPI_Comm other;
  MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE);
  if (awaited) puts("spawned"), fflush(stdout);
  while (awaited && access(awaited, F_OK) != 0) usleep(50000);
  MPI_Sendrecv_replace(&number, 1, MPI_INT, 0, 0, 0, 0, other, MPI_STATUS_IGNORE);
  return number;
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  MPI_Comm parent;
  MPI_Comm_get_parent(&parent);
  int number = 7;
  if (parent == MPI_COMM_NULL) {
    number = have_one_added(words[0], number, words[1]);
    if (count > 1) number = have_one_added(words[0], number, NULL);
    printf("got %d\n", number);
  } else {
    MPI_Recv(&number, 1, MPI_INT, 0, 0, parent, MPI_STATUS_IGNORE);
    number++;
    MPI_Send(&number, 1, MPI_INT, 0, 0, parent);
  }
  return MPI_Finalize();
}
