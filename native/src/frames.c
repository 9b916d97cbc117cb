#include "frames.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

uint64_t number_at(const char *bytes, int width) {
    uint64_t number = 0;
    for (int i = 0; i < width; i++) number = number << 8 | (unsigned char)bytes[i];
    return number;
}

enum parsed parse_message(struct bytes *input, size_t limit, struct message *message) {
    if (input->length < FRAME_HEADER) return PARTIAL;
    uint64_t length = number_at(input->start + 1, 4);
    if (length < MESSAGE_NUMBERS || length - MESSAGE_NUMBERS > limit) return MALFORMED;
    if (input->length - FRAME_HEADER < length) return PARTIAL;
    *message = (struct message){
        .kind = (unsigned char)input->start[0],
        .first = (int64_t)number_at(input->start + FRAME_HEADER, 8),
        .second = (int64_t)number_at(input->start + FRAME_HEADER + 8, 8),
        .rest = {input->start + MESSAGE_HEADER, (size_t)length - MESSAGE_NUMBERS},
    };
    input->start += FRAME_HEADER + length;
    input->length -= FRAME_HEADER + (size_t)length;
    return WHOLE;
}

enum parsed take_message(struct queue *queue, size_t limit, struct message *message) {
    struct bytes input = queued(queue);
    enum parsed result = parse_message(&input, limit, message);
    queue->start = queue->end - input.length;
    return result;
}

struct bytes queued(const struct queue *queue) {
    return (struct bytes){queue->memory ? queue->memory + queue->start : "", queue->end - queue->start};
}

char *make_room(struct queue *queue, size_t length) {
    if (queue->start > 0) {
        memmove(queue->memory, queue->memory + queue->start, queue->end - queue->start);
        queue->end -= queue->start;
        queue->start = 0;
    }
    if (queue->capacity - queue->end <= length) {
        queue->capacity = 2 * queue->end + length + 1;
        queue->memory = resize(queue->memory, queue->capacity);
    }
    return queue->memory + queue->end;
}

void put_bytes(struct queue *queue, const void *bytes, size_t length) {
    if (length > 0) memcpy(make_room(queue, length), bytes, length);
    queue->end += length;
}

void put_number(struct queue *queue, uint64_t number, int width) {
    char *place = make_room(queue, (size_t)width);
    for (int i = 0; i < width; i++) place[i] = (char)(number >> 8 * (width - 1 - i));
    queue->end += (size_t)width;
}

void put_frame(struct queue *queue, int kind, const void *payload, size_t length) {
    put_number(queue, (uint64_t)kind, 1);
    put_number(queue, length, 4);
    put_bytes(queue, payload, length);
}

void put_message(struct queue *queue, struct message message) {
    put_number(queue, (uint64_t)message.kind, 1);
    put_number(queue, MESSAGE_NUMBERS + message.rest.length, 4);
    put_number(queue, (uint64_t)message.first, 8);
    put_number(queue, (uint64_t)message.second, 8);
    put_bytes(queue, message.rest.start, message.rest.length);
}

bool write_some(int fd, struct queue *queue) {
    struct bytes waiting = queued(queue);
    ssize_t count = waiting.length == 0 ? 0 : write(fd, waiting.start, waiting.length);
    if (count > 0) queue->start += (size_t)count;
    return count >= 0 || errno == EAGAIN;
}

static bool send_and_free(int fd, struct queue *queue) {
    bool sent = write_all(fd, queue->memory, queue->end);
    free(queue->memory);
    return sent;
}

bool send_frame(int fd, int kind, const void *payload, size_t length) {
    struct queue queue = {0};
    put_frame(&queue, kind, payload, length);
    return send_and_free(fd, &queue);
}

bool send_message(int fd, struct message message) {
    struct queue queue = {0};
    put_message(&queue, message);
    return send_and_free(fd, &queue);
}

int receive_frame(int fd, size_t limit, struct queue *payload) {
    char header[FRAME_HEADER];
    if (!read_all(fd, header, sizeof header)) return -1;
    size_t length = (size_t)number_at(header + 1, 4);
    payload->start = payload->end = 0;
    if (length > limit || !read_all(fd, make_room(payload, length), length)) return -1;
    payload->end = length;
    return (unsigned char)header[0];
}
