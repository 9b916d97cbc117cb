// The parent of one rank. It joins the rank's streams to the supervisor's pipes, and reports how the rank ended, which
// the launchers do not. The rank keeps the launcher's other descriptors and its variables.
#include "job_socket.h"
#include "launchers.h"
#include "pmi.h"
#include "roles.h"
#include "spec.h"
#include "visit.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

// Launchers put their own directories before the job's, so that one may be anywhere.
static void remove_from_path(const char *directory) {
    if (!getenv("PATH")) return;
    char *rest = format("%s", getenv("PATH"));
    const char *kept = NULL;
    for (const char *entry; (entry = strsep(&rest, ":"));)
        if (strcmp(entry, directory) != 0) kept = kept ? format("%s:%s", kept, entry) : entry;
    if (kept) setenv("PATH", kept, true);
    else unsetenv("PATH");
}

static void leave_wrappers_behind(void) {
    remove_from_path(directory_of(started_as()));
    unsetenv("POTLUCK_WRAPPERS");
}

// By making this file a program says that it is not to run again. A sandbox cannot write beside the wrappers, and its
// /tmp is the next task's too. The directory for MPI's files is the step's own.
static char *finished_file(void) {
    char *directory = directory_of(started_as());
    char *file = format("%s/potluck-finished", access(directory, W_OK) == 0 ? directory : "/potluck/mpi");
    free(directory);
    return file;
}

static _Noreturn void become_program(int supervisor, int rank, const int *descriptors, char **words) {
    // In a group of its own, it is out of the launcher's reach while it has its grace, and `kill 0` spares the wrapper.
    setpgid(0, 0);
    if (!send_message(supervisor, (struct message){.kind = PROGRAM_RUNS})) _exit(CANNOT);
    struct bytes spec = map_spec(descriptors[SPEC_DESCRIPTOR]);
    for (int fd = 0; fd < 3; fd++) move_descriptor(descriptors[STDIN_DESCRIPTOR + fd], fd);
    leave_wrappers_behind();
    // So that a debugger which this wrapper starts may attach, where only ancestors could.
    prctl(PR_SET_PTRACER, (long)getppid());
    setenv(SUPERVISOR_VARIABLE, directory_of(started_as()), true);
    setenv("POTLUCK_FINISHED", finished_file(), true);
    if (rank == SPAWNED) unsetenv("POTLUCK_RANK");
    else setenv("POTLUCK_RANK", format("%d", rank), true);
    apply_spec(spec, words);
}

// Gives the kind of the supervisor's next answer.
static int hear(int supervisor) {
    int descriptors[ASSIGNED_DESCRIPTORS] = {-1, -1, -1, -1};
    int kind = receive_answer(supervisor, descriptors).kind;
    if (kind == VISIT && fork() == 0) {
        leave_wrappers_behind();
        serve_visit(descriptors[0], descriptors[1]);
    }
    for (int i = 0; i < ASSIGNED_DESCRIPTORS; i++) close_descriptor(&descriptors[i]);
    return kind;
}

static bool has_ended(pid_t program, int *status) {
    pid_t child;
    do child = waitpid(-1, status, WNOHANG);
    while (child > 0 && child != program);
    return child != 0;
}

// Gives the program's wait status. The supervisor decides whether a signal goes on to it.
static int attend(int supervisor, int signals, pid_t program, struct pmi *pmi) {
    int status;
    while (!has_ended(program, &status)) {
        struct pollfd sources[] = {
            {.fd = signals, .events = POLLIN},
            {.fd = supervisor, .events = POLLIN},
            {.fd = pmi->rank, .events = POLLIN},
            {.fd = pmi->rank < 0 ? -1 : pmi->launcher, .events = POLLIN},
        };
        poll(sources, 4, -1);
        pass_pmi(pmi);
        if (sources[1].revents && hear(supervisor) != VISIT) {
            // It says nothing else while the program runs, so it has died.
            kill(-program, SIGKILL);
            kill(program, SIGKILL);
            return wait_for(program);
        }
        struct signalfd_siginfo received;
        if (sources[0].revents && read_all(signals, &received, sizeof received) && received.ssi_signo != SIGCHLD)
            send_message(supervisor, (struct message){.kind = PASS_SIGNAL, .first = received.ssi_signo});
    }
    return status;
}

// Only a spawned process has `words`.
static int run_rank(int rank, char **words) {
    block_signals();
    char *directory = directory_of(started_as());
    int supervisor = must(connect_in(directory, JOB_SOCKET), "cannot reach the job's supervisor");
    free(directory);
    int descriptors[ASSIGNED_DESCRIPTORS] = {-1, -1, -1, -1};
    send_message(supervisor, (struct message){.kind = CLAIM, .first = rank});
    int answer = receive_answer(supervisor, descriptors).kind;
    if (answer == REFUSAL) fputs("mpiexec put more ranks on this host than the job has slots here\n", stderr);
    if (answer != ASSIGNMENT) return CANNOT;

    sigset_t all;
    sigfillset(&all);
    int signals = must(signalfd(-1, &all, SFD_CLOEXEC), "cannot listen for signals");
    struct pmi pmi = intercept_pmi();
    pid_t program = must(fork(), "cannot start the rank");
    if (program == 0) {
        hand_pmi_to_rank(&pmi);
        become_program(supervisor, rank, descriptors, words);
    }
    close_descriptor(&pmi.ranks_end);
    for (int i = 0; i < ASSIGNED_DESCRIPTORS; i++) close(descriptors[i]);
    int status = attend(supervisor, signals, program, &pmi);
    pass_pmi(&pmi);
    char *finished = finished_file();
    if (access(finished, F_OK) == 0) send_message(supervisor, (struct message){.kind = WORK_COMPLETE});
    free(finished);
    send_message(supervisor, (struct message){.kind = PROGRAM_ENDED, .first = status, .second = pmi.is_open});
    // So the report comes before whatever the launcher makes of this exit.
    while (hear(supervisor) == VISIT) continue;
    // The agent decides what the status of a program without MPI means. Intel's Hydra would end all other ranks.
    return pmi.launcher >= 0 && !pmi.was_used ? 0 : shell_status(status);
}

int wrap_rank(void) {
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    if (!rank) rank = getenv("PMI_RANK");
    if (rank) return run_rank(atoi(rank), NULL);
    fputs("potluck: the launcher has set neither OMPI_COMM_WORLD_RANK nor PMI_RANK\n", stderr);
    return CANNOT;
}

// Open MPI puts this before every command, that of the first ranks too.
int wrap_spawned(char **words) {
    if (strcmp(base_name(*words), "potluck-rank") == 0) return wrap_rank();
    return run_rank(SPAWNED, words);
}

int start_ranks(int first, int count) {
    for (int i = 0; i < count; i++)
        if (must(fork(), "cannot start a rank") == 0) _exit(run_rank(first + i, NULL));
    int failure = 0;
    for (int status; wait(&status) > 0;)
        if (failure == 0) failure = shell_status(status);
    return failure;
}
