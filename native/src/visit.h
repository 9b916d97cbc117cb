// `potluck exec`: a command that a rank's wrapper starts, so that it is in the rank's sandbox and under its limits.
#pragma once

#include "frames.h"

// The frames on its connection, which the agents pass on. Java's LocalSocket has the same.
enum visit_frame {
    VISIT_COMMAND = 'c', // first. Rows and columns in two bytes each, or zeroes for no terminal; TERM; the words
    VISIT_INPUT = '0',   // one for each WANTS_INPUT; empty at the end
    WANTS_INPUT = 'i',
    VISIT_STDOUT = '1',
    VISIT_STDERR = '2',
    VISIT_EXIT = 'x', // last: the status, in decimal
};

// For a new process. The command gets the rank's spec, with its own words.
_Noreturn void serve_visit(int spec, int connection);
