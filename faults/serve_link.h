/* Between the agent and the data server (faults/serve). The server runs on the host, outside the
 * trial's limits and its process tree. The agent makes the listening socket on the trial's loopback
 * and hands it over, and from then on decides which replies the faults strike. */
#pragma once

#include "faults/accesses.h"
#include "faults/fault.h"

#include <limits.h>

#define SERVE_LINK_FILE "server" /* a socket, in the directory that the agent is given */
#define SERVE_BUCKET "data"
/* The credentials that a trial gets. */
#define SERVE_KEY_ID "LOADERLABTRIAL000000"
#define SERVE_SECRET "not-a-secret-in-a-loaderlab-trial"

/* The server's arguments, and the descriptors that it starts with. */
enum {
    SERVE_ARGUMENT_SOURCE = 1, /* a real path, or a URL */
    SERVE_ARGUMENT_DAMAGED,    /* see faults/serve/folder.h; "" if nothing is */
    SERVE_ARGUMENT_PAGE_SIZE,
    SERVE_ARGUMENT_HISTORY, /* it adds the `requests` event as it ends */
    SERVE_ARGUMENTS,
};
enum {
    SERVE_LINK_FD = 3, /* listens at SERVE_LINK_FILE */
    SERVE_LIFELINE_FD, /* a pipe: when it closes, the server ends */
};

/* The agent's first message, which carries the listening socket. */
struct serve_greeting {
    int64_t origin;      /* the trial's time 0, by clock_now() */
    bool wants_requests; /* else it gets only news */
    bool is_exposed;     /* other users can reach the socket */
};

struct serve_message {
    enum {
        SERVE_NEWS_OF_PROGRESS, /* bytes of a sound reply have gone out */
        SERVE_NEWS_OF_TROUBLE,  /* the server behind ours has asked the client to try again */
        SERVE_REQUEST,          /* only this is answered, and has the members below */
    } type;
    enum request_kind kind;
    /* Of the reply that it would get with no fault. The length is 0 for an error, and INT64_MAX
     * if it is not known. */
    int64_t length;
    int64_t offset; /* of a part, in its object */
    bool is_partial;
    uint16_t client_port;
    enum access_kind access; /* 0 if it concerns no file of the host's */
    size_t file_at;          /* in `paths`; the URL's path comes first */
    char paths[2 * PATH_MAX];
};

struct serve_answer {
    int fault; /* the index of the one that shapes the reply, or of any that fired; else -1 */
    enum action action; /* ACTION_COUNT if the reply is only late or slow */
    int64_t value;
    struct body_place at;
    uint64_t draw;
    int64_t delay;
    struct body_place delay_at;
    int64_t rate; /* bytes a second; 0 for no limit */
};
