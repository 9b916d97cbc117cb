#include "pmi_pairs.h"

#include <search.h>
#include <string.h>
#include <sys/mman.h>

static void *keys; // a tree of them; each is followed by its value

static int compare_keys(const void *one, const void *other) {
    return strcmp(one, other);
}

bool learn_pairs(int file, size_t length) {
    if (length == 0) return true;
    const char *pairs = mmap(NULL, length, PROT_READ, MAP_PRIVATE, file, 0);
    if (pairs == MAP_FAILED || pairs[length - 1] != 0) return false;
    for (const char *key = pairs, *end = pairs + length; key < end;) {
        const char *value = key + strlen(key) + 1;
        const char **place = value < end ? tsearch(key, &keys, compare_keys) : NULL;
        if (!place) return false;
        *place = key;
        key = value + strlen(value) + 1;
    }
    return true;
}

const char *value_of(const char *key) {
    const char *const *found = tfind(key, &keys, compare_keys);
    return found ? *found + strlen(key) + 1 : NULL;
}
