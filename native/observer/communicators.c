// Knows the ranks of each communicator, and gives it an id that all of them arrive at without a message.
#include "observer.h"

#include <stdlib.h>

// The one that was used last comes first.
static struct group *groups;

static uint32_t mix(uint32_t hash, uint32_t value) {
    hash = (hash ^ value) * 0x9e3779b1;
    return hash ^ hash >> 15;
}

static word group_handle(word communicator) {
    word group = 0;
    mpi.comm_group(communicator, &group);
    return handle_at((word)&group, 0);
}

static void translate(struct group *group, int *own_ranks) {
    word own = group_handle(group->handle), world = group_handle(mpi.world);
    for (int i = 0; i < group->size; i++) own_ranks[i] = i;
    mpi.translate_ranks(own, group->size, own_ranks, world, group->world_ranks);
    mpi.group_free(&own);
    mpi.group_free(&world);
}

// One that reaches beyond this job's world has no id.
static RARE struct group *new_group(word handle, uint32_t id) {
    int is_inter = 0, size = 0;
    mpi.comm_test_inter(handle, &is_inter);
    if (!is_inter) mpi.comm_size(handle, &size);
    // The second half is room for the translation's input.
    struct group *group = calloc(1, sizeof *group + 2 * (size_t)size * sizeof(int));
    if (!group) return NULL;
    *group = (struct group){.next = groups, .handle = handle, .size = size};
    if (!is_inter) {
        mpi.comm_rank(handle, &group->own_rank);
        translate(group, group->world_ranks + size);
    }
    bool is_within = !is_inter;
    for (int i = 0; i < size; i++) {
        is_within &= group->world_ranks[i] >= 0 && group->world_ranks[i] < memory->ranks;
        id = mix(id, (uint32_t)group->world_ranks[i]);
    }
    group->id = !is_within ? NO_COMMUNICATOR : handle == mpi.world ? WORLD : id | 2;
    return groups = group;
}

static void show(struct group *group, int site) {
    for (int i = 0; group && group->id != NO_COMMUNICATOR && i < MAX_COMMUNICATORS; i++) {
        if (memory->communicators[i].id != NO_COMMUNICATOR) continue;
        group->shown = &memory->communicators[i];
        *group->shown = (struct communicator){.id = group->id, .size = (uint32_t)group->size, .made_at = site};
        return;
    }
}

void begin_communicators(void) {
    show(new_group(mpi.world, 0), -1);
}

struct group *find_group(word handle) {
    handle = as_handle(handle);
    for (struct group **link = &groups; *link; link = &(*link)->next) {
        struct group *group = *link;
        if (group->handle != handle) continue;
        if (link == &groups) return group;
        *link = group->next;
        group->next = groups;
        return groups = group;
    }
    return NULL;
}

struct group *group_with_id(uint32_t id) {
    struct group *group = groups;
    while (group && group->id != id) group = group->next;
    return group;
}

// It was made in a way that is not observed. Two such may get one id, so their collectives are not followed.
struct group *adopt_group(word handle) {
    struct group *group = find_group(handle);
    return group ? group : new_group(as_handle(handle), 0);
}

static void forget(word handle) {
    struct group *group = find_group(handle);
    if (!group) return;
    groups = group->next;
    if (group->shown) group->shown->id = NO_COMMUNICATOR;
    free(group);
}

// Every rank of the parent comes here, also one that is in no new communicator.
void add_group(word handle, struct group *parent, int site) {
    uint32_t id = parent ? mix(parent->id, ++parent->made) : 0;
    if (handle == mpi.no_communicator) return;
    forget(handle);
    struct group *group = new_group(handle, id);
    if (parent && parent->shown) show(group, site);
}

int world_rank(const struct group *group, int rank) {
    if (rank == mpi.no_process) return NOBODY;
    if (!group || group->id == NO_COMMUNICATOR) return UNKNOWN;
    if (rank == mpi.any_source) return ANY;
    return rank >= 0 && rank < group->size ? group->world_ranks[rank] : UNKNOWN;
}

int observe_comm_free(struct invocation *in) {
    word handle = in->words[0] ? handle_at(in->words[0], 0) : 0;
    int result = invoke(in);
    if (result == 0) forget(handle);
    return result;
}
