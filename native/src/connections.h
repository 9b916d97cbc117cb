// A job's wrappers, stubs and libraries. Nothing that they send is trusted.
#pragma once

#include "frames.h"

void listen_to_job(void);
void add_ranks(int64_t first, int64_t count, struct bytes spec);
void allow_calls(int64_t count);
void answer_call(int64_t call, int64_t status, struct bytes text);
void signal_ranks(int number);
void trace_rank(int64_t number);
void end_barrier(int64_t barrier, struct bytes pairs);
void begin_grace(void);
bool ranks_are_gone(void);
void watch_connections(void);
void end_connections(void);
