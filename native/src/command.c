#include "command.h"
#include "spec.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_MILLIS = 2000, GLANCE_MILLIS = 10 };

static pid_t command;
static atomic_bool runs;

void start_command(struct bytes spec) {
    runs = true;
    command = must(fork(), "cannot start the command");
    if (command > 0) return;
    prctl(PR_SET_PDEATHSIG, (long)SIGHUP);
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
