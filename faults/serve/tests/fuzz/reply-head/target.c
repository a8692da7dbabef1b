/* A status and a length on one line, and then the lines of a reply's head. What is passed on is
 * fit for a head of ours, and the body has a place in an object.
 * Parser: faults/serve/reply_head.c */
#include "base/numbers.h"
#include "base/tests/fuzz/fuzz.h"
#include "faults/serve/forward.h"
#include "faults/serve/reply_head.h"

#include <string.h>

bool fuzz_one(const uint8_t *bytes, size_t length)
{
    AUTO_FREE char *text = xstrndup((const char *)bytes, length);
    char *rest;
    int status = (int)lesser(greater(strtoll(text, &rest, 10), HTTP_OK), 999);
    int64_t body = strtoll(rest, &rest, 10);
    struct reply reply;
    reply_init(&reply);
    for (char *line; (line = strsep(&rest, "\r\n"));)
        reply_head_add(&reply, "http://127.0.0.1:9", line);
    reply_head_end(&reply, status, greater(body, -1));
    FOR_EACH_PAIR(header, &reply.headers)
    REQUIRE(forward_passes(header->key) && !strpbrk(header->value, "\r\n"));
    REQUIRE(reply.offset >= 0 && reply.length <= INT64_MAX - reply.offset);
    REQUIRE(status == 206 || (!reply.is_partial && !reply.offset));
    /* A query may hold a signature. */
    REQUIRE(!reply.refusal || !strchr(reply.refusal, '?'));
    bool is_served = !reply.refusal && !reply.trouble;
    reply_free(&reply);
    return is_served;
}
