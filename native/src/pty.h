// The terminal of `--pty`. Its input is the user's keys. There, PTY_ESCAPE twice stands for itself, and with PTY_WINDOW
// it begins the window's rows and columns, in two bytes each. Those come first, and again when they change.
#pragma once

#include <sys/ioctl.h>

#define PTY_VARIABLE "POTLUCK_PTY"

enum { PTY_ESCAPE = 0xff, PTY_WINDOW = 'w', PTY_WINDOW_BYTES = 6 };

// Gives the master. `its_end` is for the program.
int open_pty(struct winsize window, int *its_end);

// Returns in a child whose streams are a new terminal. This process joins that to its own, and ends as the child does.
void move_to_pty(void);
