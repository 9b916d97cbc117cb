// The user's terminal, which the job's input and potluck's questions have in common.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// As read(2) on stdin. It never takes the answer to a question.
ssize_t read_input(char *into, size_t most);

// Gives "once", "always" or "no". It gives "" if there is no terminal, if nobody answers in a minute, if `agent` hangs
// up, or if `gives_up` says so.
const char *ask(const char *question, int agent, bool (*gives_up)(void));
