#include "faults/agent/serving.h"

#include "base/numbers.h"
#include "faults/agent/access_log.h"
#include "faults/agent/event_log.h"
#include "faults/agent/fetch_log.h"
#include "faults/agent/replies.h"
#include "faults/descriptors.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

static int listen_on_loopback(uint16_t port, struct error *err)
{
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0)
        return error_errno(err, ERROR_SYSTEM, "--serve cannot listen at 127.0.0.1:%d", port);
    return take_fd(&fd);
}

static int connect_to_server(const char *directory, struct error *err)
{
    /* Through a descriptor, since the directory's path may be too long for an address. */
    AUTO_CLOSE int place = open(directory, O_PATH | O_CLOEXEC);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SERVE_LINK_FILE, place);
    AUTO_CLOSE int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connect(link, (struct sockaddr *)&address, sizeof address) < 0)
        return error_errno(err, ERROR_SYSTEM, "the agent cannot reach the data server");
    unlink(address.sun_path);
    return take_fd(&link);
}

int serving_start(struct serving *serving, const struct injector *injector, struct error *err)
{
    const struct plan_numbers *plan = &injector->plan->numbers;
    serving->link = -1;
    if (!plan->serve_port)
        return 0;
    AUTO_CLOSE int listener = listen_on_loopback(plan->serve_port, err);
    if (listener < 0 || (serving->link = connect_to_server(injector->directory, err)) < 0)
        return -1;
    struct serve_greeting greeting = {0};
    greeting.origin = clock_now() - trial_time();
    greeting.wants_requests =
        plan->notes_opens || faults_points(&injector->faults) & POINT_BIT(POINT_HTTP);
    greeting.is_exposed = !plan->isolated || !plan->owns_scratch;
    if (descriptors_send(serving->link, &greeting, sizeof greeting, &listener, 1) < 0)
        return error_errno(err, ERROR_SYSTEM, "the agent cannot reach the data server");
    return 0;
}

static void log_get(const struct serve_message *request, const struct serve_answer *answer)
{
    /* An empty reply can be withheld too. */
    int64_t from = request->is_partial ? request->offset : 0;
    struct byte_span body = {from, from + lesser(greater(request->length, 1), INT64_MAX - from)};
    fetch_log_add(
        request->paths,
        (struct fetch){.asked = body, .spoiled = body, .fault = answer->fault, .is_request = true});
}

static void answer_request(struct serving *serving, struct injector *injector,
                           struct liveness *liveness, const struct serve_message *request)
{
    struct connection connection = {request->client_port, injector->plan->numbers.serve_port};
    if (injector->plan->numbers.start == START_SCOUT)
        access_log_add(ACCESS_MISSING, WARM_REQUEST_MARK);
    if (request->access)
        access_log_add(request->access, request->paths + request->file_at);
    struct serve_answer answer = replies_decide(injector, request, connection);
    if (request->kind == REQUEST_GET)
        log_get(request, &answer);
    /* A delay may outlast the client's timeout, and so be a failure to it. */
    if (answer.action != ACTION_COUNT || answer.delay)
        patience_note_failure(&serving->patience, liveness);
    if (answer.action == ACTION_STALL)
        patience_note_withheld(&serving->patience, connection);
    patience_note_delay(&serving->patience, answer.delay);
    send(serving->link, &answer, sizeof answer, MSG_NOSIGNAL);
}

void serving_on_message(struct serving *serving, struct injector *injector,
                        struct liveness *liveness)
{
    static struct serve_message message;
    if (recv(serving->link, &message, sizeof message, 0) <= 0)
        cleanup_close(&serving->link);
    else if (message.type == SERVE_NEWS_OF_PROGRESS)
        patience_note_progress(&serving->patience, liveness);
    else if (message.type == SERVE_NEWS_OF_TROUBLE)
        patience_note_failure(&serving->patience, liveness);
    else
        answer_request(serving, injector, liveness, &message);
}
