#include "faults/serve/exchange.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/units.h"
#include "faults/serve/bucket.h"
#include "faults/serve/connection.h"
#include "faults/serve/link.h"
#include "faults/serve/log.h"
#include "faults/serve/spoil.h"
#include "faults/serve/upstream.h"
#include "faults/serve/versions.h"

#include <inttypes.h>
#include <string.h>

#define SENT_PIECE (8 * MIB) /* by sendfile, which takes no memory */
#define COPIED_PIECE (256 * KIB)
#define SMALL_BODY (16 * KIB) /* it goes in one write with its head */
enum {
    SLOW_PIECES_A_SECOND = 25
};

enum stage {
    STAGE_FETCH,
    STAGE_FETCH_ANEW, /* the object was replaced */
    STAGE_PLACE,
    STAGE_HEAD,
    STAGE_BODY,
    STAGE_STRUCK, /* it has been logged, and nothing more is sent */
};

struct exchange {
    const struct source *source;
    struct evhttp_request *http;
    struct evhttp_connection *connection;
    struct event *wake;
    struct event *closing; /* once it is struck: waits for the client to close */
    struct request request;
    struct evkeyvalq given_headers; /* the request's, before versions.h has changed them */
    struct reply reply;
    struct serve_answer answer;
    struct logged logged;

    enum stage stage;
    bool is_draining;
    int64_t not_before;          /* clock_now() */
    int64_t strike_at, pause_at; /* in the body; -1 for before the head */
    struct flips flips;
};

static void exchange_free(struct exchange *exchange)
{
    evhttp_connection_set_closecb(exchange->connection, NULL, NULL);
    if (exchange->closing)
        event_free(exchange->closing);
    upstream_cancel(&exchange->reply);
    reply_free(&exchange->reply);
    request_free(&exchange->request);
    evhttp_clear_headers(&exchange->given_headers);
    event_free(exchange->wake);
    free(exchange);
}

static bool breaks_off(const struct exchange *exchange)
{
    enum action action = exchange->answer.action;
    return action == ACTION_RESET || action == ACTION_CUT || action == ACTION_STALL;
}

static void on_close(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    struct exchange *exchange = context;
    struct evhttp_request *http = exchange->http;
    struct logged *logged = &exchange->logged;
    const struct serve_answer *answer = &exchange->answer;
    if (exchange->stage != STAGE_STRUCK) {
        /* It has given up on a reply that was late. */
        logged->failed |=
            (answer->delay || answer->rate) && logged->bytes != exchange->reply.length;
        log_add(logged);
    }
    if (exchange->stage == STAGE_BODY &&
        (answer->action == ACTION_FLIP ? logged->bytes <= spoil_first_flip(&exchange->flips)
                                       : breaks_off(exchange)))
        log_take_back(logged);
    exchange_free(exchange);
    /* Where the client has left, libevent parts the request from its connection. */
    if (!evhttp_request_get_connection(http))
        evhttp_request_free(http);
}

static void copy_headers(const struct evkeyvalq *from, struct evkeyvalq *to)
{
    FOR_EACH_PAIR(header, from)
    evhttp_add_header(to, header->key, header->value);
}

static void fetch(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    struct reply *reply = &exchange->reply;
    const struct source *source = exchange->source;
    versions_translate(request->path, request->headers);
    if (!connection_is_users(exchange->connection))
        reply_refuse(reply, 403, NULL,
                     "This server is for one trial, and the client is another user's.");
    else if (request->flaw)
        reply_refuse(reply, HTTP_BADREQUEST, "InvalidURI", "%s", request->flaw);
    else if (!request->is_head && strcmp(request->method, "GET") != 0)
        reply_refuse(reply, HTTP_BADMETHOD, NULL, "The server of --serve only reads.");
    else if (source->folder.root)
        bucket_answer(&source->folder, source->page_size, request, reply);
    else
        upstream_fetch(request, reply, exchange->wake);
}

static void fetch_replaced(struct exchange *exchange)
{
    upstream_cancel(&exchange->reply);
    reply_free(&exchange->reply);
    reply_init(&exchange->reply);
    versions_replace(exchange->request.path);
    evhttp_clear_headers(exchange->request.headers);
    copy_headers(&exchange->given_headers, exchange->request.headers);
    exchange->stage = STAGE_FETCH_ANEW;
    fetch(exchange);
}

static void decide(struct exchange *exchange)
{
    struct reply *reply = &exchange->reply;
    struct logged *logged = &exchange->logged;
    struct serve_answer *answer = &exchange->answer;
    *answer = link_ask(&exchange->request, reply, connection_client_port(exchange->connection));
    logged->fault = answer->fault;
    logged->offset = reply->offset;
    logged->length = reply->is_partial ? reply->length : -1;
    logged->failed = breaks_off(exchange) || answer->action == ACTION_STATUS;
    exchange->stage = STAGE_PLACE;
    if (reply->status >= HTTP_INTERNAL || reply->status == 429) {
        logged->failed = true;
        link_tell_of_trouble();
    }
    if (answer->action == ACTION_REPLACE) {
        fetch_replaced(exchange);
    } else if (answer->action == ACTION_STATUS) {
        upstream_cancel(reply);
        reply_set_error(reply, (int)answer->value, NULL, NULL);
    } else {
        versions_stamp(exchange->request.path, reply);
    }
}

