/* The first and the last rank bounce messages of growing size, to measure latency and bandwidth. */
#include "arguments.h"

#define USAGE "usage: pingpong [LARGEST_BYTES [ROUNDS]], at most 1000000000 each"

/* The far end adds one to the last byte, which shows that the message really went there and back. */
static void bounce(unsigned char *message, int bytes, int rank, int far) {
    if (rank == 0) {
        MPI_Send(message, bytes, MPI_BYTE, far, 0, MPI_COMM_WORLD);
        MPI_Recv(message, bytes, MPI_BYTE, far, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Recv(message, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        message[bytes - 1]++;
        MPI_Send(message, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv) {
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int largest = argument(argc, argv, 1, 1 << 20, 1000000000, USAGE);
    int rounds = argument(argc, argv, 2, 100, 1000000000, USAGE);
    if (size < 2) give_up("pingpong needs two ranks; run it with -n 2");

    int far = size - 1, sizes = 0, intact = 0;
    unsigned char *message = allocate(largest, 1);
    if (rank == 0) printf("%10s %14s %12s\n", "bytes", "one way (us)", "Mbit/s");
    for (long long bytes = 1; bytes <= largest && (rank == 0 || rank == far); bytes *= 4) {
        if (rank == 0)
            for (int i = 0; i < bytes; i++) message[i] = i % 251;

        bounce(message, bytes, rank, far); /* The first message also pays for the connection. */
        double start = MPI_Wtime();
        for (int round = 0; round < rounds; round++) bounce(message, bytes, rank, far);
        double one_way = (MPI_Wtime() - start) / rounds / 2;
        if (rank != 0) continue;

        message[bytes - 1] -= rounds + 1;
        int same = 0;
        while (same < bytes && message[same] == same % 251) same++;
        intact += same == bytes;
        sizes++;
        printf("%10lld %14.2f %12.2f\n", bytes, one_way * 1e6, bytes * 8 / one_way / 1e6);
    }
    if (rank == 0) printf("%d of %d sizes came back intact\n", intact, sizes);

    free(message);
    MPI_Finalize();
    return intact != sizes;
}
