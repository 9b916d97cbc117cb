/* Preloaded into the ranks of MPICH builds that hang in MPI_Finalize over UCX (pmodels/mpich#6596).
 *
 * A rank that has closed its UCX endpoints waits in the launcher's barrier and no longer serves UCX, while
 * slower ranks wait for it to acknowledge their own closing. So all ranks first meet in an MPI barrier,
 * and then skip the closing handshake; the sockets close when the process ends.
 *
 * It finds MPI at run time, since it is also loaded into shells, and Python loads MPI late and privately. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

enum { COMM_WORLD = 0x44000000 }; /* fixed by MPICH's binary interface */

static int finalizing;

static void *find(const char *symbol, const char *const *libraries) {
  void *found = dlsym(RTLD_NEXT, symbol);
  for (; !found && *libraries; libraries++) {
    void *library = dlopen(*libraries, RTLD_LAZY | RTLD_NOLOAD);
    if (library) found = dlsym(library, symbol);
  }
  return found;
}

static int finalize(const char *symbol) {
  static const char *const mpi[] = {"libmpich.so.12", "libmpi.so.12", NULL};
  int (*real)(void) = (int (*)(void))find(symbol, mpi);
  int (*barrier)(int) = (int (*)(int))find("PMPI_Barrier", mpi);
  int is_mpich = find("MPIR_Dup_fn", mpi) != NULL;
  if (!finalizing && is_mpich) {
    finalizing = 1;
    barrier(COMM_WORLD);
  }
  return real();
}

int MPI_Finalize(void) { return finalize("MPI_Finalize"); }

/* Fortran and profiling libraries come in here. */
int PMPI_Finalize(void) { return finalize("PMPI_Finalize"); }

void *ucp_disconnect_nb(void *endpoint) {
  static const char *const ucx[] = {"libucp.so.0", NULL};
  return finalizing ? NULL : ((void *(*)(void *))find("ucp_disconnect_nb", ucx))(endpoint);
}
