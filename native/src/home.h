// Finds the agent's socket by the rule of Java's Home.
#pragma once

// Gives -1 if no agent listens there, if another user owns the place, or if only Java can tell where it is.
int connect_to_agent(void);
