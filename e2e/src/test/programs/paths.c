/* Follows the plan in $PLAN, whose lines are RANK OPERATION PATH [OTHER]. Each line is done by that rank, or with * by
 * all in turn, while the others wait. Rank 0 prints what came of it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TEXT = 1024 };

static int is_plain(const struct dirent *entry) {
    return entry->d_name[0] != '.' && strncmp(entry->d_name, "potluck-", 8) != 0;
}

static int list(const char *path, char *said) {
    struct dirent **entries;
    int count = scandir(path, &entries, is_plain, alphasort);
    for (int i = 0; i < count; i++) snprintf(said + strlen(said), TEXT - strlen(said), "%s,", entries[i]->d_name);
    return count;
}

static int map(int fd, char mark, char *said) {
    struct stat status;
    if (fstat(fd, &status) < 0 || status.st_size == 0) return 0;
    char *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ | (mark ? PROT_WRITE : 0), MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED) return -1;
    if (mark) bytes[0] = mark;
    snprintf(said, TEXT, "%.*s", (int)status.st_size, bytes);
    return munmap(bytes, (size_t)status.st_size);
}

static int on_file(const char *operation, const char *path, char mark, char *said) {
    int flags = !strcmp(operation, "create")                                 ? O_WRONLY | O_CREAT | O_TRUNC
                : !strcmp(operation, "append") || !strcmp(operation, "lock") ? O_WRONLY | O_CREAT | O_APPEND
                : !strcmp(operation, "map-write")                            ? O_RDWR
                                                                             : O_RDONLY;
    int fd = open(path, flags, 0666);
    if (fd < 0) return -1;
    int result = strcmp(operation, "lock") ? 0 : fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK});
    if (result == 0 && flags & O_WRONLY) result = (int)write(fd, &mark, 1);
    if (!strcmp(operation, "read")) result = (int)read(fd, said, TEXT - 1);
    if (!strncmp(operation, "map", 3)) result = map(fd, flags == O_RDWR ? mark : 0, said);
    int error = errno;
    close(fd);
    errno = error;
    return result;
}

static int act(const char *operation, const char *path, const char *other, char mark, char *said) {
    struct stat status;
    if (!strcmp(operation, "variable")) return snprintf(said, TEXT, "%s", getenv(path) ? getenv(path) : "unset");
    if (!strcmp(operation, "list")) return list(path, said);
    if (!strcmp(operation, "rename")) return rename(path, other);
    if (!strcmp(operation, "remove")) return remove(path);
    if (!strcmp(operation, "mkdir")) return mkdir(path, 0777);
    if (strcmp(operation, "test") != 0) return on_file(operation, path, mark, said);
    if (stat(path, &status) < 0) return -1;
    return snprintf(said, TEXT, "%o %ld", status.st_mode, S_ISDIR(status.st_mode) ? 0 : (long)status.st_size);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (char *line = strtok(strdup(getenv("PLAN")), ";"); line; line = strtok(NULL, ";")) {
        char who, operation[16], path[256], other[256] = "";
        sscanf(line, " %c %15s %255s %255s", &who, operation, path, other);
        for (int turn = 0; turn < size; turn++) {
            if (who != '*' && who != '0' + turn) continue;
            char said[TEXT] = "";
            if (turn == rank && act(operation, path, other, (char)('A' + rank), said) < 0)
                snprintf(said, TEXT, "error %d", errno);
            MPI_Barrier(MPI_COMM_WORLD);
            MPI_Bcast(said, TEXT, MPI_CHAR, turn, MPI_COMM_WORLD);
            if (rank == 0) printf("%d %s %s: %s\n", turn, operation, path, said);
        }
    }
    MPI_Finalize();
    return 0;
}