static void take_replaced(struct exchange *exchange)
{
    versions_stamp(exchange->request.path, &exchange->reply);
    /* A whole object, as after If-Range, is the original again. */
    if (exchange->reply.is_partial)
        versions_replace(exchange->request.path);
    else
        exchange->answer.action = ACTION_COUNT;
    exchange->logged.failed =
        exchange->reply.status >= HTTP_BADREQUEST || exchange->reply.is_partial;
    exchange->stage = STAGE_PLACE;
}

static void pause_for_delay(struct exchange *exchange)
{
    int64_t now = clock_now();
    exchange->not_before = now + lesser(exchange->answer.delay, INT64_MAX - now);
    exchange->pause_at = INT64_MAX;
}

/* Each step returns whether the next can follow at once. The exchange may be gone if not. */
static bool place_faults(struct exchange *exchange)
{
    struct reply *reply = &exchange->reply;
    const struct serve_answer *answer = &exchange->answer;
    int64_t lookahead = spoil_lookahead(answer, reply);
    if (reply->transfer && (int64_t)evbuffer_get_length(reply->buffer) < lookahead) {
        upstream_want(reply, lookahead);
        return false;
    }
    exchange->strike_at = breaks_off(exchange) ? spoil_locate(&answer->at, reply) : INT64_MAX;
    exchange->pause_at = answer->delay ? spoil_locate(&answer->delay_at, reply) : INT64_MAX;
    if (answer->action == ACTION_FLIP) {
        exchange->flips = spoil_plan_flips(answer, reply);
        spoil_add_checksum(&exchange->request, reply);
    }
    if (exchange->pause_at < 0)
        pause_for_delay(exchange);
    exchange->stage = STAGE_HEAD;
    return true;
}

static void close_struck(struct exchange *exchange, bool resets)
{
    struct evhttp_connection *connection = exchange->connection;
    exchange_free(exchange);
    connection_close(connection, resets);
}

static void on_client_gone(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    struct exchange *exchange = context;
    enum client_end end = connection_client_end(exchange->connection);
    if (end == CLIENT_LEFT_EARLY && exchange->logged.bytes && breaks_off(exchange))
        log_take_back(&exchange->logged);
    if (end != CLIENT_STAYS)
        close_struck(exchange, false);
}

/* How the client then closes shows whether it has read as far as the fault. */
static bool break_off(struct exchange *exchange, enum action how)
{
    upstream_cancel(&exchange->reply);
    log_add(&exchange->logged);
    exchange->stage = STAGE_STRUCK;
    if (how == ACTION_RESET)
        close_struck(exchange, true);
    else
        exchange->closing =
            connection_await_end(exchange->connection, how == ACTION_CUT, on_client_gone, exchange);
    return false;
}

static void on_drained(struct evhttp_connection *connection, void *context)
{
    (void)connection;
    struct exchange *exchange = context;
    exchange->is_draining = false;
    event_active(exchange->wake, 0, 0);
}

static bool send_head(struct exchange *exchange)
{
    struct reply *reply = &exchange->reply;
    if (exchange->strike_at < 0)
        return break_off(exchange, exchange->answer.action);
    if (reply->length >= 0)
        reply_set_header(reply, "Content-Length", "%" PRId64, reply->length);
    if (reply->status == HTTP_BADMETHOD)
        reply_set_header(reply, "Allow", "GET, HEAD");
    copy_headers(&reply->headers, evhttp_request_get_output_headers(exchange->http));
    evhttp_send_reply_start(exchange->http, reply->status, NULL);
    connection_watch_for_close(exchange->connection, false);
    exchange->logged.status = reply->status;
    if (exchange->request.is_head || reply->status == HTTP_NOTMODIFIED)
        reply->length = 0;
    exchange->stage = STAGE_BODY;
    return true;
}

/* False if the file cannot be read. */
static bool take_piece(struct exchange *exchange, int64_t size, bool is_changed,
                       struct evbuffer *piece)
{
    struct reply *reply = &exchange->reply;
    int64_t sent = exchange->logged.bytes;
    if (reply->fd < 0) {
        evbuffer_remove_buffer(reply->buffer, piece, (size_t)size);
    } else if (!is_changed && size > SMALL_BODY) {
        return connection_add_file(piece, reply->fd, reply->offset + sent, size);
    } else {
        struct evbuffer_iovec space;
        if (evbuffer_reserve_space(piece, size, &space, 1) < 1 ||
            pread(reply->fd, space.iov_base, (size_t)size, reply->offset + sent) != size)
            return false;
        space.iov_len = (size_t)size;
        evbuffer_commit_space(piece, &space, 1);
    }
    if (exchange->answer.action == ACTION_FLIP)
        spoil_flip(&exchange->flips, sent, evbuffer_pullup(piece, -1), (size_t)size);
    if (exchange->answer.action == ACTION_REPLACE)
        versions_change(evbuffer_pullup(piece, -1), (size_t)size, sent == 0);
    return true;
}

