/* spawn [CHILDREN [STATUS]]: starts copies of itself, by default one for each unused slot, and hears from each.
 * The last child exits with STATUS. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void parent(int count, char **words) {
  int size, rank, *universe, known;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &known);
  int children = count > 1 ? atoi(words[1]) : known ? *universe - size : 1;
  MPI_Comm family;
  MPI_Comm_spawn(words[0], words + 1, children, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &family, MPI_ERRCODES_IGNORE);
  for (int child = 0; rank == 0 && child < children; child++) {
    char node[MPI_MAX_PROCESSOR_NAME];
    MPI_Send(NULL, 0, MPI_CHAR, child, 0, family);
    MPI_Recv(node, sizeof node, MPI_CHAR, child, 0, family, MPI_STATUS_IGNORE);
    printf("child %d is on %s\n", child, node);
  }
  MPI_Comm_disconnect(&family);
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  MPI_Comm family;
  MPI_Comm_get_parent(&family);
  int status = 0;
  if (family == MPI_COMM_NULL) {
    parent(count, words);
  } else {
    char node[MPI_MAX_PROCESSOR_NAME];
    int length, rank, size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Get_processor_name(node, &length);
    MPI_Recv(NULL, 0, MPI_CHAR, 0, 0, family, MPI_STATUS_IGNORE);
    MPI_Send(node, length + 1, MPI_CHAR, 0, 0, family);
    MPI_Comm_disconnect(&family);
    fprintf(stderr, "child %d of %d is done\n", rank, size);
    if (count > 2 && rank == size - 1) status = atoi(words[2]);
  }
  MPI_Finalize();
  return status;
}
