#include "faults/serve/upstream.h"

#include "base/units.h"
#include "faults/serve/forward.h"
#include "faults/serve/reply_head.h"

#include <string.h>

enum {
    CONNECT_SECONDS_MAX = 30,
    RECEIVE_BYTES = 256 * 1024,
};

struct transfer {
    CURL *handle;
    struct curl_slist *headers;
    struct reply *reply;
    struct event *news;
    bool is_paused;
    int64_t wanted;
    char failure[CURL_ERROR_SIZE];
};

static struct origin origin;
static CURLM *transfers;
static struct event *timer;

static void take_head(struct transfer *transfer, int status)
{
    curl_off_t length = -1;
    curl_easy_getinfo(transfer->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    reply_head_end(transfer->reply, status, length);
    event_active(transfer->news, 0, 0);
}

static size_t on_header(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    AUTO_FREE char *line = xstrndup(bytes, size * count);
    line[strcspn(line, "\r\n")] = '\0';
    long status = 0;
    curl_easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    if (transfer->reply->status || status < HTTP_OK)
        return size * count;
    if (*line)
        reply_head_add(transfer->reply, origin.address, line);
    else
        take_head(transfer, (int)status);
    return size * count;
}

static size_t on_body(const char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    if ((transfer->is_paused =
             (int64_t)evbuffer_get_length(transfer->reply->buffer) >= transfer->wanted))
        return CURL_WRITEFUNC_PAUSE;
    evbuffer_add(transfer->reply->buffer, bytes, size * count);
    event_active(transfer->news, 0, 0);
    return size * count;
}

static void finish(struct transfer *transfer, CURLcode result)
{
    struct reply *reply = transfer->reply;
    if (result != CURLE_OK && !reply->trouble)
        reply->trouble =
            xformat("%s failed: %s", origin.address,
                    *transfer->failure ? transfer->failure : curl_easy_strerror(result));
    if (!reply->status)
        reply_set_error(reply, 502, NULL, reply->trouble);
    event_active(transfer->news, 0, 0);
    upstream_cancel(reply);
}

static void on_activity(evutil_socket_t fd, short what, void *unused)
{
    (void)unused;
    int count;
    curl_multi_socket_action(
        transfers, fd < 0 ? CURL_SOCKET_TIMEOUT : fd,
        (what & EV_READ ? CURL_CSELECT_IN : 0) | (what & EV_WRITE ? CURL_CSELECT_OUT : 0), &count);
    for (CURLMsg *message; (message = curl_multi_info_read(transfers, &count));) {
        char *transfer = NULL;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
        finish((struct transfer *)transfer, message->data.result);
    }
}

static int watch_socket(CURL *handle, curl_socket_t fd, int what, void *base, void *watched)
{
    (void)handle;
    if (watched)
        event_free(watched);
    if (what == CURL_POLL_REMOVE)
        return 0;
    short events = (what & CURL_POLL_IN ? EV_READ : 0) | (what & CURL_POLL_OUT ? EV_WRITE : 0);
    struct event *event = event_new(base, fd, (short)(events | EV_PERSIST), on_activity, NULL);
    event_add(event, NULL);
    curl_multi_assign(transfers, fd, event);
    return 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *unused)
{
    (void)multi, (void)unused;
    return milliseconds < 0
               ? evtimer_del(timer)
               : evtimer_add(timer,
                             (&(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000}));
}

int upstream_start(struct event_base *base, const char *url, int64_t page_size, struct error *err)
{
    origin.page_size = page_size;
    if (origin_parse(url, &origin, err) < 0)
        return -1;
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(transfers = curl_multi_init()))
        return error_set(err, ERROR_SYSTEM, "cannot start libcurl");
    timer = evtimer_new(base, on_activity, NULL);
    curl_multi_setopt(transfers, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(transfers, CURLMOPT_SOCKETDATA, base);
    curl_multi_setopt(transfers, CURLMOPT_TIMERFUNCTION, set_timer);
    return 0;
}

/* The file of certificates to trust, or NULL for the one that libcurl was built to read. The
 * libcurl that the wheel carries was built elsewhere, and its file is not here. */
static const char *trusted_certificates(void)
{
    /* A store with a certificate of its own is trusted as AWS's tools would trust it. */
    if (getenv("AWS_CA_BUNDLE"))
        return getenv("AWS_CA_BUNDLE");
    const char *built_in = curl_version_info(CURLVERSION_NOW)->cainfo;
    if (!built_in || access(built_in, F_OK) == 0)
        return NULL;
    static const char *const bundles[] = {
        "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Red Hat, Fedora, Amazon Linux */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    };
    for (size_t i = 0; i < ARRAY_LENGTH(bundles); i++) {
        if (access(bundles[i], F_OK) == 0)
            return bundles[i];
    }
    /* libcurl's error then names a file that the user can install. */
    return bundles[0];
}

void upstream_fetch(const struct request *request, struct reply *reply, struct event *news)
{
    struct transfer *transfer = reply->transfer = xcalloc(1, sizeof *transfer);
    *transfer =
        (struct transfer){.handle = curl_easy_init(), .reply = reply, .news = news, .wanted = MIB};
    CURL *handle = transfer->handle;
    if (!forward_prepare(&origin, request, handle, &transfer->headers)) {
        upstream_cancel(reply);
        reply_refuse(reply, 403, NULL, "Only what lies below %s is served.", origin.base);
        return;
    }
    /* A transfer that is paused would pile up its data in an HTTP/2 connection that others share.
     */
    curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS_MAX);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    const char *certificates = trusted_certificates();
    if (certificates)
        curl_easy_setopt(handle, CURLOPT_CAINFO, certificates);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->failure);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    curl_multi_add_handle(transfers, handle);
}

void upstream_want(struct reply *reply, int64_t bytes)
{
    struct transfer *transfer = reply->transfer;
    if (!transfer)
        return;
    transfer->wanted = bytes;
    if (transfer->is_paused && (int64_t)evbuffer_get_length(reply->buffer) < bytes) {
        transfer->is_paused = false;
        curl_easy_pause(transfer->handle, CURLPAUSE_CONT);
    }
}

void upstream_cancel(struct reply *reply)
{
    AUTO_FREE struct transfer *transfer = take_pointer(&reply->transfer);
    if (!transfer)
        return;
    curl_multi_remove_handle(transfers, transfer->handle);
    curl_easy_cleanup(transfer->handle);
    curl_slist_free_all(transfer->headers);
}
