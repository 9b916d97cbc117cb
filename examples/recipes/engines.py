"""Starts MPI engines on the slots of an allocation. The same lines work in a notebook's cell."""

import ipyparallel


def add_ranks():
    import socket

    from mpi4py import MPI

    return socket.gethostname(), MPI.COMM_WORLD.allreduce(MPI.COMM_WORLD.rank)


with ipyparallel.Cluster(engines="mpi", n=3, controller_ip="*", profile_dir="engines") as engines:
    print(engines[:].apply_sync(add_ranks))
