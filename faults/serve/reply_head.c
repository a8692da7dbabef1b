#include "faults/serve/reply_head.h"

#include "faults/serve/forward.h"

#include <string.h>

/* So that a place in a body can be added to its offset. */
#define OBJECT_BYTES_MAX (INT64_MAX / 2)

/* A redirect within the user's server stays on ours. */
void reply_head_add(struct reply *reply, const char *address, char *line)
{
    char *name = strsep(&line, ":"), *value = line ? line + strspn(line, " \t") : NULL;
    if (!value || !forward_passes(name))
        return;
    size_t length = strlen(address);
    if (strcasecmp(name, "Location") == 0 && starts_with(value, address) && value[length] == '/')
        value += length;
    evhttp_add_header(&reply->headers, name, value);
}

void reply_head_end(struct reply *reply, int status, int64_t length)
{
    reply->status = status;
    reply->length = length;
    const char *range = evhttp_find_header(&reply->headers, "Content-Range");
    const char *size = range ? strchr(range, '/') : NULL;
    if (status == 206 && size) {
        reply->offset = strtoll(range + strcspn(range, "0123456789"), NULL, 10);
        reply->is_partial = length != strtoll(size + 1, NULL, 10);
    }
    if (reply->offset > OBJECT_BYTES_MAX || (reply->offset && length > OBJECT_BYTES_MAX)) {
        reply->offset = 0;
        reply->trouble = xformat("the server gave an impossible Content-Range: %.100s", range);
    }
    const char *location = evhttp_find_header(&reply->headers, "Location");
    if (location && strstr(location, "://"))
        reply->refusal =
            xformat("The server of --serve redirects to another, which a trial cannot reach: %.*s",
                    (int)strcspn(location, "?"), location);
}
