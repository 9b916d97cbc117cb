// A build, or the command of `alloc` or `shell`. It is the client's own child, so that it has the user's terminal.
#pragma once

#include "frames.h"

void start_command(struct bytes spec, bool is_build);

bool command_runs(void);

// Waits for it, and gives its status as a shell shows it.
int await_command(void);

// Returns when it has gone, if there was one. Another thread must be in `await_command`.
void end_command(void);
