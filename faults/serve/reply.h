/* A reply as it would be with no fault: its head, and where its body comes from. */
#pragma once

#include "faults/accesses.h"
#include "faults/serve/request.h"

#include <event2/buffer.h>

#define S3_XML_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
#define S3_NAMESPACE " xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\""

struct reply {
    int status; /* 0 until its head is known */
    struct evkeyvalq headers;
    int64_t length; /* of the body, even for a HEAD; -1 if it is not known */
    int64_t offset; /* of the body in its object */
    bool is_partial;

    int fd;                    /* the body is in this file; or with -1: */
    struct evbuffer *buffer;   /* what has come of it, and has not been sent */
    struct transfer *transfer; /* brings the rest (upstream.h); NULL once there is no more */

    enum access_kind access;
    char *file;    /* on the host, if `access` is not 0 */
    char *refusal; /* why we would not serve it; may be NULL */
    char *trouble; /* why we could not; may be NULL */
};

void reply_init(struct reply *reply);
/* Its transfer must have ended. */
void reply_free(struct reply *reply);
/* Replaces any header of that name. */
PRINTF_LIKE(3)
void reply_set_header(struct reply *reply, const char *name, const char *format, ...);
/* The body is what has been added to its buffer. */
void reply_set_document(struct reply *reply, const char *type);
/* Makes it an error as S3 words one. With a NULL code, it is the one that goes with the status. */
void reply_set_error(struct reply *reply, int status, const char *code, const char *message);
/* An error that the trial's user should hear of. */
PRINTF_LIKE(4)
void reply_refuse(struct reply *reply, int status, const char *code, const char *format, ...);
/* Adds <NAME>text</NAME> to its buffer. */
void reply_add_element(struct reply *reply, const char *name, const char *text);

struct http_date {
    char text[40];
};
struct http_date http_date(time_t time);
