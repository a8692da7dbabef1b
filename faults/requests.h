/* What the data server was asked in one run. It writes this into the history, and the judge reads
 * it there. */
#pragma once

#include "base/json.h"

enum {
    REQUESTS_LISTED_MAX = 1000
};

struct request_entry {
    double at_s;
    const char *method, *path;
    const char *range; /* its header; may be NULL */
    int64_t status;    /* -1 if no reply began */
    int64_t bytes;     /* of the body, as far as they went out */
    int64_t fault;     /* its index, or -1 */

    /* Of the first failure at that place in an object or listing; else `retries` is -1. */
    int64_t retries;
    double last_retry_at_s;
    bool recovered;
    bool failed; /* the client did not get what it asked for, by no doing of its own */
};

struct requests {
    bool present;
    int64_t total, failed, bytes;
    int64_t gets, ranges, heads, lists, next_pages; /* ranges are among the gets */
    const char *refusal; /* why the first request that was refused was; may be NULL */
    const char *trouble; /* what first went wrong that no fault had planned; may be NULL */
    json_t *unmet; /* by each fault's index, how often the client left before it struck; or NULL */
    struct request_entry *items; /* the first, and later ones that failed or were retries */
    size_t count;
};

json_t *requests_json(const struct requests *requests);
/* The strings stay the event's. */
void requests_read(const json_t *event, struct requests *requests);
void requests_free(struct requests *requests);
