// A frame is a kind (1 byte), a length (4 bytes) and a payload, as in Java's FrameStream. A message is a frame whose
// payload is two numbers of 8 bytes, then any bytes. Numbers are big-endian.
#pragma once

#include "system.h"

enum { FRAME_HEADER = 5, MESSAGE_NUMBERS = 16, MESSAGE_HEADER = FRAME_HEADER + MESSAGE_NUMBERS };

struct bytes {
    const char *start;
    size_t length;
};

struct message {
    int kind;
    int64_t first, second;
    struct bytes rest;
};

// Bytes go in at the end, and leave at the start. All zeroes is an empty queue.
struct queue {
    char *memory;
    size_t start, end, capacity;
};

enum parsed { WHOLE, PARTIAL, MALFORMED };

// Takes one message, with at most `limit` bytes after its numbers, off `input`. The message points into the input.
enum parsed parse_message(struct bytes *input, size_t limit, struct message *message);

// The same for a queue. The message is valid until something is added to the queue.
enum parsed take_message(struct queue *queue, size_t limit, struct message *message);

struct bytes queued(const struct queue *queue);

// Makes room for `length` more bytes, and says where. The caller adds what it has filled to `end`.
char *make_room(struct queue *queue, size_t length);

uint64_t number_at(const char *bytes, int width);
void put_number(struct queue *queue, uint64_t number, int width);
void put_bytes(struct queue *queue, const void *bytes, size_t length);
void put_frame(struct queue *queue, int kind, const void *payload, size_t length);
void put_message(struct queue *queue, struct message message);

// Writes what a non-blocking `fd` takes. False if it will never take more.
bool write_some(int fd, struct queue *queue);

// These block, and give false if the other side has gone.
bool send_frame(int fd, int kind, const void *payload, size_t length);
bool send_message(int fd, struct message message);

// Empties `payload`, and fills it with that of the next frame. Gives the frame's kind, or -1.
int receive_frame(int fd, size_t limit, struct queue *payload);
