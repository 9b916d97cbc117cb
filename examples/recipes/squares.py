"""Adds up squares with Dask. Rank 0 becomes the scheduler, rank 1 runs this script, and the others work."""

from dask.distributed import Client
from dask_mpi import initialize

initialize(dashboard=False)
with Client() as client:
    squares = client.map(lambda number: number * number, range(100))
    print("The sum is", client.submit(sum, squares).result())
