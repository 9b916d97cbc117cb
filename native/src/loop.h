// The supervisor's one loop. Each turn, its parts say which descriptors they wait for, and until when. What they have
// to tell the agent is queued here, so no part calls the supervisor or waits for the agent.
#pragma once

#include "frames.h"
#include "supervisor.h"

#define NEVER INT64_MAX

// For the parts.
typedef void handler(void *subject);
void watch(int fd, short events, handler *on_ready, void *subject);
void wake_at(int64_t millis);
void report(struct message message);
bool reports_are_piling_up(void);

// For the supervisor.
void open_loop(void);
void begin_turn(void);
void wait_for_events(void);
bool handle_next_event(void); // false when this turn has no more
struct queue *unsent_reports(void);
