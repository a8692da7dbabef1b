/* Traps system calls by seccomp user notification, and answers them. */
#pragma once

#include "base/error.h"
#include "faults/agent/call.h"

#include <linux/filter.h>

/* A filter for the calls of these points (POINT_BIT) and of the guards; its length is 0 if there
 * are none. */
int trap_compile(uint64_t point_set, struct sock_fprog *filter, struct error *err);
/* In the agent, once it has the listener. */
void trap_tune(int listener);

/* False if there is nothing to decide, as when the caller has gone or a guard has answered. */
bool trap_receive(int listener, struct call *call);
bool trap_is_waiting(int listener, uint64_t id);
/* Both are false if the caller no longer waits. A negative result is an errno. */
bool trap_let_run(int listener, uint64_t id);
bool trap_answer(int listener, uint64_t id, int64_t result);
