/* Starts as an MPICH that is built for PMIx does, which runs alone if it reaches no server. */
#include <stddef.h>
#include <stdio.h>

enum { UNREACHABLE = -25 };

int PMIx_Init(void *self, void *info, size_t count);

int main(void) {
    char self[512];
    if (PMIx_Init(self, NULL, 0) != UNREACHABLE) return 1;
    puts("rank 0 of 1");
    return 0;
}
