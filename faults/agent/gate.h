/* The agent's end of base/agent_link.h: subjects ask, and wait for the answer. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct client {
    int fd;
    pid_t pid;
    int64_t answer_at; /* 0 while no answer is owed */
    int answer;
};

struct gate {
    int listener;
    struct client *clients;
    size_t count;
};

/* Names the socket in the environment. */
void gate_name(void);
/* Returns a gate's `listener`, or -1 with errno. The subject's process has to make it: Landlock
 * lets that reach no socket that was made outside. */
int gate_listen(void);
void gate_accept(struct gate *gate);
bool gate_has_client(const struct gate *gate, pid_t pid);
/* False if there is no request. A client that has gone is closed, and dropped by gate_release. */
bool gate_receive(struct client *client, char *request, size_t size);
/* `time` may have passed, or be NEVER. */
void gate_answer_at(struct client *client, int64_t time, int answer);
/* Sends the answers that are due. Returns when the next one is, or NEVER. */
int64_t gate_release(struct gate *gate);
