// The roles of the program. Each gives its exit status.
#pragma once

#include <stdbool.h>

int supervise(const char *job_directory);
int wrap_rank(void);
int start_ranks(int first, int count);
int stand_in_for_ssh(char **words);

// Without an address, the network has only loopback.
int hold_network(const char *address);

// `holder` is null, or the directory in /proc of a process whose namespaces the mount is added to.
int hold_mount(const char *directory, bool is_writable, const char *holder);

int serve_files(void);

// `potluck run`, with the words that follow.
int run_job(char **words);
