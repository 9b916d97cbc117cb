// observer-user ends|finds|interface: asks observer-probe.c, and prints its answer.
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { STACK_BYTES = 1 << 20 };

bool finds_site(const void *const *anchor), knows_interface(void);

// The return address lies below the anchor, so no word matches it, as when it is signed.
static void *search_in_vain(void *found) {
    const void *anchor[1] = {0};
    *(bool *)found = finds_site(anchor);
    return NULL;
}

int main(int count, char **words) {
    bool answer = false;
    if (count != 2) return 2;
    if (strcmp(words[1], "interface") == 0) {
        answer = knows_interface();
    } else if (strcmp(words[1], "finds") == 0) {
        answer = finds_site(NULL);
    } else {
        char *stack = mmap(NULL, 2 * STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(stack, STACK_BYTES, PROT_READ | PROT_WRITE);
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, stack, STACK_BYTES);
        pthread_create(&thread, &attributes, search_in_vain, &answer);
        pthread_join(thread, NULL);
    }
    puts(answer ? "yes" : "no");
}