static bool send_piece(struct exchange *exchange, int64_t available)
{
    struct reply *reply = &exchange->reply;
    const struct serve_answer *answer = &exchange->answer;
    bool is_changed = answer->action == ACTION_FLIP || answer->action == ACTION_REPLACE;
    int64_t size = lesser(available, is_changed ? COPIED_PIECE : SENT_PIECE);
    size = lesser(size, lesser(exchange->strike_at, exchange->pause_at) - exchange->logged.bytes);
    if (answer->rate) {
        size = lesser(size, greater(answer->rate / SLOW_PIECES_A_SECOND, 1));
        exchange->not_before = clock_now() + size * SECOND / answer->rate;
    }
    struct evbuffer *piece = evbuffer_new();
    if (!take_piece(exchange, size, is_changed, piece)) {
        evbuffer_free(piece);
        reply->trouble = xformat("cannot read %s", reply->file);
        return break_off(exchange, ACTION_RESET);
    }
    exchange->logged.bytes += size;
    exchange->is_draining = true;
    evhttp_send_reply_chunk_with_cb(exchange->http, piece, on_drained, exchange);
    evbuffer_free(piece);
    connection_watch_for_close(exchange->connection, false);
    upstream_want(reply, MIB);
    if (!breaks_off(exchange) && reply->status / 100 == 2)
        link_tell_of_progress();
    /* Most replies are one piece, and need no round of the event loop. */
    exchange->is_draining = size != reply->length || !connection_flush(exchange->connection);
    return !exchange->is_draining;
}

static bool send_body(struct exchange *exchange)
{
    struct reply *reply = &exchange->reply;
    int64_t sent = exchange->logged.bytes;
    int64_t available =
        reply->fd >= 0 ? reply->length - sent : (int64_t)evbuffer_get_length(reply->buffer);
    if (sent == exchange->pause_at) {
        pause_for_delay(exchange);
        return true;
    }
    if (sent == exchange->strike_at) {
        connection_flush(exchange->connection);
        return break_off(exchange, exchange->answer.action);
    }
    if (sent != reply->length && available)
        return send_piece(exchange, available);
    /* Its transfer is let end, so that the connection to the user's server can be used again. */
    if (reply->transfer)
        return false;
    if (sent != reply->length && reply->trouble) {
        exchange->logged.failed = true;
        return break_off(exchange, ACTION_CUT);
    }
    struct evhttp_request *http = exchange->http;
    exchange->logged.is_whole = true;
    log_add(&exchange->logged);
    exchange_free(exchange);
    evhttp_send_reply_end(http);
    return false;
}

static bool step(struct exchange *exchange)
{
    if (exchange->is_draining || !exchange->reply.status)
        return false;
    int64_t wait = exchange->not_before ? exchange->not_before - clock_now() : 0;
    /* The last piece of a slow body need not be waited out. */
    if (wait > 0 &&
        (exchange->stage != STAGE_BODY || exchange->logged.bytes != exchange->reply.length)) {
        connection_watch_for_close(exchange->connection, true);
        evtimer_add(exchange->wake, (&(struct timeval){wait / SECOND, wait % SECOND / 1000}));
        return false;
    }
    switch (exchange->stage) {
    case STAGE_FETCH:
        decide(exchange);
        return true;
    case STAGE_FETCH_ANEW:
        take_replaced(exchange);
        return true;
    case STAGE_PLACE:
        return place_faults(exchange);
    case STAGE_HEAD:
        return send_head(exchange);
    case STAGE_BODY:
        return send_body(exchange);
    default:
        return false;
    }
}

static void advance(evutil_socket_t unused, short what, void *exchange)
{
    (void)unused, (void)what;
    while (step(exchange))
        continue;
}

void exchange_begin(struct evhttp_request *http, void *source)
{
    struct exchange *exchange = xcalloc(1, sizeof *exchange);
    exchange->source = source;
    exchange->http = http;
    exchange->connection = evhttp_request_get_connection(http);
    exchange->wake =
        evtimer_new(evhttp_connection_get_base(exchange->connection), advance, exchange);
    exchange->logged = (struct logged){link_seconds(), &exchange->request, &exchange->reply,
                                       .status = -1, .fault = -1};
    request_parse(http, &exchange->request);
    TAILQ_INIT(&exchange->given_headers);
    if (request_header(&exchange->request, "Range"))
        copy_headers(exchange->request.headers, &exchange->given_headers);
    reply_init(&exchange->reply);
    evhttp_connection_set_closecb(exchange->connection, on_close, exchange);
    fetch(exchange);
    advance(-1, 0, exchange);
}
