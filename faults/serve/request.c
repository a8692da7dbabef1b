#include "faults/serve/request.h"

#include <limits.h>
#include <string.h>

static const char *method_name(enum evhttp_cmd_type method)
{
    static const char *const by_bit[] = {"GET",     "POST",  "HEAD",    "PUT",  "DELETE",
                                         "OPTIONS", "TRACE", "CONNECT", "PATCH"};
    size_t bit = (size_t)__builtin_ctz(method);
    return bit < ARRAY_LENGTH(by_bit) ? by_bit[bit] : "OTHER";
}

/* NULL if it holds a NUL. */
static char *decode(const char *text, bool plus_is_space)
{
    size_t length = 0;
    AUTO_FREE char *decoded = evhttp_uridecode(text, plus_is_space, &length);
    return decoded && strlen(decoded) == length ? take_pointer(&decoded) : NULL;
}

/* Not by evhttp_parse_query, which refuses a name with no value, as in S3's "?location". */
static bool parse_query(struct request *request)
{
    AUTO_FREE char *copy = xstrdup(request->raw_query ? request->raw_query : "");
    for (char *rest = copy, *field; (field = strsep(&rest, "&"));) {
        AUTO_FREE char *name = decode(strsep(&field, "="), true);
        AUTO_FREE char *value = decode(field ? field : "", true);
        if (!name || !value || (*name && evhttp_add_header(&request->query, name, value) < 0))
            return false;
    }
    return true;
}

/* Some servers behind ours take a backslash for a slash. */
static bool climbs(const char *path)
{
    for (const char *dots = path; (dots = strstr(dots, "..")); dots++) {
        if (strchr("/\\", dots[-1]) && strchr("/\\;", dots[2]))
            return true;
    }
    return false;
}

static bool is_from_s3_client(const struct request *request)
{
    const char *authorization = request_header(request, "Authorization");
    FOR_EACH_PAIR(header, request->headers)
    {
        if (strncasecmp(header->key, "x-amz-", 6) == 0 ||
            strncasecmp(header->key, "amz-sdk-", 8) == 0)
            return true;
    }
    return authorization && starts_with(authorization, "AWS");
}

static enum request_kind kind_of(const struct request *request)
{
    if (request->is_head)
        return REQUEST_HEAD;
    if (strcmp(request->method, "GET") != 0)
        return REQUEST_ANY;
    const char *token = request_parameter(request, "continuation-token");
    const char *marker = request_parameter(request, "marker");
    if (*request_key(request))
        return ends_with(request->path, "/") && !request->is_from_s3_client ? REQUEST_LIST
                                                                            : REQUEST_GET;
    if (request_parameter(request, "location"))
        return REQUEST_ANY;
    if ((token && *token) || (marker && *marker))
        return REQUEST_NEXT_PAGE;
    return request->is_from_s3_client || request_parameter(request, "list-type") ||
                   request_parameter(request, "prefix") || ends_with(request->path, "/")
               ? REQUEST_LIST
               : REQUEST_GET;
}

void request_parse(struct evhttp_request *http, struct request *request)
{
    const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(http);
    enum evhttp_cmd_type method = evhttp_request_get_command(http);
    *request = (struct request){.method = method_name(method),
                                .raw_path = evhttp_uri_get_path(uri),
                                .raw_query = evhttp_uri_get_query(uri),
                                .headers = evhttp_request_get_input_headers(http),
                                .is_head = method == EVHTTP_REQ_HEAD};
    TAILQ_INIT(&request->query);
    request->path = request->raw_path ? decode(request->raw_path, false) : NULL;
    if (!request->path || *request->path != '/' || evhttp_uri_get_host(uri) ||
        !parse_query(request))
        request->flaw =
            "The request must name a path, with no host and no control character in it.";
    else if (strlen(request->path) >= PATH_MAX)
        request->flaw = "The path is too long.";
    else if (climbs(request->path))
        request->flaw = "A path may not have '..' in it.";
    if (request->flaw) {
        free(request->path);
        request->path =
            xstrndup(evhttp_request_get_uri(http), strcspn(evhttp_request_get_uri(http), "?"));
        return;
    }
    request->is_from_s3_client = is_from_s3_client(request);
    request->kind = kind_of(request);
}

void request_free(struct request *request)
{
    free(request->path);
    evhttp_clear_headers(&request->query);
}

const char *request_header(const struct request *request, const char *name)
{
    return evhttp_find_header(request->headers, name);
}

const char *request_parameter(const struct request *request, const char *name)
{
    return evhttp_find_header(&request->query, name);
}

const char *request_key(const struct request *request)
{
    const char *slash = strchr(request->path + 1, '/');
    return slash ? slash + 1 : "";
}

char *request_subject(const struct request *request)
{
    const char *prefix = request_parameter(request, "prefix");
    if (request->kind < REQUEST_LIST || *request_key(request) || !prefix)
        return xstrdup(request->path);
    return xformat("%s%s%s", request->path, ends_with(request->path, "/") ? "" : "/", prefix);
}

char *path_encode(const char *path)
{
    struct text encoded = {0};
    for (const char *rest = path;; rest++) {
        size_t length = strcspn(rest, "/");
        AUTO_FREE char *part = evhttp_uriencode(rest, (ev_ssize_t)length, 0);
        text_add(&encoded, part);
        if (!*(rest += length))
            return text_take(&encoded);
        text_add(&encoded, "/");
    }
}
