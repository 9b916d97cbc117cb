// For --check: tallies the types of a rank's messages and the sizes of its collective calls. The submitter compares the
// ranks' tallies at the end, so no message is changed or added.
#include "observer.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_USES_OF_A_KIND = MAX_USES * 3 / 8, MAX_TYPE_NAME = 256 };

bool is_checking;

static word type_handles[MAX_TYPES];
static int message_uses, collective_uses;

// Only MPI's own types get a number, since another may hold anything. MPI must have accepted it.
uint32_t type_number(word type) {
    type = as_handle(type);
    int count = extras->type_count, length;
    for (int i = 0; i < count && i < MAX_TYPES; i++)
        if (type_handles[i] == type) return (uint32_t)i + 1;
    char name[MAX_TYPE_NAME] = "";
    if (count < 0 || count >= MAX_TYPES || mpi.type_name(type, name, &length) != 0 || strncmp(name, "MPI_", 4) != 0)
        return ANY_TYPE;
    memcpy(extras->types[count].name, name, sizeof extras->types[count].name - 1);
    extras->types[count].size = (int32_t)bytes_in(1, type);
    type_handles[count] = type;
    return (uint32_t)++extras->type_count;
}

static bool is_same_use(const struct use *one, const struct use *other) {
    return one->kind == other->kind && one->site == other->site && one->peer == other->peer &&
           one->group == other->group && one->type == other->type && one->bytes == other->bytes &&
           one->other_bytes == other->other_bytes;
}

// A use that has no room is left out for good, so the counts of the others stay exact.
void tally(struct use use) {
    uint64_t hash = (uint64_t)use.site * 31 + (uint64_t)use.peer * 1021 + use.group * 65599 + use.bytes;
    size_t at = (size_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 40) % MAX_USES;
    while (extras->uses[at].kind != FREE && !is_same_use(&extras->uses[at], &use)) at = (at + 1) % MAX_USES;
    if (extras->uses[at].kind == FREE) {
        int *taken = use.kind == COLLECTIVE ? &collective_uses : &message_uses;
        if (*taken == MOST_USES_OF_A_KIND) {
            extras->gaps |= use.kind == COLLECTIVE ? SOME_COLLECTIVES : SOME_MESSAGES;
            return;
        }
        ++*taken;
        extras->uses[at] = use;
    }
    struct use *known = &extras->uses[at];
    uint32_t stride = use.first - known->last;
    if (known->count > 0) known->stride = known->count == 1 || known->stride == stride ? stride : 0;
    known->last = use.first;
    known->count++;
}

// The C library notes when a read has met the end. A rank may have opened a file in place of its input.
void check_input(int last_site, int next_site) {
    static bool has_seen_end;
    struct stat input;
    if (has_seen_end || !feof_unlocked(stdin)) return;
    has_seen_end = true;
    if (fstat(fileno(stdin), &input) != 0 || S_ISREG(input.st_mode)) return;
    extras->before_input = last_site;
    extras->after_input = next_site;
    extras->has_read_input = true;
}
