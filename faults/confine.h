/* What the subject's process does to itself before the command runs in it. It tells the agent on a
 * channel: each message is a struct error, and one of no kind carries a listener. The first is for
 * base/agent_link.h, and a second for trapped calls. */
#pragma once

#include "base/strings.h"

#include <linux/filter.h>

/* NVIDIA's driver talks to these daemons. */
extern const char *const gpu_sockets[];

/* Keeps it from the sockets of others, and from all but `writable` if that has items. */
int confine_files(const struct strings *writable, struct error *err);
/* After that, or Landlock would keep the subject from the agent too. */
int confine_listen(int channel, struct error *err);
/* Once the filter is on, nothing may allocate or make a trapped call until the channel is closed.
 */
int confine_calls(const struct sock_fprog *filter, bool has_faults, int channel, struct error *err);
