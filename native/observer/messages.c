// Counts the messages that a rank has begun to send, and those that it has received. The difference between two
// ranks' counts is what may still be on its way.
#include "observer.h"

// Where the usual sends and receives have their arguments.
enum { COUNT = 1, TYPE, PEER, TAG, COMMUNICATOR, LAST };

// Room for a status of either MPI.
typedef uint64_t status_room[4];

static INLINED struct operation describe(const struct invocation *in, int kind, word peer, word tag,
                                         const struct group *group) {
    return (struct operation){
        .awaited_in = memory->calls,
        .kind = kind,
        .site = in->site,
        .peer = world_rank(group, (int)peer),
        .tag = (int)tag,
        .communicator = group ? group->id : NO_COMMUNICATOR,
    };
}

static uint64_t key_of(uint32_t communicator, int tag) {
    return (uint64_t)communicator << 32 | (uint32_t)tag;
}

static struct channel *channel_of(int peer, int tag) {
    return &memory->peers[peer].channels[(uint32_t)tag % CHANNELS];
}

void note_send(const struct operation *send) {
    if (send->peer < 0) return;
    struct channel *channel = channel_of(send->peer, send->tag);
    channel->sent++;
    channel->sent_keys += channel->last_sent_key = key_of(send->communicator, send->tag);
    channel->last_elements = send->elements;
    channel->last_site = send->site;
}

static void tally_message(const struct operation *message, int peer, int tag) {
    tally((struct use){
        .kind = message->kind & KIND_MASK,
        .site = message->site,
        .peer = peer,
        .group = (uint32_t)tag % CHANNELS,
        .type = message->number,
    });
}

// An empty message may have any type.
static INLINED void note_type(struct operation *message, word type) {
    if (is_checking && message->elements > 0 && message->peer != NOBODY) message->number = type_number(type);
}

void note_bytes(const struct operation *send) {
    if (send->peer < 0) return;
    memory->peers[send->peer].messages++;
    memory->peers[send->peer].bytes += send->bytes;
    if (is_checking) tally_message(send, send->peer, send->tag);
}

void note_receive(const struct operation *receive, word status) {
    int peer = receive->peer, tag = receive->tag;
    if (peer == NOBODY || peer == UNKNOWN) return;
    if (has_wildcard(receive)) {
        const int *source_and_tag = (const int *)(status + mpi.source_offset);
        if (peer == ANY) peer = world_rank(group_with_id(receive->communicator), source_and_tag[0]);
        tag = source_and_tag[1];
    }
    if (peer < 0) return;
    struct channel *channel = channel_of(peer, tag);
    channel->received++;
    channel->received_keys += key_of(receive->communicator, tag);
    if (is_checking) tally_message(receive, peer, tag);
}

static struct operation begin_send(const struct invocation *in, int flags, const struct group *group) {
    struct operation send = describe(in, SEND | flags, in->words[PEER], in->words[TAG], group);
    send.elements = (uint64_t)count_in(in, in->words[COUNT]);
    if (!(flags & IDLE)) note_send(&send);
    return send;
}

// A communicator that is new here can be asked about only now that MPI has accepted it.
static void end_send(const struct invocation *in, struct operation *send, word communicator) {
    if (send->peer == UNKNOWN) *send = begin_send(in, send->kind & ~KIND_MASK, adopt_group(communicator));
    if (send->peer >= 0) send->bytes = bytes_in((int64_t)send->elements, in->words[TYPE]);
    note_type(send, in->words[TYPE]);
    if (!(send->kind & IDLE)) note_bytes(send);
}

int observe_send(struct invocation *in) {
    struct operation *send = memory->blocking;
    *send = begin_send(in, in->call->at[0], find_group(in->words[COMMUNICATOR]));
    int result = wait_in(in, ALL);
    if (result == 0) end_send(in, send, in->words[COMMUNICATOR]);
    return result;
}

int observe_isend(struct invocation *in) {
    struct operation send = begin_send(in, in->call->at[0], find_group(in->words[COMMUNICATOR]));
    int result = invoke(in);
    if (result != 0) return result;
    end_send(in, &send, in->words[COMMUNICATOR]);
    add_request(in->words[LAST], send);
    return result;
}

struct wanted {
    word source, tag, communicator;
    word count, type; // 0 for a probe
};

static INLINED struct operation describe_receive(const struct invocation *in, int flags, struct wanted wanted,
                                                 const struct group *group) {
    struct operation receive = describe(in, RECEIVE | flags, wanted.source, wanted.tag, group);
    receive.elements = (uint64_t)count_in(in, wanted.count);
    return receive;
}

static INLINED struct wanted usual_wanted(const struct invocation *in) {
    const word *words = in->words;
    return (struct wanted){words[PEER], words[TAG], words[COMMUNICATOR], words[COUNT], words[TYPE]};
}

// `status` is the position of that argument. Only a status tells what a wildcard has matched.
static int receive(struct invocation *in, struct wanted wanted, int status, const int *found, bool takes) {
    status_room own;
    struct operation *operation = &memory->blocking[1];
    *operation = describe_receive(in, 0, wanted, find_group(wanted.communicator));
    bool is_open = (int)wanted.source == mpi.any_source || (int)wanted.tag == ANY;
    if (is_open && in->words[status] == mpi.ignored_status) in->words[status] = (word)own;
    int result = wait_in(in, found ? NOT_KNOWN : ALL);
    if (result != 0 || !takes || (found && !*found)) return result;
    if (operation->peer == UNKNOWN) *operation = describe_receive(in, 0, wanted, adopt_group(wanted.communicator));
    note_type(operation, wanted.type);
    note_receive(operation, in->words[status]);
    return result;
}

int observe_recv(struct invocation *in) {
    return receive(in, usual_wanted(in), LAST, NULL, true);
}

int observe_probe(struct invocation *in) {
    struct wanted wanted = {in->words[0], in->words[1], in->words[2], 0, 0};
    return receive(in, wanted, in->call->at[1], (const int *)argument(in, 0), in->call->at[2]);
}

int observe_sendrecv(struct invocation *in) {
    struct wanted wanted = {argument(in, 0), argument(in, 1), argument(in, 2), argument(in, 4),
                            in->words[in->call->at[4] + 1]};
    struct operation *send = memory->blocking;
    *send = begin_send(in, 0, find_group(wanted.communicator));
    int result = receive(in, wanted, in->call->at[3], NULL, true);
    if (result == 0) end_send(in, send, wanted.communicator);
    return result;
}

int observe_irecv(struct invocation *in) {
    int result = invoke(in);
    if (result != 0) return result;
    const struct group *group = adopt_group(in->words[COMMUNICATOR]);
    struct operation begun = describe_receive(in, in->call->at[0], usual_wanted(in), group);
    note_type(&begun, in->words[TYPE]);
    add_request(in->words[LAST], begun);
    return result;
}
