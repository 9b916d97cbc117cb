// The roles of the program. Each gives its exit status.
#pragma once

int supervise(const char *job_directory);
int wrap_rank(void);
int start_ranks(int first, int count);
int stand_in_for_ssh(char **words);

// Without an address, the network has only loopback.
int hold_network(const char *address);

// `potluck run`, with the words that follow.
int run_job(char **words);
