/* Each rank prints, in one line, what its launcher has told it, and the results of the calls that depend on that. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, size;

static int attribute(int key) {
  int *value, is_set;
  MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &is_set);
  return is_set ? *value : -1;
}

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value ? value : "unset";
}

/* Reads the rank of its host's first process from their shared memory. */
static int first_here(MPI_Comm host) {
  int *own, *first, unit;
  MPI_Aint bytes;
  MPI_Win window;
  MPI_Win_allocate_shared(sizeof *own, sizeof *own, MPI_INFO_NULL, host, &own, &window);
  *own = rank;
  MPI_Win_fence(0, window);
  MPI_Win_shared_query(window, 0, &bytes, &unit, &first);
  int found = *first;
  MPI_Win_free(&window);
  return found;
}

static int fetched_from_next(void) {
  int own = 100 + rank, fetched = 0;
  MPI_Win window;
  MPI_Win_create(&own, sizeof own, sizeof own, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_fence(0, window);
  MPI_Get(&fetched, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
  return fetched;
}

static int sum_of_other_half(void) {
  int sum = 0;
  MPI_Comm half, between;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &between);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, between);
  return sum;
}

/* The ranks of one host take turns at a shared file pointer. */
static long long written_together(MPI_Comm host) {
  MPI_File file;
  MPI_Offset bytes = 0;
  int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE;
  char name[MPI_MAX_PROCESSOR_NAME];
  int length;
  MPI_Get_processor_name(name, &length);
  if (MPI_File_open(host, name, mode, MPI_INFO_NULL, &file)) return -1;
  MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(host);
  MPI_File_get_size(file, &bytes);
  MPI_File_close(&file);
  return bytes;
}

int main(void) {
  int threads, neighbours;
  MPI_Comm host, parent;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_get_parent(&parent);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &host);
  MPI_Comm_size(host, &neighbours);
  int first = first_here(host), fetched = fetched_from_next(), sum = sum_of_other_half();
  long long written = written_together(host);
  printf("rank %d of %d: universe %d, program %d, threads %d, parent %d, here %d from %d, fetched %d, sum %d, wrote %lld, ",
         rank, size, attribute(MPI_UNIVERSE_SIZE), attribute(MPI_APPNUM), threads, parent != MPI_COMM_NULL, neighbours,
         first, fetched, sum, written);
  printf("variables %s %s %s %s %s %s\n", variable("OMPI_COMM_WORLD_RANK"), variable("OMPI_COMM_WORLD_SIZE"),
         variable("OMPI_COMM_WORLD_LOCAL_RANK"), variable("OMPI_COMM_WORLD_LOCAL_SIZE"),
         variable("OMPI_COMM_WORLD_NODE_RANK"), variable("OMPI_UNIVERSE_SIZE"));
  return MPI_Finalize();
}
