// Counts each communicator's collective calls. All its ranks must make the same ones, in the same order.
#include "observer.h"

enum { COMMUNICATOR_AT, ROOT_AT, SHAPE, COUNT_AT, TYPE_AT, MADE_AT = SHAPE };

static struct operation enter(const struct invocation *in, const struct group *group) {
    struct operation operation = {.kind = COLLECTIVE, .site = in->site, .peer = NOBODY, .awaited_in = memory->calls};
    if (in->call->at[ROOT_AT] >= 0) operation.peer = world_rank(group, (int)argument(in, ROOT_AT));
    struct communicator *shown = group ? group->shown : NULL;
    if (!shown) return operation;
    operation.communicator = shown->id;
    operation.number = shown->collectives++;
    shown->recent[operation.number % RECENT_COLLECTIVES].site = in->site;
    shown->recent[operation.number % RECENT_COLLECTIVES].root = operation.peer;
    return operation;
}

static int64_t sum(const struct invocation *in, word counts, int size) {
    int64_t total = 0;
    for (int i = 0; i < size; i++)
        total += in->call->has_large_count ? ((const int64_t *)counts)[i] : ((const int *)counts)[i];
    return total;
}

// The elements in the buffer that this rank gives. MPI ignores the count and the type of one that is not in use.
static int64_t given(const struct invocation *in, const struct group *group) {
    enum shape shape = (enum shape)in->call->at[SHAPE];
    if (shape == NO_DATA || !group || group->id == NO_COMMUNICATOR) return 0;
    word count = argument(in, COUNT_AT);
    if (shape == EACH_REDUCES) return count_in(in, count);
    bool is_from_root = shape == ROOT_GIVES || shape == ROOT_DEALS || shape == ROOT_DEALS_LIST;
    if (is_from_root ? (int)argument(in, ROOT_AT) != group->own_rank : in->words[0] == mpi.in_place) return 0;
    if (shape == ROOT_DEALS_LIST || shape == EACH_DEALS_LIST) return sum(in, count, group->size);
    return count_in(in, count) * (shape == ROOT_DEALS || shape == EACH_DEALS ? group->size : 1);
}

static void count_bytes(const struct invocation *in) {
    int64_t count = given(in, adopt_group(argument(in, COMMUNICATOR_AT)));
    memory->collective_bytes += bytes_in(count, argument(in, TYPE_AT));
}

static int block(struct invocation *in) {
    memory->blocking[0] = enter(in, find_group(argument(in, COMMUNICATOR_AT)));
    return wait_in(in, ALL);
}

int observe_collective(struct invocation *in) {
    int result = block(in);
    if (result == 0) count_bytes(in);
    return result;
}

int observe_icollective(struct invocation *in) {
    struct operation operation = enter(in, find_group(argument(in, COMMUNICATOR_AT)));
    int result = invoke(in);
    if (result != 0) return result;
    count_bytes(in);
    add_request(in->words[in->call->at[COMMUNICATOR_AT] + 1], operation);
    return result;
}

int observe_comm_create(struct invocation *in) {
    int result = block(in);
    if (result == 0) add_group(handle_at(argument(in, MADE_AT), 0), adopt_group(in->words[0]), in->site);
    return result;
}
