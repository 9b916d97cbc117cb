#include "files.h"

#include <string.h>

enum { CALL_NUMBERS = 3 + OPERATION_NUMBERS };

static bool take_text(struct bytes *rest, const char **text) {
    const char *end = memchr(rest->start, 0, rest->length);
    if (!end) return false;
    *text = rest->start;
    rest->length -= (size_t)(end + 1 - rest->start);
    rest->start = end + 1;
    return true;
}

static bool is_plain_path(const char *path) {
    if (!*path) return true;
    for (const char *part = path;; part++) {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") >= length) return false;
        part += length;
        if (!*part) return true;
    }
}

static bool is_plain_name(const char *name) {
    return !strchr(name, '/') && is_plain_path(name);
}

bool parse_call(int kind, struct bytes payload, struct call *call) {
    if (payload.length < 8 * CALL_NUMBERS) return false;
    call->handle = (int64_t)number_at(payload.start, 8);
    call->id = (int64_t)number_at(payload.start + 8, 8);
    call->serial = (int64_t)number_at(payload.start + 16, 8);
    for (int i = 0; i < OPERATION_NUMBERS; i++) call->numbers[i] = (int64_t)number_at(payload.start + 8 * (3 + i), 8);
    call->kind = kind;
    call->data = (struct bytes){payload.start + 8 * CALL_NUMBERS, payload.length - 8 * CALL_NUMBERS};
    return take_text(&call->data, &call->path) && take_text(&call->data, &call->name) &&
           take_text(&call->data, &call->other_path) && take_text(&call->data, &call->other_name) &&
           is_plain_path(call->path) && is_plain_name(call->name) && is_plain_path(call->other_path) &&
           is_plain_name(call->other_name);
}
