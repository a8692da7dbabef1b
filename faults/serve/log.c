#include "faults/serve/log.h"

#include "base/files.h"
#include "faults/history.h"

#include <fcntl.h>

enum {
    FAILURES_MAX = 100, /* whose retries are followed */
};

static struct request_entry entries[REQUESTS_LISTED_MAX];
static struct requests requests = {.items = entries};

/* A place in an object or a listing that the client did not get. */
static struct failure {
    struct request_entry *entry;
    bool is_of_body;
    int64_t offset;
} failures[FAILURES_MAX];
static size_t failure_count;

/* With where a listing goes on, but with no other query, which may hold a signature. */
static char *describe_target(const struct request *request)
{
    AUTO_FREE char *subject = request_subject(request);
    const char *token = request_parameter(request, "continuation-token");
    if (request->kind != REQUEST_NEXT_PAGE)
        return take_pointer(&subject);
    return xformat("%s (from %.200s)", subject,
                   token ? token : request_parameter(request, "marker"));
}

static bool asks_for(const struct logged *logged, const struct failure *failure)
{
    return !failure->is_of_body ||
           (logged->request->kind == REQUEST_GET && logged->offset <= failure->offset &&
            (logged->length < 0 || failure->offset < logged->offset + logged->length));
}

/* Returns whether it is a retry. */
static bool note_retry(const struct logged *logged, const char *path)
{
    bool is_retry = false;
    for (struct failure *failure = failures; failure < failures + failure_count; failure++) {
        struct request_entry *entry = failure->entry;
        if (!entry->failed || entry->recovered || strcmp(entry->path, path) != 0 ||
            logged->at_s < entry->at_s || !asks_for(logged, failure))
            continue;
        entry->retries++;
        entry->last_retry_at_s = logged->at_s;
        entry->recovered = !logged->failed &&
                           (logged->is_whole || logged->offset + logged->bytes > failure->offset);
        is_retry = true;
    }
    return is_retry;
}

static void count_unmet(size_t fault)
{
    requests.unmet = requests.unmet ? requests.unmet : json_array();
    while (json_array_size(requests.unmet) <= fault)
        json_array_append_new(requests.unmet, json_integer(0));
    json_t *count = json_array_get(requests.unmet, fault);
    json_integer_set(count, json_integer_value(count) + 1);
}

static void count(const struct logged *logged)
{
    enum request_kind kind = logged->request->kind;
    requests.total++;
    requests.failed += logged->failed;
    requests.bytes += logged->bytes;
    requests.gets += kind == REQUEST_GET;
    requests.ranges += kind == REQUEST_GET && logged->reply->is_partial;
    requests.heads += kind == REQUEST_HEAD;
    requests.lists += kind >= REQUEST_LIST;
    requests.next_pages += kind == REQUEST_NEXT_PAGE;
}

void log_add(struct logged *logged)
{
    const struct request *request = logged->request;
    const struct reply *reply = logged->reply;
    count(logged);
    AUTO_FREE char *path = describe_target(request);
    if (reply->refusal && !requests.refusal)
        requests.refusal = xformat("%s %.300s: %s", request->method, path, reply->refusal);
    if (reply->trouble && !requests.trouble)
        requests.trouble = xstrdup(reply->trouble);
    bool is_retry = note_retry(logged, path), is_new_failure = logged->failed && !is_retry;
    /* The first half is for any request, and the last tenth for failures that are new. */
    size_t room = is_new_failure                   ? REQUESTS_LISTED_MAX
                  : is_retry || logged->fault >= 0 ? REQUESTS_LISTED_MAX - FAILURES_MAX
                                                   : REQUESTS_LISTED_MAX / 2;
    if (requests.count >= room)
        return;
    const char *range = request_header(request, "Range");
    struct request_entry *entry = logged->entry = &entries[requests.count++];
    *entry = (struct request_entry){logged->at_s,
                                    request->method,
                                    take_pointer(&path),
                                    range ? xstrndup(range, 100) : NULL,
                                    logged->status,
                                    logged->bytes,
                                    logged->fault,
                                    .retries = -1,
                                    .failed = logged->failed};
    if (!is_new_failure || failure_count == FAILURES_MAX)
        return;
    entry->retries = 0;
    failures[failure_count++] = (struct failure){
        entry, request->kind == REQUEST_GET,
        logged->offset + (logged->status / 100 == 2 && !logged->is_whole ? logged->bytes : 0)};
}

void log_take_back(const struct logged *logged)
{
    count_unmet((size_t)logged->fault);
    requests.failed -= logged->failed;
    if (!logged->entry)
        return;
    logged->entry->failed = false;
    logged->entry->fault = logged->entry->retries = -1;
}

static int compare_times(const void *left, const void *right)
{
    double first = ((const struct request_entry *)left)->at_s,
           second = ((const struct request_entry *)right)->at_s;
    return (first > second) - (first < second);
}

int log_write(const char *history, struct error *err)
{
    AUTO_CLOSE int fd = open(history, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return error_errno(err, ERROR_SYSTEM, "cannot write %s", history);
    qsort(entries, requests.count, sizeof *entries, compare_times);
    /* An agent that was killed may have left half a line. */
    write_all(fd, "\n", 1);
    history_append(fd, "requests", 0, requests_json(&requests));
    return 0;
}
