// What is compiled. As one unit, the work for a message becomes one function, which takes little more than half as
// long.
#include "calls.c"
#include "check.c"
#include "collectives.c"
#include "communicators.c"
#include "library.c"
#include "messages.c"
#include "requests.c"
#include "sites.c"
#include "stacks.c"
#include "start.c"
#include "trace.c"
