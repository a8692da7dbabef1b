/* Where a subject waits for the agent's answer, after a batch or before a CUDA call. It is the
 * agent's end of base/agent_link.h. */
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

struct barrier {
    int listener;
    struct client *clients;
    size_t count;
};

/* Names the socket in the environment. */
void barrier_name(void);
/* Drops the listener and every client. */
void barrier_close(struct barrier *barrier);
void barrier_accept(struct barrier *barrier);
bool barrier_has_client(const struct barrier *barrier, pid_t pid);
/* False if there is no request. A client that has gone is closed, and dropped by barrier_release.
 */
bool barrier_receive(struct client *client, char *request, size_t size);
/* `time` may have passed, or be NEVER. */
void barrier_answer_at(struct client *client, int64_t time, int answer);
/* Sends the answers that are due. Returns when the next one is, or NEVER. */
int64_t barrier_release(struct barrier *barrier);
