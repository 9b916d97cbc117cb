// Turns this process into the one that a spec describes.
#include "launchers.h"
#include "namespaces.h"
#include "pty.h"
#include "spec.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void edit_variable(int edit, const char *name) {
    const char *value = name + strlen(name) + 1, *present = getenv(name);
    if (present && edit == DEFAULT_VARIABLE) return;
    const char *rank = getenv("POTLUCK_RANK");
    if (edit == RANK_VARIABLE) value = format("%lld", rank ? atoll(rank) - (long long)atoi(value) : 0);
    if (present && *present) {
        if (edit == PREPEND_VARIABLE) value = format("%s:%s", value, present);
        if (edit == APPEND_VARIABLE) value = format("%s:%s", present, value);
    }
    if (setenv(name, value, true) < 0) die(CANNOT, "cannot set the variable %s", name);
}

static void set_limit(struct message instruction) {
    static const int resources[LIMIT_COUNT] = {RLIMIT_CORE, RLIMIT_NOFILE, RLIMIT_NPROC, RLIMIT_STACK};
    struct rlimit limit;
    must(getrlimit(resources[instruction.first], &limit), "cannot read a limit");
    rlim_t wanted = instruction.second < 0 ? RLIM_INFINITY : (rlim_t)instruction.second;
    limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
    if (instruction.kind == BOTH_LIMITS) limit.rlim_max = limit.rlim_cur;
    must(setrlimit(resources[instruction.first], &limit), "cannot set a limit");
}

static bool must_wait_to_lower_session(const char *niceness) {
    return !write_file("/proc/self/autogroup", niceness) && errno == EAGAIN;
}

// The kernel lets users lower one session every 100 ms. A grandchild keeps trying, so that the program neither waits
// for that nor finds a child that it did not start.
static void lower_session(const char *niceness) {
    if (!must_wait_to_lower_session(niceness)) return;
    pid_t child = fork();
    if (child > 0) wait_for(child);
    if (child != 0) return;
    setpgid(0, 0);
    if (fork() != 0) _exit(0);
    for (int fd = 0; fd < 1024; fd++) close(fd);
    for (int tries = 0; tries < 100 && must_wait_to_lower_session(niceness); tries++) sleep_millis(100);
    _exit(0);
}

static void set_processors(struct bytes bits) {
    size_t count = 8 * bits.length, size = CPU_ALLOC_SIZE(count);
    cpu_set_t *set = allocate(size);
    for (size_t i = 0; i < count; i++)
        if ((unsigned char)bits.start[i / 8] >> i % 8 & 1) CPU_SET_S(i, size, set);
    must(sched_setaffinity(0, size, set), "cannot use the job's processors");
    free(set);
}

static bool take_name(struct message instruction) {
    if (instruction.kind == USER) return enter_own_user_namespace(0, (uid_t)instruction.first);
    const char *name = instruction.rest.start;
    return enter_own_user_namespace(CLONE_NEWUTS, geteuid()) && sethostname(name, strlen(name)) == 0;
}

// AppArmor may allow the namespace and then forbid its use. There is no way back out, so a child goes first.
static void try_name(struct message instruction) {
    pid_t child = fork();
    if (child == 0) _exit(take_name(instruction) ? 0 : 1);
    if (child > 0 && wait_for(child) == 0 && !take_name(instruction)) die(CANNOT, "cannot make a user namespace");
}

// Needs Linux 6.12. Few systems have its headers yet; the calls have these numbers wherever Landlock exists.
static void scope_sockets(void) {
    enum { CREATE_RULESET = 444, RESTRICT_SELF = 446, ABSTRACT_UNIX_SOCKETS = 1 };
    const struct { uint64_t files, network, scoped; } rules = {0, 0, ABSTRACT_UNIX_SOCKETS};
    int ruleset = must((int)syscall(CREATE_RULESET, &rules, sizeof rules, 0), "Landlock has no scopes here");
    must(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L), "cannot give up new privileges");
    must((int)syscall(RESTRICT_SELF, ruleset, 0), "cannot apply Landlock");
    close(ruleset);
}

static void carry_out(struct message instruction) {
    const char *text = instruction.rest.start;
    int number = (int)instruction.first;
    switch (instruction.kind) {
    case SET_VARIABLE:
    case DEFAULT_VARIABLE:
    case RANK_VARIABLE:
    case PREPEND_VARIABLE:
    case APPEND_VARIABLE: edit_variable(instruction.kind, text); break;
    case UNSET_VARIABLE: unsetenv(text); break;
    case DIRECTORY:
        if (chdir(text) < 0) die(CANNOT, "cannot change to the directory %s", text);
        break;
    case UMASK: umask((mode_t)number); break;
    case SOFT_LIMIT:
    case BOTH_LIMITS: set_limit(instruction); break;
    case NICENESS: setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + number); break;
    case SESSION_NICENESS: lower_session(format("%d", number)); break;
    case PROCESSORS: set_processors(instruction.rest); break;
    // The agent also watches a job's memory, so the job can do without its group.
    case CONTROL_GROUP: write_file(format("%s/cgroup.procs", text), "0"); break;
    case MOUNTS: enter_mounts(text); break;
    case NETWORK: enter_network(text); break;
    case HOSTNAME:
    case USER: try_name(instruction); break;
    case SCOPE_SOCKETS: scope_sockets(); break;
    case IGNORE_SIGINT: signal(SIGINT, SIG_IGN); break;
    // It is for a sandbox, which must inherit no variable from whoever starts it.
    case DESCRIPTOR:
        clearenv();
        move_descriptor(sealed_file(text, instruction.rest.length), number);
        break;
    }
}

// A launcher works in the root, and starts a spawned process there unless that is to work elsewhere.
static bool keeps_directory(char **words) {
    char here[2];
    return words && !getcwd(here, sizeof here);
}

// Otherwise a real Slurm might be given the id of a job that is not its own.
static void offer_slurm_commands(void) {
    const char *self = realpath("/proc/self/exe", NULL), *search = getenv("PATH");
    if (self)
        setenv("PATH", format("%s/" SLURM_DIRECTORY ":%s", directory_of(self), search ? search : "/usr/bin:/bin"),
               true);
}

void apply_spec(struct bytes spec, char **words) {
    reset_signals();
    if (!spec_is_sound(spec)) {
        errno = EPROTO;
        die(CANNOT, "cannot read the process spec");
    }
    const char **arguments = allocate((spec.length / MESSAGE_HEADER + 1) * sizeof *arguments);
    size_t count = 0;
    for (struct message instruction; parse_message(&spec, MAX_SPEC, &instruction) == WHOLE;) {
        if (instruction.kind == ARGUMENT) arguments[count++] = instruction.rest.start;
        else if (instruction.kind != DIRECTORY || !keeps_directory(words)) carry_out(instruction);
    }
    if (is_rank_of_slurm_job()) offer_slurm_commands();
    const char *rank = getenv("POTLUCK_RANK");
    if (getenv(PTY_VARIABLE) && !words && rank && strcmp(rank, "0") == 0) move_to_pty();
    unsetenv(PTY_VARIABLE);
    if (words) arguments = (const char **)words;
    execvp(arguments[0], (char **)arguments);
    die(errno == ENOENT ? NOT_FOUND : NOT_EXECUTABLE, "cannot run %s", arguments[0]);
}
