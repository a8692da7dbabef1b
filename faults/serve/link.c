#include "faults/serve/link.h"

#include "base/clock.h"
#include "faults/descriptors.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>

/* Well within the shortest --stall. */
#define NEWS_INTERVAL (20 * MILLISECOND)

static int agent = -1;
static struct serve_greeting greeting;
static struct serve_message message;

int link_await(void)
{
    struct pollfd slots[] = {{SERVE_LINK_FD, POLLIN, 0}, {SERVE_LIFELINE_FD, POLLIN, 0}};
    int listener = -1;
    if (TEMP_FAILURE_RETRY(poll(slots, ARRAY_LENGTH(slots), -1)) > 0 && slots[0].revents &&
        (agent = accept4(SERVE_LINK_FD, NULL, NULL, SOCK_CLOEXEC)) >= 0)
        descriptors_receive(agent, &greeting, sizeof greeting, &listener, 1);
    close(SERVE_LINK_FD);
    return listener;
}

double link_seconds(void)
{
    return to_seconds(clock_now() - greeting.origin);
}

bool link_is_exposed(void)
{
    return greeting.is_exposed;
}

struct serve_answer link_ask(const struct request *request, const struct reply *reply,
                             uint16_t client_port)
{
    struct serve_answer none = {.fault = -1, .action = ACTION_COUNT}, answer;
    if (!greeting.wants_requests || request->flaw)
        return none;
    message.type = SERVE_REQUEST;
    message.kind = request->kind;
    message.length = request->is_head || reply->status / 100 != 2 ? 0
                     : reply->length < 0                          ? INT64_MAX
                                                                  : reply->length;
    message.is_partial = reply->is_partial && !request->is_head;
    message.offset = reply->offset;
    message.client_port = client_port;
    message.access = reply->access;
    AUTO_FREE char *subject = request_subject(request);
    snprintf(message.paths, PATH_MAX, "%s", subject);
    char *file = message.paths + (message.file_at = strlen(message.paths) + 1);
    snprintf(file, PATH_MAX, "%s", reply->file ? reply->file : "");
    size_t size = (size_t)(strchr(file, '\0') + 1 - (char *)&message);
    /* Once the agent has gone, so has the subject. */
    return send(agent, &message, size, MSG_NOSIGNAL) > 0 &&
                   TEMP_FAILURE_RETRY(recv(agent, &answer, sizeof answer, 0)) == sizeof answer
               ? answer
               : none;
}

static void tell(int news)
{
    message.type = news;
    send(agent, &message, sizeof message.type, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void link_tell_of_progress(void)
{
    static int64_t told_at;
    int64_t now = clock_now();
    if (now - told_at < NEWS_INTERVAL)
        return;
    told_at = now;
    tell(SERVE_NEWS_OF_PROGRESS);
}

void link_tell_of_trouble(void)
{
    tell(SERVE_NEWS_OF_TROUBLE);
}
