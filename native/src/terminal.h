// The user's terminal, which the job's input and potluck's questions have in common.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// Whether `read_input` has something within that time.
bool has_input_within(int millis);

// As read(2) on stdin. It never takes the answer to a question.
ssize_t read_input(char *into, size_t most);

// From now until `leave_raw_mode`, each key is input as soon as it is typed, and does nothing else.
void enter_raw_mode(void);
void leave_raw_mode(void);

// Writes PTY_WINDOW_BYTES for the window's size.
void describe_window(char *into);

// Gives "once", "always" or "no". It gives "" if there is no terminal, if nobody answers in a minute, if `agent` hangs
// up, or if `gives_up` says so.
const char *ask(const char *question, int agent, bool (*gives_up)(void));
