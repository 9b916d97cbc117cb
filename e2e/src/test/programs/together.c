// The ranks write interleaved numbers into one file for each of MPI-IO's ways, and each reads all of them back.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { EACH = 40000, RUN = 5, TURNS = 8 };

static int rank, size, mine[EACH];

static MPI_File begin(const char *name) {
  MPI_File file;
  if (MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file))
    MPI_Abort(MPI_COMM_WORLD, 98);
  MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
  return file;
}

// The file must hold 1, 2, 3 and so on: in that order, or else each once.
static void check(MPI_File file, const char *name, int in_order) {
  int count = EACH * size, *all = calloc(count, sizeof(int)), *seen = calloc(count + 1, sizeof(int));
  MPI_File_sync(file);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File_sync(file);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_read_at(file, 0, all, count, MPI_INT, MPI_STATUS_IGNORE);
  for (int i = 0; i < count; i++) {
    if (in_order ? all[i] == i + 1 : all[i] >= 1 && all[i] <= count && !seen[all[i]]++) continue;
    fprintf(stderr, "rank %d read %d at place %d of %s\n", rank, all[i], i, name);
    MPI_Abort(MPI_COMM_WORLD, 97);
  }
  MPI_File_close(&file);
  free(all);
  free(seen);
}

// A rank's part is `run` numbers in every `run` times the number of ranks.
static void fill(int run) {
  for (int i = 0; i < EACH; i++) mine[i] = 1 + (i / run * size + rank) * run + i % run;
}

static void interleave(const char *name, int collectively) {
  MPI_File file = begin(name);
  MPI_Datatype part;
  MPI_Type_vector(EACH / RUN, RUN, RUN * size, MPI_INT, &part);
  MPI_Type_commit(&part);
  MPI_File_set_view(file, (MPI_Offset)sizeof(int) * RUN * rank, MPI_INT, part, "native", MPI_INFO_NULL);
  fill(RUN);
  for (int *next = mine; next < mine + EACH; next += EACH / TURNS)
    (collectively ? MPI_File_write_all : MPI_File_write)(file, next, EACH / TURNS, MPI_INT, MPI_STATUS_IGNORE);
  check(file, name, 1);
}

static void share_pointer(const char *name, int in_order) {
  MPI_File file = begin(name);
  fill(EACH / TURNS);
  for (int *next = mine; next < mine + EACH; next += EACH / TURNS)
    (in_order ? MPI_File_write_ordered : MPI_File_write_shared)(file, next, EACH / TURNS, MPI_INT, MPI_STATUS_IGNORE);
  check(file, name, in_order);
}

// With an argument it leaves out the shared file pointer.
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  interleave("independent.bin", 0);
  interleave("collective.bin", 1);
  if (argc == 1) {
    share_pointer("ordered.bin", 1);
    share_pointer("shared.any", 0);
  }
  return MPI_Finalize();
}
