! Counts primes by trial division. Ranks take blocks of numbers in turn, since large numbers cost more.
program primes
  use, intrinsic :: iso_fortran_env, only: error_unit
  use mpi
  implicit none
  integer, parameter :: chunk = 1000
  integer :: rank, ranks, error, limit, first, n, mine, total
  double precision :: start

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)

  if (rank == 0) limit = limit_asked_for()
  call MPI_Bcast(limit, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, error)
  if (limit < 1 .or. limit > 1000000000) then
    if (rank == 0) write (error_unit, '(a)') 'usage: primes [LIMIT], with LIMIT from 1 to 1000000000'
    call MPI_Finalize(error)
    stop 2
  end if

  start = MPI_Wtime()
  mine = 0
  do first = 1 + rank * chunk, limit, ranks * chunk
    do n = first, min(first + chunk - 1, limit)
      if (is_prime(n)) mine = mine + 1
    end do
  end do
  call MPI_Reduce(mine, total, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, error)

  if (rank == 0) then
    print '(a, i0, a, i0)', 'There are ', total, ' primes up to ', limit
    write (error_unit, '(a, f0.6, a)') 'Time: ', MPI_Wtime() - start, ' s'
  end if
  call MPI_Finalize(error)

contains

  ! 0 if the argument is not a whole number.
  integer function limit_asked_for() result(asked)
    character(32) :: word
    integer :: status
    asked = 10000000
    if (command_argument_count() == 0) return
    call get_command_argument(1, word)
    read (word, '(i32)', iostat=status) asked
    if (status /= 0) asked = 0
  end function

  pure logical function is_prime(candidate)
    integer, intent(in) :: candidate
    integer :: divisor
    is_prime = candidate > 1
    divisor = 2
    do while (is_prime .and. divisor * divisor <= candidate)
      is_prime = mod(candidate, divisor) /= 0
      divisor = divisor + 1
    end do
  end function
end program
