/* For LD_PRELOAD. Since Linux 6.17 a process has its own table of waiting threads, whose size goes by the cores. With
 * thousands of threads on two cores, waking one then takes longer than the work that it is woken for. */
#include <sys/prctl.h>

enum { FUTEX_TABLE = 78, SET_SLOTS = 1 };

static __attribute__((constructor)) void widen_table(void) {
    prctl(FUTEX_TABLE, SET_SLOTS, 1L << 15, 0L, 0L);
}
