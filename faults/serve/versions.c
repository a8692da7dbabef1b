#include "faults/serve/versions.h"

#include "base/json.h"

#include <curl/curl.h>
#include <inttypes.h>

#define NO_SUCH_TAG "\"replaced\""

/* By path. A version is named by its date, which rises by a second at least. */
static json_t *dates;

static time_t date_of(const char *path)
{
    return json_get_integer(dates, path);
}

void versions_replace(const char *path)
{
    dates = dates ? dates : json_object();
    time_t now = time(NULL), before = date_of(path);
    json_object_set_new_nocheck(dates, path, json_integer((before > now ? before : now) + 1));
}

/* It goes first, since clients look at a tag's end for the number of its parts. */
static char *mark_of(const char *path)
{
    return xformat("%" PRIx64 ".", (uint64_t)date_of(path));
}

char *versions_tag(const char *path, const char *tag)
{
    if (!date_of(path))
        return xstrdup(tag);
    AUTO_FREE char *mark = mark_of(path);
    const char *quote = strchr(tag, '"');
    int start = quote ? (int)(quote + 1 - tag) : 0;
    return xformat("%.*s%s%s", start, tag, mark, tag + start);
}

static void set(struct evkeyvalq *headers, const char *name, const char *value)
{
    evhttp_remove_header(headers, name);
    if (value)
        evhttp_add_header(headers, name, value);
}

static void translate_tag(const char *path, struct evkeyvalq *headers, const char *name)
{
    const char *given = evhttp_find_header(headers, name);
    if (!given || strcmp(given, "*") == 0)
        return;
    AUTO_FREE char *mark = mark_of(path);
    const char *at = strstr(given, mark);
    AUTO_FREE char *tag =
        at ? xformat("%.*s%s", (int)(at - given), given, at + strlen(mark)) : NULL;
    set(headers, name, tag ? tag : NO_SUCH_TAG);
}

/* A date before the current version's becomes one before any. */
static void translate_date(const char *path, struct evkeyvalq *headers, const char *name)
{
    const char *given = evhttp_find_header(headers, name);
    if (given && curl_getdate(given, NULL) < date_of(path))
        set(headers, name, http_date(1).text);
}

void versions_translate(const char *path, struct evkeyvalq *headers)
{
    if (!date_of(path))
        return;
    const char *if_range = evhttp_find_header(headers, "If-Range");
    if (if_range && curl_getdate(if_range, NULL) == date_of(path))
        set(headers, "If-Range", NULL);
    translate_tag(path, headers, "If-Range");
    translate_tag(path, headers, "If-Match");
    translate_tag(path, headers, "If-None-Match");
    translate_date(path, headers, "If-Modified-Since");
    translate_date(path, headers, "If-Unmodified-Since");
}

void versions_stamp(const char *path, struct reply *reply)
{
    if (!date_of(path) || reply->status >= HTTP_BADREQUEST)
        return;
    const char *original = evhttp_find_header(&reply->headers, "ETag");
    AUTO_FREE char *tag = original ? versions_tag(path, original) : NULL;
    set(&reply->headers, "ETag", tag);
    set(&reply->headers, "Last-Modified", http_date(date_of(path)).text);
}

void versions_change(uint8_t *bytes, size_t length, bool is_first_piece)
{
    bool has_changed = false;
    for (uint8_t *byte = bytes; byte < bytes + length; byte++) {
        if (*byte >= '1' && *byte <= '9') {
            *byte = *byte == '9' ? '1' : *byte + 1;
            has_changed = true;
        }
    }
    if (is_first_piece && !has_changed && length)
        bytes[length / 2] ^= 1;
}
