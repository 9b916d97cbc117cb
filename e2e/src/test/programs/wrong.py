"""A message is sent with one tag, and awaited with another."""

from mpi4py import MPI

world = MPI.COMM_WORLD
if world.rank == 0:
    print("begun", flush=True)
    world.send({"step": 1}, dest=1, tag=5)
elif world.rank == 1:
    world.recv(source=0, tag=6)  # tags
world.barrier()
