// One of Slurm's commands in a rank. The step's supervisor passes it on to the submitter, who answers for that job
// alone.
#include "invocation.h"
#include "job_socket.h"
#include "launchers.h"
#include "roles.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { FAILED = 1, ASK_AGAIN_MILLIS = 10000, MAX_ANSWER = 1 << 20 };

static bool is_for_slurm(const char *variable) {
    static const char *const beginnings[] = {"SLURM_", "SQUEUE_", "SACCT_", "SINFO_", "TZ="};
    for (size_t i = 0; i < sizeof beginnings / sizeof *beginnings; i++)
        if (strncmp(variable, beginnings[i], strlen(beginnings[i])) == 0) return true;
    return false;
}

// A question is lost if an agent on its way restarts.
static int await_answer(struct bytes question) {
    for (;;) {
        int supervisor = connect_in(getenv(SUPERVISOR_VARIABLE), JOB_SOCKET);
        if (supervisor < 0 || !send_message(supervisor, (struct message){.kind = ASK, .rest = question}))
            die(FAILED, "cannot reach the job's supervisor");
        if (poll(&(struct pollfd){.fd = supervisor, .events = POLLIN}, 1, ASK_AGAIN_MILLIS) > 0) return supervisor;
        close(supervisor);
    }
}

int ask_submitter(const char *verb, char **words) {
    // A job that requeues or cancels itself must not see that command fail.
    signal(SIGTERM, SIG_IGN);
    struct bytes question = describe_invocation(verb, words, is_for_slurm);
    errno = E2BIG;
    if (question.length > MAX_QUESTION) die(FAILED, "cannot run %s", verb);
    struct queue answer = {0};
    if (receive_frame(await_answer(question), MAX_ANSWER, &answer) != LEAVE || answer.end < MESSAGE_NUMBERS) {
        errno = ECANCELED;
        die(FAILED, "%s gets no answer, since the job is ending", verb);
    }
    int status = (int)number_at(answer.memory, MESSAGE_NUMBERS / 2);
    bool is_written = write_all(status == 0 ? STDOUT_FILENO : STDERR_FILENO, answer.memory + MESSAGE_NUMBERS,
                                answer.end - MESSAGE_NUMBERS);
    free(answer.memory);
    return is_written ? status : FAILED;
}
