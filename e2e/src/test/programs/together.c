// Each rank writes its letter into one file, with MPI-IO.
#include <mpi.h>

int main(int argc, char **argv) {
  int rank;
  MPI_File file;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char letter = (char)('a' + rank);
  if (MPI_File_open(MPI_COMM_WORLD, "together.txt", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file))
    MPI_Abort(MPI_COMM_WORLD, 98);
  MPI_File_write_at(file, rank, &letter, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  return MPI_Finalize();
}
