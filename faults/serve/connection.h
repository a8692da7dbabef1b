/* What a fault needs of a client's connection, below the level of HTTP. */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <stdbool.h>

uint16_t connection_client_port(struct evhttp_connection *connection);
/* False for another user's client, which only a trial with no network of its own can meet. */
bool connection_is_users(struct evhttp_connection *connection);
/* While a reply is written, a client that has closed only its sending half is still owed it. */
void connection_watch_for_close(struct evhttp_connection *connection, bool watches);
/* Adds a part of a file that goes out by sendfile. The descriptor must stay open until it has. */
bool connection_add_file(struct evbuffer *buffer, int fd, int64_t offset, int64_t length);
/* Writes at once what waits to go out, as far as the socket takes it. True if that was all. */
bool connection_flush(struct evhttp_connection *connection);
/* Takes the connection from libevent, and calls back whenever the client sends or closes. With
 * `ends_reply` the client gets an end of file. The caller frees the event. */
struct event *connection_await_end(struct evhttp_connection *connection, bool ends_reply,
                                   event_callback_fn callback, void *context);

enum client_end {
    CLIENT_STAYS,
    CLIENT_READ_ALL,
    CLIENT_LEFT_EARLY, /* the kernel resets a connection that is closed with bytes unread */
};

enum client_end connection_client_end(struct evhttp_connection *connection);
/* Frees it, and its request. */
void connection_close(struct evhttp_connection *connection, bool resets);
