/* What the data server was asked: the record's list, and what it shows. */
#include "lab/judge/findings.h"

#include <inttypes.h>

enum {
    TOLD_FAILURES_MAX = 3,
    STORM_RETRIES = 100, /* at least, and at least as many in a second */
};

static void describe(const struct requests *requests, struct record_requests *part)
{
    *part = (struct record_requests){
        true,
        requests->total,
        requests->failed,
        requests->bytes,
        requests->gets,
        requests->ranges,
        requests->heads,
        requests->lists,
        requests->next_pages,
        {xcalloc(requests->count + 1, sizeof(struct record_request)), requests->count}};
    for (size_t i = 0; i < requests->count; i++) {
        const struct request_entry *each = &requests->items[i];
        part->list.items[i] =
            (struct record_request){each->at_s,          xstrdup(each->method),
                                    xstrdup(each->path), each->range ? xstrdup(each->range) : NULL,
                                    each->status,        each->bytes,
                                    each->fault,         each->failed,
                                    each->retries};
    }
}

static bool is_replaced(const struct request_entry *entry, const struct record *record)
{
    return (size_t)entry->fault < record->faults.count &&
           starts_with(record->faults.items[entry->fault].spec, "http:replace");
}

static void tell_of_failure(const struct request_entry *entry, struct record *record)
{
    AUTO_TEXT struct text text = {0};
    text_addf(&text, "%s %s%s%s ", entry->method, entry->path, entry->range ? " " : "",
              entry->range ? entry->range : "");
    if (entry->status < 0)
        text_add(&text, "got no reply");
    else if (entry->status >= 400)
        text_addf(&text, "got %" PRId64, entry->status);
    else if (is_replaced(entry, record))
        text_add(&text, "came from another version of the object");
    else
        text_addf(&text, "broke off after %" PRId64 " bytes", entry->bytes);
    double seconds = entry->last_retry_at_s - entry->at_s;
    if (entry->retries == 0)
        text_add(&text, ", and it never asked again");
    else
        text_addf(&text, ", and it asked again %" PRId64 " time%s in %.3g s, %s", entry->retries,
                  entry->retries == 1 ? "" : "s", seconds,
                  entry->recovered ? "with success" : "in vain");
    if (entry->retries >= STORM_RETRIES && (double)entry->retries >= seconds * STORM_RETRIES)
        text_add(&text, ": a retry storm, with no back-off");
    record_add_finding(record, NO_OUTCOME, "%s", text_get(&text));
}

void findings_of_requests(const struct history *history, struct record *record)
{
    const struct requests *requests = &history->requests;
    if (!requests->present)
        return;
    describe(requests, &record->requests);
    /* Whatever came of it, no fault of the plan's was the cause. */
    if (requests->trouble)
        record_add_finding(record, OUTCOME_INCONCLUSIVE, "--serve: %s", requests->trouble);
    if (requests->refusal)
        record_add_finding(record, NO_OUTCOME, "--serve refused %s", requests->refusal);
    if (requests->total == 0)
        record_add_finding(record, NO_OUTCOME,
                           "it asked the server of --serve for nothing: its data is at "
                           "$LOADERLAB_URL/PATH and s3://data/PATH");
    for (size_t i = 0, told = 0; i < requests->count && told < TOLD_FAILURES_MAX; i++) {
        if (requests->items[i].retries < 0)
            continue;
        tell_of_failure(&requests->items[i], record);
        told++;
    }
}

char *requests_describe_hang(const struct history *history)
{
    double seconds = history->server_wait_s;
    switch (history->server_wait) {
    case WAIT_WITHOUT_TIMEOUT:
        return xformat("it waited %.3g s for a reply that never came, on a socket with no timeout",
                       seconds);
    case WAIT_FOR_REPLY:
        return xformat("it waited %.3g s for a reply that never came, and no timeout ended that",
                       seconds);
    case WAIT_AFTER_FAULT:
        return xformat("it made no progress for %.3g s, which is longer than a back-off", seconds);
    case WAIT_RETRYING:
        return xformat("it asked again and again for %.3g s, and never gave up", seconds);
    default:
        return NULL;
    }
}
