// What all ranks have put, as one rank knows it. It is a part of the PMI library too, which must not export it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

// The file has keys and values in turn, each ending in a zero byte. The ranks of a host share its pages, which stay
// mapped.
bool learn_pairs(int file, size_t length);

// Null if nobody has put it.
const char *value_of(const char *key);

#pragma GCC visibility pop
