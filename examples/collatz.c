/* Which number below a limit takes the most steps to reach 1, if an even one is halved and an odd one becomes 3n + 1?
 * On SIGUSR1 it saves how far it has come, and the next run goes on from there. */
#include "arguments.h"
#include <signal.h>

enum { BLOCK = 20000 };
static const char *const SAVED = "collatz.saved";

static volatile sig_atomic_t told_to_save;

/* A handler may do next to nothing: the signal can come in the middle of any call. */
static void on_signal(int number) { told_to_save = number; }

static int steps_of(unsigned long long n) {
    int steps = 0;
    for (; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

/* It says nothing of ranks, so any number of them can go on from it. */
struct progress {
    long long next, best, steps;
};

static struct progress load(void) {
    struct progress saved = {1, 1, 0};
    FILE *file = fopen(SAVED, "r");
    if (!file) return saved;
    if (fscanf(file, "%lld %lld %lld", &saved.next, &saved.best, &saved.steps) != 3) {
        fprintf(stderr, "%s is damaged; delete it to start again\n", SAVED);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    fclose(file);
    printf("Going on from %lld\n", saved.next);
    return saved;
}

/* If the job is ended in the middle of this, the checkpoint before it is still whole. */
static void save(struct progress now) {
    FILE *file = fopen("collatz.new", "w");
    if (!file || fprintf(file, "%lld %lld %lld\n", now.next, now.best, now.steps) < 0 || fclose(file) != 0 ||
        rename("collatz.new", SAVED) != 0) {
        perror(SAVED);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* A job that got its signal is started again, unless it says that nothing is left to do. */
static void say_finished(void) {
    const char *name = getenv("POTLUCK_FINISHED");
    FILE *file = name ? fopen(name, "w") : NULL;
    if (file) fclose(file);
}

int main(int argc, char **argv) {
    signal(SIGUSR1, on_signal);
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    long long limit = argument(argc, argv, 1, 300000000, 2000000000, "usage: collatz [LIMIT, up to 2000000000]");

    struct progress now = {0};
    if (rank == 0) now = load();
    MPI_Bcast(&now, 3, MPI_LONG_LONG, 0, MPI_COMM_WORLD);

    int stop = 0;
    while (now.next < limit && !stop) {
        long long end = now.next + (long long)BLOCK * size < limit ? now.next + (long long)BLOCK * size : limit;
        int best[2] = {(int)now.steps, (int)now.best};
        for (long long n = now.next + rank; n < end; n += size) {
            int steps = steps_of(n);
            if (steps > best[0]) best[0] = steps, best[1] = (int)n;
        }
        MPI_Allreduce(MPI_IN_PLACE, best, 1, MPI_2INT, MPI_MAXLOC, MPI_COMM_WORLD);
        now = (struct progress){end, best[1], best[0]};
        /* Ranks get the signal at different moments, and must all stop after the same block. */
        stop = told_to_save;
        MPI_Allreduce(MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }

    if (rank == 0 && now.next < limit) save(now);
    if (rank == 0 && now.next >= limit) {
        printf("Below %lld, %lld takes the most steps: %lld\n", limit, now.best, now.steps);
        remove(SAVED);
        say_finished();
    }
    MPI_Finalize();
    return 0;
}
