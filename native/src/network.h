// A job's own network: a namespace with loopback and, if it has an address, one device whose packets the agent carries.
#pragma once

// On stdin and stdout. The first frame out is READY; if there can be no network, stderr says why.
enum network_frame { NETWORK_READY = 'R', PACKET = 'p' };

// Moves this process into the network that the process with this directory in /proc holds.
void enter_network(const char *holder);
