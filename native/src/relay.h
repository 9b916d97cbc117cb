// The conversation of `potluck run` with its agent. Java's LocalSocket describes the frames.
#pragma once

#include "frames.h"

// Besides these, `relay` gives the status to exit with.
enum { WRONG_USAGE = -1, AGENT_SILENT = -2, AGENT_LOST = -3 };

// Sends the invocation, then carries streams and signals until the job is over.
int relay(int socket, struct bytes invocation);
