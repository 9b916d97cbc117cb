// Counts each communicator's collective calls. All its ranks must make the same ones, in the same order.
#include "observer.h"

#include <string.h>

enum { COMMUNICATOR_AT, ROOT_AT, SHAPE, COUNT_AT, TYPE_AT, MADE_AT = SHAPE };

// Where MPI_Gather, MPI_Scatter and their like have their buffers. A count and a type follow each.
enum { SEND_BUFFER = 0, RECEIVE_BUFFER = 3 };

static uint64_t bytes_at(const struct invocation *in, int count_at) {
    return bytes_in(count_in(in, in->words[count_at]), in->words[count_at + 1]);
}

// This comes before the call, which a wrong size may end. MPI ignores the side that a rank does not use.
static RARE void tally_collective(const struct invocation *in, const struct operation *call,
                                  const struct group *group) {
    enum shape shape = in->call->observe == observe_comm_create ? NO_DATA : (enum shape)in->call->at[SHAPE];
    struct use use = {.kind = COLLECTIVE, .site = call->site, .peer = call->peer};
    use.group = call->communicator;
    use.first = call->number;
    bool has_list = shape == ROOT_DEALS_LIST || shape == EACH_DEALS_LIST || strstr(in->call->name, "atherv");
    if (shape != NO_DATA && !has_list) {
        bool has_one_count = shape == EACH_REDUCES || shape == ROOT_GIVES || in->call->at[COUNT_AT] != SEND_BUFFER + 1;
        bool is_root = in->call->at[ROOT_AT] < 0 || (int)argument(in, ROOT_AT) == group->own_rank;
        bool sends = shape == ROOT_DEALS ? is_root : in->words[SEND_BUFFER] != mpi.in_place;
        bool receives = shape == ROOT_DEALS ? in->words[RECEIVE_BUFFER] != mpi.in_place : is_root;
        use.bytes = bytes_at(in, has_one_count || sends ? in->call->at[COUNT_AT] : RECEIVE_BUFFER + 1);
        use.other_bytes = !has_one_count && receives ? bytes_at(in, RECEIVE_BUFFER + 1) : use.bytes;
    }
    tally(use);
}

static struct operation enter(const struct invocation *in, const struct group *group) {
    struct operation operation = {.kind = COLLECTIVE, .site = in->site, .peer = NOBODY, .awaited_in = memory->calls};
    if (in->call->at[ROOT_AT] >= 0) operation.peer = world_rank(group, (int)argument(in, ROOT_AT));
    struct communicator *shown = group ? group->shown : NULL;
    if (!shown) return operation;
    operation.communicator = shown->id;
    operation.number = shown->collectives++;
    shown->recent[operation.number % RECENT_COLLECTIVES].site = in->site;
    shown->recent[operation.number % RECENT_COLLECTIVES].root = operation.peer;
    if (is_checking) tally_collective(in, &operation, group);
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
