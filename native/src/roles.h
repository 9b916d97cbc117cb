// The roles of the program. Each gives its exit status.
#pragma once

#include <stdbool.h>

#define SPAWN_WRAPPER "potluck-spawned"

int supervise(const char *job_directory);
int keep(const char *job_directory, const char *socket_name);
int wrap_rank(void);
int wrap_spawned(char **words);
int start_ranks(int first, int count);
int stand_in_for_ssh(char **words);

// With an empty address, the network has only loopback. `user` and `mounts` are as for make_namespaces.
int hold_network(const char *socket_name, const char *address, const char *user);
int hold_mount(const char *socket_name, const char *directory, bool is_writable, const char *user, const char *mounts);

int serve_files(const char *socket_name);
int forward_to(int port);

// `potluck run` or another command that starts a job or a step, with the words that follow it.
int run_job(const char *verb, char **words);

// `potluck nodes` and its like, whose text the agent writes.
int show(const char *verb, char **words);

// One of Slurm's commands in a rank, which has no agent to call.
int ask_submitter(const char *verb, char **words);

// Null unless `name` is that of a program which an allocation takes the place of. `words` begin with the name.
const char *verb_of_stand_in(const char *name);
int stand_in(const char *verb, char **words);
