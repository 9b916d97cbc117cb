// For --trace: notes when the rank was in which call. When the room is full, neighbours that are short are joined, so a
// run of any length fits, and its long waits stay exact.
#include "observer.h"

// All ranks together have about this many.
enum { SPANS_OF_JOB = 1 << 16, LEAST_SPANS = 256 };

static int room;
static uint64_t grain;

void begin_trace(void) {
    room = SPANS_OF_JOB / memory->ranks;
    room = room < LEAST_SPANS ? LEAST_SPANS : room > MAX_SPANS ? MAX_SPANS : room;
}

// The site of a joined span is that of its larger part.
static bool join(struct span *span, const struct span *next) {
    if (next->end - span->start > grain) return false;
    if (next->nanos > span->nanos) span->site = next->site;
    span->end = next->end;
    span->nanos += next->nanos;
    span->count += next->count;
    return true;
}

static RARE int coarsen(int count) {
    struct span *spans = extras->spans;
    while (count > room * 3 / 4) {
        uint64_t even = (spans[count - 1].end - spans[0].start) / (uint64_t)room / 4 + 1;
        grain = 2 * grain > even ? 2 * grain : even;
        int last = 0;
        for (int i = 1; i < count; i++)
            if (!join(&spans[last], &spans[i])) spans[++last] = spans[i];
        count = last + 1;
    }
    return count;
}

void note_span(int site, uint64_t start, uint64_t end) {
    static int count;
    if (room == 0) return;
    struct span span = {start, end, end - start, site, 1};
    if (count > 0 && join(&extras->spans[count - 1], &span)) return;
    if (count == room) count = coarsen(count);
    extras->spans[count++] = span;
    extras->span_count = count;
}
