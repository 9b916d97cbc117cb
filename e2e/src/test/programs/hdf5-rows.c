// The ranks write every n-th row of one HDF5 table, in chunks that they share.
#include <hdf5.h>

enum { ROWS = 200, COLUMNS = 300 };

int main(int argc, char **argv) {
  static int cells[ROWS][COLUMNS];
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 0; i < ROWS * COLUMNS; i++) cells[i / COLUMNS][i % COLUMNS] = i * size + rank;

  hid_t access = H5Pcreate(H5P_FILE_ACCESS), layout = H5Pcreate(H5P_DATASET_CREATE), way = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
  H5Pset_chunk(layout, 2, (hsize_t[]){50, 70});
  H5Pset_obj_track_times(layout, 0);
  hid_t file = H5Fcreate("rows.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
  hid_t whole = H5Screate_simple(2, (hsize_t[]){(hsize_t)ROWS * size, COLUMNS}, NULL);
  hid_t own = H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL);
  int failed = 0;
  for (int collective = 0; collective < 2; collective++) {
    hid_t table = H5Dcreate(file, collective ? "collective" : "independent", H5T_NATIVE_INT, whole, H5P_DEFAULT, layout,
                            H5P_DEFAULT);
    hid_t part = H5Dget_space(table);
    H5Sselect_hyperslab(part, H5S_SELECT_SET, (hsize_t[]){rank, 0}, (hsize_t[]){size, 1}, (hsize_t[]){ROWS, COLUMNS},
                        NULL);
    H5Pset_dxpl_mpio(way, collective ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);
    failed |= H5Dwrite(table, H5T_NATIVE_INT, own, part, way, cells) < 0 || H5Dclose(table) < 0;
  }
  failed |= H5Fclose(file) < 0;
  MPI_Finalize();
  return failed;
}
