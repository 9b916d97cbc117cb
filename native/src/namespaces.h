// The namespaces that hold a job's own network and mounts. A holder is a process's directory in /proc. One job's
// holders must be in one user namespace.
#pragma once

// Makes those that `flags` name. `user` is the file of the user namespace to make them in, or null for a new one.
// `mounts` is null, or the file of the mount namespace to begin with.
void make_namespaces(int flags, const char *user, const char *mounts);

void enter_mounts(const char *holder);

// After the mounts, if there are any.
void enter_network(const char *holder);
