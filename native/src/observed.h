// The supervisor's part of the observer: it owns each rank's memory, which so outlasts the rank.
#pragma once

#include "system.h"

// All zeroes is a rank that has not asked.
struct observed {
    int memory, requests;
    pid_t process;
};

// Gives the memory, empty and of a size that cannot change, or -1.
int give_memory(struct observed *observed, int64_t rank, pid_t process, int64_t size);

// Has the observer record the rank's stack, unless a signal would cut short what the rank is doing.
void ask_for_stack(const struct observed *observed);
