/* What --serve URL asks of the user's server, for a request of the subject's. */
#pragma once

#include "faults/serve/reply.h"

#include <curl/curl.h>

struct origin {
    char *address; /* "https://host:port" */
    char *base; /* the URL's path, decoded, with no slash at its end; nothing else is asked for */
    int64_t page_size; /* 0 for the server's own */
};

int origin_parse(const char *url, struct origin *origin, struct error *err);
/* Sets the handle's URL, headers and signature; the caller frees `headers` after it. False if the
 * request is not for what is served. */
bool forward_prepare(const struct origin *origin, const struct request *request, CURL *handle,
                     struct curl_slist **headers);
/* Whether a header goes from end to end, in either direction. */
bool forward_passes(const char *header);
