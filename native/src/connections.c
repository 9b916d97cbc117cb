// Serves the job's wrappers, stubs and libraries. Any process of the job can pose as one, so connections and their
// messages are bounded, a rank is handed out once, and a signal goes only to a process that is still a descendant.
#include "connections.h"
#include "descendants.h"
#include "input.h"
#include "job_socket.h"
#include "loop.h"
#include "observed.h"
#include "pmi_server.h"
#include "streams.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SPARE_CONNECTIONS = 16, MAX_SPAWNS = 100000, MAX_CALL = 1 << 20, READ_SIZE = 4096, MAX_WAIT_STATUS = 0xffff };

struct rank {
    struct rank *next;
    int64_t number;
    int spec;
    int input; // -1 if it gets none
    enum { UNCLAIMED, CLAIMED, RUNNING, ENDED } state;
    pid_t program;           // also its process group
    uint64_t passed_signals; // a bit for each that its wrapper got
    bool is_saving;          // it was running when the grace began
    bool is_complete;
    struct observed observed;
    struct pmi_client pmi;
};

struct connection {
    struct connection *next;
    int fd; // -1 once closed
    struct queue input;
    bool has_asked;
    struct rank *rank;     // a wrapper's
    struct rank *pmi_rank; // a PMI library's
    int64_t call;
};

static int listener = -1, spawn_spec = -1;
static struct rank *ranks;
static struct connection *connections;
static int64_t rank_count, allowed_calls, calls, spawn_count;
static bool in_grace;

void listen_to_job(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = JOB_SOCKET};
    listener = must(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "cannot make a socket");
    must(setsockopt(listener, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)), "cannot ask for credentials");
    must(bind(listener, (struct sockaddr *)&address, sizeof address), "cannot make the job's socket");
    must(listen(listener, SOMAXCONN), "cannot listen on the job's socket");
}

static void add_rank(int64_t number, int spec) {
    struct rank *rank = allocate(sizeof *rank);
    *rank = (struct rank){.next = ranks, .number = number, .spec = spec, .input = open_input(number)};
    ranks = rank;
}

void add_ranks(int64_t first, int64_t count, struct bytes spec) {
    int file = sealed_file(spec.start, spec.length);
    if (first == SPAWNED) spawn_spec = file;
    for (int64_t number = first; first != SPAWNED && number < first + count; number++) add_rank(number, file);
    rank_count += count;
}

static struct rank *find_rank(int64_t number) {
    struct rank *rank = ranks;
    while (rank && rank->number != number) rank = rank->next;
    return rank;
}

void allow_calls(int64_t count) {
    allowed_calls = count;
}

static void signal_group(const struct rank *rank, int number, struct processes job) {
    for (size_t i = 0; i < job.count; i++)
        if (job.all[i].group == rank->program || job.all[i].id == rank->program) kill(job.all[i].id, number);
}

static void signal_one_rank(const struct rank *rank, int number) {
    struct processes job = find_descendants();
    signal_group(rank, number, job);
    free(job.all);
}

void signal_ranks(int number) {
    struct processes job = find_descendants();
    for (const struct rank *rank = ranks; rank; rank = rank->next)
        for (size_t i = 0; rank->state == RUNNING && i < job.count; i++)
            if (job.all[i].id == rank->program) kill(rank->program, number);
    free(job.all);
}

void trace_rank(int64_t number) {
    const struct rank *rank = find_rank(number);
    if (rank && rank->state == RUNNING) ask_for_stack(&rank->observed);
}

void end_barrier(int64_t barrier, struct bytes pairs) {
    int file = sealed_file(pairs.start, pairs.length);
    for (struct rank *rank = ranks; rank; rank = rank->next)
        release_from_barrier(&rank->pmi, barrier, file, pairs.length);
    close(file);
}

void begin_grace(void) {
    in_grace = true;
    struct processes job = find_descendants();
    for (struct rank *rank = ranks; rank; rank = rank->next) {
        rank->is_saving = rank->state == RUNNING;
        if (rank->is_saving) signal_group(rank, SIGTERM, job);
        let_aborted_leave(&rank->pmi);
    }
    free(job.all);
}

// The whole group counts, since a script may die at once while the program that it started is saving.
bool ranks_are_gone(void) {
    for (struct rank *rank = ranks; rank; rank = rank->next) {
        if (!rank->is_saving) continue;
        if (rank->state == RUNNING || kill(-rank->program, 0) == 0) return false;
        rank->is_saving = false;
    }
    return true;
}

static void answer(const struct connection *connection, int kind, int64_t number) {
    send_answer(connection->fd, (struct message){.kind = kind, .first = number}, NULL, 0);
}

