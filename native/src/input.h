// The pipes that a job's ranks read.
#pragma once

#include "frames.h"

void share_input(void);
int open_input(int64_t rank); // gives the end to read from, or -1 for a rank that gets no input
void feed(struct bytes chunk);
void watch_input(void);
void end_input(void);
