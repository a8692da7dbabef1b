/* A request, taken apart. */
#pragma once

#include "faults/fault.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <sys/queue.h>

#define FOR_EACH_PAIR(pair, pairs) \
    for (struct evkeyval * (pair) = TAILQ_FIRST(pairs); (pair); (pair) = TAILQ_NEXT(pair, next))

struct request {
    const char *method;
    const char *raw_path, *raw_query; /* as they came; the latter may be NULL */
    char *path;                       /* decoded */
    struct evkeyvalq query, *headers;
    enum request_kind kind;
    bool is_head;
    bool is_from_s3_client; /* to which a folder is no object */
    const char *flaw;       /* why it is malformed, or NULL */
};

/* It points into `http`. */
void request_parse(struct evhttp_request *http, struct request *request);
void request_free(struct request *request);
/* NULL if it has none. */
const char *request_header(const struct request *request, const char *name);
const char *request_parameter(const struct request *request, const char *name);
/* What follows its bucket and the slash after that; "" if nothing does. */
const char *request_key(const struct request *request);
/* Its path, or for a listing the bucket's with the prefix. The caller frees it. */
NEVER_NULL char *request_subject(const struct request *request);
/* Percent-encodes all but slashes and what needs none. The caller frees it. */
NEVER_NULL char *path_encode(const char *path);
