#include "faults/serve/reply.h"

#include <time.h>

/* S3's own where it has that status, and else Cloud Storage's, whose XML is the same. */
static const struct store_error {
    int status;
    const char *code, *message;
} store_errors[] = {
    {400, "InvalidRequest", "Bad Request"},
    {401, "AuthenticationRequired", "Authentication required."},
    {403, "AccessDenied", "Access Denied"},
    {404, "NoSuchKey", "The specified key does not exist."},
    {405, "MethodNotAllowed", "The specified method is not allowed against this resource."},
    {408, "RequestTimeout", "The request timed out."},
    {412, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold"},
    {416, "InvalidRange", "The requested range is not satisfiable"},
    {429, "TooManyRequests", "Please reduce your request rate."},
    {500, "InternalError", "We encountered an internal error. Please try again."},
    {501, "NotImplemented",
     "A header or query you provided implies functionality that is not implemented."},
    {502, "BadGateway", "Bad Gateway"},
    {503, "SlowDown", "Please reduce your request rate."},
    {504, "GatewayTimeout", "Gateway Timeout"},
    {0, "Error", "The request failed."},
};

void reply_init(struct reply *reply)
{
    *reply = (struct reply){.fd = -1, .length = -1, .buffer = evbuffer_new()};
    TAILQ_INIT(&reply->headers);
}

void reply_free(struct reply *reply)
{
    evhttp_clear_headers(&reply->headers);
    evbuffer_free(reply->buffer);
    cleanup_close(&reply->fd);
    free(reply->file);
    free(reply->refusal);
    free(reply->trouble);
}

void reply_set_header(struct reply *reply, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *value = xvformat(format, arguments);
    va_end(arguments);
    evhttp_remove_header(&reply->headers, name);
    evhttp_add_header(&reply->headers, name, value);
}

void reply_set_document(struct reply *reply, const char *type)
{
    reply->status = HTTP_OK;
    reply->length = (int64_t)evbuffer_get_length(reply->buffer);
    reply_set_header(reply, "Content-Type", "%s", type);
}

void reply_set_error(struct reply *reply, int status, const char *code, const char *message)
{
    const struct store_error *usual = store_errors;
    while (usual->status && usual->status != status)
        usual++;
    evhttp_clear_headers(&reply->headers);
    cleanup_close(&reply->fd);
    evbuffer_drain(reply->buffer, evbuffer_get_length(reply->buffer));
    evbuffer_add_printf(reply->buffer, S3_XML_START "<Error>");
    reply_add_element(reply, "Code", code ? code : usual->code);
    reply_add_element(reply, "Message", message ? message : usual->message);
    evbuffer_add_printf(reply->buffer, "</Error>");
    reply_set_document(reply, "application/xml");
    reply->status = status;
    reply->is_partial = false;
    if (status == 429 || status == 503)
        reply_set_header(reply, "Retry-After", "1");
}

void reply_refuse(struct reply *reply, int status, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    reply->refusal = xvformat(format, arguments);
    va_end(arguments);
    reply_set_error(reply, status, code, reply->refusal);
}

void reply_add_element(struct reply *reply, const char *name, const char *text)
{
    AUTO_FREE char *escaped = evhttp_htmlescape(text);
    evbuffer_add_printf(reply->buffer, "<%s>%s</%s>", name, escaped, name);
}

struct http_date http_date(time_t time)
{
    struct http_date date;
    evutil_date_rfc1123(date.text, sizeof date.text, gmtime_r(&time, &(struct tm){0}));
    return date;
}
