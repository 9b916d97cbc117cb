// The observer, with two ways in for a test that has no MPI and no supervisor.
#include "whole.c"

// Like a binding's call, whose return address is looked for above `anchor`. True if it is found.
EXPORTED bool finds_site(const void *const *anchor) {
    static struct memory own;
    memory = &own;
    int site = find_site(&calls[0], (const void *)&own, anchor);
    return own.sites[site].place.module >= 0;
}

EXPORTED bool knows_interface(void) {
    return learn_interface();
}
