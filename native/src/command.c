#include "command.h"
#include "spec.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_MILLIS = 2000, GLANCE_MILLIS = 10 };

static pid_t command;
static atomic_bool runs;

void start_command(struct bytes spec, bool is_build) {
    runs = true;
    command = must(fork(), "cannot start the command");
    if (command > 0) return;
    prctl(PR_SET_PDEATHSIG, (long)SIGHUP);
    if (is_build) {
        move_descriptor(must(open("/dev/null", O_RDONLY | O_CLOEXEC), "cannot open /dev/null"), STDIN_FILENO);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    apply_spec(spec, NULL);
}

bool command_runs(void) {
    return runs;
}

int await_command(void) {
    // It is never reaped, so its id cannot become another process's while `end_command` uses it.
    siginfo_t end = {0};
    waitid(P_PID, (id_t)command, &end, WEXITED | WNOWAIT);
    runs = false;
    return end.si_code == CLD_EXITED ? end.si_status : SIGNALLED + end.si_status;
}

void end_command(void) {
    if (!runs) return;
    // An interactive shell ignores the first.
    kill(command, SIGTERM);
    kill(command, SIGHUP);
    for (int waited = 0; runs && waited < GRACE_MILLIS; waited += GLANCE_MILLIS) sleep_millis(GLANCE_MILLIS);
    kill(command, SIGKILL);
}
