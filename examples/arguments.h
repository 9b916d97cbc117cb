/* The command line of the labs: a few whole numbers, each optional. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Every rank must call this, so that they all end together. Only one speaks. */
static inline void give_up(const char *message) {
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) fprintf(stderr, "%s\n", message);
    MPI_Finalize();
    exit(2);
}

/* The argument at `position`, from 1 to `most`, or `fallback` if there is none. */
static inline long long argument(int argc, char **argv, int position, long long fallback, long long most,
                                 const char *usage) {
    if (position >= argc) return fallback;
    char *rest;
    long long value = strtoll(argv[position], &rest, 10);
    if (*rest || value < 1 || value > most) give_up(usage);
    return value;
}

/* Zeroed memory. A rank that has none takes the job down, or the others would wait for it for ever. */
static inline void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) {
        fprintf(stderr, "out of memory; try a smaller problem\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return memory;
}

#endif