static void assign(struct connection *connection, int64_t number) {
    if (number == SPAWNED && spawn_spec >= 0 && spawn_count < MAX_SPAWNS) {
        number = -++spawn_count;
        add_rank(number, spawn_spec);
    }
    struct rank *rank = find_rank(number);
    if (!rank || rank->state != UNCLAIMED) {
        answer(connection, REFUSAL, 0);
        return;
    }
    int descriptors[ASSIGNED_DESCRIPTORS] = {
        [SPEC_DESCRIPTOR] = rank->spec,
        [STDIN_DESCRIPTOR] =
            rank->input >= 0 ? rank->input : must(open("/dev/null", O_RDONLY), "cannot open /dev/null"),
        [STDOUT_DESCRIPTOR] = open_stream(RANK_STDOUT, number),
        [STDERR_DESCRIPTOR] = open_stream(RANK_STDERR, number),
    };
    send_answer(connection->fd, (struct message){.kind = ASSIGNMENT}, descriptors, ASSIGNED_DESCRIPTORS);
    for (int i = STDIN_DESCRIPTOR; i < ASSIGNED_DESCRIPTORS; i++) close(descriptors[i]);
    rank->state = CLAIMED;
    connection->rank = rank;
}

static void observe(const struct connection *connection, struct message request, pid_t sender) {
    struct rank *rank = find_rank(request.first);
    int memory = -1;
    if (rank && rank->state == RUNNING) memory = give_memory(&rank->observed, rank->number, sender, request.second);
    if (memory < 0) answer(connection, REFUSAL, 0);
    else send_answer(connection->fd, (struct message){.kind = MEMORY}, &memory, 1);
}

static bool admit_to_pmi(struct connection *connection, int64_t number) {
    struct rank *rank = find_rank(number);
    if (!rank || rank->state != RUNNING || !join_pmi(&rank->pmi, &connection->fd)) return false;
    connection->pmi_rank = rank;
    return true;
}

// A job that asks for this itself gains nothing, since the command runs as its ranks do.
static void pass_to_wrapper(struct connection *visitor) {
    const struct connection *wrapper = connections;
    while (wrapper && !(wrapper->fd >= 0 && wrapper->rank && wrapper->rank->state == RUNNING)) wrapper = wrapper->next;
    if (wrapper)
        send_answer(wrapper->fd, (struct message){.kind = VISIT}, (int[]){wrapper->rank->spec, visitor->fd}, 2);
    close_descriptor(&visitor->fd);
}

static void pass_call(struct connection *connection, int kind, struct bytes call) {
    connection->call = ++calls;
    report((struct message){.kind = kind, .first = connection->call, .rest = call});
}

void answer_call(int64_t call, int64_t status, struct bytes text) {
    for (struct connection *connection = connections; connection; connection = connection->next) {
        if (connection->call != call) continue;
        send_answer(connection->fd,
                    (struct message){.kind = status < 0 ? REFUSAL : LEAVE, .first = status, .rest = text}, NULL, 0);
        connection->call = 0;
    }
}

static void on_program_runs(struct rank *rank, pid_t program) {
    rank->state = RUNNING;
    rank->program = program;
    rank->is_saving = in_grace;
    report((struct message){.kind = RANK_STARTED, .first = rank->number, .second = program});
    if (in_grace) signal_one_rank(rank, SIGTERM);
}

static void on_program_ended(const struct connection *connection, int status, bool unfinalized) {
    struct rank *rank = connection->rank;
    rank->state = ENDED;
    // A launcher that clears up after one rank's failure must not make the others look like its cause.
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    bool by_launcher = !serves_pmi() && number >= 1 && number <= 64 && (rank->passed_signals >> (number - 1) & 1);
    if (status == 0 && (unfinalized || has_left_mpi_open(&rank->pmi)))
        report((struct message){.kind = UNFINALIZED, .first = rank->number});
    if (!by_launcher) report((struct message){.kind = RANK_ENDED, .first = rank->number, .second = status});
    // As under mpiexec, the others do not get long to find that it has gone.
    if (status != 0 && !in_grace && has_left_mpi_open(&rank->pmi))
        report((struct message){.kind = ABORTED, .first = rank->number, .second = shell_status(status)});
    // A launcher that learns of this would kill the ranks that are still saving, on other hosts too.
    if (!in_grace) answer(connection, LEAVE, 0);
}

