/* Traps system calls by seccomp user notification, and answers them. */
#pragma once

#include "base/error.h"
#include "faults/agent/call.h"

#include <linux/filter.h>

/* In the fourth argument, which sendmsg and execve do not use, it lets the call pass. The subject's
 * process needs that to hand the listener over and to start the command. */
#define TRAP_PASS UINT64_C(0x6c6f616465726c61)

/* A filter for the calls of these points (POINT_BIT) and of the guards; its length is 0 if there
 * are none. */
int trap_compile(uint64_t point_set, struct sock_fprog *filter, struct error *err);
/* In the subject's process. Returns the listener, or -1 with errno. */
int trap_install(const struct sock_fprog *filter);
/* In the agent, once it has the listener. */
void trap_tune(int listener);

/* False if there is nothing to decide, as when the caller has gone or a guard has answered. */
bool trap_receive(int listener, struct call *call);
bool trap_is_waiting(int listener, uint64_t id);
/* Both are false if the caller no longer waits. A negative result is an errno. */
bool trap_let_run(int listener, uint64_t id);
bool trap_answer(int listener, uint64_t id, int64_t result);
