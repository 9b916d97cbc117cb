// What a local program would have inherited, in the form that Java's Invocation reads.
#pragma once

#include "frames.h"

// `is_wanted` chooses among the variables, and null takes them all. A process may call this once.
struct bytes describe_invocation(const char *verb, char **words, bool (*is_wanted)(const char *variable));

// Only the words.
struct bytes describe_words(const char *verb, char **words);