// False if the message has no place here.
static bool obey(struct connection *connection, struct message message, pid_t sender) {
    struct rank *rank = connection->rank;
    if (!connection->has_asked) {
        connection->has_asked = true;
        // Nothing more starts then, and a trap must not wait for an answer.
        if (in_grace) return message.kind != ASK;
        if (message.kind == CLAIM) assign(connection, message.first);
        else if (message.kind == OBSERVE) observe(connection, message, sender);
        else if (message.kind == PMI_JOIN) return admit_to_pmi(connection, message.first);
        else if (message.kind == ENTER) pass_to_wrapper(connection);
        else if (message.kind == ASK && message.rest.length <= MAX_QUESTION) pass_call(connection, ASKED, message.rest);
        else if (message.kind == CALL && allowed_calls > 0 && memchr(message.rest.start, 0, message.rest.length))
            pass_call(connection, STUB_CALLED, message.rest);
        else return false;
    } else if (connection->pmi_rank) {
        if (!obey_pmi(&connection->pmi_rank->pmi, connection->pmi_rank->number, message)) return false;
        if (in_grace) let_aborted_leave(&connection->pmi_rank->pmi);
    } else if (!rank || rank->state == ENDED) {
        return false;
    } else if (message.kind == PROGRAM_RUNS && rank->state == CLAIMED && sender > 1) {
        on_program_runs(rank, sender);
    } else if (message.kind == PASS_SIGNAL && message.first >= 1 && message.first <= 64) {
        if (in_grace || rank->state != RUNNING) return true;
        rank->passed_signals |= UINT64_C(1) << (message.first - 1);
        signal_one_rank(rank, (int)message.first);
    } else if (message.kind == WORK_COMPLETE && !rank->is_complete) {
        rank->is_complete = true;
        report((struct message){.kind = COMPLETE, .first = rank->number});
    } else if (message.kind == PROGRAM_ENDED && message.first >= 0 && message.first <= MAX_WAIT_STATUS) {
        on_program_ended(connection, (int)message.first, message.second != 0);
    } else {
        return false;
    }
    return true;
}

static void hang_up(struct connection *connection) {
    close_descriptor(&connection->fd);
    if (connection->pmi_rank) connection->pmi_rank->pmi.connection = NULL;
    struct rank *rank = connection->rank;
    if (!rank || rank->state != RUNNING) return;
    // Whoever killed the wrapper meant the rank.
    rank->state = ENDED;
    if (in_grace) return;
    signal_one_rank(rank, SIGKILL);
    // Without a launcher, nobody else would notice, and the other ranks would wait for ever.
    if (serves_pmi()) report((struct message){.kind = RANK_ENDED, .first = rank->number, .second = SIGKILL});
}

// One read gives the bytes of one sender. There is no room for descriptors, so the kernel closes any that come.
static ssize_t receive(struct connection *connection, pid_t *sender) {
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(struct ucred))];
    } control = {.space = {0}};
    bool is_short = connection->input.end < MESSAGE_HEADER || connection->has_asked;
    size_t most = is_short && !connection->pmi_rank ? MESSAGE_HEADER : READ_SIZE;
    struct msghdr packet = {
        .msg_iov = &(struct iovec){make_room(&connection->input, most), most},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    ssize_t count = recvmsg(connection->fd, &packet, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    struct ucred credentials = {0};
    if (control.header.cmsg_type == SCM_CREDENTIALS)
        memcpy(&credentials, control.space + CMSG_LEN(0), sizeof credentials);
    *sender = credentials.pid;
    return count;
}

// A read takes in one message of a wrapper, so that a flood of them cannot keep the loop from its deadlines.
static void serve(void *subject) {
    struct connection *connection = subject;
    pid_t sender;
    ssize_t count = receive(connection, &sender);
    if (count < 0 && errno == EAGAIN) return;
    enum parsed parsed = count > 0 ? WHOLE : MALFORMED;
    if (count > 0) connection->input.end += (size_t)count;
    while (parsed == WHOLE) {
        struct message message;
        size_t limit = connection->pmi_rank    ? MAX_PAIRS_BYTES
                       : allowed_calls > 0     ? MAX_CALL
                       : connection->has_asked ? 0
                                               : MAX_QUESTION;
        parsed = take_message(&connection->input, limit, &message);
        if (parsed == WHOLE && !obey(connection, message, sender)) parsed = MALFORMED;
    }
    if (parsed == MALFORMED) hang_up(connection);
}

static void admit(void *unused) {
    (void)unused;
    // cppcheck-suppress nullPointer ; the peer's address is optional
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED)) return;
    struct connection *connection = allocate(sizeof *connection);
    *connection = (struct connection){.next = connections, .fd = must(fd, "cannot accept a connection")};
    connections = connection;
}

void watch_connections(void) {
    int64_t count = 0;
    for (struct connection **link = &connections; *link;) {
        struct connection *connection = *link;
        if (connection->fd >= 0) {
            watch(connection->fd, POLLIN, serve, connection);
            count++;
            link = &connection->next;
        } else {
            *link = connection->next;
            free(connection->input.memory);
            free(connection);
        }
    }
    int64_t expected = (serves_pmi() ? 2 : 1) * rank_count + allowed_calls;
    bool has_room = count < expected + SPARE_CONNECTIONS && !reports_are_piling_up();
    if (listener >= 0 && has_room) watch(listener, POLLIN, admit, NULL);
}

void end_connections(void) {
    close_descriptor(&listener);
    for (struct connection *connection = connections; connection; connection = connection->next)
        close_descriptor(&connection->fd);
}
