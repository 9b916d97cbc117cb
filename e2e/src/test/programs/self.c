/* The last rank prints what it can learn of itself: MPI_INFO_ENV, the world's attributes, and its user. */
#include <mpi.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void print_info(void) {
  int keys, found;
  char key[MPI_MAX_INFO_KEY + 1], value[1024];
  MPI_Info_get_nkeys(MPI_INFO_ENV, &keys);
  for (int i = 0; i < keys; i++) {
    MPI_Info_get_nthkey(MPI_INFO_ENV, i, key);
    MPI_Info_get(MPI_INFO_ENV, key, sizeof value - 1, value, &found);
    if (!strcmp(key, "host")) continue;
    /* Each run has another such directory. */
    if (!strcmp(key, "ompi_positioned_file_dir")) strcpy(value, access(value, W_OK) == 0 ? "writable" : "missing");
    printf("%s=%s\n", key, value);
  }
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  int rank, size, found, *value;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == size - 1) {
    print_info();
    const int attributes[] = {MPI_TAG_UB, MPI_HOST, MPI_IO, MPI_APPNUM};
    for (int i = 0; i < 4; i++) {
      MPI_Comm_get_attr(MPI_COMM_WORLD, attributes[i], &value, &found);
      printf("attribute %d=%d\n", i, found ? *value : -99);
    }
    const struct passwd *user = getpwuid(getuid());
    printf("user=%d %s\n", (int)getuid(), user ? user->pw_name : "unknown");
  }
  return MPI_Finalize();
}
