// The observer, with two ways in for a test that has no MPI and no supervisor.
#include "whole.c"

static __attribute__((noinline)) int observed_call(const void *const *anchor) {
    const void *words[WORDS] = {0};
    return find_site(&calls[0], __builtin_return_address(0), anchor ? anchor : words);
}

// Like a binding. True if its return address is found above `anchor`, or without one, above the call's arguments.
EXPORTED bool finds_site(const void *const *anchor) {
    static struct memory own;
    memory = &own;
    int site = observed_call(anchor);
    return own.sites[site].place.module >= 0;
}

EXPORTED bool knows_interface(void) {
    return learn_interface();
}
