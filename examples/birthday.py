#!/usr/bin/python3
"""How often do two of 23 people share a birthday? Every rank fills rooms at random and counts."""

import random
import sys

from mpi4py import MPI

PEOPLE = 23

world = MPI.COMM_WORLD
word = sys.argv[1] if len(sys.argv) > 1 else "1000000"
if not word.isdecimal() or int(word) < 1:
    if world.rank == 0:
        print("usage: birthday.py [ROOMS], where ROOMS is a whole number above 0", file=sys.stderr)
    sys.exit(2)
rooms = int(word)

# With one seed for all, every rank would fill the same rooms, and more ranks would add nothing.
dice = random.Random(world.rank)

world.barrier()
start = MPI.Wtime()
mine = sum(len(set(dice.choices(range(365), k=PEOPLE))) < PEOPLE for _ in range(world.rank, rooms, world.size))
shared = world.reduce(mine, op=MPI.SUM, root=0)

if world.rank == 0:
    print(f"The chance of a shared birthday, from {world.size} ranks, is about {shared / rooms:.4f}")
    sys.stderr.write(f"Time: {MPI.Wtime() - start:.6f} s\n")
