// `potluck run` and its like. With a running agent and sound arguments, it starts no other process. All else is for
// Java to explain or arrange, in the two hidden commands of its RunSupport.
#include "home.h"
#include "invocation.h"
#include "job_socket.h"
#include "launchers.h"
#include "relay.h"
#include "roles.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ANSWER_DESCRIPTOR = 3, MAX_PATH_BYTES = 1 << 16, RETRY_MILLIS = 200 };

// The Java command that has found or made the pool. It clears up when `hold` is closed.
static pid_t preparer;
static int hold = -1;

static const char *verb;

// Otherwise the socket could take the place of a stream that the caller has closed.
static void occupy_standard_descriptors(void) {
    int fd;
    do fd = open("/dev/null", O_RDONLY);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close_descriptor(&fd);
}

// The first two then fail the call that raised them. The others wait until there is a job to pass them to.
static void block_untimely_signals(void) {
    static const int numbers[] = {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) sigaddset(&set, numbers[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGCHLD, SIG_DFL);
}

static bool mentions_batch_system(char **words) {
    for (; *words; words++)
        if (strcmp(*words, "--condor") == 0 || strcmp(*words, "--slurm") == 0) return true;
    return false;
}

// `option` and `value`, which may be null, go before the verb and `words`.
static _Noreturn void become_java_command(const char *option, const char *value, char **words) {
    const char *self = realpath("/proc/self/exe", NULL);
    // It has no path if an upgrade has replaced it meanwhile.
    if (!self) self = started_as();
    size_t count = 0, used = 0;
    while (words[count]) count++;
    const char **command = allocate((count + 5) * sizeof *command);
    command[used++] = format("%s/../bin/potluck", directory_of(self));
    command[used++] = option;
    if (value) command[used++] = value;
    command[used++] = verb;
    memcpy(command + used, words, count * sizeof *command);
    execv(command[0], (char **)command);
    die(CANNOT, "cannot run %s", command[0]);
}

static const char *receive_path(int fd) {
    struct queue path = {0};
    if (receive_frame(fd, MAX_PATH_BYTES, &path) < 0) exit(shell_status(wait_for(preparer)));
    put_bytes(&path, "", 1);
    return path.memory;
}

// Java answers with the directory of the agent's socket and with POTLUCK_HOME, or says why not and exits.
static int connect_through_java(char **words) {
    int held[2], answer[2];
    must(pipe2(held, O_CLOEXEC), "cannot make a pipe");
    must(pipe2(answer, O_CLOEXEC), "cannot make a pipe");
    preparer = must(fork(), "cannot start Java");
    if (preparer == 0) {
        move_descriptor(held[0], STDIN_FILENO);
        move_descriptor(answer[1], ANSWER_DESCRIPTOR);
        reset_signals();
        // What the terminal sends to the whole group is meant for the job, and the pool must outlast that.
        signal(SIGINT, SIG_IGN);
        signal(SIGHUP, SIG_IGN);
        signal(SIGTERM, SIG_IGN);
        become_java_command("--prepare-run", NULL, words);
    }
    close(held[0]);
    close(answer[1]);
    hold = held[1];
    const char *directory = receive_path(answer[0]);
    setenv("POTLUCK_HOME", receive_path(answer[0]), true);
    return connect_in(directory, "socket");
}

static bool is_in_patient_script(void) {
    const char *allocation = getenv(ALLOCATION_VARIABLE);
    char file[PATH_MAX];
    return allocation && snprintf(file, sizeof file, "%s/" PATIENT_FILE, allocation) > 0 && access(file, F_OK) == 0;
}

// The script's supervisor ends this process if no agent comes before its lease is over.
static int await_agent(void) {
    int agent = -1;
    while (agent < 0 && is_in_patient_script()) {
        sleep_millis(RETRY_MILLIS);
        agent = connect_in(getenv(ALLOCATION_VARIABLE), "socket");
    }
    return agent;
}

// A script may change HOME, and a step must still reach the agent that holds its slots.
static int connect_directly(char **words) {
    const char *allocation = getenv(ALLOCATION_VARIABLE);
    if (strcmp(verb, "run") == 0 && mentions_batch_system(words)) return -1;
    int agent = allocation ? connect_in(allocation, "socket") : -1;
    if (agent < 0) agent = await_agent();
    return agent < 0 ? connect_to_agent() : agent;
}

int run_job(const char *own_verb, char **words) {
    verb = own_verb;
    occupy_standard_descriptors();
    block_untimely_signals();
    struct bytes invocation = describe_invocation(verb, words, NULL);
    int agent = connect_directly(words);
    if (agent < 0) agent = connect_through_java(words);
    int outcome =
        agent < 0 ? AGENT_LOST : relay(agent, invocation, preparer == 0 && is_in_patient_script() ? await_agent : NULL);
    if (preparer > 0) {
        close(hold);
        wait_for(preparer);
    }
    if (outcome >= 0) return outcome;
    reset_signals();
    become_java_command("--explain-run",
                        outcome == WRONG_USAGE    ? "usage"
                        : outcome == AGENT_SILENT ? "silent"
                                                  : "lost",
                        words);
}

int show(const char *own_verb, char **words) {
    verb = own_verb;
    occupy_standard_descriptors();
    block_untimely_signals();
    const char *allocation = getenv(ALLOCATION_VARIABLE);
    int agent = allocation ? connect_in(allocation, "socket") : -1;
    if (agent < 0) agent = connect_to_agent();
    int outcome = agent < 0 ? WRONG_USAGE : relay(agent, describe_words(verb, words), NULL);
    if (outcome >= 0) return outcome;
    reset_signals();
    if (outcome == WRONG_USAGE) become_java_command("--in-java", NULL, words);
    become_java_command("--explain-run", outcome == AGENT_SILENT ? "silent" : "lost", words);
}
