// The pipes that a job writes to.
#pragma once

#include "frames.h"

int open_stream(int kind, int64_t source); // WORDS or an enum output; gives the end to write to

void catch_up_with_words(int64_t source);
void watch_streams(void);
void pass_output(struct queue *output);
void end_streams(void);
bool streams_are_empty(void);
