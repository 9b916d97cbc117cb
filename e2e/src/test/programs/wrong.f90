! Every rank receives before it sends.
program wrong
  use mpi
  implicit none
  integer :: rank, ranks, token, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  if (rank == 0) print '(a)', 'begun'
  flush (6)
  call MPI_Recv(token, 1, MPI_INTEGER, modulo(rank - 1, ranks), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error) ! receives
  call MPI_Send(token, 1, MPI_INTEGER, modulo(rank + 1, ranks), 0, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program wrong
