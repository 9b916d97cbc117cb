// Stands in for ssh: stub [OPTION...] HOST WORD... It hands the command to the agent, which has it run on the worker
// that holds the job's slots, and it lives as long as that command. It is called through a link in the job's directory.
#include "job_socket.h"
#include "roles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SSH_FAILED = 255 };

int stand_in_for_ssh(char **words) {
    while (*words && **words == '-') words++;
    if (!*words) {
        fputs("potluck: the launcher named no host\n", stderr);
        return SSH_FAILED;
    }
    char *directory = directory_of(started_as());
    int supervisor = connect_in(directory, JOB_SOCKET);
    if (supervisor < 0) die(SSH_FAILED, "cannot reach the job's supervisor");
    free(directory);

    const char *host = *words++;
    struct queue call = {0};
    put_bytes(&call, host, strlen(host) + 1);
    for (; *words; words++) {
        put_bytes(&call, *words, strlen(*words));
        if (words[1]) put_bytes(&call, " ", 1);
    }
    send_message(supervisor, (struct message){.kind = CALL, .rest = queued(&call)});
    free(call.memory);

    struct message answer = receive_answer(supervisor, NULL);
    if (answer.kind == REFUSAL) fprintf(stderr, "potluck: this job has no slots on %s\n", host);
    return answer.kind == LEAVE ? (int)answer.first : SSH_FAILED;
}
