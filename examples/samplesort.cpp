// Sorts keys that are spread over all ranks: agree on splitters, send each key to its rank, sort there.
#include "arguments.h"
#include <algorithm>
#include <numeric>
#include <vector>

using Keys = std::vector<long long>;

// This rank's part of the squares of 0 to count - 1. Stepping by a prime above count visits each once.
static Keys shuffled_squares(long long count, int rank, int size) {
    Keys keys;
    for (long long i = count * rank / size; i < count * (rank + 1) / size; i++) {
        long long root = i * 2654435761LL % count;
        keys.push_back(root * root);
    }
    return keys;
}

// Evenly spaced samples of every rank's sorted keys show where to cut, however the keys are distributed.
static Keys choose_splitters(const Keys &sorted, int size) {
    Keys mine, all(size * size), splitters;
    for (long long i = 0; i < size; i++) mine.push_back(sorted[sorted.size() * i / size]);
    MPI_Allgather(mine.data(), size, MPI_LONG_LONG, all.data(), size, MPI_LONG_LONG, MPI_COMM_WORLD);
    std::sort(all.begin(), all.end());
    for (int i = 1; i < size; i++) splitters.push_back(all[i * size]);
    return splitters;
}

static Keys exchange(const Keys &sorted, const Keys &splitters, int size) {
    std::vector<int> send(size), send_at(size + 1), receive(size), receive_at(size + 1);
    for (int to = 1; to < size; to++)
        send_at[to] = std::lower_bound(sorted.begin(), sorted.end(), splitters[to - 1]) - sorted.begin();
    send_at[size] = sorted.size();
    for (int to = 0; to < size; to++) send[to] = send_at[to + 1] - send_at[to];

    MPI_Alltoall(send.data(), 1, MPI_INT, receive.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::partial_sum(receive.begin(), receive.end(), receive_at.begin() + 1);
    Keys mine(receive_at[size]);
    MPI_Alltoallv(sorted.data(), send.data(), send_at.data(), MPI_LONG_LONG, mine.data(), receive.data(),
                  receive_at.data(), MPI_LONG_LONG, MPI_COMM_WORLD);
    return mine;
}

// Once sorted, the key at position p of the whole must be p squared. The answer is on rank 0.
static long long count_in_place(const Keys &keys, int rank) {
    long long held = keys.size(), position = 0, right = 0, total = 0;
    MPI_Exscan(&held, &position, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) position = 0; // MPI leaves it undefined there.
    for (long long key : keys) {
        right += key == position * position;
        position++;
    }
    MPI_Reduce(&right, &total, 1, MPI_LONG_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    return total;
}

int main(int argc, char **argv) {
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char *usage = "usage: samplesort [KEYS], with KEYS from the number of ranks to 1000000000";
    long long count = argument(argc, argv, 1, 20000000, 1000000000, usage);
    if (count < size) give_up(usage);
    Keys keys = shuffled_squares(count, rank, size);

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    std::sort(keys.begin(), keys.end());
    keys = exchange(keys, choose_splitters(keys, size), size);
    std::sort(keys.begin(), keys.end());

    long long in_place = count_in_place(keys, rank);
    if (rank == 0) {
        printf("%lld of %lld keys are in their place\n", in_place, count);
        fprintf(stderr, "Time: %.6f s\n", MPI_Wtime() - start);
    }
    MPI_Finalize();
    return rank == 0 && in_place != count;
}
