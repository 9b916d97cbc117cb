// fuzz SEED ROUNDS: mutates a sound spec, and checks what the parsers of specs, messages and frames make of it; and
// likewise a call on a file. Each input has memory of its exact size, so that the sanitizer sees any read past its end.
#include "../src/files.h"
#include "../src/spec.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LIMIT = 64 };

#define TEXTS(literal) .rest = {literal, sizeof literal}

static const struct message samples[] = {
    {ARGUMENT, TEXTS("program")},
    {ARGUMENT, TEXTS("")},
    {SET_VARIABLE, TEXTS("NAME\0value")},
    {PREPEND_VARIABLE, TEXTS("PATH\0")},
    {UNSET_VARIABLE, TEXTS("NAME")},
    {DIRECTORY, TEXTS("/")},
    {UMASK, .first = 022},
    {SOFT_LIMIT, .first = LIMIT_STACK, .second = -1},
    {NICENESS, .first = 15},
    {PROCESSORS, TEXTS("\5")},
    {SCOPE_SOCKETS, .first = 0},
    {DESCRIPTOR, .first = 3, TEXTS("inner")},
};

static size_t below(size_t bound) {
    return (size_t)random() % bound;
}

static struct queue sound_spec(void) {
    struct queue spec = {0};
    put_message(&spec, samples[0]);
    for (size_t more = below(6); more > 0; more--) put_message(&spec, samples[below(sizeof samples / sizeof *samples)]);
    return spec;
}

static void mutate(struct queue *input) {
    static const char telling[] = "\0\1\4\20\21\177\200\377a=dlpf";
    size_t place = below(input->end);
    switch (below(8)) {
    case 0: input->end = place + 1; break;
    case 1: input->memory[place] = (char)random(); break;
    case 2: input->memory[place] ^= (char)(1 << below(8)); break;
    default: input->memory[place] = telling[below(sizeof telling - 1)];
    }
}

// Reads what apply.c would read of a spec that was found sound.
static void check_as_applied(struct bytes spec) {
    for (struct message each; spec.length > 0;) {
        assert(parse_message(&spec, MAX_SPEC, &each) == WHOLE);
        const char *text = each.rest.start;
        if (strchr("a-dgh", each.kind)) assert(strlen(text) + 1 == each.rest.length);
        if (strchr("=?<>", each.kind)) assert(strlen(text) + strlen(text + strlen(text) + 1) + 2 == each.rest.length);
        if (strchr("lL", each.kind)) assert(each.first >= 0 && each.first < LIMIT_COUNT);
    }
}

// However the bytes are cut up on their way, the messages are the same, and written again they are those bytes.
static void check_in_pieces(struct bytes input) {
    struct queue arriving = {0}, written = {0};
    struct message message;
    enum parsed parsed = PARTIAL;
    for (size_t sent = 0; sent < input.length && parsed != MALFORMED;) {
        size_t piece = 1 + below(input.length - sent);
        put_bytes(&arriving, input.start + sent, piece);
        sent += piece;
        while ((parsed = take_message(&arriving, LIMIT, &message)) == WHOLE) {
            assert(message.rest.length <= LIMIT);
            put_message(&written, message);
        }
    }
    struct bytes rest = input;
    while (parse_message(&rest, LIMIT, &message) == WHOLE) continue;
    assert(written.end == input.length - rest.length);
    assert(memcmp(queued(&written).start, input.start, written.end) == 0);
    free(arriving.memory);
    free(written.memory);
}

static void check_as_frames(struct bytes input) {
    int fd = sealed_file(input.start, input.length);
    struct queue payload = {0}, written = {0};
    for (int kind; (kind = receive_frame(fd, LIMIT, &payload)) >= 0;) {
        assert(payload.end <= LIMIT);
        put_frame(&written, kind, payload.memory, payload.end);
    }
    assert(written.end <= input.length && memcmp(queued(&written).start, input.start, written.end) == 0);
    free(payload.memory);
    free(written.memory);
    close(fd);
}

static void check_as_beneath(const char *path) {
    char *whole = format("/%s/", path);
    assert(!strstr(whole, "/../") && !strstr(whole, "/./") && (!*path || !strstr(whole, "//")));
    free(whole);
}

static bool check_some_call(void) {
    size_t numbers = 7 * 8, length = numbers - 2 + below(20);
    char *payload = allocate(length);
    for (size_t i = numbers; i < length; i++) payload[i] = "\0\0\0../a"[below(7)];
    struct call call;
    bool is_sound = parse_call(LOOK, (struct bytes){payload, length}, &call);
    if (is_sound) {
        const char *texts[] = {call.path, call.name, call.other_path, call.other_name};
        for (int i = 0; i < 4; i++) check_as_beneath(texts[i]);
        assert(!strchr(call.name, '/') && !strchr(call.other_name, '/'));
        assert(call.data.start + call.data.length == payload + length);
    }
    free(payload);
    return is_sound;
}

int main(int count, char **words) {
    assert(count == 3);
    srandom((unsigned)atol(words[1]));
    long rounds = atol(words[2]), accepted = 0, calls = 0;
    for (long round = 0; round < rounds; round++) {
        struct queue spec = sound_spec();
        assert(spec_is_sound(queued(&spec)));
        for (size_t changes = 1 + below(3); changes > 0; changes--) mutate(&spec);
        char *exact = memcpy(allocate(spec.end), spec.memory, spec.end);
        struct bytes input = {exact, spec.end};
        if (spec_is_sound(input)) {
            accepted++;
            check_as_applied(input);
        }
        calls += check_some_call();
        check_in_pieces(input);
        if (round % 8 == 0) check_as_frames(input);
        free(exact);
        free(spec.memory);
    }
    printf("fuzzed %ld specs with seed %s; %ld stayed sound\n", rounds, words[1], accepted);
    return calls > 0 && accepted > 0 && accepted < rounds ? 0 : 1;
}
