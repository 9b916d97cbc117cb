// A holder is a process that keeps a job's namespaces alive, so that the job's processes can enter them.
#pragma once

#include <stdbool.h>

// Makes the namespaces that `flags` name, and a mount namespace whose mounts the machine does not see. A user who is
// not root needs a user namespace for that, unless `is_inside` one that a holder made.
void make_namespaces(int flags, bool is_inside);

// Moves this process into the user, network and mount namespaces of the process with this directory in /proc.
void enter_namespaces(const char *holder);
